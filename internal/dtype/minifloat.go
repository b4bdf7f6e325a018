package dtype

import "math"

// The small floats of machine learning, as the ml_dtypes package adds them to NumPy. To NumPy itself
// they are opaque bytes, and so they are here to everything that does not ask for them by name.
var (
	BFloat16   = DType{Kind: KindVoid, Size: 2, Name: "bfloat16"}
	Float8E4M3 = DType{Kind: KindVoid, Size: 1, Name: "float8_e4m3fn"}
	Float8E5M2 = DType{Kind: KindVoid, Size: 1, Name: "float8_e5m2"}

	// These can only be moved.
	Float8E4M3FNUZ = DType{Kind: KindVoid, Size: 1, Name: "float8_e4m3fnuz"}
	Float8E5M2FNUZ = DType{Kind: KindVoid, Size: 1, Name: "float8_e5m2fnuz"}
	Float8E8M0     = DType{Kind: KindVoid, Size: 1, Name: "float8_e8m0fnu"}
)

var namedTypes = []DType{BFloat16, Float8E4M3, Float8E5M2, Float8E4M3FNUZ, Float8E5M2FNUZ, Float8E8M0}

// AsLoaded returns what t becomes by way of a .npy file, which calls most of those types void.
func (t DType) AsLoaded() DType {
	if t != Float8E5M2 {
		t.Name = ""
	}
	return t
}

// Minifloat is the layout of a small float: a sign bit, a biased exponent and a fraction.
type Minifloat struct {
	Exponent, Fraction int // bits in each
	// Finite is set if the top exponent is an ordinary one: there is no infinity, and NaN is all ones.
	Finite bool
}

// Minifloat returns the layout of bfloat16, float8_e4m3fn or float8_e5m2.
func (t DType) Minifloat() (m Minifloat, ok bool) {
	switch t {
	case BFloat16:
		return Minifloat{Exponent: 8, Fraction: 7}, true
	case Float8E4M3:
		return Minifloat{Exponent: 4, Fraction: 3, Finite: true}, true
	case Float8E5M2:
		return Minifloat{Exponent: 5, Fraction: 2}, true
	}
	return m, false
}

// Arithmetic returns float32 for a Minifloat, which is cast by way of that, and otherwise t.
func (t DType) Arithmetic() DType {
	if _, ok := t.Minifloat(); ok {
		return Float32
	}
	return t
}

// Bias returns the stored exponent of 1.0.
func (m Minifloat) Bias() int { return 1<<(m.Exponent-1) - 1 }

// Value returns the number that some bits stand for.
func (m Minifloat) Value(bits int) float64 {
	one, top := 1<<m.Fraction, 1<<m.Exponent-1
	fraction, exponent := bits%one, bits/one&top
	var v float64
	switch {
	case exponent == top && !m.Finite && fraction == 0:
		v = math.Inf(1)
	case exponent == top && (!m.Finite || fraction == one-1):
		v = math.NaN()
	case exponent == 0:
		v = math.Ldexp(float64(fraction), 1-m.Bias()-m.Fraction)
	default:
		v = math.Ldexp(float64(one+fraction), exponent-m.Bias()-m.Fraction)
	}
	return math.Copysign(v, float64(-(bits >> (m.Exponent + m.Fraction) & 1)))
}
