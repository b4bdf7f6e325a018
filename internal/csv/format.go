package csv

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/pretty"
)

// Formatter appends the text of one element.
type Formatter = func(text, element []byte) []byte

// columnNames visits a name for each value in a record, such as "id", "xyz[2]" or "pose.angle".
func columnNames(t dtype.DType, prefix string, visit func(string)) {
	for _, f := range t.RecordFields() {
		for i := range f.Count() {
			name := prefix + f.Name
			for _, at := range (layout.Grid{Shape: f.Shape, Tile: slices.Repeat([]int{1}, len(f.Shape))}).At(i).Start {
				name += fmt.Sprintf("[%d]", at)
			}
			if f.Type.IsRecord() {
				columnNames(f.Type, name+".", visit)
			} else {
				visit(name)
			}
		}
	}
}

func (s Style) formatter(t dtype.DType) Formatter {
	switch {
	case t.IsRecord():
		return s.recordFormatter(t)
	case t.Kind == dtype.KindBool:
		return func(text, e []byte) []byte { return append(text, '0'+min(e[0], 1)) }
	case t.Kind == dtype.KindBytes:
		return func(text, e []byte) []byte { return appendCell(text, string(bytes.TrimRight(e, "\x00")), s.Escape) }
	case t.Kind == dtype.KindUnicode:
		return func(text, e []byte) []byte {
			return appendCell(text, strings.ToValidUTF8(t.Text(e), "\ufffd"), s.Escape)
		}
	case t.Kind == dtype.KindComplex:
		half := t.Component()
		format := PlainFormatter(half)
		return func(text, e []byte) []byte {
			text = format(append(text, '('), e[:half.Size])
			if im := half.Float(e[half.Size:]); !math.Signbit(im) || math.IsNaN(im) {
				text = append(text, '+')
			}
			return append(format(text, e[half.Size:]), "j)"...)
		}
	}
	return PlainFormatter(t)
}

func (s Style) recordFormatter(t dtype.DType) Formatter {
	fields := t.RecordFields()
	formatters := make([]Formatter, len(fields))
	for i, f := range fields {
		formatters[i] = s.formatter(f.Type)
	}
	return func(text, e []byte) []byte {
		start := len(text)
		for i, f := range fields {
			for k := range f.Count() {
				before := len(text)
				text = formatters[i](text, e[f.Offset+k*f.Type.Size:][:f.Type.Size])
				if len(text) > before {
					text = append(text, s.Delimiter)
				}
			}
		}
		return text[:max(len(text)-1, start)]
	}
}

// PlainFormatter formats real numbers, dates and opaque bytes, which need no escaping in any format.
// A float has the digits of a double, so that it is exact for a reader that knows no other width.
func PlainFormatter(t dtype.DType) Formatter {
	switch {
	case t.Arithmetic().Kind == dtype.KindFloat && t.Size <= 8:
		return func(text, e []byte) []byte { return appendFloat(text, t.Float(e)) }
	case t.Kind == dtype.KindUint:
		return func(text, e []byte) []byte { return strconv.AppendUint(text, t.Uint(e), 10) }
	case t.Kind == dtype.KindInt || t.Kind == dtype.KindDuration:
		return func(text, e []byte) []byte {
			if t.IsTime() && t.Int(e) == dtype.NaT {
				return append(text, "NaT"...)
			}
			return strconv.AppendInt(text, t.Int(e), 10)
		}
	case t.Kind == dtype.KindVoid:
		return func(text, e []byte) []byte { return hex.AppendEncode(append(text, "0x"...), e) }
	}
	return func(text, e []byte) []byte { return append(text, pretty.Scalar(t, e)...) }
}

// appendFloat appends Python's repr of a float.
func appendFloat(text []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v) || math.IsInf(v, 0):
		return append(text, strings.ToLower(strings.TrimPrefix(fmt.Sprint(v), "+"))...)
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(text, v, 'e', -1, 64)
	case v == math.Trunc(v):
		return strconv.AppendFloat(text, v, 'f', 1, 64)
	}
	return strconv.AppendFloat(text, v, 'f', -1, 64)
}

// appendCell appends a string. It is always quoted, as some spreadsheets also split cells at semicolons.
// If a spreadsheet could take it for a formula an apostrophe goes first, as it does before an apostrophe, so that it can be undone.
func appendCell(text []byte, cell string, escape bool) []byte {
	text = append(text, '"')
	for _, r := range cell {
		if strings.ContainsRune("=+-@'\t\r＝＋－＠", r) {
			text = append(text, '\'')
			break
		}
		if unicode.IsGraphic(r) && !unicode.IsSpace(r) {
			break
		}
	}
	if escape {
		cell = pretty.Escape(cell, "")
	}
	return append(append(text, strings.ReplaceAll(cell, `"`, `""`)...), '"')
}
