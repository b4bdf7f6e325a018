#include "textflag.h"

// The frame is the C function's stack. Its size allows for the loader, which saves every vector register when it binds a symbol.
#define STACK 32768

// func callDirectly(address uintptr, x, y float64) float64
TEXT ·callDirectly(SB), 0, $32768-32
	MOVQ  address+0(FP), AX
	MOVSD x+8(FP), X0
	MOVSD y+16(FP), X1
	MOVQ  SP, BX            // C preserves BX
	LEAQ  STACK(BX), CX
	ANDQ  $~15, CX
	MOVQ  CX, SP
	CALL  AX
	MOVQ  BX, SP
	MOVSD X0, ret+24(FP)
	RET
