#include "textflag.h"

TEXT ·call(SB), NOSPLIT, $16-40
	MOVD entry+0(FP), R5
	MOVD arrays+8(FP), R0
	MOVD parameters+16(FP), R1
	MOVD spills+24(FP), R2
	MOVD ZR, R3
	MOVD last+32(FP), R4
	CALL (R5)
	RET

// No processor has lines of under 16 bytes.
TEXT ·publish(SB), NOSPLIT, $0-16
	MOVD code+0(FP), R0
	MOVD size+8(FP), R1
	ADD  R0, R1

line:
	WORD $0xd50b7b20 // DC CVAU, R0
	DSB  $11
	WORD $0xd50b7520 // IC IVAU, R0
	ADD  $16, R0
	CMP  R1, R0
	BLO  line
	DSB  $11
	ISB  $15
	RET
