package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/launch"
	"gpuarr/internal/ops"
	"gpuarr/internal/script"
	"gpuarr/internal/store"
)

// kernelRun is the flags of kernel and map.
type kernelRun struct {
	launch.Kernel
	computeUnits   int
	describe, json bool
	emit           string
	expected       []string
}

func kernelCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "kernel FILE... [PARAM=VALUE]... [-o PARAM=PATH]...",
		Short: "Run a CUDA, OpenCL or CLUDA kernel over arrays",
		Long: `Run a kernel over arrays, with no host code.

Parameters are bound by name. A value is a .npy file, or an expression over the
other parameters: 2.5, x.size, x.shape[1], zeros(256), local(256), None,
sampler(filter="linear"), texture(x) or tensormap(x, box=(64, 64)). CUDA's
__constant__ and __device__ variables are bound in the same way. An output that
is not bound starts as zeros. A .cu file may be a whole program.

A kernel is code, and runs with your rights.`,
		Example: `  gpuarr kernel saxpy.cu a=2.5 x=x.npy y=y.npy n=x.size -o y=result.npy
  gpuarr kernel saxpy.cu a=2.5 x=x.npy y=y.npy n=x.size --expect y='a * x + y'
  gpuarr kernel hist.cl x=x.npy n=x.size 'h=zeros(256)' --global n -o h.npy
  gpuarr kernel saxpy.cu a=2.5 x=x.npy y=y.npy n=x.size --sweep local=64,128,256
  gpuarr kernel lookup.cl x=huge.npy table=t.npy n=x.size --by-rows --whole table -o y.npy
  gpuarr kernel saxpy.cu --describe`,
		Args: takes(1, 1<<16),
	}
	k := &kernelRun{}
	flags, in := command.Flags(), &k.Invocation
	k.registerBuild(command)
	flags.StringArrayVarP(&k.Outputs, "output", "o", nil, "save an array after the run: `PARAM=PATH`, or PATH if only one is writable")
	flags.StringVar(&k.Program.Name, "name", "", "run the kernel or the template instance `K`")
	flags.StringVar(&k.Signature, "signature", "", "the `PARAMS` of compiled code: 'const float* x, float* y, int n'")
	flags.StringVar(&in.Global, "global", "", "launch `X[,Y,Z]` work items (default: one for each element of the first output)")
	flags.StringVar(&in.Local, "local", "", "in groups of `X[,Y,Z]`")
	flags.StringVar(&in.Grid, "grid", "", "launch `X[,Y,Z]` blocks, instead of --global")
	flags.StringVar(&in.Local, "block", "", "of `X[,Y,Z]` threads; the same as --local")
	flags.StringVar(&in.Offset, "offset", "", "start OpenCL's global indices at `X[,Y,Z]`")
	flags.StringVar(&in.Shared, "shared", "", "`BYTES` of dynamic shared memory, or for a local pointer that is not bound")
	flags.StringVar(&in.Cluster, "cluster", "", "launch CUDA's blocks in clusters of `X[,Y,Z]`")
	flags.BoolVar(&in.Cooperative, "cooperative", false, "launch a grid that can synchronise; a kernel that needs one gets it unasked")
	flags.StringArrayVar(&k.expected, "expect", nil, "check an array after the run: `PARAM=FILE`, or PARAM=EXPR over the parameters as they were")
	flags.StringVar(&k.Where, "where", "", "sweep only the combinations for which `EXPR` is true")
	flags.StringVar(&in.Flops, "flops", "", "count `EXPR` operations in a launch, for a rate")
	flags.StringArrayVar(&k.Sweeps, "sweep", nil, "time each of `NAME=A,B,...` for local, global, grid, shared, a parameter or a macro")
	flags.Var(parsed(&k.Tolerance.Relative, parseTolerance), "rtol", "let the elements of a sweep or of --expect differ by `R` times their magnitude (default: 1e-2 for float16, 1e-4 for float32, 1e-10 for float64, 0 for integers)")
	flags.Var(parsed(&k.Tolerance.Absolute, parseTolerance), "atol", "and by `A` more (default: R times the array's typical magnitude)")
	flags.BoolVar(&k.ByRows, "by-rows", false, "promise that the rows along axis 0 are independent, and run on batches of them")
	flags.StringArrayVar(&in.Whole, "whole", nil, "with --by-rows, give every batch all of `PARAM`")
	flags.BoolVar(&k.describe, "describe", false, "print the kernels, their parameters and their limits")
	flags.BoolVar(&k.json, "json", false, "print --describe, --time and --sweep as JSON")
	flags.StringVar(&k.emit, "emit", "", "save the compiled form to `FILE`: .ptx, .cubin, or an OpenCL binary")
	flags.StringVar(&k.Arch, "arch", "", "with --describe or --emit, compile for `sm_NN` and use no GPU")
	return k.asJob(command, func(j *engine.Job, args []string) error {
		if in.Global != "" && in.Grid != "" || flags.Changed("local") && flags.Changed("block") {
			return errs.Usagef("give one of --global and --grid, and one of --local and --block")
		}
		return k.start(j, args)
	})
}

// registerBuild adds the flags that kernel and map share.
func (k *kernelRun) registerBuild(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&k.Program.Defines, "define", "D", nil, "define a macro: `NAME[=VALUE]`")
	flags.StringArrayVarP(&k.Program.Includes, "include", "I", nil, "look for headers in `DIR`")
	flags.StringArrayVar(&k.Program.Options, "build-option", nil, "pass `OPTION` to the compiler")
	flags.Var(parsed(&k.Repeats, parseCount), "time", "time `N` launches by the device's clock")
	flags.Var(parsed(&k.computeUnits, parseCount), "compute-units", "use an OpenCL sub-device of `N` compute units")
}

// asJob completes a command that runs a kernel, in a worker process if it needs one.
func (k *kernelRun) asJob(command *cobra.Command, build func(j *engine.Job, args []string) error) *cobra.Command {
	return supervised(asJob(command, func(j *engine.Job, args []string) error {
		j.Backend.ComputeUnits, k.Report = k.computeUnits, k.printTrials
		return build(j, args)
	}))
}

// supervised has a command that runs a user's code do so in a worker process, if it needs one.
func supervised(command *cobra.Command) *cobra.Command {
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if needsSupervisor(command) {
			return supervise()
		}
		return run(command, args)
	}
	return command
}

func (k *kernelRun) start(j *engine.Job, args []string) error {
	files, err := k.parse(args)
	if err != nil {
		return err
	}
	if err := k.Init(j); err != nil {
		return err
	}
	if err := k.Read(files); err != nil {
		return err
	}
	if k.describe || k.emit != "" {
		runs := len(k.Invocation.Bindings)+len(k.Outputs)+len(k.Sweeps)+len(k.expected)+k.Repeats > 0
		k.Program.Whole = k.emit != ""
		j.Done = k.describe || !runs
		if !j.Done && k.Arch != "" {
			return errs.Usagef("--arch only compiles, so it takes no arguments or outputs")
		}
		if err := k.inspect(j); err != nil || j.Done {
			return err
		}
	}
	return k.save(j)
}

// save adds the kernel's launch and its outputs to the job.
func (k *kernelRun) save(j *engine.Job) error {
	results, err := k.Plan()
	if err == nil && slices.ContainsFunc(results, func(r ops.Named) bool { return r.Name == store.StandardStream }) {
		err = keepStdout()
	}
	for i := 0; i < len(results) && err == nil; i++ {
		err = j.Save(results[i].Name, results[i].Array)
	}
	return err
}

// parse checks what can be checked without a file, and returns the names of the sources.
func (k *kernelRun) parse(args []string) (files []string, err error) {
	for _, arg := range args {
		if b, ok := script.SplitBinding(arg); ok && !script.IsFile(arg) {
			k.Invocation.Bindings = append(k.Invocation.Bindings, b)
		} else {
			files = append(files, arg)
		}
	}
	for _, text := range k.expected {
		b, ok := script.SplitBinding(text)
		if !ok {
			return nil, errs.Usagef("--expect %q is not PARAM=FILE or PARAM=EXPR", text)
		}
		k.Invocation.Expected = append(k.Invocation.Expected, b)
	}
	switch {
	case files == nil:
		return nil, errs.Usagef("missing FILE")
	case k.Invocation.Whole != nil && !k.ByRows:
		return nil, errs.Usagef("--whole goes with --by-rows")
	case k.ByRows && (k.Repeats > 0 || k.Sweeps != nil):
		return nil, errs.WithHint(errs.Usagef("--time and --sweep measure one launch, and --by-rows makes many"), "time a slice that fits, without --by-rows")
	case k.ByRows && k.expected != nil:
		return nil, errs.WithHint(errs.Usagef("--expect checks one launch, and --by-rows makes many"), "check a slice that fits, or save the result and use 'gpuarr compare'")
	case k.Sweeps == nil && k.expected == nil && k.Tolerance != (graph.Tolerance{}):
		return nil, errs.Usagef("--rtol and --atol go with --sweep or --expect")
	case k.Sweeps == nil && k.Where != "":
		return nil, errs.Usagef("--where goes with --sweep")
	case k.Sweeps == nil && k.Repeats == 0 && k.Invocation.Flops != "":
		return nil, errs.Usagef("--flops goes with --time or --sweep")
	case k.Arch != "" && !k.describe && k.emit == "":
		return nil, errs.Usagef("--arch goes with --describe or --emit; a kernel that runs is compiled for its GPU")
	}
	return files, nil
}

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
	k := &kernelRun{}
	k.registerBuild(command)
	command.Flags().StringArrayVarP(&k.Outputs, "output", "o", nil, "save an output: `NAME=PATH`, or PATH if only one name is assigned to")
	typeName := command.Flags().String("dtype", "", "give the outputs this `TYPE`")
	return k.asJob(command, func(j *engine.Job, args []string) error {
		to, err := parseElementType(*typeName)
		if err != nil {
			return err
		}
		bindings, err := parseBindings(args[1:])
		if err != nil {
			return err
		}
		if err := k.Map(j, args[0], bindings, to); err != nil {
			return err
		}
		return k.save(j)
	})
}

// parseElementType reads the --dtype of C code. It is zero if none is given.
func parseElementType(name string) (t dtype.DType, err error) {
	if name == "" {
		return t, nil
	}
	if t, err = dtype.Parse(name); err != nil || !t.IsNumeric() || t.BigEndian {
		return t, errs.Usagef("--dtype: %q is not a numeric dtype in native byte order", name)
	}
	return t, nil
}
