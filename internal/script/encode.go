package script

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"sort"

	"github.com/x448/float16"

	"gpuarr/internal/dtype"
)

// encodeNumber returns a number as a native type, if it is in that type's range. Floats are rounded once.
func encodeNumber(v Value, t dtype.DType) ([]byte, error) {
	if n, whole := toBig(v); whole {
		v = n
	}
	z, isNumber := toComplex(v)
	_, isMinifloat := t.Minifloat()
	switch _, isComplex := v.(complex128); {
	case !isNumber:
		return nil, fmt.Errorf("%s is not a number", describe(v))
	case isMinifloat && !isComplex:
		return encodeMinifloat(real(z), t)
	case !t.IsNumeric():
		return nil, fmt.Errorf("%v holds no number", t)
	case t.Kind == dtype.KindComplex:
		re, err := encodeNumber(real(z), t.Component())
		if err != nil {
			return nil, err
		}
		im, err := encodeNumber(imag(z), t.Component())
		return append(re, im...), err
	case isComplex:
		return nil, fmt.Errorf("%v is complex, and does not fit in %v", v, t)
	case t.Kind == dtype.KindFloat:
		return encodeFloat(v, real(z), t)
	}
	n, isInteger := exactInteger(v)
	if f := real(z); !isInteger && (f != math.Trunc(f) || math.IsInf(f, 0)) {
		return nil, fmt.Errorf("%v is not a whole number, as %v needs", f, t)
	} else if !isInteger {
		n, _ = big.NewFloat(f).Int(nil)
	}
	low, bits := new(big.Int), uint(8*t.Size)
	switch t.Kind {
	case dtype.KindBool:
		bits = 1
	case dtype.KindInt:
		bits--
		low.Lsh(big.NewInt(-1), bits)
	}
	high := new(big.Int).Lsh(big.NewInt(1), bits)
	high.Sub(high, big.NewInt(1))
	if n.Cmp(low) < 0 || n.Cmp(high) > 0 {
		err := fmt.Errorf("%.40s does not fit in %v, which holds %v to %v", n.String(), t, low, high)
		return nil, &exception{kind: overflowError, args: tuple{fmt.Sprintf("Python integer %v out of bounds for %v", n, t)}, err: err}
	}
	word := new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	return binary.LittleEndian.AppendUint64(nil, word)[:t.Size], nil
}

func encodeFloat(v Value, f float64, t dtype.DType) ([]byte, error) {
	word, rounded := math.Float64bits(f), f
	switch single := float32(f); t.Size {
	case 4:
		word, rounded = uint64(math.Float32bits(single)), float64(single)
	case 2:
		// Rounding to an odd float32 first keeps the two roundings from adding up.
		if float64(single) != f && math.Float32bits(single)&1 == 0 && !math.IsNaN(f) {
			single = math.Nextafter32(single, float32(math.Copysign(math.Inf(1), f-float64(single))))
		}
		half := float16.Fromfloat32(single)
		word, rounded = uint64(half.Bits()), float64(half.Float32())
	}
	if _, isFloat := v.(float64); math.IsInf(rounded, 0) && !(isFloat && math.IsInf(f, 0)) {
		return nil, fmt.Errorf("%.40s is too large for %v", fmt.Sprint(v), t)
	}
	return binary.LittleEndian.AppendUint64(nil, word)[:t.Size], nil
}

// encodeMinifloat rounds to the nearest, and to the even one of two. The magnitudes are in the order of their bits.
func encodeMinifloat(f float64, t dtype.DType) ([]byte, error) {
	m, _ := t.Minifloat()
	sign, size := 1<<(m.Exponent+m.Fraction), math.Abs(f)
	bits := sort.Search(sign, func(bits int) bool { return !(m.Value(bits) < size) })
	if bits > 0 && m.Value(bits) != size {
		below, above := size-m.Value(bits-1), m.Value(bits)-size
		if below < above && !math.IsInf(above, 0) || below == above && bits%2 == 1 {
			bits--
		}
	}
	switch rounded := m.Value(bits); {
	case math.IsNaN(f):
		bits = sign - 1
	case math.IsNaN(rounded) || math.IsInf(rounded, 0) != math.IsInf(f, 0):
		return nil, fmt.Errorf("%v is too large for %v", f, t)
	case math.Signbit(f):
		bits |= sign
	}
	return binary.LittleEndian.AppendUint16(nil, uint16(bits))[:t.Size], nil
}
