// Package pretty prints arrays and scalars as NumPy's str and repr do.
package pretty

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/literal"
)

const (
	// EdgeItems is how many positions a summary shows at each end of an axis, by default.
	EdgeItems = 3
	ellipsis  = "..."
)

// Options are those of np.set_printoptions.
type Options struct {
	Precision int // the most digits after the point
	Threshold int // the most elements that are printed without a summary
	EdgeItems int
	LineWidth int
	Suppress  bool   // small numbers are not given exponents
	Sign      string // "-", "+" or " "
	FloatMode string // "maxprec", "maxprec_equal", "fixed" or "unique"
	NaN, Inf  string
	// Format, if set, prints each element instead.
	Format func(element []byte) string
}

// Default returns NumPy's default options.
func Default() Options {
	return Options{Precision: 8, Threshold: 1000, EdgeItems: EdgeItems, LineWidth: 75, Sign: "-", FloatMode: "maxprec", NaN: "nan", Inf: "inf"}
}

// Summarised is the method of the Default options.
func Summarised(shape layout.Shape) bool { return Default().Summarised(shape) }

// Array is the method of the Default options.
func Array(t dtype.DType, shape layout.Shape, shown []byte) string {
	return Default().Array(t, shape, shown)
}

// Summarised reports whether only the edges of an array are printed.
func (o Options) Summarised(shape layout.Shape) bool { return shape.Size() > o.Threshold }

// Shown returns the shape of the elements that are printed.
func (o Options) Shown(shape layout.Shape) layout.Shape {
	shown := slices.Clone(shape)
	for i := 0; o.Summarised(shape) && i < len(shape); i++ {
		shown[i] = min(shape[i], 2*o.EdgeItems)
	}
	return shown
}

// Memory returns the bytes that printing an element takes: its text, and what is kept beside that.
func Memory(t dtype.DType) int { return 100 + 8*t.Size }

// Array is str(a), with no final newline. shown holds the elements that are printed, in C order: all of
// them or, if the array is Summarised, those within EdgeItems of the ends of each axis.
func (o Options) Array(t dtype.DType, shape layout.Shape, shown []byte) string {
	switch {
	case len(shape) == 0 && t.Kind == dtype.KindBytes:
		return "np.bytes_(" + Scalar(t, shown) + ")"
	case len(shape) == 0:
		return Scalar(t, shown)
	}
	return o.Nested(t, shape, shown, Frame{Separator: " "})
}

// Frame is what goes between the elements of an array, and the widths of what is to stand before and after it.
type Frame struct {
	Separator      string
	Prefix, Suffix int
}

// Nested is np.array2string, for elements as Array takes them.
func (o Options) Nested(t dtype.DType, shape layout.Shape, shown []byte, frame Frame) string {
	if shape.Size() == 0 {
		return "[]"
	}
	kept := o.Shown(shape)
	p := printer{Options: o, Frame: frame, shape: shape, kept: kept, elements: split(shown, t.Size, kept.Size()), format: o.Format}
	if p.format == nil {
		p.format = style{Options: o, alone: len(shape) == 0}.formatter(t, p.elements)
	}
	if len(shape) == 0 {
		return p.format(shown)
	}
	p.block(0)
	return string(p.text)
}

// Repr is repr(a), for elements as Array takes them.
func (o Options) Repr(t dtype.DType, shape layout.Shape, shown []byte) string {
	return o.ReprAs("array", t, shape, shown)
}

// ReprAs is Repr for some class of arrays.
func (o Options) ReprAs(class string, t dtype.DType, shape layout.Shape, shown []byte) string {
	prefix := class + "("
	text := prefix + o.Nested(t, shape, shown, Frame{", ", len(prefix), len(")")})
	var extras []string
	if shape.Size() == 0 && len(shape) > 1 || o.Summarised(shape) {
		extras = append(extras, "shape="+shape.String())
	}
	if shape.Size() == 0 || !slices.Contains([]dtype.DType{dtype.Bool, dtype.Int64, dtype.Float64, dtype.Complex128}, t) {
		extras = append(extras, "dtype="+typeArgument(t))
	}
	if len(extras) == 0 {
		return text + ")"
	}
	rest, gap := strings.Join(extras, ", ")+")", " "
	if utf8.RuneCountInString(text[strings.LastIndexByte(text, '\n')+1:]+", "+rest) > o.LineWidth {
		gap = "\n" + strings.Repeat(" ", len(prefix))
	}
	return text + "," + gap + rest
}

// typeArgument spells a dtype as it would be passed to np.array.
func typeArgument(t dtype.DType) string {
	if text := t.String(); t.IsRecord() || !strings.ContainsAny(text, "<>|[") {
		return text
	}
	return "'" + t.String() + "'"
}

// ScalarRepr is repr(x) of one element.
func ScalarRepr(t dtype.DType, element []byte) string {
	text := Scalar(t, element)
	switch t.Kind {
	case dtype.KindBool:
		return "np." + text + "_"
	case dtype.KindUnicode:
		return "np.str_(" + literal.Repr(text) + ")"
	case dtype.KindBytes:
		return "np.bytes_(" + text + ")"
	case dtype.KindDate, dtype.KindDuration:
		return timeRepr(t, t.Int(element), text)
	case dtype.KindVoid:
		if t.IsRecord() {
			return "np.void(" + text + ", dtype=" + t.String() + ")"
		} else if t.Name == "" {
			return "np.void(" + text + ")"
		}
	}
	if t.Name != "" {
		return text
	}
	return "np." + t.Native().String() + "(" + strings.Trim(text, "()") + ")"
}

// timeRepr gives the unit unless a date's text shows it.
func timeRepr(t dtype.DType, count int64, text string) string {
	name, unit, _ := strings.Cut(strings.TrimSuffix(t.Native().String(), "]"), "[")
	text = "'" + text + "'"
	if t.Kind == dtype.KindDuration && count != dtype.NaT {
		text = strconv.FormatInt(count, 10)
	}
	multiple, _ := t.TimeUnit()
	if unit != "" && (t.Kind == dtype.KindDuration || count == dtype.NaT || multiple > 1 || unit == "h") {
		text += ",'" + unit + "'"
	}
	return "np." + name + "(" + text + ")"
}

// split cuts data into count elements.
func split(data []byte, size, count int) [][]byte {
	elements := make([][]byte, count)
	for i := range elements {
		elements[i] = data[i*size:][:size]
	}
	return elements
}

// printer builds the text of an array.
type printer struct {
	Options
	Frame
	shape, kept layout.Shape
	elements    [][]byte // not yet printed
	format      formatter
	text        []byte
}

// block prints the next sub-array whose first axis is the given one.
func (p *printer) block(axis int) {
	p.text = append(p.text, '[')
	indent, below := strings.Repeat(" ", p.Prefix+axis+1), len(p.shape)-axis-1
	if below == 0 {
		p.row(indent)
	}
	gap := strings.TrimRight(p.Separator, " ") + strings.Repeat("\n", below) + indent
	for i := 0; below > 0 && i < p.kept[axis]; i++ {
		if i > 0 {
			p.text = append(p.text, gap...)
		}
		if p.skipsBefore(axis, i) {
			p.text = append(p.text, ellipsis+gap...)
		}
		p.block(axis + 1)
	}
	p.text = append(p.text, ']')
}

func (p *printer) skipsBefore(axis, i int) bool {
	return i == p.EdgeItems && p.kept[axis] < p.shape[axis]
}

// row prints the next run along the last axis, wrapped so that every closing bracket would fit.
func (p *printer) row(indent string) {
	axis := len(p.shape) - 1
	var words []string
	for i, element := range p.elements[:p.kept[axis]] {
		if p.skipsBefore(axis, i) {
			words = append(words, ellipsis)
		}
		words = append(words, p.format(element))
	}
	p.elements = p.elements[p.kept[axis]:]
	column := len(indent)
	limit := p.LineWidth - p.Suffix - axis - max(len(strings.TrimRight(p.Separator, " ")), 1)
	for i, word := range words {
		width := utf8.RuneCountInString(word)
		if i > 0 {
			p.text, column = append(p.text, p.Separator...), column+utf8.RuneCountInString(p.Separator)
		}
		if i > 0 && column+width > limit {
			p.text, column = append(bytes.TrimRight(p.text, " "), "\n"+indent...), len(indent)
		}
		p.text, column = append(p.text, word...), column+width
	}
}
