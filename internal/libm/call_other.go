//go:build !amd64

package libm

type (
	unary   func(x float64) float64
	unary32 func(x float32) float32
	binary  func(x, y float64) float64
)

func (f unary) missing() bool   { return f == nil }
func (f unary32) missing() bool { return f == nil }
func (f binary) missing() bool  { return f == nil }

func (f unary) call(x float64) float64     { return f(x) }
func (f unary32) call(x float32) float32   { return f(x) }
func (f binary) call(x, y float64) float64 { return f(x, y) }
