#include "textflag.h"

TEXT ·call(SB), NOSPLIT, $8-56
	MOVQ entry+0(FP), AX
	MOVQ arrays+8(FP), DI
	MOVQ parameters+16(FP), SI
	MOVQ spills+24(FP), DX
	MOVQ first+32(FP), CX
	MOVQ last+40(FP), BX
	CALL AX
	MOVQ CX, ret+48(FP)
	RET
