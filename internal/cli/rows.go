package cli

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/script"
	"gpuarr/internal/store"
	"gpuarr/internal/units"
)

// batches runs a kernel on some rows at a time, with a plan for each batch.
type batches struct {
	*job
	*script.Rows
	length int // of every batch but the last
	// A shard's first batch starts at a multiple of unit rows.
	unit int
	warn func(string)
}

// result is the Storage of an array as all the batches will leave it, in C order.
type result struct {
	param string
	size  int
	whole bool
}

func (r *result) Name() string { return "parameter " + r.param }
func (r *result) Size() int    { return r.size }

// planRows is plan for a kernel whose rows are independent. Unless that was asked
// for, it reports false if one launch can take all the rows.
func (k *kernelRun) planRows() (done bool, err error) {
	f, err := k.function(nil)
	if err != nil {
		return false, err
	}
	in, saves, err := k.withOutputs(f, k.invocation)
	if err != nil {
		return false, err
	}
	b := &batches{job: k.job, warn: k.host.Warn}
	if b.Rows, err = in.ByRows(f); err != nil {
		return false, err
	}
	k.startEngine()
	most, allFit, err := k.limits.BatchRows(b.Count, b.RowBytes, b.Bytes)
	if err != nil || allFit && !k.byRows && !k.shard.given() {
		return false, err
	}
	if err := b.chooseLength(most); err != nil {
		return false, err
	}
	if err := b.Fuse(); err != nil {
		return false, err
	}
	k.batches = b
	k.noteSources()
	announceKernel(f.Name)
	return true, k.saveAll(saves, b.result)
}

// noteSources makes the kernel's text, headers included, part of what a shard's result depends on.
func (k *kernelRun) noteSources() {
	for _, file := range k.program.Files {
		k.recipe = append(k.recipe, file.Text)
	}
	if k.shard.given() && k.program.Dialect.IsSource() {
		// Whatever the device, so that all tasks agree.
		language := kernel.OpenCL
		if !k.program.Dialect.RunsOn(language) {
			language = kernel.CUDA
		}
		for _, u := range k.program.Units(language) {
			k.recipe = append(k.recipe, u.Text)
		}
	}
}

// chooseLength settles on a batch of at most some rows that can be launched, and the last one too.
func (b *batches) chooseLength(most int) (refusal error) {
	for ; most > 0; most /= 2 {
		// A round number divides into good groups.
		b.unit = 1 << min(max(bits.Len(uint(most))-3, 0), 10)
		if unit := b.Unit(most); unit > 1 && unit <= most {
			b.unit = unit
		}
		if b.length = most / b.unit * b.unit; most >= b.Count {
			b.length = b.Count
		}
		err := b.bind(b.length)
		if rest := b.Count % max(b.length, 1); err == nil && rest > 0 {
			err = b.bind(rest)
		}
		if err == nil {
			return nil
		}
		refusal = cmp.Or(refusal, err)
	}
	return refusal
}

func (b *batches) bind(rows int) error {
	warning, err := b.Bind(rows)
	if warning != "" && err == nil && rows == b.length {
		b.warn("warning: " + warning)
	}
	return err
}

func (b *batches) result(param string) (ops.Array, error) {
	all := slices.Concat(b.Cut, b.Whole)
	i := slices.IndexFunc(all, func(a ops.Named) bool { return a.Name == param })
	r := &result{param, ops.Bytes(all[i]), i >= len(b.Cut)}
	if r.whole && b.shard.given() {
		return nil, errs.Usagef("--shard: %s is --whole, so it is the work of every row and cannot be cut into parts", param)
	}
	return ops.Dense(r, all[i].DType(), all[i].Shape()), nil
}

// stretch is some consecutive bytes of a result, and the file that receives them.
type stretch struct {
	of         *result
	start, end int
	to         ops.File
}

// compute writes outputs that are views of results. One in another order than C's goes by way of scratch.
func (b *batches) compute(outputs ...plan.Output) error {
	var (
		stretches []stretch
		last      plan.Work
	)
	scratches := map[*result]ops.File{}
	for _, out := range outputs {
		s := out.Array.(*ops.Source)
		r, _ := s.Data.(*result)
		switch {
		case r == nil || r.whole || ops.Bytes(s) == 0:
			last.Outputs = append(last.Outputs, out)
		case s.Layout.IsDense():
			stretches = append(stretches, stretch{r, s.Layout.Offset, s.Layout.Offset + ops.Bytes(s), out.File})
		default:
			if scratches[r] == nil {
				scratch, err := store.NewScratch(b.scratchDir(), r.Name(), r.size)
				if err != nil {
					return err
				}
				defer scratch.Close()
				scratches[r], stretches = scratch, append(stretches, stretch{r, 0, r.size, scratch})
			}
			last.Outputs = append(last.Outputs, plan.Output{Array: &ops.Source{Data: scratches[r], Type: s.Type, Layout: s.Layout}, File: out.File})
		}
	}
	if err := b.launchAll(stretches); err != nil {
		return err
	}
	for i, out := range last.Outputs {
		s := *out.Array.(*ops.Source)
		if r, ok := s.Data.(*result); ok && r.whole && r.size > 0 {
			s.Data = b.Whole[slices.IndexFunc(b.Whole, func(a ops.Named) bool { return a.Name == r.param })].Array.(*ops.Source).Data
			last.Outputs[i].Array = &s
		}
	}
	return b.perform(last, !b.explain)
}

// rows returns those that some stretches need. Only a shard may leave any out.
func (b *batches) rows(stretches []stretch) (start, end int) {
	if !b.shard.given() {
		return 0, b.Count
	}
	start = b.Count
	for _, s := range stretches {
		row := s.of.size / b.Count
		start, end = min(start, s.start/row), max(end, layout.CeilDiv(s.end, row))
	}
	return start / b.unit * b.unit, min(layout.RoundUp(end, b.unit), b.Count)
}

func (b *batches) launchAll(stretches []stretch) error {
	start, end := b.rows(stretches)
	count := layout.CeilDiv(max(end-start, 0), max(b.length, 1))
	if b.explain {
		fmt.Printf("rows: %d in %s of up to %d, each like this one\n", end-start, units.Count(count, "batch", "batches"), b.length)
		return b.launch(start, min(b.length, end-start), stretches, nil)
	}
	if err := eachOutput(stretches, (*store.Output).Open); err != nil {
		return err
	}
	var arrays []ops.Array
	for _, a := range slices.Concat(b.Cut, b.Whole) {
		arrays = append(arrays, a.Array)
	}
	lasting := plan.Lasting(arrays, b.engine.Holds)
	done := b.showProgress((end - start) * b.RowBytes)
	defer b.hideProgress()
	// An array with no rows still has its launch, which a whole one may be saved from.
	for at := start; at < end || at == 0; at += max(b.length, 1) {
		rows := min(b.length, end-at)
		if err := b.launch(at, rows, stretches, lasting); err != nil {
			return err
		}
		done.Add(int64(rows * b.RowBytes))
	}
	return eachOutput(stretches, (*store.Output).Finish)
}

func eachOutput(stretches []stretch, do func(*store.Output) error) error {
	for _, s := range stretches {
		if out, ok := s.to.(*store.Output); ok {
			if err := do(out); err != nil {
				return err
			}
		}
	}
	return nil
}

// launch runs one batch, and writes its share of each stretch. Whole arrays stay on the device for the next.
func (b *batches) launch(start, rows int, stretches []stretch, lasting []ops.Array) error {
	if err := b.bind(rows); err != nil {
		return err
	}
	c := b.Call(start, rows)
	work := plan.Work{Calls: []*ops.Call{c}, Retained: slices.Clone(lasting)}
	for i, a := range b.Whole {
		b.Whole[i].Array = c.Operand(a.Name).Result()
		work.Retained = append(work.Retained, b.Whole[i].Array)
	}
	for _, s := range stretches {
		row := s.of.size / b.Count
		from, to := max(s.start, start*row), min(s.end, (start+rows)*row)
		if from < to {
			bytes := ops.BytesOf(c.Operand(s.of.param), from-start*row, to-from)
			work.Outputs = append(work.Outputs, plan.Output{Array: bytes, File: ops.Section(s.to, from-s.start, to-from)})
		}
	}
	return b.perform(work, !b.explain)
}
