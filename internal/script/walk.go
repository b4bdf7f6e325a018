package script

import (
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"gpuarr/internal/graph"
)

// walks numbers them. It is global because the interpreters of a kernel's bindings share their values, and so the marks on those.
var walks atomic.Uint32

// walker goes through everything that some values hold.
type walker struct {
	id uint32 // of the current walk
	// Finding all live arrays takes as many steps as the script has values, which is too slow to do for each
	// iteration of a loop that fills a list. So work earns credit, and a search is complete only when that pays for it.
	credit, lastSteps int
	kept              int // what the host had kept when that last earned credit
}

const (
	// A string of up to this many bytes is counted each time that it is met.
	shortText = 256
	// A search that is not complete takes this many steps.
	nearSteps = 256
	// The credit for a flush, and for the bytes that plans keep, which only a complete search can free.
	flushCredit, bytesPerCredit = 64, 1024
)

// walk visits some values and all that they hold, in an order that follows from the script alone. It meets each list, memory and long
// tuple once, and an array is followed by its memory. It skips any value whose parts would take it past most steps, and reports whether it saw everything.
func (w *walker) walk(roots []Value, most int, visit func(Value)) (steps int, complete bool) {
	w.id = walks.Add(1)
	seen, stack := map[any]bool{}, [][]Value{roots}
	complete = true
	var last Value
	for len(stack) > 0 {
		top := len(stack) - 1
		if len(stack[top]) == 0 {
			stack = stack[:top]
			continue
		}
		v := stack[top][0]
		stack[top] = stack[top][1:]
		if v == nil || identical(v, last) || !w.isNew(v, seen) {
			continue
		}
		last = v
		visit(v)
		if a, ok := v.(*array); ok && a.memory != immediate && w.isNew(a.memory, seen) {
			visit(a.memory)
		}
		if inner := partsOf(v); len(inner) > most-steps {
			complete = false
		} else if len(inner) > 0 {
			stack, steps = append(stack, inner), steps+len(inner)
		}
	}
	return steps, complete
}

// isNew reports whether this walk meets a value for the first time. It keeps no track of those that cost less to meet again.
func (w *walker) isNew(v Value, seen map[any]bool) bool {
	const short = 8
	mark := func(walked *uint32) bool {
		isNew := *walked != w.id
		*walked = w.id
		return isNew
	}
	var key any
	switch v := v.(type) {
	case *list:
		return mark(&v.walked)
	case *memory:
		return mark(&v.walked)
	case *function:
		if v.closure != nil {
			return mark(&v.closure.walked)
		} else if v.receiver != nil || v.captured != nil {
			key = v
		}
	case container:
		key = v
	case tuple:
		if len(v) > short || slices.ContainsFunc(v, isTuple) {
			key = &v[0]
		}
	case string:
		if len(v) > shortText {
			key = unsafe.StringData(v)
		}
	}
	if key == nil {
		return true
	}
	isNew := !seen[key]
	seen[key] = true
	return isNew
}

func isTuple(v Value) bool { _, ok := v.(tuple); return ok }

// container is a pointer to something that holds values. Any new type that can hold an array must be one, or the array would be freed.
type container interface{ parts() []Value }

// partsOf returns the values that another holds.
func partsOf(v Value) []Value {
	switch v := v.(type) {
	case slice:
		return []Value{v[0], v[1], v[2]}
	case tuple:
		return v
	case *list:
		return v.items
	case container:
		return v.parts()
	}
	return nil
}

// sortedValues returns the values of a map in the order of their names.
func sortedValues(named map[string]Value) (values []Value) {
	for _, name := range keys(named) {
		values = append(values, named[name])
	}
	return values
}

// liveSet is what a script may still use.
type liveSet struct {
	// named are the memories that the variables reach, and others the rest. The constants need nothing kept.
	named, others, constants []*memory
	residents                []*memory // that have a buffer, and so are none of those
	arrays                   []graph.Array
	shown                    []graph.Array // in lines that wait to be printed
	// complete is unset if long lists were left out.
	complete bool
}

// endOfVariables separates the variables from the other roots.
type endOfVariables struct{}

// parts returns the roots, which are the values that everything else is reached from.
func (in *interpreter) parts() []Value {
	variables, results := in.variables()
	roots := slices.Concat(variables, []Value{endOfVariables{}}, results, in.held, in.pipes, in.states)
	for _, l := range in.lines {
		roots = append(roots, l)
	}
	return append(roots, &in.savedAll)
}

// findLive returns all that is live if the work since that was last done pays for the search, and else what is near the variables.
func (in *interpreter) findLive() liveSet {
	live, _ := in.search(nearSteps)
	in.credit += flushCredit
	in.addCredit(in.host.Kept() - in.kept)
	in.kept = in.host.Kept()
	for _, c := range in.calls {
		for _, o := range c.Operands() {
			in.addCredit(o.Size())
		}
	}
	if live.complete {
		in.credit, in.lastSteps = 0, 0
	} else if in.credit >= in.lastSteps {
		return in.findAllLive()
	}
	return live
}

func (in *interpreter) findAllLive() (live liveSet) {
	live, in.lastSteps = in.search(math.MaxInt)
	in.credit = 0
	return live
}

func (w *walker) addCredit(bytes int) { w.credit += min(bytes/bytesPerCredit, math.MaxInt32) }

// search returns what is live, as far as some steps show.
func (in *interpreter) search(most int) (live liveSet, steps int) {
	memories := &live.named
	steps, live.complete = in.walk(in.parts(), most, func(v Value) {
		switch v := v.(type) {
		case endOfVariables:
			memories = &live.others
		case graph.Array:
			live.arrays = appendDistinct(live.arrays, v)
		case *line:
			live.shown = append(live.shown, v.arrays...)
		case *memory:
			switch _, constant := constantOf(v.content); {
			case v.buffer != nil:
				live.residents = append(live.residents, v)
			case v.expr != nil:
			case v.reshaped != nil || !constant && !v.packed:
				*memories = append(*memories, v)
			case !constant:
				live.arrays = appendDistinct(live.arrays, v.content)
			case !v.packed:
				live.constants = append(live.constants, v)
			}
		}
	})
	return live, steps
}

// constantOf returns the bytes that an array is a view of, if the script holds them.
func constantOf(a graph.Array) ([]byte, bool) {
	if s, ok := a.(*graph.Source); ok {
		if c, ok := s.Data.(*graph.Constant); ok {
			return c.Data, true
		}
	}
	return nil, false
}
