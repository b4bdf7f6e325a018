#include "textflag.h"

TEXT ·call(SB), NOSPLIT, $8-40
	MOVQ entry+0(FP), AX
	MOVQ arrays+8(FP), DI
	MOVQ parameters+16(FP), SI
	MOVQ spills+24(FP), DX
	XORL CX, CX
	MOVQ last+32(FP), BX
	CALL AX
	RET
