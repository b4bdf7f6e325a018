package inspect

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"gpuarr/internal/csv"
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/literal"
	"gpuarr/internal/pretty"
)

// JSON writes every value, in lists nested as a.tolist() has them. NaN and NaT are null, the
// infinities "Infinity" and "-Infinity", a complex number is a pair, and a record an object.
func (compute Compute) JSON(w io.Writer, a graph.Array) error {
	out := bufio.NewWriterSize(w, 64<<10)
	lists := newNesting(a.Shape(), jsonFormatter(a.DType()), ",\n")
	write := func(element []byte) error {
		_, err := out.Write(lists.next(out.AvailableBuffer(), element))
		return err
	}
	err := compute.each(a, write)
	for a.Shape().Size() == 0 && lists.done < lists.shape.Size() && err == nil {
		err = write(nil)
	}
	if err != nil {
		return err
	}
	_ = out.WriteByte('\n') // Flush reports it
	return out.Flush()
}

// nesting puts the brackets and commas of nested lists around elements that come one at a time.
type nesting struct {
	shape   layout.Shape
	format  csv.Formatter
	between string // two lists
	done    int
}

// newNesting returns the nesting for a shape. If that is empty, its elements are the empty lists.
func newNesting(shape layout.Shape, format csv.Formatter, between string) nesting {
	if empty := slices.Index(shape, 0); empty >= 0 {
		shape, format = shape[:empty], func(text, _ []byte) []byte { return append(text, "[]"...) }
	}
	return nesting{shape: shape, format: format, between: between}
}

// boundaries returns how many lists start, or end, after the elements that are done.
func (n *nesting) boundaries() (count int) {
	for span := 1; count < len(n.shape); count++ {
		span *= n.shape[len(n.shape)-1-count]
		if n.done%span != 0 {
			break
		}
	}
	return count
}

func (n *nesting) next(text, element []byte) []byte {
	opened := n.boundaries()
	switch {
	case n.done == 0:
	case opened > 0:
		text = append(text, n.between...)
	default:
		text = append(text, ", "...)
	}
	for range opened {
		text = append(text, '[')
	}
	text = n.format(text, element)
	n.done++
	for range n.boundaries() {
		text = append(text, ']')
	}
	return text
}

func jsonFormatter(t dtype.DType) csv.Formatter {
	switch {
	case t.IsRecord():
		return objectFormatter(t)
	case t.Kind == dtype.KindBool:
		return func(text, e []byte) []byte { return fmt.Append(text, e[0] != 0) }
	case t.Kind == dtype.KindUnicode:
		return func(text, e []byte) []byte { return appendString(text, literal.Runes(t.Text(e))) }
	case t.Kind == dtype.KindBytes:
		return func(text, e []byte) []byte {
			var latin1 []rune // the one encoding that any bytes are in
			for _, b := range bytes.TrimRight(e, "\x00") {
				latin1 = append(latin1, rune(b))
			}
			return appendString(text, latin1)
		}
	case t.Kind == dtype.KindComplex:
		half := jsonFormatter(t.Component())
		return func(text, e []byte) []byte {
			text = append(half(append(text, '['), e[:t.Size/2]), ", "...)
			return append(half(text, e[t.Size/2:]), ']')
		}
	}
	plain, quoted := csv.PlainFormatter(t), t.Kind == dtype.KindDate || t.Kind == dtype.KindVoid && !isFloat(t)
	return func(text, e []byte) []byte {
		start := len(text)
		text = plain(text, e)
		switch string(text[start:]) {
		case "nan", "NaT":
			return append(text[:start], "null"...)
		case "inf":
			return append(text[:start], `"Infinity"`...)
		case "-inf":
			return append(text[:start], `"-Infinity"`...)
		}
		if quoted {
			text = append(slices.Insert(text, start, '"'), '"')
		}
		return text
	}
}

func objectFormatter(t dtype.DType) csv.Formatter {
	fields := t.RecordFields()
	keys, nestings := make([][]byte, len(fields)), make([]nesting, len(fields))
	for i, f := range fields {
		if i > 0 {
			keys[i] = []byte(", ")
		}
		keys[i] = append(appendString(keys[i], literal.Runes(f.Name)), ": "...)
		nestings[i] = newNesting(f.Shape, jsonFormatter(f.Type), ", ")
	}
	return func(text, e []byte) []byte {
		text = append(text, '{')
		for i, f := range fields {
			text = append(text, keys[i]...)
			for lists, size := nestings[i], min(f.Type.Size, f.Size()); lists.done < lists.shape.Size(); {
				text = lists.next(text, e[f.Offset+lists.done*size:][:size])
			}
		}
		return append(text, '}')
	}
}

// appendString appends a JSON string that is also safe on a terminal.
func appendString(text []byte, runes []rune) []byte {
	text = append(text, '"')
	for _, r := range runes {
		switch {
		case r == '"' || r == '\\':
			text = append(text, '\\', byte(r))
		case pretty.IsUnsafe(r) || utf16.IsSurrogate(r):
			text = fmt.Appendf(text, `\u%04x`, r)
		default:
			text = utf8.AppendRune(text, r)
		}
	}
	return append(text, '"')
}
