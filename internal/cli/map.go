package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/script"
	"gpuarr/internal/store"
)

func mapCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "map STATEMENTS [NAME=VALUE]... [-o NAME=PATH]...",
		Short: "Run C statements once for each element, on a GPU backend",
		Long: `Run C statements once for each element, with CUDA or OpenCL.

Each name stands for one element. Inputs broadcast, i is the flat index, and an
output has the promoted dtype of the input arrays unless --dtype is given.`,
		Example: `  gpuarr map 'z = a * x + y;' a=2 x=x.npy y=y.npy -o z=z.npy
  gpuarr map 'mask = x > 0.5f;' x=x.npy --dtype bool -o mask.npy`,
		Args: takes(1, 1<<16),
	}
	k := &kernelRun{program: kernel.Program{Dialect: kernel.CLUDA, Strict: true}}
	k.registerBuild(command)
	command.Flags().StringArrayVarP(&k.outputs, "output", "o", nil, "save an output: `NAME=PATH`, or PATH if only one name is assigned to")
	typeName := command.Flags().String("dtype", "", "give the outputs this `TYPE`")
	return supervised(asJob(command, func(j *job, args []string) error {
		k.job = j
		var to dtype.DType
		if *typeName != "" {
			var err error
			if to, err = dtype.Parse(*typeName); err != nil || !to.IsNumeric() || to.BigEndian {
				return errs.Usagef("--dtype: %q is not a numeric dtype in native byte order", *typeName)
			}
		}
		return k.startMap(args[0], args[1:], to)
	}))
}

func (k *kernelRun) startMap(statements string, args []string, to dtype.DType) error {
	bindings, err := parseBindings(args)
	if err != nil {
		return err
	}
	names, err := k.mapOutputs(statements, bindings)
	if err = cmp.Or(err, k.checkBuild()); err != nil {
		return err
	}
	k.program.Files = []kernel.File{{Name: "the map"}}
	if err := k.startDevice(k.forKernel); err != nil {
		return err
	}
	if k.program.Files[0].Text, k.invocation, err = script.Map(statements, bindings, names, to, k.host); err != nil {
		return err
	}
	return k.plan()
}

// mapOutputs returns the names of the outputs, and rewrites -o in terms of the kernel's parameters.
func (k *kernelRun) mapOutputs(statements string, bindings []script.Binding) (names []string, err error) {
	assigned := kernel.Assigned(statements)
	// An input that is assigned to is a temporary, unless nothing else is.
	if fresh := slices.DeleteFunc(slices.Clone(assigned), func(name string) bool {
		return slices.ContainsFunc(bindings, func(b script.Binding) bool { return b.Name == name })
	}); len(fresh) > 0 {
		assigned = fresh
	}
	if len(k.outputs) == 0 && k.repeats > 0 && len(assigned) > 0 {
		return assigned, nil
	} else if len(k.outputs) == 0 {
		k.outputs = []string{store.StandardStream}
	}
	for i, text := range k.outputs {
		b, named := script.SplitBinding(text)
		if !named && len(assigned) != 1 {
			return nil, errs.Usagef("the statements assign to %s, so -o must be NAME=PATH", cmp.Or(strings.Join(assigned, " and "), "nothing"))
		} else if !named {
			b = script.Binding{Name: assigned[0], Text: text}
		}
		if k.outputs[i] = kernel.MapOutput(b.Name) + "=" + b.Text; !slices.Contains(names, b.Name) {
			names = append(names, b.Name)
		}
	}
	return names, nil
}
