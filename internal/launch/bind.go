package launch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/ops"
	"gpuarr/internal/script"
	"gpuarr/internal/store"
)

// withOutputs tells an invocation its outputs, and returns with it each saved parameter and its path.
func (k *Kernel) withOutputs(f *kernel.Function, in script.Invocation) (_ script.Invocation, saves []script.Binding, err error) {
	outputs, writable := k.Outputs, script.Writable(f.Signature, in.Bindings)
	// Timing and checking need no output, and a kernel that can write nothing has none.
	if len(outputs) == 0 && k.Repeats == 0 && len(k.Sweeps) == 0 && in.Expected == nil && len(writable) > 0 {
		outputs = []string{store.StandardStream}
	}
	in.Outputs = nil
	for _, text := range outputs {
		b, named := script.SplitBinding(text)
		if !named {
			b = script.Binding{Text: text}
		}
		b.Name, err = script.Output(f.Signature, b.Name, in.Bindings)
		if err != nil {
			return in, nil, err
		}
		in.Outputs, saves = append(in.Outputs, b.Name), append(saves, b)
	}
	for _, b := range in.Expected {
		if _, err := script.Output(f.Signature, b.Name, in.Bindings); err != nil {
			return in, nil, errs.WithHint(fmt.Errorf("--expect: the kernel has no array named %s", b.Name), "it is %v", f.Signature)
		}
		in.Outputs = append(in.Outputs, b.Name)
	}
	// A run that is only timed or checked still needs the arrays that it would have written.
	if saves == nil {
		in.Outputs = append(in.Outputs, writable...)
	}
	return in, saves, nil
}

// call binds a kernel, and returns with it the results to save, named by their paths.
func (k *Kernel) call(f *kernel.Function, in script.Invocation) (c *graph.Call, results []ops.Named, err error) {
	in, saves, err := k.withOutputs(f, in)
	if err != nil {
		return nil, nil, err
	}
	c, warning, err := in.Call(f)
	if err != nil {
		return nil, nil, err
	}
	if warning != "" {
		k.host.Warn("warning: " + warning)
	}
	for _, b := range saves {
		result, err := c.Result(b.Name)
		if err != nil {
			return nil, nil, fmt.Errorf("-o: %w", err)
		}
		results = append(results, ops.Named{Array: result, Name: b.Text})
	}
	return c, results, nil
}

// Map takes the place of Init and Read for C statements that run once for each element.
// The outputs have the dtype to, or that of the inputs if it is zero.
func (k *Kernel) Map(j *engine.Job, statements string, bindings []script.Binding, to dtype.DType) error {
	k.Program.Dialect, k.Program.Strict, k.Program.Files = kernel.CLUDA, true, []kernel.File{{Name: "the map"}}
	names, err := k.mapOutputs(statements, bindings)
	if err != nil {
		return err
	}
	if err := k.Init(j); err != nil {
		return err
	}
	if err := startDevice(j, &k.Program); err != nil {
		return err
	}
	k.Program.Files[0].Text, k.Invocation, err = script.Map(statements, bindings, names, to, k.host)
	return err
}

// mapOutputs returns the names of the outputs, and rewrites k.Outputs in terms of the kernel's parameters.
func (k *Kernel) mapOutputs(statements string, bindings []script.Binding) (names []string, err error) {
	assigned := kernel.Assigned(statements)
	// An input that is assigned to is a temporary, unless nothing else is.
	fresh := slices.DeleteFunc(slices.Clone(assigned), func(name string) bool {
		return slices.ContainsFunc(bindings, func(b script.Binding) bool { return b.Name == name })
	})
	if len(fresh) > 0 {
		assigned = fresh
	}
	if len(k.Outputs) == 0 && k.Repeats > 0 && len(assigned) > 0 {
		return assigned, nil
	}
	if len(k.Outputs) == 0 {
		k.Outputs = []string{store.StandardStream}
	}
	for i, text := range k.Outputs {
		b, named := script.SplitBinding(text)
		if !named && len(assigned) != 1 {
			return nil, errs.Usagef("the statements assign to %s, so -o must be NAME=PATH", cmp.Or(strings.Join(assigned, " and "), "nothing"))
		}
		if !named {
			b = script.Binding{Name: assigned[0], Text: text}
		}
		k.Outputs[i] = kernel.MapOutput(b.Name) + "=" + b.Text
		if !slices.Contains(names, b.Name) {
			names = append(names, b.Name)
		}
	}
	return names, nil
}
