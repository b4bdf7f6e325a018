package cli

import (
	"github.com/spf13/cobra"

	"gpuarr/internal/engine"
	"gpuarr/internal/launch"
)

const operatorHelp = `

OPERATOR is a C expression that joins a, on the left, and b. It must be
associative, and need not commute. --map makes each element from the inputs, as
in 'gpuarr map': they broadcast, and i is the flat index. Without --axis the
array is taken flat.`

func reduceCommand() *cobra.Command {
	return asScan(&cobra.Command{
		Use:   "reduce OPERATOR [NAME=VALUE]...",
		Short: "Combine elements with your own C operator, on a GPU backend",
		Long:  "Combine elements with your own C operator, with CUDA or OpenCL." + operatorHelp,
		Example: `  gpuarr reduce 'a + b' --map 'x * y' --neutral 0 x=x.npy y=y.npy -o dot.npy
  gpuarr reduce 'max(a, b)' --map 'x > 0.5f ? i : -1' --dtype int64 x=x.npy -o last.npy`,
	}, &launch.Scan{Reduce: true})
}

func scanCommand() *cobra.Command {
	s := &launch.Scan{}
	command := asScan(&cobra.Command{
		Use:   "scan OPERATOR [NAME=VALUE]...",
		Short: "Compute running totals with your own C operator, on a GPU backend",
		Long:  "Compute running totals with your own C operator, with CUDA or OpenCL." + operatorHelp,
		Example: `  gpuarr scan 'max(a, b)' --neutral -INFINITY x=x.npy -o highest.npy
  gpuarr scan 'a + b' --map 'x > 0' --dtype int64 --neutral 0 --exclusive x=x.npy -o places.npy`,
	}, s)
	command.Flags().BoolVar(&s.Exclusive, "exclusive", false, "leave each element out of its own total, and start from --neutral")
	return command
}

// asScan completes a command that runs a user's operator.
func asScan(command *cobra.Command, s *launch.Scan) *cobra.Command {
	command.Args = takes(2, 1<<16)
	flags := command.Flags()
	flags.StringVar(&s.Map, "map", "", "the C `EXPRESSION` for an element (default: the only input)")
	flags.StringVar(&s.Neutral, "neutral", "", "the C `EXPRESSION` for the value that comes before the first element")
	flags.StringArrayVarP(&s.Program.Defines, "define", "D", nil, "define a macro: `NAME[=VALUE]`")
	axis := flags.Int("axis", 0, "go along axis `N`, where the default is the whole array")
	typeName := flags.String("dtype", "", "compute in this `TYPE` (default: the inputs' promoted one)")
	output := outputFlag(command)
	return supervised(asJob(command, func(j *engine.Job, args []string) (err error) {
		if s.Operator = args[0]; flags.Changed("axis") {
			s.Axis = axis
		}
		if s.Type, err = parseElementType(*typeName); err != nil {
			return err
		}
		bindings, err := parseBindings(args[1:])
		if err != nil {
			return err
		}
		result, err := s.Result(j, bindings)
		if err != nil {
			return err
		}
		return j.Save(*output, result)
	}))
}
