package exec

import (
	"fmt"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/graph"
	"gpuarr/internal/inspect"
	"gpuarr/internal/tile"
)

// verdict says what the first of a call's checks to fail found, or returns "".
func (r *run) verdict(device backend.Backend, c *graph.Call) (string, error) {
	for _, check := range c.Checks {
		got := inspect.Fetched{Type: check.Got.Initial.DType(), Fetch: r.fetcher(device, check.Got)}
		want := inspect.Fetched{Type: check.Want.Initial.DType(), Fetch: r.fetcher(device, check.Want)}
		found, err := inspect.Disagreement(check.Got.Initial.Shape(), got, want, c.Tolerance)
		if err != nil || found != "" {
			return check.Got.Param.Name + " is not as expected: " + found, err
		}
	}
	return "", nil
}

// difference says where the arrays that a variant wrote disagree with those of a call, or returns "". It leaves out those that have a check of their own.
func (r *run) difference(device backend.Backend, variant, call *graph.Call) (string, error) {
	theirs := call.Arguments()
	for _, got := range variant.Arguments() {
		i := slices.IndexFunc(theirs, func(o *graph.Operand) bool { return o.Param.Name == got.Param.Name })
		if i < 0 {
			continue
		}
		want, t := theirs[i], got.Initial.DType()
		theirs = slices.Delete(theirs, i, i+1) // a parameter may have several arrays
		isChecked := slices.ContainsFunc(variant.Checks, func(c graph.Check) bool { return c.Got == got })
		if isChecked || !got.Param.Writable() || !r.isResult(call, want) {
			continue
		}
		if t != want.Initial.DType() || !slices.Equal(got.Initial.Shape(), want.Initial.Shape()) {
			return fmt.Sprintf("%s is %v %v", got.Param.Name, t, got.Initial.Shape()), nil
		}
		where, err := inspect.FirstDifference(t, want.Size(), r.fetcher(device, got), r.fetcher(device, want), call.Tolerance)
		if err != nil || where != "" {
			return got.Param.Name + " differs at " + where, err
		}
	}
	return "", nil
}

// isResult tells a call's outputs from its scratch: they are the arrays that are read or checked afterwards, if any are.
func (r *run) isResult(call *graph.Call, o *graph.Operand) bool {
	isRead := func(o *graph.Operand) bool { return r.plan.Reads(o) }
	return isRead(o) || call.Checks == nil && !slices.ContainsFunc(call.Arguments(), isRead)
}

// fetcher returns a function that copies bytes of an operand from the device.
func (r *run) fetcher(device backend.Backend, o *graph.Operand) inspect.Fetch {
	return func(to []byte, start int) error {
		return tile.Download(device, backend.Span(r.guarded(o), start, len(to)), to)
	}
}
