#include "textflag.h"

// The float kernels for AVX2. plain.go says what each computes.

// REDUCE combines the eight values of a register with OP, and leaves the result in all of them. It uses Y15.
#define REDUCE(OP, values) \
	VPERM2F128 $1, values, values, Y15; \
	OP         Y15, values, values; \
	VPERMILPS  $0x4E, values, Y15; \
	OP         Y15, values, values; \
	VPERMILPS  $0xB1, values, Y15; \
	OP         Y15, values, values

#define CLEAR(left, right) \
	VXORPS left, left, left; \
	VXORPS right, right, right

#define ADD_ROW(factor, left, right) \
	VBROADCASTSS factor, Y14; \
	VFMADD231PS  Y12, Y14, left; \
	VFMADD231PS  Y13, Y14, right

#define STORE_ROW(left, right) \
	VMOVUPS left, (AX); \
	VMOVUPS right, 32(AX); \
	ADDQ    R8, AX

// A tile is 6 rows of 16 columns, in Y0 to Y11.
TEXT ·productAVX2(SB), NOSPLIT, $0-104
	MOVQ out_base+0(FP), DI
	MOVQ outStride+24(FP), R8
	MOVQ aStride+56(FP), DX
	MOVQ b_base+64(FP), BX
	MOVQ columns+96(FP), R10
	SHLQ $2, R8
	SHLQ $2, DX

tile:
	MOVQ a_base+32(FP), SI
	LEAQ (SI)(DX*2), AX
	ADDQ DX, AX            // the fourth row of a
	MOVQ depth+88(FP), CX
	CLEAR(Y0, Y1)
	CLEAR(Y2, Y3)
	CLEAR(Y4, Y5)
	CLEAR(Y6, Y7)
	CLEAR(Y8, Y9)
	CLEAR(Y10, Y11)
	PCALIGN $32

step:
	VMOVUPS (BX), Y12
	VMOVUPS 32(BX), Y13
	ADD_ROW((SI), Y0, Y1)
	ADD_ROW((SI)(DX*1), Y2, Y3)
	ADD_ROW((SI)(DX*2), Y4, Y5)
	ADD_ROW((AX), Y6, Y7)
	ADD_ROW((AX)(DX*1), Y8, Y9)
	ADD_ROW((AX)(DX*2), Y10, Y11)
	ADDQ $4, SI
	ADDQ $4, AX
	ADDQ $64, BX
	DECQ CX
	JG   step

	MOVQ DI, AX
	STORE_ROW(Y0, Y1)
	STORE_ROW(Y2, Y3)
	STORE_ROW(Y4, Y5)
	STORE_ROW(Y6, Y7)
	STORE_ROW(Y8, Y9)
	STORE_ROW(Y10, Y11)
	ADDQ $64, DI
	SUBQ $16, R10
	JG   tile
	VZEROUPPER
	RET

TEXT ·valueRangeAVX2(SB), NOSPLIT, $0-32
	MOVQ    row_base+0(FP), SI
	MOVQ    row_len+8(FP), CX
	VMOVUPS (SI), Y0
	VMOVUPS (SI), Y1

next:
	VMOVUPS (SI), Y2
	VMOVUPS 32(SI), Y3
	VMINPS  Y2, Y3, Y4
	VMAXPS  Y2, Y3, Y5
	VMINPS  Y4, Y0, Y0
	VMAXPS  Y5, Y1, Y1
	ADDQ    $64, SI
	SUBQ    $16, CX
	JG      next

	REDUCE(VMINPS, Y0)
	REDUCE(VMAXPS, Y1)
	VMOVSS X0, low+24(FP)
	VMOVSS X1, high+28(FP)
	VZEROUPPER
	RET

// The routines below keep the row in SI and its length in CX. Each pass counts values in AX.
#define NEXT_16(pass) \
	ADDQ $16, AX; \
	CMPQ AX, CX; \
	JB   pass

// EXP replaces eight values with the exponential of their distance below Y0. See expConstants.
#define EXP(values, t, whole, power) \
	VMOVUPS     values, t; \
	VSUBPS      Y0, t, t; \
	VMULPS      Y8, t, t; \
	VMAXPS      Y9, t, t; \
	VCVTPS2DQ   t, whole; \
	VCVTDQ2PS   whole, power; \
	VSUBPS      power, t, t; \
	VPSLLD      $23, whole, whole; \
	VMOVAPS     Y10, power; \
	VFMADD213PS Y11, t, power; \
	VFMADD213PS Y12, t, power; \
	VFMADD213PS Y13, t, power; \
	VFMADD213PS Y14, t, power; \
	VPADDD      whole, power, power; \
	VMOVUPS     power, values

TEXT ·softmaxAVX2(SB), NOSPLIT, $0-24
	MOVQ         row_base+0(FP), SI
	MOVQ         row_len+8(FP), CX
	VBROADCASTSS ·expConstants+0(SB), Y8
	VBROADCASTSS ·expConstants+4(SB), Y9
	VBROADCASTSS ·expConstants+8(SB), Y10
	VBROADCASTSS ·expConstants+12(SB), Y11
	VBROADCASTSS ·expConstants+16(SB), Y12
	VBROADCASTSS ·expConstants+20(SB), Y13
	VBROADCASTSS ·expConstants+24(SB), Y14
	VMOVUPS      (SI), Y0                  // the highest score
	VXORPS       X1, X1, X1                // the sum of the exponentials
	XORQ         AX, AX

highest:
	VMOVUPS (SI)(AX*4), Y2
	VMAXPS  32(SI)(AX*4), Y2, Y2
	VMAXPS  Y2, Y0, Y0
	NEXT_16(highest)
	REDUCE(VMAXPS, Y0)
	XORQ    AX, AX

exponentials:
	EXP((SI)(AX*4), Y2, Y3, Y4)
	EXP(32(SI)(AX*4), Y5, Y6, Y7)
	VADDPS Y4, Y7, Y7
	VADDPS Y7, Y1, Y1
	NEXT_16(exponentials)
	REDUCE(VADDPS, Y1)
	VDIVPS Y1, Y1, Y0
	VDIVPS Y1, Y0, Y0
	XORQ   AX, AX

divide:
	VMULPS  (SI)(AX*4), Y0, Y2
	VMULPS  32(SI)(AX*4), Y0, Y3
	VMOVUPS Y2, (SI)(AX*4)
	VMOVUPS Y3, 32(SI)(AX*4)
	NEXT_16(divide)
	VZEROUPPER
	RET

// See geluConstants.
#define GELU(values, held, square, phi) \
	VMAXPS      values, Y6, held; \
	VMINPS      Y7, held, held; \
	VMULPS      held, held, square; \
	VMOVAPS     Y9, phi; \
	VFMADD213PS Y10, square, phi; \
	VFMADD213PS Y11, square, phi; \
	VFMADD213PS Y12, square, phi; \
	VFMADD213PS Y13, square, phi; \
	VFMADD213PS Y14, square, phi; \
	VFMADD213PS Y15, square, phi; \
	VFMADD213PS Y8, held, phi; \
	VMULPS      values, phi, phi; \
	VMOVUPS     phi, values

TEXT ·geluAVX2(SB), NOSPLIT, $0-24
	MOVQ         values_base+0(FP), SI
	MOVQ         values_len+8(FP), CX
	VBROADCASTSS ·geluConstants+0(SB), Y6
	VBROADCASTSS ·geluConstants+4(SB), Y7
	VBROADCASTSS ·geluConstants+8(SB), Y8
	VBROADCASTSS ·geluConstants+12(SB), Y9
	VBROADCASTSS ·geluConstants+16(SB), Y10
	VBROADCASTSS ·geluConstants+20(SB), Y11
	VBROADCASTSS ·geluConstants+24(SB), Y12
	VBROADCASTSS ·geluConstants+28(SB), Y13
	VBROADCASTSS ·geluConstants+32(SB), Y14
	VBROADCASTSS ·geluConstants+36(SB), Y15
	XORQ         AX, AX

next:
	GELU((SI)(AX*4), Y0, Y1, Y2)
	GELU(32(SI)(AX*4), Y3, Y4, Y5)
	NEXT_16(next)
	VZEROUPPER
	RET

#define ADD_RESIDUAL(at, value, sum) \
	VMOVUPS at(SI)(AX*4), value; \
	VADDPS  at(DI)(AX*4), value, value; \
	VMOVUPS value, at(SI)(AX*4); \
	VADDPS  value, sum, sum

#define CENTER(at, value) \
	VMOVUPS at(SI)(AX*4), value; \
	VSUBPS  Y0, value, value

#define RESCALE(at, value, shift) \
	CENTER(at, value); \
	VMULPS      Y2, value, value; \
	VMOVUPS     at(R9)(AX*4), shift; \
	VFMADD132PS at(R8)(AX*4), shift, value; \
	VMOVUPS     value, at(SI)(AX*4)

TEXT ·addNormAVX2(SB), NOSPLIT, $0-100
	MOVQ         row_base+0(FP), SI
	MOVQ         row_len+8(FP), CX
	MOVQ         residual_base+24(FP), DI
	MOVQ         scale_base+48(FP), R8
	MOVQ         shift_base+72(FP), R9
	VBROADCASTSS epsilon+96(FP), Y9
	VCVTSI2SSQ   CX, X9, X8
	VBROADCASTSS X8, Y8                   // the length
	CLEAR(Y0, Y1)
	CLEAR(Y2, Y3)
	XORQ         AX, AX

add:
	ADD_RESIDUAL(0, Y4, Y0)
	ADD_RESIDUAL(32, Y5, Y1)
	NEXT_16(add)
	VADDPS Y1, Y0, Y0
	REDUCE(VADDPS, Y0)
	VDIVPS Y8, Y0, Y0 // the mean
	XORQ   AX, AX

squares:
	CENTER(0, Y4)
	CENTER(32, Y5)
	VFMADD231PS Y4, Y4, Y2
	VFMADD231PS Y5, Y5, Y3
	NEXT_16(squares)
	VADDPS      Y3, Y2, Y2
	REDUCE(VADDPS, Y2)
	VFMADD231PS Y8, Y9, Y2
	VDIVPS      Y2, Y8, Y2
	VSQRTPS     Y2, Y2     // one over the deviation
	XORQ        AX, AX

rescale:
	RESCALE(0, Y4, Y6)
	RESCALE(32, Y5, Y7)
	NEXT_16(rescale)
	VZEROUPPER
	RET
