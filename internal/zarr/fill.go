package zarr

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"gpuarr/internal/dtype"
	"gpuarr/internal/units"
)

// maxElement bounds the size of a dtype, since the fill value is held whole.
const maxElement = 16 * units.MiB

// parseFill returns the element that a fill value stands for, or nil for null.
func parseFill(text json.RawMessage, t dtype.DType) ([]byte, error) {
	if t.Size > maxElement {
		return nil, fmt.Errorf("its elements are over the limit of %s", units.Format(maxElement))
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil || value == nil {
		return nil, nil //nolint:nilerr // the document is sound, so there was no such field
	}
	element := make([]byte, t.Size)
	if !putValue(element, value, t) {
		return nil, fmt.Errorf("its fill value %.60s is no %v", text, t)
	}
	return element, nil
}

// putValue stores a value from JSON in an element that is all zeros.
func putValue(element []byte, value any, t dtype.DType) (ok bool) {
	if t.BigEndian && t.Kind != dtype.KindVoid {
		defer swap(element, t)
	}
	text, isText := value.(string)
	list, isList := value.([]any)
	switch {
	case value == json.Number("0"), value == false:
		return true
	case t.Kind == dtype.KindBool:
		element[0] = 1
		return value == true || value == json.Number("1")
	case t.Kind == dtype.KindComplex && len(list) == 2:
		half := t.Native().Component()
		return putFloat(element[:half.Size], list[0], half) && putFloat(element[half.Size:], list[1], half)
	case t.Kind == dtype.KindComplex:
		return putFloat(element[:t.Size/2], value, t.Native().Component())
	case t.Arithmetic().Kind == dtype.KindFloat:
		return putFloat(element, value, t.Native())
	case t.IsTime() && text == "NaT":
		return putInteger(element, json.Number(strconv.FormatInt(dtype.NaT, 10)), true)
	case t.IsTime() || t.Kind == dtype.KindInt || t.Kind == dtype.KindUint:
		return putInteger(element, value, t.Kind != dtype.KindUint)
	case t.Kind == dtype.KindUnicode:
		_, err := binary.Encode(element, binary.LittleEndian, []rune(text))
		return isText && err == nil
	case isText:
		decoded, err := base64.StdEncoding.DecodeString(text)
		return err == nil && copy(element, decoded) == len(decoded)
	case isList:
		ok = len(list) == len(element)
		for i := 0; ok && i < len(list); i++ {
			ok = putInteger(element[i:i+1], list[i], false)
		}
		return ok
	}
	fields, ok := value.(map[string]any)
	for _, f := range t.RecordFields() {
		ok = ok && putValue(element[f.Offset:][:f.Type.Size], fields[f.Name], f.Type)
	}
	return ok && t.IsRecord()
}

func putBits(element []byte, bits uint64) { copy(element, binary.LittleEndian.AppendUint64(nil, bits)) }

func putInteger(element []byte, value any, signed bool) bool {
	number, _ := value.(json.Number)
	exact, _, err := big.ParseFloat(string(number), 10, 128, big.ToNearestEven)
	if err != nil || !exact.IsInt() {
		return false
	}
	spare := 64 - 8*len(element)
	if signed {
		v, accuracy := exact.Int64()
		putBits(element, uint64(v))
		return accuracy == big.Exact && v<<spare>>spare == v
	}
	v, accuracy := exact.Uint64()
	putBits(element, v)
	return accuracy == big.Exact && v<<spare>>spare == v
}

var specialFloats = map[string]float64{"NaN": dtype.NaN, "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

func putFloat(element []byte, value any, t dtype.DType) bool {
	text, _ := value.(string)
	if digits, isHex := strings.CutPrefix(text, "0x"); isHex && t.Size <= 8 {
		bits, err := strconv.ParseUint(digits, 16, 8*t.Size)
		putBits(element, bits)
		return err == nil
	}
	v, ok := specialFloats[text]
	if number, isNumber := value.(json.Number); isNumber {
		v, _ = number.Float64() // out of range is infinite
		ok = true
	}
	small, isSmall := t.Minifloat()
	switch {
	case math.Float64bits(v) == 0:
	case isSmall:
		putBits(element, nearestMinifloat(small, 8*t.Size, v))
	case t.Size == 2:
		putBits(element, uint64(float16.Fromfloat32(float32(v)).Bits()))
	case t.Size == 4:
		putBits(element, uint64(math.Float32bits(float32(v))))
	case t.Size == 8:
		putBits(element, math.Float64bits(v))
	default:
		return false
	}
	return ok
}

// nearestMinifloat looks through the values that have v's sign. A NaN is the first quiet one.
func nearestMinifloat(m dtype.Minifloat, width int, v float64) (nearest uint64) {
	sign, least := 0, math.Inf(1)
	if math.Signbit(v) {
		sign = 1 << (width - 1)
	}
	for bits := sign; bits < sign+1<<(width-1); bits++ {
		value := m.Value(bits)
		if value == v || math.IsNaN(v) && math.IsNaN(value) && bits>>(m.Fraction-1)&1 == 1 {
			return uint64(bits)
		}
		if distance := math.Abs(value - v); distance < least || distance == least && bits%2 == 0 {
			nearest, least = uint64(bits), distance
		}
	}
	return nearest
}

// fillValue returns the JSON for an element in native byte order.
func fillValue(element []byte, t dtype.DType) any {
	switch {
	case t.Kind == dtype.KindBool:
		return element[0] != 0
	case t.Kind == dtype.KindComplex:
		half := t.Component()
		return []any{fillValue(element[:half.Size], half), fillValue(element[half.Size:], half)}
	case t.Arithmetic().Kind == dtype.KindFloat && t.Size > 8:
		return 0 // a long double can have no other
	case t.Arithmetic().Kind == dtype.KindFloat:
		v := t.Float(element)
		for name, special := range specialFloats {
			if v == special || math.IsNaN(v) && math.IsNaN(special) {
				return name
			}
		}
		if v == 0 && math.Signbit(v) {
			return json.Number("-0.0")
		}
		return v
	case t.Kind == dtype.KindUint:
		return t.Uint(element)
	case t.Kind == dtype.KindInt || t.IsTime():
		return t.Int(element)
	case t.Kind == dtype.KindUnicode:
		return t.Text(element)
	}
	return element // as base64
}

// repeat fills a chunk with an element, or with zeros for nil.
func repeat(chunk, element []byte) {
	if element == nil {
		clear(chunk)
		return
	}
	for filled := copy(chunk, element); filled < len(chunk); {
		filled += copy(chunk[filled:], chunk[:filled])
	}
}

// isRepeated reports whether a chunk is full of an element.
func isRepeated(chunk, element []byte) bool {
	return element != nil && bytes.HasPrefix(chunk, element) && bytes.Equal(chunk[len(element):], chunk[:len(chunk)-len(element)])
}
