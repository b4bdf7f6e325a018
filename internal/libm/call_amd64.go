package libm

// unary and binary are the addresses of C functions.
type (
	unary  uintptr
	binary uintptr
)

func (f unary) missing() bool  { return f == 0 }
func (f binary) missing() bool { return f == 0 }

func (f unary) call(x float64) float64     { return callDirectly(uintptr(f), x, 0) }
func (f binary) call(x, y float64) float64 { return callDirectly(uintptr(f), x, y) }

// callDirectly calls a C function of up to two doubles on the goroutine's own stack, as a change of stacks would
// take many times as long as a logarithm. The function must be brief, must not block or call back, and must fit in the frame.
func callDirectly(address uintptr, x, y float64) float64
