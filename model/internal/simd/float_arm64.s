#include "textflag.h"
#include "neon_arm64.h"

// The float kernels for NEON. plain.go says what each computes. They take 16 values at a time, in four registers.

// REDUCE combines the 16 values from register d on with a pairwise OP, and leaves the result in all of d.
#define REDUCE(OP, d) OP(d, d, d+1); OP(d+2, d+2, d+3); OP(d, d, d+2); OP(d, d, d); OP(d, d, d)

// FILL copies one register to the four from d on.
#define FILL(d, n) COPY(d, n); COPY(d+1, n); COPY(d+2, n); COPY(d+3, n)

#define ADD_ROW(a, sums) \
	FMOVS.P 4(a), F28; \
	EACH_LANE(FMLA_LANE, sums, 24, 28, 0)

#define STORE_ROW(sums) \
	STORE_FOUR(sums, 7); \
	ADD R1, R7

// A tile is 6 rows of 16 columns, in V0 to V23. R9 to R14 are its rows of a.
TEXT ·productNEON(SB), NOSPLIT, $0-104
	MOVD out_base+0(FP), R0
	MOVD outStride+24(FP), R1
	MOVD aStride+56(FP), R2
	MOVD b_base+64(FP), R6
	MOVD columns+96(FP), R4
	LSL  $2, R1
	LSL  $2, R2

tile:
	MOVD a_base+32(FP), R9
	ADD  R2, R9, R10
	ADD  R2, R10, R11
	ADD  R2, R11, R12
	ADD  R2, R12, R13
	ADD  R2, R13, R14
	MOVD depth+88(FP), R8
	ZERO_FOUR(0)
	ZERO_FOUR(4)
	ZERO_FOUR(8)
	ZERO_FOUR(12)
	ZERO_FOUR(16)
	ZERO_FOUR(20)

step:
	LOAD_FOUR(24, 6, 0)
	ADD_ROW(R9, 0)
	ADD_ROW(R10, 4)
	ADD_ROW(R11, 8)
	ADD_ROW(R12, 12)
	ADD_ROW(R13, 16)
	ADD_ROW(R14, 20)
	ADD  $64, R6
	SUBS $1, R8
	BGT  step

	MOVD R0, R7
	STORE_ROW(0)
	STORE_ROW(4)
	STORE_ROW(8)
	STORE_ROW(12)
	STORE_ROW(16)
	STORE_ROW(20)
	ADD  $64, R0
	SUBS $16, R4
	BGT  tile
	RET

// The routines below keep the row in R0 and its length in R1. Each pass moves R2 along it, and counts down in R3.
#define START_PASS \
	MOVD R0, R2; \
	MOVD R1, R3

#define NEXT_16(pass) \
	ADD  $64, R2; \
	SUBS $16, R3; \
	BGT  pass

TEXT ·valueRangeNEON(SB), NOSPLIT, $0-32
	MOVD row_base+0(FP), R0
	MOVD row_len+8(FP), R1
	LOAD_FOUR(4, 0, 0)
	LOAD_FOUR(8, 0, 0)
	START_PASS

next:
	LOAD_FOUR(0, 2, 0)
	EACH_PAIR(FMIN4, 4, 4, 0)
	EACH_PAIR(FMAX4, 8, 8, 0)
	NEXT_16(next)

	REDUCE(FMINP4, 4)
	REDUCE(FMAXP4, 8)
	FMOVS F4, low+24(FP)
	FMOVS F8, high+28(FP)
	RET

// HORNER is one step of a polynomial: it sets the four registers from d on to coefficient + previous × x.
#define HORNER(d, coefficient, previous, x) \
	FILL(d, coefficient); \
	EACH_PAIR(FMLA4, d, previous, x)

// See expConstants, which V24 to V30 hold.
TEXT ·softmaxNEON(SB), NOSPLIT, $0-24
	MOVD    row_base+0(FP), R0
	MOVD    row_len+8(FP), R1
	MOVD    $·expConstants(SB), R4
	VLD4R.P 16(R4), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD3R   (R4), [V28.S4, V29.S4, V30.S4]
	LOAD_FOUR(16, 0, 0)                              // the highest scores
	ZERO_FOUR(20)                                    // the sums of the exponentials
	START_PASS

highest:
	LOAD_FOUR(0, 2, 0)
	EACH_PAIR(FMAX4, 16, 16, 0)
	NEXT_16(highest)
	REDUCE(FMAXP4, 16)
	START_PASS

exponentials:
	LOAD_FOUR(0, 2, 0)
	EACH_WITH(FSUB4, 0, 0, 16)
	EACH_WITH(FMUL4, 0, 0, 24)
	EACH_WITH(FMAX4, 0, 0, 25)
	EACH(FCVTNS4, 4, 0)
	EACH(SCVTF4, 8, 4)
	EACH_PAIR(FSUB4, 0, 0, 8)
	EACH_WITH(SHL4, 4, 4, 23)
	FILL(8, 27)
	EACH_WITH(FMLA4, 8, 0, 26)
	HORNER(12, 28, 8, 0)
	HORNER(8, 29, 12, 0)
	HORNER(12, 30, 8, 0)
	EACH_PAIR(ADD4, 0, 12, 4)
	STORE_FOUR(0, 2)
	EACH_PAIR(FADD4, 20, 20, 0)
	NEXT_16(exponentials)
	REDUCE(FADDP4, 20)
	FMOVS $1.0, F16
	FDIVS F20, F16
	START_PASS

divide:
	LOAD_FOUR(0, 2, 0)
	EACH_LANE(FMUL_LANE, 0, 0, 16, 0)
	STORE_FOUR(0, 2)
	NEXT_16(divide)
	RET

// See geluConstants, which V20 to V29 hold.
TEXT ·geluNEON(SB), NOSPLIT, $0-24
	MOVD    values_base+0(FP), R2
	MOVD    values_len+8(FP), R3
	MOVD    $·geluConstants(SB), R4
	VLD4R.P 16(R4), [V20.S4, V21.S4, V22.S4, V23.S4]
	VLD4R.P 16(R4), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD2R   (R4), [V28.S4, V29.S4]

next:
	LOAD_FOUR(0, 2, 0)
	EACH_WITH(FMAX4, 4, 0, 20)
	EACH_WITH(FMIN4, 4, 4, 21)
	EACH_PAIR(FMUL4, 8, 4, 4)
	FILL(12, 24)
	EACH_WITH(FMLA4, 12, 8, 23)
	HORNER(16, 25, 12, 8)
	HORNER(12, 26, 16, 8)
	HORNER(16, 27, 12, 8)
	HORNER(12, 28, 16, 8)
	HORNER(16, 29, 12, 8)
	HORNER(12, 22, 16, 4)
	EACH_PAIR(FMUL4, 0, 0, 12)
	STORE_FOUR(0, 2)
	NEXT_16(next)
	RET

TEXT ·addNormNEON(SB), NOSPLIT, $0-100
	MOVD   row_base+0(FP), R0
	MOVD   row_len+8(FP), R1
	MOVD   residual_base+24(FP), R4
	MOVD   scale_base+48(FP), R5
	MOVD   shift_base+72(FP), R6
	FMOVS  epsilon+96(FP), F25
	SCVTFS R1, F24
	VDUP   V24.S[0], V24.S4         // the length
	ZERO_FOUR(16)
	ZERO_FOUR(20)
	START_PASS

add:
	LOAD_FOUR(0, 2, 0)
	LOAD_FOUR(4, 4, 0)
	EACH_PAIR(FADD4, 0, 0, 4)
	STORE_FOUR(0, 2)
	EACH_PAIR(FADD4, 16, 16, 0)
	ADD $64, R4
	NEXT_16(add)
	REDUCE(FADDP4, 16)
	FDIV4(16, 16, 24)           // the mean
	START_PASS

squares:
	LOAD_FOUR(0, 2, 0)
	EACH_WITH(FSUB4, 0, 0, 16)
	EACH_PAIR(FMLA4, 20, 0, 0)
	NEXT_16(squares)
	REDUCE(FADDP4, 20)
	FMLA_LANE(20, 24, 25, 0)
	FDIV4(20, 24, 20)
	FSQRT4(20, 20)             // one over the deviation
	START_PASS

rescale:
	LOAD_FOUR(0, 2, 0)
	LOAD_FOUR(4, 5, 0)
	LOAD_FOUR(8, 6, 0)
	EACH_WITH(FSUB4, 0, 0, 16)
	EACH_WITH(FMUL4, 0, 0, 20)
	EACH_PAIR(FMLA4, 8, 0, 4)
	STORE_FOUR(8, 2)
	ADD $64, R5
	ADD $64, R6
	NEXT_16(rescale)
	RET
