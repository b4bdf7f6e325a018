package libm

import "math"

// These are the addresses of C functions.
type (
	unary   uintptr
	unary32 uintptr
	binary  uintptr
)

func (f unary) missing() bool   { return f == 0 }
func (f unary32) missing() bool { return f == 0 }
func (f binary) missing() bool  { return f == 0 }

func (f unary) call(x float64) float64     { return callDirectly(uintptr(f), x, 0) }
func (f binary) call(x, y float64) float64 { return callDirectly(uintptr(f), x, y) }

// call passes a float in the low half of a double's register.
func (f unary32) call(x float32) float32 {
	result := callDirectly(uintptr(f), math.Float64frombits(uint64(math.Float32bits(x))), 0)
	return math.Float32frombits(uint32(math.Float64bits(result)))
}

// callDirectly calls a C function of up to two doubles on the goroutine's own stack, as a change of stacks would
// take many times as long as a logarithm. The function must be brief, must not block or call back, and must fit in the frame.
func callDirectly(address uintptr, x, y float64) float64
