// The portable twins in simd.go define what these routines do.

#include "go_asm.h"
#include "textflag.h"

// A strip is transposed in square blocks of one vector a side. Zipping pairs of
// registers, at twice the width each time, leaves a column in each.
// R0 walks along the columns, R1 is their table, R2 walks down the staged rows and R3 counts them.

#define BEGIN \
	MOVD dst+0(FP), R0; \
	MOVD to+8(FP), R4; \
	ADD  R4, R0; \
	MOVD columns+16(FP), R1; \
	MOVD src+24(FP), R2; \
	MOVD rows+32(FP), R3; \
	MOVD $const_stagePitch, R5

#define LOAD(a, b) \
	VLD1.P (R2)(R5), [a.B16]; \
	VLD1.P (R2)(R5), [b.B16]

#define ZIP(T, a, b, low, high) \
	VZIP1 b.T, a.T, low.T; \
	VZIP2 b.T, a.T, high.T

#define STORE(at, a, b) \
	LDP  at(R1), (R6, R7); \
	ADD  R0, R6; \
	ADD  R0, R7; \
	VST1 [a.B16], (R6); \
	VST1 [b.B16], (R7)

#define NEXT(rows) \
	ADD  $16, R0; \
	SUBS $rows, R3; \
	BNE  block; \
	RET

// Transposes and stores eight rows of eight 16-bit elements, in V0 to V7.
#define EIGHT_BY_EIGHT \
	ZIP(H8, V0, V1, V16, V20); \
	ZIP(H8, V2, V3, V17, V21); \
	ZIP(H8, V4, V5, V18, V22); \
	ZIP(H8, V6, V7, V19, V23); \
	ZIP(S4, V16, V17, V0, V2); \
	ZIP(S4, V18, V19, V1, V3); \
	ZIP(S4, V20, V21, V4, V6); \
	ZIP(S4, V22, V23, V5, V7); \
	ZIP(D2, V0, V1, V16, V17); \
	ZIP(D2, V2, V3, V18, V19); \
	ZIP(D2, V4, V5, V20, V21); \
	ZIP(D2, V6, V7, V22, V23); \
	STORE(0, V16, V17); \
	STORE(16, V18, V19); \
	STORE(32, V20, V21); \
	STORE(48, V22, V23)

// The low halves of two rows of bytes make one row of pairs.
#define PAIRS(v) \
	LOAD(V16, V17); \
	VZIP1 V17.B16, V16.B16, v.B16

TEXT ·transposeStrip1NEON(SB), NOSPLIT, $0-40
	BEGIN

block:
	PAIRS(V0)
	PAIRS(V1)
	PAIRS(V2)
	PAIRS(V3)
	PAIRS(V4)
	PAIRS(V5)
	PAIRS(V6)
	PAIRS(V7)
	EIGHT_BY_EIGHT
	NEXT(16)

TEXT ·transposeStrip2NEON(SB), NOSPLIT, $0-40
	BEGIN

block:
	LOAD(V0, V1)
	LOAD(V2, V3)
	LOAD(V4, V5)
	LOAD(V6, V7)
	EIGHT_BY_EIGHT
	NEXT(8)

TEXT ·transposeStrip4NEON(SB), NOSPLIT, $0-40
	BEGIN

block:
	LOAD(V0, V1)
	LOAD(V2, V3)
	ZIP(S4, V0, V1, V16, V18)
	ZIP(S4, V2, V3, V17, V19)
	ZIP(D2, V16, V17, V0, V1)
	ZIP(D2, V18, V19, V2, V3)
	STORE(0, V0, V1)
	STORE(16, V2, V3)
	NEXT(4)

TEXT ·transposeStrip8NEON(SB), NOSPLIT, $0-40
	BEGIN

block:
	LOAD(V0, V1)
	ZIP(D2, V0, V1, V16, V17)
	STORE(0, V16, V17)
	NEXT(2)

// Adds one period's share of a term, whose mask is in V16, to a sum.
#define PICK(sum) \
	VLD1.P (R8)(R3), [V17.B16]; \
	VTBL   V16.B16, [V17.B16], V17.B16; \
	VORR   V17.B16, sum.B16, sum.B16

TEXT ·shuffleNEON(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	MOVD dstStep+8(FP), R1
	MOVD src+16(FP), R2
	MOVD srcStep+24(FP), R3
	MOVD periods+48(FP), R6

periods:
	MOVD terms+32(FP), R4
	MOVD count+40(FP), R5

vector:
	VEOR V0.B16, V0.B16, V0.B16
	VEOR V1.B16, V1.B16, V1.B16
	VEOR V2.B16, V2.B16, V2.B16
	VEOR V3.B16, V3.B16, V3.B16

term:
	VLD1 (R4), [V16.B16]
	MOVD term_load(R4), R8
	MOVD term_store(R4), R9
	ADD  $term__size, R4
	SUB  $1, R5
	ADD  R2, R8
	PICK(V0)
	PICK(V1)
	PICK(V2)
	PICK(V3)
	TBNZ $63, R9, term

	ADD    R0, R9
	VST1.P [V0.B16], (R9)(R1)
	VST1.P [V1.B16], (R9)(R1)
	VST1.P [V2.B16], (R9)(R1)
	VST1.P [V3.B16], (R9)(R1)
	CBNZ   R5, vector

	ADD  R1<<2, R0
	ADD  R3<<2, R2
	SUBS $4, R6
	BNE  periods
	RET
