// Package libm is the C library's elementary functions of single numbers. Python and NumPy call those, so their results
// repeat to the last bit only if gpuarr does too. Where there is no such library, Go's own functions stand in.
package libm

import (
	"math"
	"sync"

	"gpuarr/internal/dylib"
)

// library stays empty if it cannot be loaded.
var library struct {
	Exp     unary   `sym:"exp"`
	Exp2    unary   `sym:"exp2"`
	Expm1   unary   `sym:"expm1"`
	Log     unary   `sym:"log"`
	Log2    unary   `sym:"log2"`
	Log10   unary   `sym:"log10"`
	Log1p   unary   `sym:"log1p"`
	Sin     unary   `sym:"sin"`
	Cos     unary   `sym:"cos"`
	Tan     unary   `sym:"tan"`
	Asin    unary   `sym:"asin"`
	Acos    unary   `sym:"acos"`
	Atan    unary   `sym:"atan"`
	Sinh    unary   `sym:"sinh"`
	Cosh    unary   `sym:"cosh"`
	Tanh    unary   `sym:"tanh"`
	Asinh   unary   `sym:"asinh"`
	Acosh   unary   `sym:"acosh"`
	Atanh   unary   `sym:"atanh"`
	Cbrt    unary   `sym:"cbrt"`
	Erf     unary   `sym:"erf"`
	Erfc    unary   `sym:"erfc"`
	Log1p32 unary32 `sym:"log1pf"`
	Pow     binary  `sym:"pow"`
	Atan2   binary  `sym:"atan2"`
	Hypot   binary  `sym:"hypot"`
}

var loading sync.Once

func load() { _ = dylib.Load(&library, "libm.so.6") }

func call1(f *unary, standIn func(float64) float64, x float64) float64 {
	loading.Do(load)
	if f.missing() {
		return standIn(x)
	}
	return f.call(x)
}

func call2(f *binary, standIn func(x, y float64) float64, x, y float64) float64 {
	loading.Do(load)
	if f.missing() {
		return standIn(x, y)
	}
	return f.call(x, y)
}

// Exp is C's exp.
func Exp(x float64) float64 { return call1(&library.Exp, math.Exp, x) }

// Exp2 is C's exp2.
func Exp2(x float64) float64 { return call1(&library.Exp2, math.Exp2, x) }

// Expm1 is C's expm1.
func Expm1(x float64) float64 { return call1(&library.Expm1, math.Expm1, x) }

// Log is C's log.
func Log(x float64) float64 { return call1(&library.Log, math.Log, x) }

// Log2 is C's log2.
func Log2(x float64) float64 { return call1(&library.Log2, math.Log2, x) }

// Log10 is C's log10.
func Log10(x float64) float64 { return call1(&library.Log10, math.Log10, x) }

// Log1p is C's log1p.
func Log1p(x float64) float64 { return call1(&library.Log1p, math.Log1p, x) }

// Sin is C's sin.
func Sin(x float64) float64 { return call1(&library.Sin, math.Sin, x) }

// Cos is C's cos.
func Cos(x float64) float64 { return call1(&library.Cos, math.Cos, x) }

// Tan is C's tan.
func Tan(x float64) float64 { return call1(&library.Tan, math.Tan, x) }

// Asin is C's asin.
func Asin(x float64) float64 { return call1(&library.Asin, math.Asin, x) }

// Acos is C's acos.
func Acos(x float64) float64 { return call1(&library.Acos, math.Acos, x) }

// Atan is C's atan.
func Atan(x float64) float64 { return call1(&library.Atan, math.Atan, x) }

// Sinh is C's sinh.
func Sinh(x float64) float64 { return call1(&library.Sinh, math.Sinh, x) }

// Cosh is C's cosh.
func Cosh(x float64) float64 { return call1(&library.Cosh, math.Cosh, x) }

// Tanh is C's tanh.
func Tanh(x float64) float64 { return call1(&library.Tanh, math.Tanh, x) }

// Asinh is C's asinh.
func Asinh(x float64) float64 { return call1(&library.Asinh, math.Asinh, x) }

// Acosh is C's acosh.
func Acosh(x float64) float64 { return call1(&library.Acosh, math.Acosh, x) }

// Atanh is C's atanh.
func Atanh(x float64) float64 { return call1(&library.Atanh, math.Atanh, x) }

// Cbrt is C's cbrt.
func Cbrt(x float64) float64 { return call1(&library.Cbrt, math.Cbrt, x) }

// Erf is C's erf.
func Erf(x float64) float64 { return call1(&library.Erf, math.Erf, x) }

// Erfc is C's erfc.
func Erfc(x float64) float64 { return call1(&library.Erfc, math.Erfc, x) }

// Log1p32 is C's log1pf.
func Log1p32(x float32) float32 {
	loading.Do(load)
	if library.Log1p32.missing() {
		return float32(math.Log1p(float64(x)))
	}
	return library.Log1p32.call(x)
}

// Pow is C's pow.
func Pow(x, y float64) float64 { return call2(&library.Pow, math.Pow, x, y) }

// Atan2 is C's atan2.
func Atan2(x, y float64) float64 { return call2(&library.Atan2, math.Atan2, x, y) }

// Hypot is C's hypot.
func Hypot(x, y float64) float64 { return call2(&library.Hypot, math.Hypot, x, y) }
