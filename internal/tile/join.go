package tile

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/graph"
)

// joinsAtOnce reports whether a GPU should get all the parts of a join together. That costs nothing if they
// are there already. If they interleave, it pays even to compute them first, as each alone would write a few bytes of every sector.
func (e *Evaluator) joinsAtOnce(c *graph.Concat) bool {
	absent := func(part graph.Array) bool {
		s, isSource := part.(*graph.Source)
		return !isSource || !e.Locate(s).Addressable
	}
	return e.Discrete && (c.Interleaves || !slices.ContainsFunc(c.Parts, absent))
}

func (e *Evaluator) join(dst backend.View, c *graph.Concat) (err error) {
	get := e.Value
	if c.Interleaves {
		get = e.Dense
	}
	parts := make([]backend.View, len(c.Parts))
	for i, part := range c.Parts {
		parts[i], err = get(part)
		if err != nil {
			return err
		}
	}
	run := func(to backend.View) error {
		return e.Do(func(d backend.Backend) error { return d.Join(to, c.Axis, parts) })
	}
	if c.Interleaves {
		return e.intoDense(dst, run)
	}
	return run(dst)
}
