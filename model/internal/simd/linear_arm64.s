#include "textflag.h"
#include "neon_arm64.h"

// The multiply kernels. linear.go describes the layout of their operands, and multiplyPlain what they compute.
//
// Both keep a tile of sums in registers, four to a row, and use:
//   R0 out, R1 its stride in bytes       R2 the tile's input, R3 the bytes in a row of it
//   R4 the tile's rowFloats              R5 the rows that are left
//   R6 weights, R7 floats                R8 the inputs that are left

#define LOAD_ARGUMENTS \
	MOVD out_base+0(FP), R0; \
	MOVD outStride+24(FP), R1; \
	LSL  $2, R1; \
	MOVD in_base+32(FP), R2; \
	MOVD inputs+56(FP), R3; \
	MOVD rows_base+64(FP), R4; \
	MOVD rows_len+72(FP), R5; \
	MOVD floats_base+112(FP), R7

// STORE_ROW turns the integer sums of the next row into outputs. It uses V24 to V28.
#define STORE_ROW(sums) \
	VLD1.P 16(R4), [V28.S4]; \
	EACH(SCVTF4, sums, sums); \
	LOAD_FOUR(24, 7, 0); \
	EACH_PAIR(FMUL4, 24, 24, sums); \
	LOAD_FOUR(sums, 7, 64); \
	EACH_LANE(FMLA_LANE, sums, 24, 28, 0); \
	LOAD_FOUR(24, 7, 128); \
	EACH_LANE(FMLA_LANE, sums, 24, 28, 1); \
	LOAD_FOUR(24, 7, 192); \
	EACH_LANE(FMLA_LANE, sums, 24, 28, 2); \
	LOAD_FOUR(24, 7, 256); \
	EACH_LANE(FMLA_LANE, sums, 24, 28, 3); \
	STORE_FOUR(sums, 0); \
	ADD    R1, R0

// DOT_COLUMNS applies the nth four inputs of each row, from V24 to V29, to four outputs.
#define DOT_COLUMNS(sums, weights, n) \
	SDOT_LANE(sums, weights, 24, n); \
	SDOT_LANE(sums+4, weights, 25, n); \
	SDOT_LANE(sums+8, weights, 26, n); \
	SDOT_LANE(sums+12, weights, 27, n); \
	SDOT_LANE(sums+16, weights, 28, n); \
	SDOT_LANE(sums+20, weights, 29, n)

#define DOT_FOUR_INPUTS(n) \
	LOAD_PAIR(30, 6, 64*n); \
	DOT_COLUMNS(0, 30, n); \
	DOT_COLUMNS(1, 31, n); \
	LOAD_PAIR(30, 6, 64*n+32); \
	DOT_COLUMNS(2, 30, n); \
	DOT_COLUMNS(3, 31, n)

// A tile is 6 rows of 16 outputs, in V0 to V23. R9 to R13 are the inputs of its later rows.
// R14 runs through the next call's weights, to fetch them from main memory in time.
TEXT ·multiplyDot(SB), NOSPLIT, $0-136
	LOAD_ARGUMENTS
	MOVD weights_base+88(FP), R14
	ADD  R3<<4, R14

tile:
	MOVD weights_base+88(FP), R6
	MOVD R3, R8
	ADD  R3, R2, R9
	ADD  R3, R9, R10
	ADD  R3, R10, R11
	ADD  R3, R11, R12
	ADD  R3, R12, R13
	ZERO_FOUR(0)
	ZERO_FOUR(4)
	ZERO_FOUR(8)
	ZERO_FOUR(12)
	ZERO_FOUR(16)
	ZERO_FOUR(20)

run:
	FMOVQ.P 16(R2), F24
	FMOVQ.P 16(R9), F25
	FMOVQ.P 16(R10), F26
	FMOVQ.P 16(R11), F27
	FMOVQ.P 16(R12), F28
	FMOVQ.P 16(R13), F29
	DOT_FOUR_INPUTS(0)
	DOT_FOUR_INPUTS(1)
	DOT_FOUR_INPUTS(2)
	DOT_FOUR_INPUTS(3)
	PRFM    (R14), PLDL2KEEP
	PRFM    64(R14), PLDL2KEEP
	ADD     $128, R14
	ADD     $256, R6
	SUBS    $16, R8
	BGT     run

	STORE_ROW(0)
	STORE_ROW(4)
	STORE_ROW(8)
	STORE_ROW(12)
	STORE_ROW(16)
	STORE_ROW(20)
	MOVD R13, R2
	SUBS $6, R5
	BGT  tile
	RET

// FOUR_INPUTS applies the nth four inputs of a run to the 16-bit sums in V8 to V15.
#define FOUR_INPUTS(n, LOW, HIGH) \
	VLD1R.P 4(R2), [V20.S4]; \
	LOAD_FOUR(16, 6, 64*n); \
	EACH_WITH(LOW, 8, 16, 20); \
	EACH_WITH(HIGH, 12, 16, 20)

// Without the dot product, a run of products is added up in 16 bits, which maxRunSum makes safe.
// A tile is one row. Each output has two 32-bit sums, in V0 to V7, until the end.
TEXT ·multiplyNEON(SB), NOSPLIT, $0-136
	LOAD_ARGUMENTS

tile:
	MOVD weights_base+88(FP), R6
	MOVD R3, R8
	ZERO_FOUR(0)
	ZERO_FOUR(4)

run:
	FOUR_INPUTS(0, SMULL_LOW, SMULL_HIGH)
	FOUR_INPUTS(1, SMLAL_LOW, SMLAL_HIGH)
	FOUR_INPUTS(2, SMLAL_LOW, SMLAL_HIGH)
	FOUR_INPUTS(3, SMLAL_LOW, SMLAL_HIGH)
	EACH(SADALP4, 0, 8)
	EACH(SADALP4, 4, 12)
	ADD  $256, R6
	SUBS $16, R8
	BGT  run

	EACH_PAIR(ADDP4, 0, 0, 4)
	STORE_ROW(0)
	SUBS $1, R5
	BGT  tile
	RET

// Flipping the top bit of each byte subtracts byteBias.
TEXT ·toBytesNEON(SB), NOSPLIT, $0-56
	MOVD  out_base+0(FP), R0
	MOVD  row_base+24(FP), R1
	MOVD  row_len+32(FP), R2
	FMOVS low+48(FP), F4
	FMOVS perUnit+52(FP), F5
	VDUP  V4.S[0], V4.S4
	VDUP  V5.S[0], V5.S4
	VMOVI $0x80, V6.B16

next:
	LOAD_FOUR(0, 1, 0)
	EACH_WITH(FSUB4, 0, 0, 4)
	EACH_WITH(FMUL4, 0, 0, 5)
	EACH(FCVTNS4, 0, 0)
	VUZP1  V1.H8, V0.H8, V0.H8
	VUZP1  V3.H8, V2.H8, V2.H8
	VUZP1  V2.B16, V0.B16, V0.B16
	VEOR   V6.B16, V0.B16, V0.B16
	VST1.P [V0.B16], 16(R0)
	ADD    $64, R1
	SUBS   $16, R2
	BGT    next
	RET
