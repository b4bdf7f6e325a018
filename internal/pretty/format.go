package pretty

import (
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/literal"
)

// formatter prints one element of an array, padded to line up with the rest.
type formatter func(element []byte) string

// style is how the fields of a lone record differ from the elements of an array.
type style struct {
	Options
	plainFloats bool // print real numbers as scalars
	alone       bool // there is no second value to line up with
}

// formatter returns the format that suits all of some elements.
func (s style) formatter(t dtype.DType, elements [][]byte) formatter {
	scalar := func(element []byte) string { return Scalar(t, element) }
	switch t.Kind {
	case dtype.KindBool:
		if !s.alone {
			return func(element []byte) string { return padLeft(scalar(element), len("False")) }
		}
	case dtype.KindInt, dtype.KindUint:
		return aligned(elements, s.signed(scalar, elements))
	case dtype.KindDate, dtype.KindDuration:
		return aligned(elements, func(element []byte) string {
			if t.Kind == dtype.KindDuration && t.Int(element) != dtype.NaT {
				return fmt.Sprint(t.Int(element))
			}
			return "'" + scalar(element) + "'"
		})
	case dtype.KindFloat:
		if !s.plainFloats {
			return s.newColumn(t, elements, s.Sign).format
		}
	case dtype.KindComplex:
		return s.complexFormatter(t, elements)
	case dtype.KindUnicode:
		return func(element []byte) string { return literal.Repr(t.Text(element)) }
	case dtype.KindVoid:
		if t.IsRecord() {
			return s.recordFormatter(t, elements)
		}
	}
	return scalar
}

// signed adds the sign that the options ask for to a format of integers.
func (s style) signed(format formatter, elements [][]byte) formatter {
	isNegative := func(element []byte) bool { return format(element)[0] == '-' }
	if s.Sign == "-" || s.Sign == " " && slices.ContainsFunc(elements, isNegative) {
		return format
	}
	return func(element []byte) string {
		if isNegative(element) {
			return format(element)
		}
		return s.Sign + format(element)
	}
}

func padLeft(text string, width int) string { return fmt.Sprintf("%*s", width, text) }

// aligned pads a format to the widest of some elements.
func aligned(elements [][]byte, format formatter) formatter {
	width := 0
	for _, element := range elements {
		width = max(width, len(format(element)))
	}
	return func(element []byte) string { return padLeft(format(element), width) }
}

// cut returns the same stretch of each element.
func cut(elements [][]byte, offset, size int) [][]byte {
	parts := make([][]byte, len(elements))
	for i, element := range elements {
		parts[i] = element[offset:][:size]
	}
	return parts
}

func (s style) complexFormatter(t dtype.DType, elements [][]byte) formatter {
	half := t.Component()
	re, im := s.newColumn(half, cut(elements, 0, half.Size), s.Sign), s.newColumn(half, cut(elements, half.Size, half.Size), "+")
	return func(element []byte) string {
		padded := im.format(element[half.Size:])
		bare := strings.TrimRight(padded, " ")
		return re.format(element[:half.Size]) + bare + "j" + padded[len(bare):]
	}
}

func (s style) recordFormatter(t dtype.DType, elements [][]byte) formatter {
	fields := t.RecordFields()
	formats := make([]formatter, len(fields))
	for i, f := range fields {
		var values [][]byte
		for _, part := range cut(elements, f.Offset, f.Size()) {
			values = append(values, split(part, f.Type.Size, min(f.Count(), f.Size()))...)
		}
		inner := s
		inner.alone = s.alone && len(f.Shape) == 0
		formats[i] = inner.formatter(f.Type, values)
	}
	return func(element []byte) string {
		parts := make([]string, len(fields))
		for i, f := range fields {
			parts[i] = s.subarray(f.Shape, element[f.Offset:][:f.Size()], s.Summarised(f.Shape), formats[i])
		}
		if len(parts) == 1 {
			return "(" + parts[0] + ",)"
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
}

// subarray prints a field of a record as nested lists on one line.
func (s style) subarray(shape layout.Shape, data []byte, summarised bool, format formatter) string {
	if len(shape) == 0 {
		return format(data)
	}
	var parts []string
	for i, n := 0, shape[0]; i < n; i++ {
		if summarised && n > 2*s.EdgeItems && i == s.EdgeItems {
			parts, i = append(parts, ellipsis), n-s.EdgeItems
		}
		step := len(data) / n
		parts = append(parts, s.subarray(shape[1:], data[i*step:][:step], summarised, format))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
