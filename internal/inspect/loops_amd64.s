#include "textflag.h"

// In every routine SI points at the next values, and CX counts those that are left.

// BOUND takes one vector into the least, the greatest and the mask of NaNs.
#define BOUND(MIN, MAX, CMP, at, low, high, nan) \
	VMOVUPS at(SI), Y15      \
	MIN     Y15, low, low    \
	MAX     Y15, high, high  \
	CMP     $3, Y15, Y15, Y15 \
	VORPS   Y15, nan, nan

// START sets those up from the first values.
#define START(at, low, high, nan) \
	VMOVUPS at(SI), low \
	VMOVUPS low, high   \
	VXORPS  nan, nan, nan

// LEAVE stores them, some bytes apart. A mask of all ones is a NaN.
#define LEAVE(at, apart, low, high, nan) \
	VMOVUPS low, at(DI)          \
	VMOVUPS high, (at+apart)(DI) \
	VORPS   low, nan, nan        \
	VMOVUPS nan, (at+2*apart)(DI)

// func bounds32(values *float32, n int, found *[24]float32)
TEXT ·bounds32(SB), NOSPLIT, $0-24
	MOVQ values+0(FP), SI
	MOVQ n+8(FP), CX
	MOVQ found+16(FP), DI
	START(0, Y0, Y1, Y2)

loop:
	BOUND(VMINPS, VMAXPS, VCMPPS, 0, Y0, Y1, Y2)
	ADDQ $32, SI
	SUBQ $8, CX
	JNZ  loop
	LEAVE(0, 32, Y0, Y1, Y2)
	VZEROUPPER
	RET

// func bounds64(values *float64, n int, found *[24]float64)
TEXT ·bounds64(SB), NOSPLIT, $0-24
	MOVQ values+0(FP), SI
	MOVQ n+8(FP), CX
	MOVQ found+16(FP), DI
	START(0, Y0, Y1, Y2)
	START(32, Y3, Y4, Y5)

loop:
	BOUND(VMINPD, VMAXPD, VCMPPD, 0, Y0, Y1, Y2)
	BOUND(VMINPD, VMAXPD, VCMPPD, 32, Y3, Y4, Y5)
	ADDQ $64, SI
	SUBQ $8, CX
	JNZ  loop
	LEAVE(0, 64, Y0, Y1, Y2)
	LEAVE(32, 64, Y3, Y4, Y5)
	VZEROUPPER
	RET

// SPREAD does the four doubles in Y0, and leaves their bins as 32-bit words. Y8, Y9 and Y10 hold the binning.
#define SPREAD(sum, squares, bins) \
	VMULPD      Y8, Y0, Y0           \
	VSUBPD      Y9, Y0, Y1           \
	VADDPD      Y1, sum, sum         \
	VMULPD      Y1, Y1, Y1           \
	VADDPD      Y1, squares, squares \
	VROUNDPD    $9, Y0, Y0           \
	VSUBPD      Y10, Y0, Y0          \
	VCVTTPD2DQY Y0, bins

// NOTE stores the bins in X2 and X3 as bytes.
#define NOTE \
	VPACKUSDW X3, X2, X2 \
	VPACKUSWB X2, X2, X2 \
	VMOVQ     X2, (DI)   \
	ADDQ      $8, DI

#define BEGIN \
	VBROADCASTSD 0(AX), Y8   \
	VBROADCASTSD 8(AX), Y9   \
	VBROADCASTSD 16(AX), Y10 \
	VXORPD       Y4, Y4, Y4  \
	VXORPD       Y5, Y5, Y5  \
	VXORPD       Y6, Y6, Y6  \
	VXORPD       Y7, Y7, Y7

#define FINISH \
	VMOVUPD Y4, 0(BX)  \
	VMOVUPD Y5, 32(BX) \
	VMOVUPD Y6, 64(BX) \
	VMOVUPD Y7, 96(BX) \
	VZEROUPPER

// func spread32(values *float32, n int, b *binning, s *sums, bins *byte)
TEXT ·spread32(SB), NOSPLIT, $0-40
	MOVQ values+0(FP), SI
	MOVQ n+8(FP), CX
	MOVQ b+16(FP), AX
	MOVQ s+24(FP), BX
	MOVQ bins+32(FP), DI
	BEGIN

loop:
	VCVTPS2PD 0(SI), Y0
	SPREAD(Y4, Y6, X2)
	VCVTPS2PD 16(SI), Y0
	SPREAD(Y5, Y7, X3)
	NOTE
	ADDQ      $32, SI
	SUBQ      $8, CX
	JNZ       loop
	FINISH
	RET

// func spread64(values *float64, n int, b *binning, s *sums, bins *byte)
TEXT ·spread64(SB), NOSPLIT, $0-40
	MOVQ values+0(FP), SI
	MOVQ n+8(FP), CX
	MOVQ b+16(FP), AX
	MOVQ s+24(FP), BX
	MOVQ bins+32(FP), DI
	BEGIN

loop:
	VMOVUPD 0(SI), Y0
	SPREAD(Y4, Y6, X2)
	VMOVUPD 32(SI), Y0
	SPREAD(Y5, Y7, X3)
	NOTE
	ADDQ    $64, SI
	SUBQ    $8, CX
	JNZ     loop
	FINISH
	RET

// func countByte(bins *byte, n int, wanted byte) int
//
// Subtracting a mask counts it, in the bytes of Y4 to Y7.
TEXT ·countByte(SB), NOSPLIT, $0-32
	MOVQ         bins+0(FP), SI
	MOVQ         n+8(FP), CX
	MOVBQZX      wanted+16(FP), AX
	VMOVQ        AX, X8
	VPBROADCASTB X8, Y8
	VPXOR        Y4, Y4, Y4
	VPXOR        Y5, Y5, Y5
	VPXOR        Y6, Y6, Y6
	VPXOR        Y7, Y7, Y7

loop:
	VPCMPEQB 0(SI), Y8, Y0
	VPCMPEQB 32(SI), Y8, Y1
	VPCMPEQB 64(SI), Y8, Y2
	VPCMPEQB 96(SI), Y8, Y3
	VPSUBB   Y0, Y4, Y4
	VPSUBB   Y1, Y5, Y5
	VPSUBB   Y2, Y6, Y6
	VPSUBB   Y3, Y7, Y7
	ADDQ     $128, SI
	SUBQ     $128, CX
	JNZ      loop

	VPXOR        Y0, Y0, Y0
	VPADDB       Y5, Y4, Y4
	VPADDB       Y7, Y6, Y6
	VPSADBW      Y0, Y4, Y4
	VPSADBW      Y0, Y6, Y6
	VPADDQ       Y6, Y4, Y4
	VEXTRACTI128 $1, Y4, X5
	VPADDQ       X5, X4, X4
	VMOVQ        X4, AX
	VPEXTRQ      $1, X4, DX
	ADDQ         DX, AX
	MOVQ         AX, ret+24(FP)
	VZEROUPPER
	RET

// GAPS reads a with LOAD from SI and b from DX, four at a time. Y8 and Y9 hold the tolerance, Y10 all bits
// but the sign, Y11 infinity, and Y4 to Y6 the results.
#define GAPS(LOAD, step) \
	VBROADCASTSD 0(AX), Y8          \
	VBROADCASTSD 8(AX), Y9          \
	VPCMPEQQ     Y11, Y11, Y11      \
	VPSRLQ       $1, Y11, Y10       \
	VPSRLQ       $53, Y11, Y11      \
	VPSLLQ       $52, Y11, Y11      \
	VXORPD       Y4, Y4, Y4         \
	VXORPD       Y5, Y5, Y5         \
	VXORPD       Y6, Y6, Y6         \
loop:                               \
	LOAD         (SI), Y0           \
	LOAD         (DX), Y1           \
	VCMPPD       $0, Y1, Y0, Y12    \ // equal
	VCMPPD       $3, Y0, Y0, Y13    \
	VCMPPD       $3, Y1, Y1, Y14    \
	VANDPD       Y13, Y14, Y13      \ // both NaN
	VORPD        Y13, Y12, Y12      \
	VSUBPD       Y1, Y0, Y0         \
	VANDPD       Y10, Y0, Y0        \
	VANDNPD      Y0, Y12, Y0        \ // the distance
	VMAXPD       Y4, Y0, Y4         \
	VANDPD       Y10, Y1, Y1        \
	VMULPD       Y8, Y1, Y1         \
	VADDPD       Y9, Y1, Y1         \ // what is allowed
	VCMPPD       $1, Y0, Y1, Y1     \ // allowed < distance
	VPSUBQ       Y1, Y5, Y5         \
	VCMPPD       $5, Y11, Y0, Y0    \ // not distance < infinity
	VPSUBQ       Y0, Y6, Y6         \
	ADDQ         $step, SI          \
	ADDQ         $step, DX          \
	SUBQ         $4, CX             \
	JNZ          loop               \
	VMOVUPD      Y4, 0(DI)          \
	VMOVUPD      Y5, 32(DI)         \
	VMOVUPD      Y6, 64(DI)         \
	VZEROUPPER

// func gaps32(a, b *float32, n int, t *Tolerance, found *laneGaps)
TEXT ·gaps32(SB), NOSPLIT, $0-40
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DX
	MOVQ n+16(FP), CX
	MOVQ t+24(FP), AX
	MOVQ found+32(FP), DI
	GAPS(VCVTPS2PD, 16)
	RET

// func gaps64(a, b *float64, n int, t *Tolerance, found *laneGaps)
TEXT ·gaps64(SB), NOSPLIT, $0-40
	MOVQ a+0(FP), SI
	MOVQ b+8(FP), DX
	MOVQ n+16(FP), CX
	MOVQ t+24(FP), AX
	MOVQ found+32(FP), DI
	GAPS(VMOVUPD, 32)
	RET
