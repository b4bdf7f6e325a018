package launch

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/ops"
	"gpuarr/internal/script"
)

const (
	// sweepRepeats is how often each combination is timed if Repeats is zero.
	sweepRepeats    = 10
	maxCombinations = 4096
	maxSweptNames   = 8
)

// Plan adds the kernel's launches to the job. It returns the results for the caller to save, named by their paths.
func (k *Kernel) Plan() ([]ops.Named, error) {
	if k.ByRows || k.Invocation.HasRows() && k.Repeats == 0 {
		results, batched, err := k.planRows()
		if batched || err != nil {
			return results, err
		}
	}
	return k.planVariants()
}

// planVariants builds a call for each combination of swept values; without a sweep there is one, of no values.
// A combination that the compiler or the device refuses is left out, unless all are.
func (k *Kernel) planVariants() ([]ops.Named, error) {
	combinations, err := k.combinations()
	if err != nil {
		return nil, err
	}
	var (
		first   *graph.Call
		results []ops.Named
		refusal error
	)
	if len(combinations) > 1 && k.Program.Dialect.IsSource() {
		k.guessSweptParams(combinations[0])
		lists := make([][]string, len(combinations))
		for i, values := range combinations {
			lists[i] = k.definesFor(withoutLaunchParts(values), k.sweptParams)
		}
		defer k.buildAhead(lists)()
	}
	report := &timing{report: k.Report}
	for _, values := range combinations {
		var label []string
		for _, v := range values {
			label = append(label, v.Name+"="+v.Text)
		}
		c, saved, err := k.callWith(values)
		if err != nil {
			refusal = cmp.Or(refusal, err)
			report.skip(strings.Join(label, " "), err)
			continue
		}
		c.Label, c.Repeats, c.Tolerance = strings.Join(label, " "), k.Repeats, k.Tolerance
		if len(values) > 0 {
			c.Repeats = cmp.Or(c.Repeats, sweepRepeats)
		}
		c.Report = func(outcome graph.Outcome) error { return wrongResult("", outcome.Wrong) }
		if c.Repeats > 0 {
			report.watch(c)
		}
		if first == nil {
			first, results = c, saved
		} else {
			first.Variants = append(first.Variants, c)
		}
	}
	if first == nil {
		return nil, refusal
	}
	k.job.Calls = append(k.job.Calls, first)
	return results, nil
}

func (k *Kernel) combinations() ([][]script.Binding, error) {
	all := [][]script.Binding{nil}
	for _, text := range k.Sweeps {
		sweep, ok := script.SplitBinding(text)
		values := script.Alternatives(sweep.Text)
		switch {
		case !ok || slices.Contains(values, ""):
			return nil, errs.Usagef("--sweep %q is not NAME=A,B,...", text)
		case slices.ContainsFunc(all[0], func(b script.Binding) bool { return b.Name == sweep.Name }):
			return nil, errs.Usagef("%s is swept twice", sweep.Name)
		case len(all)*len(values) > maxCombinations || len(all[0]) == maxSweptNames:
			return nil, errs.Usagef("a sweep may have %d names and %d combinations", maxSweptNames, maxCombinations)
		case !k.uses(sweep.Name):
			return nil, fmt.Errorf("--sweep: %s appears neither in %s nor in an expression", sweep.Name, k.Program.Label())
		}
		var longer [][]script.Binding
		for _, start := range all {
			for _, v := range values {
				longer = append(longer, append(slices.Clone(start), script.Binding{Name: sweep.Name, Text: v}))
			}
		}
		all = longer
	}
	return k.allowed(all)
}

// allowed returns the combinations that satisfy Where.
func (k *Kernel) allowed(all [][]script.Binding) (kept [][]script.Binding, err error) {
	if k.Where == "" {
		return all, nil
	}
	for _, values := range all {
		in := k.Invocation
		in.Constants, in.Bindings = slices.Concat(in.Constants, values), without(in.Bindings, values)
		holds, err := in.Holds(k.Where)
		if err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
		if holds {
			kept = append(kept, values)
		}
	}
	if kept == nil {
		return nil, fmt.Errorf("--where %s leaves none of the %d combinations", k.Where, len(all))
	}
	return kept, nil
}

// without returns the bindings whose names are not among some others'.
func without(bindings, others []script.Binding) []script.Binding {
	return slices.DeleteFunc(slices.Clone(bindings), func(b script.Binding) bool {
		return slices.ContainsFunc(others, func(other script.Binding) bool { return other.Name == b.Name })
	})
}

func withoutLaunchParts(values []script.Binding) []script.Binding {
	return slices.DeleteFunc(slices.Clone(values), func(v script.Binding) bool { return launchPart(&script.Invocation{}, v.Name) != nil })
}

// launchPart returns the part of an invocation that a swept name stands for, or nil.
func launchPart(in *script.Invocation, name string) *string {
	return map[string]*string{"local": &in.Local, "block": &in.Local, "global": &in.Global, "grid": &in.Grid, "shared": &in.Shared}[name]
}

// uses reports whether sweeping a name could change anything.
func (k *Kernel) uses(name string) bool {
	in := k.Invocation
	texts := []string{in.Global, in.Local, in.Grid, in.Offset, in.Shared, in.Cluster, k.Signature}
	for _, text := range k.Sweeps {
		_, values, _ := strings.Cut(text, "=")
		texts = append(texts, values)
	}
	for _, b := range in.Bindings {
		texts = append(texts, b.Text)
	}
	open := false
	if k.Program.Dialect.IsSource() {
		for _, u := range k.Program.Units(k.job.Language()) {
			texts, open = append(texts, u.Text), open || u.Open
		}
	}
	return open || launchPart(&in, name) != nil || kernel.Mentions(strings.Join(texts, "\n"), name)
}

func (k *Kernel) callWith(values []script.Binding) (*graph.Call, []ops.Named, error) {
	in := k.Invocation
	in.Constants = slices.Concat(in.Constants, values)
	for _, v := range values {
		if part := launchPart(&in, v.Name); part != nil {
			*part = v.Text
		}
	}
	if in.Global != "" && in.Grid != "" {
		return nil, nil, errs.Usagef("give one of global and grid")
	}
	f, bound, err := k.functionWith(withoutLaunchParts(values))
	if err != nil {
		return nil, nil, err
	}
	in.Bindings = slices.Concat(bound, without(in.Bindings, bound))
	return k.call(f, in)
}

// functionWith compiles the kernel with swept names as macros, except those that are its
// parameters, which it returns. Only the compiler can tell which those are, and defining a parameter's
// name as a macro is a compile error. So each subset of the names is tried as the parameters, the smallest first.
func (k *Kernel) functionWith(values []script.Binding) (*kernel.Function, []script.Binding, error) {
	subsets := make([]uint, 1<<len(values))
	for i := range subsets {
		subsets[i] = uint(i)
	}
	slices.SortStableFunc(subsets, func(a, b uint) int { return bits.OnesCount(a) - bits.OnesCount(b) })
	var refusal error
	for _, subset := range slices.Concat([]uint{k.sweptParams}, slices.DeleteFunc(subsets, func(s uint) bool { return s == k.sweptParams })) {
		defines := k.definesFor(values, subset)
		f, err := k.function(defines)
		if err != nil {
			refusal = cmp.Or(refusal, err)
			if k.sweptKnown || !errors.As(err, new(*kernel.CompileError)) {
				break
			}
			continue
		}
		bound := slices.DeleteFunc(slices.Clone(values), func(v script.Binding) bool {
			_, isParam := f.Param(v.Name)
			return !isParam
		})
		if len(bound)+len(defines) == len(values) || !k.Program.Dialect.IsSource() {
			k.sweptParams, k.sweptKnown = subset, true
			return f, bound, nil
		}
	}
	return nil, nil, cmp.Or(refusal, errors.New("a swept name is both a macro and a parameter"))
}

// definesFor returns the swept values that are macros, given a bit for each that is a parameter.
func (k *Kernel) definesFor(values []script.Binding, params uint) (defines []string) {
	for i, v := range values {
		if params>>i&1 == 0 && k.Program.Dialect.IsSource() {
			defines = append(defines, v.Name+"="+v.Text)
		}
	}
	return defines
}

// guessSweptParams reads from the source which swept names look like parameters, so that compiling can start on all combinations at once.
func (k *Kernel) guessSweptParams(values []script.Binding) {
	for _, outline := range kernel.Outlines(k.Program.Files[0].Text) {
		for i, v := range withoutLaunchParts(values) {
			isParam := slices.ContainsFunc(outline.Params, func(p kernel.OutlinedParam) bool { return p.Name == v.Name })
			if isParam && (k.Program.Name == "" || outline.Name == kernel.BaseName(k.Program.Name)) {
				k.sweptParams |= 1 << i
			}
		}
	}
}
