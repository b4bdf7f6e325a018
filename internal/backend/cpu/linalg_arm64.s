// The product's micro-kernels, which microKernel in product.go defines.

#include "go_asm.h"
#include "textflag.h"

// V0 to V23 are the sums, four for each row; V24 to V27 are a row of the panel, and V28 and V29 elements of the strip.
// R1 to R6 walk along the rows of the strip, of which the last is repeated where there are fewer than six.
// R7 walks down the panel by R8, R9 counts the steps, and R10 is the number of rows.

#define START(a, b, c, d) \
	VLD1 (R15), [a.B16, b.B16, c.B16, d.B16]; \
	ADD  $const_sumsStride, R15

#define NEXT_ROW(i, previous, row) \
	ADD  R11, previous, row; \
	CMP  $i, R10; \
	CSEL LE, previous, row, row

#define BEGIN \
	MOVD args+0(FP), R0; \
	MOVD microTile_a(R0), R1; \
	MOVD microTile_b(R0), R7; \
	MOVD microTile_bStride(R0), R8; \
	MOVD microTile_depth(R0), R9; \
	MOVD microTile_rows(R0), R10; \
	MOVD microTile_aStride(R0), R11; \
	MOVD microTile_c(R0), R12; \
	MOVD microTile_cStride(R0), R13; \
	MOVD microTile_accumulate(R0), R14; \
	MOVD microTile_start(R0), R15; \
	NEXT_ROW(1, R1, R2); \
	NEXT_ROW(2, R2, R3); \
	NEXT_ROW(3, R3, R4); \
	NEXT_ROW(4, R4, R5); \
	NEXT_ROW(5, R5, R6); \
	START(V0, V1, V2, V3); \
	START(V4, V5, V6, V7); \
	START(V8, V9, V10, V11); \
	START(V12, V13, V14, V15); \
	START(V16, V17, V18, V19); \
	START(V20, V21, V22, V23)

// Each step has a narrow form, for two registers across, and a wide one for four.

#define LOAD_NARROW VLD1 (R7), [V24.B16, V25.B16]
#define LOAD_WIDE VLD1 (R7), [V24.B16, V25.B16, V26.B16, V27.B16]

#define ADD_NARROW(T, x, a, b, c, d) \
	VFMLA x.T, V24.T, a.T; \
	VFMLA x.T, V25.T, b.T

#define ADD_WIDE(T, x, a, b, c, d) \
	ADD_NARROW(T, x, a, b, c, d); \
	VFMLA x.T, V26.T, c.T; \
	VFMLA x.T, V27.T, d.T

#define STORE_NARROW(a, b, c, d) VST1 [a.B16, b.B16], (R7)
#define STORE_WIDE(a, b, c, d) VST1 [a.B16, b.B16, c.B16, d.B16], (R7)

#define TWO_ROWS(T, size, ADD_ROW, first, second, a, b, c, d, e, f, g, h) \
	VLD1R.P size(first), [V28.T]; \
	VLD1R.P size(second), [V29.T]; \
	ADD_ROW(T, V28, a, b, c, d); \
	ADD_ROW(T, V29, e, f, g, h)

// C is added as its product with the ones in V28, since the assembler knows no vector FADD.
#define FINISH_ROW(T, LOAD_ROW, ADD_ROW, STORE_ROW, skip, a, b, c, d) \
	CBZ  R14, skip; \
	LOAD_ROW; \
	ADD_ROW(T, V28, a, b, c, d); \
skip: \
	STORE_ROW(a, b, c, d); \
	ADD  R13, R7; \
	SUBS $1, R10; \
	BEQ  done

#define KERNEL(T, size, one, LOAD_ROW, ADD_ROW, STORE_ROW) \
	BEGIN; \
step: \
	LOAD_ROW; \
	ADD  R8, R7; \
	TWO_ROWS(T, size, ADD_ROW, R1, R2, V0, V1, V2, V3, V4, V5, V6, V7); \
	TWO_ROWS(T, size, ADD_ROW, R3, R4, V8, V9, V10, V11, V12, V13, V14, V15); \
	TWO_ROWS(T, size, ADD_ROW, R5, R6, V16, V17, V18, V19, V20, V21, V22, V23); \
	SUBS $1, R9; \
	BNE  step; \
	MOVD $one, R9; \
	VDUP R9, V28.T; \
	MOVD R12, R7; \
	FINISH_ROW(T, LOAD_ROW, ADD_ROW, STORE_ROW, store0, V0, V1, V2, V3); \
	FINISH_ROW(T, LOAD_ROW, ADD_ROW, STORE_ROW, store1, V4, V5, V6, V7); \
	FINISH_ROW(T, LOAD_ROW, ADD_ROW, STORE_ROW, store2, V8, V9, V10, V11); \
	FINISH_ROW(T, LOAD_ROW, ADD_ROW, STORE_ROW, store3, V12, V13, V14, V15); \
	FINISH_ROW(T, LOAD_ROW, ADD_ROW, STORE_ROW, store4, V16, V17, V18, V19); \
	FINISH_ROW(T, LOAD_ROW, ADD_ROW, STORE_ROW, store5, V20, V21, V22, V23); \
done: \
	RET

TEXT ·stripF32NEONx1(SB), NOSPLIT, $0-8
	KERNEL(S4, 4, 0x3f800000, LOAD_NARROW, ADD_NARROW, STORE_NARROW)

TEXT ·stripF32NEONx2(SB), NOSPLIT, $0-8
	KERNEL(S4, 4, 0x3f800000, LOAD_WIDE, ADD_WIDE, STORE_WIDE)

TEXT ·stripF64NEONx1(SB), NOSPLIT, $0-8
	KERNEL(D2, 8, 0x3ff0000000000000, LOAD_NARROW, ADD_NARROW, STORE_NARROW)

TEXT ·stripF64NEONx2(SB), NOSPLIT, $0-8
	KERNEL(D2, 8, 0x3ff0000000000000, LOAD_WIDE, ADD_WIDE, STORE_WIDE)
