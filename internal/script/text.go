package script

import (
	"fmt"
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
		return text(v)
	}
	l := in.newLine(true)
	for i, v := range args[0].(tuple) {
		if i > 0 {
			in.addText(l, option(args[1], " "))
		}
		in.render(l, v, 0)
	}
	in.addText(l, option(args[2], "\n"))
	switch {
	case !in.mayPrint:
		fail("only a script can print")
	case len(l.arrays) == 0 && len(in.lines) == 0:
		if !in.host.Describes() {
			check(in.host.Print(l.text(nil)))
		}
	default:
		in.lines = append(in.lines, l)
	}
	if in.truth(args[3]) && len(in.lines) > 0 && !in.host.Describes() {
		in.flush(nil)
	}
	return none{}
}

// str is Python's str(v).
func (in *interpreter) str(v Value) string { return in.rendered(v, 0) }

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
	case *namedTuple:
		in.renderItems(l, v.items, "(", ")", depth)
	case printable:
		in.addText(l, v.text(in, depth > 0))
	default:
		in.addText(l, plainText(v))
	}
}

func (in *interpreter) renderItems(l *line, items []Value, open, end string, depth int) {
	l.items += len(items)
	if depth > maxNesting {
		fail("the lists are nested too deeply to print; the limit is %d", maxNesting)
	} else if l.items > maxItems {
		fail("the lists hold too many items to print; the limit is %d", maxItems)
	}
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
		return v.String()
	case float64, complex128:
		element, _ := graph.Uniform(number(v, defaultType(v)))
		return pretty.Scalar(defaultType(v), element)
	case scalarType:
		return fmt.Sprintf("<class 'numpy.%v'>", v.DType)
	}
	fail("%s cannot be printed", describe(v))
	return ""
}
