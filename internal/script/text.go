package script

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/literal"
	"gpuarr/internal/pretty"
)

func printLine(in *interpreter, args []Value) Value {
	option := func(v Value, omitted string) string {
		if isNone(v) {
			return omitted
		}
		return in.strictText(v)
	}
	objects, separator, end, flush, file := args[0].(tuple), option(args[1], " "), option(args[2], "\n"), args[3], args[4]
	l := in.newLine(true)
	for i, v := range objects {
		if i > 0 {
			in.addText(l, separator)
		}
		in.render(l, v, 0)
	}
	in.addText(l, end)
	switch {
	case !isNone(file) && file != Value(standardOutput{}):
		in.callValue(in.attribute(file, "write"), l.text(in.read(l.arrays...)))
	case !in.mayPrint:
		fail("only a script can print")
	case len(l.arrays) == 0 && len(in.lines) == 0:
		if !in.host.Describes() {
			check(in.host.Print(l.text(nil)))
		}
	default:
		in.lines = append(in.lines, l)
	}
	if in.truth(flush) && len(in.lines) > 0 && !in.host.Describes() {
		in.flush(nil)
	}
	return none{}
}

// renderer is printable for a value that holds others, whose elements may be yet to come. A depth above 0 asks for repr.
type renderer interface {
	render(in *interpreter, l *line, depth int)
}

// str is Python's str(v).
func (in *interpreter) str(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case int, float64:
		return plainText(v)
	}
	return in.rendered(v, 0)
}

func (in *interpreter) repr(v Value) string { return in.rendered(v, 1) }

func (in *interpreter) rendered(v Value, depth int) string {
	l := in.newLine(false)
	in.render(l, v, depth)
	return l.text(in.read(l.arrays...))
}

// render adds str(v) to a line, or repr(v) at a depth within lists.
func (in *interpreter) render(l *line, v Value, depth int) {
	if p, ok := v.(*path); ok {
		v = p.text
		if p.loaded != nil && l.wantsArrays { // it has been used as an array
			v = p.loaded
		}
	}
	switch v := v.(type) {
	case *array:
		in.renderArray(l, v, depth > 0)
	case tuple:
		in.renderItems(l, v, "(", map[bool]string{true: ",)", false: ")"}[len(v) == 1], depth)
	case *list:
		in.renderItems(l, v.items, "[", "]", depth)
	case string:
		if depth > 0 {
			v = literal.Repr(v)
		}
		in.addText(l, v)
	case dtype.DType:
		in.addText(l, dtypeText(v, depth > 0))
	case slice:
		in.renderItems(l, v[:], "slice(", ")", depth)
	case renderer:
		v.render(in, l, depth)
	case printable:
		in.addText(l, v.text(in, depth > 0))
	default:
		in.addText(l, plainText(v))
	}
}

// count notes that a line shows some more items at some depth, and fails if that is past a limit.
func (l *line) count(items, depth int) {
	l.items += items
	if depth > maxNesting {
		fail("the lists are nested too deeply to print; the limit is %d", maxNesting)
	} else if l.items > maxItems {
		fail("the lists hold too many items to print; the limit is %d", maxItems)
	}
}

func (in *interpreter) renderItems(l *line, items []Value, open, end string, depth int) {
	l.count(len(items), depth)
	in.addText(l, open)
	for i, item := range items {
		if i > 0 {
			in.addText(l, ", ")
		}
		in.render(l, item, depth+1)
	}
	in.addText(l, end)
}

func plainText(v Value) string {
	switch v := v.(type) {
	case none:
		return "None"
	case ellipsis:
		return "Ellipsis"
	case bool:
		return literal.Repr(v)
	case int:
		return strconv.Itoa(v)
	case *big.Int:
		return integerText(v, 10)
	case float64:
		return floatText(v)
	case complex128:
		element, _ := graph.Uniform(number(v, dtype.Complex128))
		return pretty.Scalar(dtype.Complex128, element)
	case span:
		if v.step == 1 {
			return fmt.Sprintf("range(%d, %d)", v.start, v.stop())
		}
		return fmt.Sprintf("range(%d, %d, %d)", v.start, v.stop(), v.step)
	case scalarType:
		return fmt.Sprintf("<class 'numpy.%v'>", v.DType)
	}
	if name, ok := className(v); ok {
		return "<class '" + name + "'>"
	}
	fail("%s cannot be printed", describe(v))
	return ""
}

// integerText returns the digits of an integer. Python has this limit on them, as they take quadratic time.
func integerText(n *big.Int, base int) string {
	const most = 4300
	if base == 10 && n.BitLen() > 4*most {
		raise(valueError, "Exceeds the limit (%d digits) for integer string conversion", most)
	}
	return n.Text(base)
}

// floatText is repr(x).
func floatText(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "nan"
	case math.IsInf(x, 0):
		return map[bool]string{true: "-inf", false: "inf"}[x < 0]
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.FormatFloat(x, 'e', -1, 64)
	case x == math.Trunc(x):
		return strconv.FormatFloat(x, 'f', -1, 64) + ".0"
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}
