#include "textflag.h"

// The multiply kernels. linear.go describes the layout of their operands, and multiplyPlain what they compute.
//
// All keep a tile of sums in registers, and use:
//   DI out, R8 its stride in bytes       SI the tile's input, DX the bytes in a row of it
//   R9 the tile's rowFloats              R10 the rows that are left
//   BX weights, R11 floats               R12 weights to prefetch: the next call's, which come from main memory

#define LOAD_ARGUMENTS \
	MOVQ out_base+0(FP), DI; \
	MOVQ outStride+24(FP), R8; \
	SHLQ $2, R8; \
	MOVQ in_base+32(FP), SI; \
	MOVQ inputs+56(FP), DX; \
	MOVQ rows_base+64(FP), R9; \
	MOVQ rows_len+72(FP), R10; \
	MOVQ weights_base+88(FP), R12; \
	ADDQ weights_len+96(FP), R12; \
	MOVQ floats_base+112(FP), R11

// LOAD_ROW broadcasts the next rowFloats.
#define LOAD_ROW(scale, offset, exact0, exact1) \
	VBROADCASTSS 0(R9), scale; \
	VBROADCASTSS 4(R9), offset; \
	VBROADCASTSS 8(R9), exact0; \
	VBROADCASTSS 12(R9), exact1; \
	ADDQ         $16, R9

// FINISH turns integer sums into outputs. Their floats begin at byte `at`.
#define FINISH(sums, at, scale, offset, exact0, exact1, bias) \
	VCVTDQ2PS   sums, sums; \
	VMULPS      scale, sums, sums; \
	VMOVUPS     (at+64)(R11), bias; \
	VFMADD132PS (at)(R11), bias, sums; \
	VFMADD231PS (at+128)(R11), offset, sums; \
	VFMADD231PS (at+192)(R11), exact0, sums; \
	VFMADD231PS (at+256)(R11), exact1, sums

// AVX2 multiplies bytes into 16-bit sums of two products, and needs a second multiplication, by ones, to widen
// those. Multiplications are the bottleneck, so it adds up a run of four such sums first. maxRunSum makes that safe.

DATA ones<>+0(SB)/4, $0x00010001
GLOBL ones<>(SB), RODATA|NOPTR, $4

#define START_ROW(input, left, right) \
	VBROADCASTSS input, Y14; \
	VPMADDUBSW   Y12, Y14, left; \
	VPMADDUBSW   Y13, Y14, right

#define ADD_ROW(input, left, right) \
	VBROADCASTSS input, Y14; \
	VPMADDUBSW   Y12, Y14, Y15; \
	VPMADDUBSW   Y13, Y14, Y14; \
	VPADDW       Y15, left, left; \
	VPADDW       Y14, right, right

// FOUR_INPUTS applies the nth four inputs of a run to the 16-bit sums in Y6 to Y11.
#define FOUR_INPUTS(n, ROW) \
	VMOVDQU (64*n)(BX), Y12; \
	VMOVDQU (64*n+32)(BX), Y13; \
	ROW((4*n)(SI), Y6, Y7); \
	ROW((4*n)(SI)(DX*1), Y8, Y9); \
	ROW((4*n)(SI)(DX*2), Y10, Y11)

#define WIDEN(narrow, wide) \
	VPMADDWD Y14, narrow, narrow; \
	VPADDD   narrow, wide, wide

#define STORE_AVX2(left, right) \
	LOAD_ROW(Y6, Y7, Y8, Y9); \
	FINISH(left, 0, Y6, Y7, Y8, Y9, Y10); \
	FINISH(right, 32, Y6, Y7, Y8, Y9, Y10); \
	VMOVUPS left, (DI); \
	VMOVUPS right, 32(DI); \
	ADDQ    R8, DI

// A tile is 3 rows of 16 outputs, in Y0 to Y5.
TEXT ·multiplyAVX2(SB), NOSPLIT, $0-136
	LOAD_ARGUMENTS

tile:
	MOVQ  weights_base+88(FP), BX
	LEAQ  (SI)(DX*1), CX          // the end of the first row
	VPXOR X0, X0, X0
	VPXOR X1, X1, X1
	VPXOR X2, X2, X2
	VPXOR X3, X3, X3
	VPXOR X4, X4, X4
	VPXOR X5, X5, X5
	PCALIGN $32

run:
	FOUR_INPUTS(0, START_ROW)
	FOUR_INPUTS(1, ADD_ROW)
	FOUR_INPUTS(2, ADD_ROW)
	FOUR_INPUTS(3, ADD_ROW)
	VBROADCASTSS ones<>(SB), Y14
	WIDEN(Y6, Y0)
	WIDEN(Y7, Y1)
	WIDEN(Y8, Y2)
	WIDEN(Y9, Y3)
	WIDEN(Y10, Y4)
	WIDEN(Y11, Y5)
	PREFETCHT1 (R12)
	ADDQ $64, R12
	ADDQ $256, BX
	ADDQ $16, SI
	CMPQ SI, CX
	JB   run

	STORE_AVX2(Y0, Y1)
	STORE_AVX2(Y2, Y3)
	STORE_AVX2(Y4, Y5)
	LEAQ (SI)(DX*2), SI
	SUBQ $3, R10
	JG   tile
	VZEROUPPER
	RET

// SSSE3 works as AVX2 does, on four outputs at a time. It is for virtual machines that hide AVX2.

#define FOUR_OUTPUTS(at, narrow) \
	MOVOU     (at)(BX), X9; \
	MOVO      X8, X10; \
	PMADDUBSW X9, X10; \
	PADDW     X10, narrow

#define FOUR_INPUTS_SSSE3(n) \
	MOVL   (4*n)(SI), X8; \
	PSHUFD $0, X8, X8; \
	FOUR_OUTPUTS(64*n, X4); \
	FOUR_OUTPUTS(64*n+16, X5); \
	FOUR_OUTPUTS(64*n+32, X6); \
	FOUR_OUTPUTS(64*n+48, X7)

#define WIDEN_SSSE3(narrow, wide) \
	PMADDWL X11, narrow; \
	PADDL   narrow, wide; \
	PXOR    narrow, narrow

// TERM multiplies four of the panel's floats by one lane of the rowFloats in X8, into X9.
#define TERM(at, lane) \
	MOVUPS (at)(R11), X10; \
	PSHUFD $(0x55*lane), X8, X9; \
	MULPS  X10, X9

#define STORE_SSSE3(sums, at) \
	CVTPL2PS sums, sums; \
	TERM(at, 0); \
	MULPS    X9, sums; \
	MOVUPS   (at+64)(R11), X9; \
	ADDPS    X9, sums; \
	TERM(at+128, 1); \
	ADDPS    X9, sums; \
	TERM(at+192, 2); \
	ADDPS    X9, sums; \
	TERM(at+256, 3); \
	ADDPS    X9, sums; \
	MOVUPS   sums, (at)(DI); \
	PXOR     sums, sums

// A tile is one row of 16 outputs, in X0 to X3. Their 16-bit sums are in X4 to X7.
TEXT ·multiplySSSE3(SB), NOSPLIT, $0-136
	LOAD_ARGUMENTS
	MOVL   ones<>(SB), X11
	PSHUFD $0, X11, X11
	PXOR   X0, X0
	PXOR   X1, X1
	PXOR   X2, X2
	PXOR   X3, X3
	PXOR   X4, X4
	PXOR   X5, X5
	PXOR   X6, X6
	PXOR   X7, X7

tile:
	MOVQ weights_base+88(FP), BX
	LEAQ (SI)(DX*1), CX          // the end of the row

run:
	FOUR_INPUTS_SSSE3(0)
	FOUR_INPUTS_SSSE3(1)
	FOUR_INPUTS_SSSE3(2)
	FOUR_INPUTS_SSSE3(3)
	WIDEN_SSSE3(X4, X0)
	WIDEN_SSSE3(X5, X1)
	WIDEN_SSSE3(X6, X2)
	WIDEN_SSSE3(X7, X3)
	ADDQ $256, BX
	ADDQ $16, SI
	CMPQ SI, CX
	JB   run

	MOVUPS (R9), X8
	STORE_SSSE3(X0, 0)
	STORE_SSSE3(X1, 16)
	STORE_SSSE3(X2, 32)
	STORE_SSSE3(X3, 48)
	ADDQ   $16, R9
	ADDQ   R8, DI
	DECQ   R10
	JG     tile
	RET

#define DOT_ROW(input, left, right) \
	VPBROADCASTD input, Z14; \
	VPDPBUSD     Z12, Z14, left; \
	VPDPBUSD     Z13, Z14, right

#define DOT_FOUR_INPUTS(n) \
	VMOVDQU32  (64*n)(BX), Z12; \
	VMOVDQU32  (64*n)(BX)(R13*1), Z13; \
	PREFETCHT1 (64*n)(R12); \
	DOT_ROW((4*n)(SI), Z0, Z1); \
	DOT_ROW((4*n)(SI)(DX*1), Z2, Z3); \
	DOT_ROW((4*n)(SI)(DX*2), Z4, Z5); \
	DOT_ROW((4*n)(AX), Z6, Z7); \
	DOT_ROW((4*n)(AX)(DX*1), Z8, Z9); \
	DOT_ROW((4*n)(AX)(DX*2), Z10, Z11)

#define CLEAR(left, right) \
	VPXORD left, left, left; \
	VPXORD right, right, right

#define STORE_VNNI(left, right) \
	LOAD_ROW(Z12, Z13, Z14, Z15); \
	FINISH(left, 0, Z12, Z13, Z14, Z15, Z16); \
	FINISH(right, 320, Z12, Z13, Z14, Z15, Z16); \
	VMOVUPS left, (DI); \
	VMOVUPS right, 64(DI); \
	ADDQ    R8, DI

// A tile is 6 rows of two panels, in Z0 to Z11. AX is the input of its fourth row.
TEXT ·multiplyVNNI(SB), NOSPLIT, $0-136
	LOAD_ARGUMENTS
	MOVQ DX, R13
	SHLQ $4, R13 // the bytes in a panel

tile:
	MOVQ weights_base+88(FP), BX
	LEAQ (SI)(DX*1), CX          // the end of the first row
	LEAQ (CX)(DX*2), AX
	CLEAR(Z0, Z1)
	CLEAR(Z2, Z3)
	CLEAR(Z4, Z5)
	CLEAR(Z6, Z7)
	CLEAR(Z8, Z9)
	CLEAR(Z10, Z11)
	PCALIGN $32

run:
	DOT_FOUR_INPUTS(0)
	DOT_FOUR_INPUTS(1)
	DOT_FOUR_INPUTS(2)
	DOT_FOUR_INPUTS(3)
	ADDQ $256, R12
	ADDQ $256, BX
	ADDQ $16, AX
	ADDQ $16, SI
	CMPQ SI, CX
	JB   run

	STORE_VNNI(Z0, Z1)
	STORE_VNNI(Z2, Z3)
	STORE_VNNI(Z4, Z5)
	STORE_VNNI(Z6, Z7)
	STORE_VNNI(Z8, Z9)
	STORE_VNNI(Z10, Z11)
	LEAQ (AX)(DX*2), SI
	SUBQ $6, R10
	JG   tile
	VZEROUPPER
	RET

// Packing works within each half of a register. This puts its groups of four bytes back in order.
DATA packOrder<>+0(SB)/8, $0x0703060205010400
GLOBL packOrder<>(SB), RODATA|NOPTR, $8

#define ROUND(at, into) \
	VMOVUPS   at(SI), into; \
	VSUBPS    Y4, into, into; \
	VMULPS    Y5, into, into; \
	VCVTPS2DQ into, into

TEXT ·toBytesAVX2(SB), NOSPLIT, $0-56
	MOVQ         out_base+0(FP), DI
	MOVQ         row_base+24(FP), SI
	MOVQ         row_len+32(FP), CX
	VBROADCASTSS low+48(FP), Y4
	VBROADCASTSS perUnit+52(FP), Y5
	VPMOVZXBD    packOrder<>(SB), Y6

next:
	ROUND(0, Y0)
	ROUND(32, Y1)
	ROUND(64, Y2)
	ROUND(96, Y3)
	VPACKSSDW Y1, Y0, Y0
	VPACKSSDW Y3, Y2, Y2
	VPACKUSWB Y2, Y0, Y0
	VPERMD    Y0, Y6, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $128, SI
	ADDQ      $32, DI
	SUBQ      $32, CX
	JG        next
	VZEROUPPER
	RET
