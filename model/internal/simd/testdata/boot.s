# The whole firmware of the machine that bochs_amd64_test.go emulates, for the GNU assembler.
# It enters 64-bit mode, turns AVX-512 on, calls one function and stops in the debugger.
# The test defines ARGUMENTS and FUNCTION, the addresses that it has loaded them at.

	.set ROM, 0xF0000

	.code16
start:
	# Map the first gibibyte to itself, as one page.
	movl $0x2003, 0x1000
	movl $0x83, 0x2000
	mov $0x1000, %eax
	mov %eax, %cr3
	mov $0x40220, %eax      # long addresses, SSE and XSAVE
	mov %eax, %cr4
	mov $0xC0000080, %ecx   # EFER
	rdmsr
	or $0x100, %eax         # long mode
	wrmsr
	lgdtl %cs:table - start
	mov $0x80000013, %eax   # paging, protection and the floating-point unit
	mov %eax, %cr0
	ljmpl $8, $ROM + long - start

	.code64
long:
	xor %ecx, %ecx
	xor %edx, %edx
	mov $0xE7, %eax         # the registers of x87, SSE, AVX and AVX-512
	xsetbv
	mov $ARGUMENTS, %esp    # Go's assembly takes its arguments on the stack.
	mov $FUNCTION, %eax
	call *%rax
	xchg %bx, %bx           # a breakpoint, to Bochs
	hlt

segments:
	.quad 0, 0x00209B0000000000 # none, and 64-bit code
table:
	.word 15
	.long ROM + segments - start

	.org 0xFFF0             # where the processor starts
	.code16
	ljmp $ROM >> 4, $0
	.org 0x10000
