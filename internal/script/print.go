package script

import (
	"fmt"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
	"gpuarr/internal/pretty"
)

// line is text that waits for the elements of some arrays.
type line struct {
	known  []byte
	arrays []graph.Array
	gaps   []gap // one for each of the arrays
	// wantsArrays is set for print, as against a string that is being put together.
	wantsArrays bool
	items       int // of lists, so far
	size        int // the memory that it takes, by the time it is printed
}

// gap is the place of an array's text among the rest.
type gap struct {
	at     int
	format func(elements []byte) string
}

// newLine returns an empty line, which the current statement holds.
func (in *interpreter) newLine(wantsArrays bool) *line {
	l := &line{wantsArrays: wantsArrays}
	in.hold(l)
	return l
}

// grow counts more memory for a line.
func (in *interpreter) grow(l *line, count, each int) {
	in.allocate(count, each)
	l.size += count * each
}

func (in *interpreter) addText(l *line, text string) {
	in.grow(l, len(text), 4) // it is copied on its way out
	l.known = append(l.known, text...)
}

func (l *line) show(a graph.Array, format func(elements []byte) string) {
	l.arrays, l.gaps = append(l.arrays, a), append(l.gaps, gap{len(l.known), format})
}

func (l *line) text(data [][]byte) string {
	var b strings.Builder
	done := 0
	for i, g := range l.gaps {
		b.Write(l.known[done:g.at])
		b.WriteString(g.format(data[i]))
		done = g.at
	}
	b.Write(l.known[done:])
	return b.String()
}

func (in *interpreter) renderArray(l *line, a *array, repr bool) {
	content, t, shape := a.content(), a.dtype(), a.shape()
	in.grow(l, pretty.Shown(shape).Size(), pretty.Memory(t))
	switch {
	case repr && (!a.scalar || !t.IsNumeric()):
		failWithHint("print each array by itself", "the repr of an array, as within a list, is not supported")
	case repr && t == dtype.Bool:
		l.show(content, func(element []byte) string { return "np." + pretty.Scalar(t, element) + "_" })
	case repr:
		l.show(content, func(element []byte) string {
			return fmt.Sprintf("np.%v(%s)", t, strings.Trim(pretty.Scalar(t, element), "()"))
		})
	case pretty.Summarised(shape):
		content = ops.Edges(content, pretty.EdgeItems)
		fallthrough
	default:
		l.show(content, func(elements []byte) string { return pretty.Array(t, shape, elements) })
	}
}

// dtypeText is str(t) or repr(t).
func dtypeText(t dtype.DType, repr bool) string {
	if !repr {
		return t.String()
	} else if !t.IsNumeric() {
		fail("the repr of the dtype %v, as within a list, is not supported", t)
	}
	return fmt.Sprintf("dtype('%v')", t)
}
