package script

import (
	"errors"
	"fmt"
	"strings"

	"gpuarr/internal/syntax"
)

// location is a position in a script or in one of its neighbours.
type location struct {
	*source
	syntax.Position
}

// show returns a message with the file, line and column, and then the line itself.
func (p location) show(message string) string {
	return fmt.Sprintf("%s:%d:%d: %s\n%s", p.name, p.Line, p.Column, message, p.Excerpt(p.text))
}

// traced is an error with the calls that led to it.
type traced struct {
	err error
	// places are where it was raised, and then each call from the innermost out. callees are what those called.
	places  []location
	callees []string
}

func (t *traced) Unwrap() error { return t.err }

func (t *traced) Error() string {
	const shown = 10 // at each end of a long traceback
	if t.places[0].Line == 0 {
		return t.err.Error()
	}
	var calls []int // the first of each run of like calls
	for i := 1; i < len(t.places); i++ {
		if i == 1 || t.places[i] != t.places[i-1] {
			calls = append(calls, i)
		}
	}
	lines := []string{t.places[0].show(t.err.Error())}
	calls = append(calls, len(t.places))
	for k, i := range calls[:len(calls)-1] {
		message := "called " + t.callees[i-1] + " here"
		if times := calls[k+1] - i; times > 1 {
			message += fmt.Sprintf(", %d times", times)
		}
		if k < shown || k >= len(calls)-1-shown {
			lines = append(lines, t.places[i].show(message))
		} else if k == shown {
			lines = append(lines, "...")
		}
	}
	return strings.Join(lines, "\n")
}

// trace adds the running calls to an error that does not have them yet.
func (in *interpreter) trace(err error) error {
	if in.scope == nil || errors.As(err, new(*traced)) {
		return err
	}
	t := &traced{err: err, places: []location{{in.scope.unit.source, in.at}}}
	for s := in.scope; s.caller != nil; s = s.caller {
		if s.name != "" {
			t.places, t.callees = append(t.places, location{s.caller.unit.source, s.from}), append(t.callees, s.name)
		}
	}
	return t
}

// protect returns the error that f fails with, with its traceback, and then unwinds whatever f left under way.
func (in *interpreter) protect(f func()) error {
	stack, held, loops := in.callStack, len(in.held), len(in.loops)
	err := attempt(f)
	if err != nil {
		err = in.trace(err)
		stack.recursionLimit = in.recursionLimit
		in.callStack, in.loops = stack, truncate(in.loops, loops)
		in.release(min(held, len(in.held)))
	}
	return err
}
