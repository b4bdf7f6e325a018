package csv

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/x448/float16"

	"gpuarr/internal/dtype"
)

// parser stores the value of a cell as one element, and reports whether the cell has such a value.
type parser func(cell, element []byte) bool

// spelling is how a table's numbers are written.
type spelling struct {
	mark byte // the decimal mark, or zero if none has been seen
	// loose allows all that respell does, and missing values. With grouped, the other mark and spaces separate thousands.
	loose, grouped bool
	// exact refuses an integer that a float would round.
	exact bool
}

// parser returns that of a type, which is not a record.
func (s spelling) parser(t dtype.DType) (parser, error) {
	var p parser
	switch {
	case t.BigEndian:
		return s.swapped(t)
	case t.Kind == dtype.KindBytes:
		return parseBytes, nil
	case t.Kind == dtype.KindUnicode:
		return parseUnicode, nil
	case t.Kind == dtype.KindDate && rankOf(t) >= 0:
		p = dateParser(rankOf(t))
	case t.Kind == dtype.KindDuration:
		p = s.integerParser(dtype.Int64)
	case !t.IsNumeric():
		return nil, fmt.Errorf("text cannot be read as %v", t)
	case t.Kind == dtype.KindBool:
		p = s.parseBool
	case t.Kind == dtype.KindFloat:
		p = s.parseFloat
	case t.Kind == dtype.KindComplex:
		p = s.parseComplex
	default:
		p = s.integerParser(t)
	}
	return func(cell, element []byte) bool { return p(trimSpaces(cell), element) }, nil
}

func (s spelling) swapped(t dtype.DType) (parser, error) {
	native, err := s.parser(t.Native())
	return func(cell, element []byte) bool {
		ok := native(cell, element)
		for word := range slices.Chunk(element, t.Component().Size) {
			slices.Reverse(word)
		}
		return ok
	}, err
}

// number reads a cell that is one finite number, and returns it with the text that it was read from.
func (s spelling) number(cell []byte) (number, []byte, bool) {
	n, size := scanNumber(cell, s.mark)
	if size < len(cell) && s.loose && s.mark != 0 {
		if s.grouped {
			cell = bytes.ReplaceAll(cell, []byte{' '}, []byte{otherMark(s.mark)})
		}
		cell = respell(cell, s.mark, s.grouped)
		n, size = scanNumber(cell, s.mark)
	}
	return n, cell, size == len(cell) && size > 0
}

func (s spelling) float(cell []byte) (float64, bool) {
	if v, ok := parseSpecial(cell); ok {
		return v, true
	}
	if s.loose && isMissing(cell) {
		return dtype.NaN, true
	}
	n, cell, ok := s.number(cell)
	if !ok || s.exact && n.rounds() {
		return 0, false
	}
	return n.float(cell), true
}

func (s spelling) parseFloat(cell, element []byte) bool {
	v, ok := s.float(cell)
	putFloat(element, v)
	return ok
}

func putFloat(element []byte, v float64) {
	switch len(element) {
	case 8:
		binary.LittleEndian.PutUint64(element, math.Float64bits(v))
	case 4:
		binary.LittleEndian.PutUint32(element, math.Float32bits(float32(v)))
	default:
		// Rounding first to a float32 whose last bit is odd makes the second rounding the only one that counts.
		near := float32(v)
		bits := math.Float32bits(near)
		if math.Abs(float64(near)) > math.Abs(v) {
			bits--
		}
		if float64(near) != v && !math.IsNaN(v) {
			bits |= 1
		}
		binary.LittleEndian.PutUint16(element, float16.Fromfloat32(math.Float32frombits(bits)).Bits())
	}
}

// parseComplex reads such cells as 1, 2j, 1+2j and (1+-2j).
func (s spelling) parseComplex(cell, element []byte) bool {
	if hasPrefix(cell, "(") && cell[len(cell)-1] == ')' {
		cell = trimSpaces(cell[1 : len(cell)-1])
	}
	re, im := cell, []byte{'0'}
	if body, isComplex := bytes.CutSuffix(cell, []byte{'j'}); isComplex {
		re, im = im, body
		for at := 1; at < len(body); at++ {
			if (body[at] == '+' || body[at] == '-') && body[at-1]|0x20 != 'e' {
				re, im = body[:at], bytes.TrimPrefix(body[at:], []byte{'+'})
				break
			}
		}
	}
	half := len(element) / 2
	return len(im) > 0 && s.parseFloat(re, element[:half]) && s.parseFloat(im, element[half:])
}

func (s spelling) parseBool(cell, element []byte) bool {
	if v, err := strconv.ParseBool(string(cell)); err == nil && len(cell) > 1 {
		element[0] = boolByte(v)
		return true
	}
	n, _, ok := s.number(cell)
	element[0] = boolByte(n.mantissa != 0)
	return ok && (n.integer || s.loose)
}

func boolByte(v bool) byte {
	if v {
		return 1
	}
	return 0
}

func (s spelling) integerParser(t dtype.DType) parser {
	width := 8 * t.Size
	return func(cell, element []byte) bool {
		n, cell, ok := s.number(cell)
		magnitude := n.mantissa
		if ok && (n.long || !n.integer) {
			magnitude, ok = wholeMagnitude(n, cell)
			ok = ok && (n.integer || s.loose && !s.exact)
		}
		limit, bits := uint64(1)<<width-1, magnitude
		switch {
		case t.Kind == dtype.KindInt && n.negative:
			limit, bits = limit/2+1, -magnitude
		case t.Kind == dtype.KindInt:
			limit /= 2
		case n.negative:
			limit = 0
		}
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], bits)
		copy(element, word[:])
		return ok && magnitude <= limit
	}
}

// wholeMagnitude returns that of a number such as 3.0 or 1e6, if it is whole and fits.
func wholeMagnitude(n number, cell []byte) (uint64, bool) {
	const longest = 64
	if len(cell) > longest || n.exponent < -longest || n.exponent > longest {
		return 0, false
	}
	exact, ok := new(big.Rat).SetString(string(bytes.Replace(cell, []byte{','}, []byte{'.'}, 1)))
	if !ok {
		return 0, false
	}
	magnitude := exact.Abs(exact).Num()
	return magnitude.Uint64(), exact.IsInt() && magnitude.IsUint64()
}

func dateParser(rank int) parser {
	return func(cell, element []byte) bool {
		count, ok := int64(dtype.NaT), true
		if !isMissing(cell) && !bytes.EqualFold(cell, []byte("NaT")) {
			t, isTime := parseTime(cell)
			count, ok = t.count(rank)
			ok = ok && isTime
		}
		binary.LittleEndian.PutUint64(element, uint64(count))
		return ok
	}
}

func parseBytes(cell, element []byte) bool {
	clear(element[copy(element, cell):])
	return true
}

func parseUnicode(cell, element []byte) bool {
	clear(element)
	for rest := cell; len(rest) > 0 && len(element) > 0; element = element[4:] {
		r, size := utf8.DecodeRune(rest)
		binary.LittleEndian.PutUint32(element, uint32(r))
		rest = rest[size:]
	}
	return utf8.Valid(cell)
}
