package script

import (
	"fmt"
	"slices"

	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/syntax"
)

// expect adds to a call the checks of one array against a file or an expression.
func (b *binder) expect(c *graph.Call, e Binding) error {
	in := b.interpreter()
	in.likeEval = true
	in.lookup = func(name string) Value { return unwrapped(b.lookup(name)) }
	use := func(v Value) {
		got, err := c.Results(e.Name)
		check(err)
		want := native(in.content(v))
		if len(got) == 1 {
			c.Expect(got[0], shapedLike(want, got[0].Initial))
			return
		}
		want = shapedLike(want, must(c.Result(e.Name)))
		for i, o := range got {
			c.Expect(o, must(ops.Reshape(want.View(graph.Band(want.Shape(), 0, i, 1)), o.Initial.Shape())))
		}
	}
	var err error
	if b.isInput(Binding{Text: e.Text}) {
		err = attempt(func() { use(in.open(e.Text)) })
	} else {
		err = in.evaluate(e.Text, syntax.Expression, use)
	}
	return errs.File(fmt.Sprintf("--expect %s=%.60s", e.Name, e.Text), err)
}

// shapedLike broadcasts what is expected to an array's shape. A flat array, as kernels have, also goes with any shape of its size.
func shapedLike(want, got graph.Array) graph.Array {
	long := func(shape layout.Shape) layout.Shape {
		return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
	}
	ours, theirs := long(got.Shape()), long(want.Shape())
	if ours.Size() == theirs.Size() && (len(ours) <= 1 || len(theirs) <= 1 || slices.Equal(ours, theirs)) {
		return must(ops.Reshape(want, got.Shape()))
	}
	spread, err := ops.Broadcasting(want.Shape(), got.Shape())
	if err != nil {
		fail("it has shape %v, and the kernel's array has %v", want.Shape(), got.Shape())
	}
	return want.View(spread)
}

// flops returns the operations in one launch, or 0 if they are not given.
func (b *binder) flops() (count float64, err error) {
	if b.Flops == "" {
		return 0, nil
	}
	in := b.interpreter()
	err = in.evaluate(b.Flops, syntax.Expression, func(v Value) {
		z, isNumber := toComplex(in.plain(v))
		count = real(z)
		if !isNumber || imag(z) != 0 || !(count > 0 && count < 1e30) {
			fail("%s is not a count of operations", describe(v))
		}
	})
	return count, errs.File("--flops", err)
}

// Holds reports whether a condition over the constants and the bound parameters is true. It needs no kernel.
func (in Invocation) Holds(condition string) (holds bool, err error) {
	evaluator := in.binder(&kernel.Function{}).interpreter()
	err = evaluator.evaluate(condition, syntax.Expression, func(v Value) { holds = evaluator.truth(v) })
	return holds, err
}
