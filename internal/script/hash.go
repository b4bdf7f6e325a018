package script

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"reflect"

	"gpuarr/internal/dtype"
)

// Numbers, and tuples of them, have the hashes that they do in CPython, as those decide the order of a set.
// That of a string differs between Python's runs, so any will do, but it is the same in all of gpuarr's.

// hashModulus is the prime that numbers are reduced by.
const hashModulus = 1<<61 - 1

// hash is hash(v).
func (in *interpreter) hash(v Value) int {
	if n, ok := v.(int); ok && uint(n) < hashModulus {
		return n
	}
	budget := maxCompared
	return in.hashWithin(v, 0, &budget)
}

func (in *interpreter) hashWithin(v Value, depth int, budget *int) int {
	switch v := in.plainKey(v).(type) {
	case string:
		return hashText(v)
	case int:
		return validHash(v % hashModulus)
	case bool:
		n, _ := toInt(v)
		return n
	case *big.Int:
		return validHash(int(new(big.Int).Rem(v, big.NewInt(hashModulus)).Int64()))
	case float64:
		return hashFloat(v)
	case complex128:
		return validHash(hashFloat(real(v)) + 1000003*hashFloat(imag(v)))
	case none:
		return 0xfca86420
	case tuple:
		return in.hashItems(v, depth, budget)
	case *namedTuple:
		return in.hashItems(v.items, depth, budget)
	case slice:
		return in.hashItems(v[:], depth, budget)
	case hashable:
		return hashText(fmt.Sprint(v.hashKey()))
	case *set:
		if v.frozen {
			return v.hash()
		}
	case *function:
		return hashText(v.name)
	case *array:
		if v.scalar {
			return hashText(in.str(v))
		}
	case dtype.DType, scalarType, exceptionKind:
		return hashText(fmt.Sprint(v))
	case *list, *dict, wrapper, maskedElement, *polynomial, *series:
	default:
		return hashText(reflect.TypeOf(v).String())
	}
	raise(typeError, "unhashable type: '%s'", typeName(v))
	return 0
}

// plainKey returns the Python value that a key is equal to.
func (in *interpreter) plainKey(v Value) Value {
	switch v := v.(type) {
	case *path:
		return v.text
	case *array:
		if v.scalar && v.dtype().Kind == dtype.KindBytes {
			return in.elements(v)[0]
		} else if v.scalar {
			return in.plainString(in.plain(v))
		}
	}
	return v
}

// equalKeys compares two keys that have one hash.
func (in *interpreter) equalKeys(a, b Value) bool {
	if equal, ok := quickCompare(opEqual, a, b); ok {
		return equal || identical(a, b)
	}
	a, b = in.plainKey(a), in.plainKey(b)
	if first, ok := a.(hashable); ok {
		second, ok := b.(hashable)
		return ok && first.hashKey() == second.hashKey()
	}
	return in.equal(a, b)
}

// validHash avoids -1, which CPython keeps for errors.
func validHash(h int) int {
	if h == -1 {
		return -2
	}
	return h
}

// hashText is FNV-1a, with its high bits folded in.
func hashText(s string) int {
	h := uint64(14695981039346656037)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 1099511628211
	}
	return validHash(int(h ^ h>>32))
}

// hashFloat reduces the rational number that a float is. As 2**61 is 1 in that arithmetic, a power of two is a rotation.
func hashFloat(x float64) int {
	switch {
	case math.IsNaN(x):
		return 0
	case math.IsInf(x, 0):
		return int(math.Copysign(314159, x))
	}
	fraction, exponent := math.Frexp(math.Abs(x))
	mantissa, turn := uint64(fraction*(1<<53)), ((exponent-53)%61+61)%61
	h := int(mantissa<<turn&hashModulus | mantissa>>(61-turn))
	if x < 0 {
		h = -h
	}
	return validHash(h)
}

// hashItems is the variant of xxHash that Python has for tuples.
func (in *interpreter) hashItems(items []Value, depth int, budget *int) int {
	const prime1, prime2, prime5 uint64 = 11400714785074694791, 14029467366897019727, 2870177450012600261
	*budget -= len(items)
	if depth > maxNesting || *budget < 0 {
		fail("the key is too large; the limits are %d levels and %d items", maxNesting, maxCompared)
	}
	h := prime5
	for _, item := range items {
		h = bits.RotateLeft64(h+uint64(in.hashWithin(item, depth+1, budget))*prime2, 31) * prime1
	}
	return validHash(int(h + (uint64(len(items)) ^ prime5 ^ 3527539)))
}
