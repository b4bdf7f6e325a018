package script

import (
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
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
	t, settings := a.dtype(), in.printSettings()
	switch {
	case repr && a.scalar || repr && t.IsRecord() && len(a.shape()) == 0:
		in.grow(l, 1, pretty.Memory(t))
		l.show(a.content(), func(element []byte) string { return pretty.ScalarRepr(t, element) })
	case repr:
		in.renderWith(l, a, *settings, pretty.Options.Repr)
	default:
		in.renderWith(l, a, *settings, pretty.Options.Array)
	}
}

// renderWith adds an array to a line, in one of the forms of pretty.Options.
func (in *interpreter) renderWith(l *line, a *array, s printSettings, form func(pretty.Options, dtype.DType, layout.Shape, []byte) string) {
	content, t, shape := a.content(), a.dtype(), a.shape()
	in.grow(l, s.Shown(shape).Size(), pretty.Memory(t)+s.Precision)
	if s.Summarised(shape) {
		content = ops.Edges(content, s.EdgeItems)
	}
	formatter := s.formatterFor(in, t)
	if formatter == nil {
		l.show(content, func(elements []byte) string { return form(s.Options, t, shape, elements) })
		return
	}
	// The script's own function runs now, and not when the line is printed.
	s.Format = func(element []byte) string {
		return text(in.callValue(formatter, in.result(graph.Literal(t, nil, element))))
	}
	in.addText(l, form(s.Options, t, shape, in.read(content)[0]))
}
