package script

import (
	"slices"

	"gpuarr/internal/syntax"
)

// routine is what the runs of one module, function or comprehension have in common.
type routine struct {
	name  string // for a traceback; "" for a comprehension, which that leaves out
	unit  *unit
	names []string // of the variables
	// weight is how deeply its nodes are nested, which the Go stack that a run takes is in step with.
	weight int
	// spare is a list of scopes that can be used again, linked by their caller. There are none if captured is set.
	spare    *scope
	captured bool
}

// scope holds the variables of one run of a routine.
type scope struct {
	*routine
	values []Value // by slot; nil where a name has no value
	outer  *scope  // the one around it in the text; nil for the globals
	result Value   // what a function returns, or a comprehension's result so far
	// While it runs, these say where it was entered from.
	caller *scope
	from   syntax.Position
}

// parts leaves out the globals, which are always live.
func (s *scope) parts() []Value {
	if s.outer == nil {
		return nil
	}
	return append(slices.Clip(s.values), s.result, s.outer)
}

// callStack is the scopes that have been entered and not left.
type callStack struct {
	scope         *scope // the current one
	depth, weight int
	// recursionLimit is what sys.setrecursionlimit has set, or 0.
	recursionLimit int
	handling       *exception // in the current except block
}

const (
	defaultRecursionLimit = 1000
	// maxWeight keeps the Go stack under about 256 MiB, whatever the recursion limit. A call weighs callWeight more than its nodes.
	maxWeight, callWeight = 1 << 20, 4
	weightBytes           = 256
)

// newScope returns one whose variables have no values.
func (r *routine) newScope(outer *scope) *scope {
	s := r.spare
	if s == nil {
		return &scope{routine: r, values: make([]Value, len(r.names)), outer: outer}
	}
	r.spare, s.outer = s.caller, outer
	return s
}

// recycle takes back a scope whose run has ended, and returns its result.
func (s *scope) recycle() Value {
	result := s.result
	s.result = nil
	if !s.captured {
		for i := 0; i < len(s.values); i++ { //nolint:intrange // as a range loop it becomes a call, which is slower for so few
			s.values[i] = nil
		}
		s.caller, s.spare = s.spare, s
	}
	return result
}

// enter makes a scope the current one.
func (in *interpreter) enter(s *scope) {
	if in.depth >= defaultRecursionLimit || in.recursionLimit != 0 {
		in.checkDepth(s)
	}
	if in.weight > maxWeight {
		fail("the recursion is too deep: %d calls of this size are the limit", in.depth)
	}
	in.depth++
	in.weight += s.weight
	s.caller, s.from, in.scope = in.scope, in.at, s
}

func (in *interpreter) checkDepth(s *scope) {
	if in.recursionLimit == 0 || in.depth >= in.recursionLimit {
		raiseWithHint("sys.setrecursionlimit raises the limit of 1000", recursionError, "maximum recursion depth exceeded")
	}
	in.allocate(s.weight, weightBytes)
}

// leave goes back to where the current scope was entered from.
func (in *interpreter) leave() {
	s := in.scope
	in.depth--
	in.weight -= s.weight
	in.scope, in.at, s.caller = s.caller, s.from, nil
}

// variables returns the values of the globals and of the running scopes, and apart from them the results of those.
func (in *interpreter) variables() (variables, results []Value) {
	for _, u := range in.units {
		variables = append(variables, u.scope.values...)
	}
	for s := in.scope; s != nil; s = s.caller {
		if s.outer != nil {
			variables, results = append(variables, s.values...), append(results, s.result)
		}
		if s.outer != nil && s.outer.outer != nil {
			variables = append(variables, s.outer)
		}
	}
	if in.handling != nil {
		results = append(results, in.handling)
	}
	return variables, results
}

// visibleNames returns those of the variables that have a value here.
func (in *interpreter) visibleNames() (names []string) {
	for s := in.scope; s != nil; s = s.outer {
		for slot, v := range s.values {
			if v != nil {
				names = append(names, s.names[slot])
			}
		}
	}
	slices.Sort(names)
	return names
}

// truncate shortens a slice, and clears the rest so that it can be collected.
func truncate[T any](items []T, length int) []T {
	for i := length; i < len(items); i++ {
		var zero T
		items[i] = zero
	}
	return items[:length]
}
