package cli

import (
	"github.com/spf13/cobra"

	"gpuarr/internal/dtype"
	"gpuarr/internal/ops"
)

func stackCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "stack IN...",
		Short: "Join arrays of one shape along a new axis, promoting their dtypes",
		Example: `  gpuarr stack frame-*.npy -o film.npy
  gpuarr stack red.npy green.npy blue.npy --axis -1 -o rgb.npy`,
	}
	return asJoin(command, ops.Stack)
}

// asJoin completes a command that makes one array of many.
func asJoin(command *cobra.Command, join func(arrays []ops.Named, axis int, to *dtype.DType) (ops.Array, error)) *cobra.Command {
	output := outputFlag(command)
	var axis axisFlag
	command.Flags().Var(&axis, "axis", "join along axis `N` (default 0)")
	typeName := command.Flags().String("dtype", "", "give the result this `TYPE`; the cast must be of NumPy's same_kind")
	list := command.Flags().String("files-from", "", "read more inputs' names from `LIST`, one a line")
	return asFileJob(command, func(j *job, names []string) error {
		var to *dtype.DType
		if command.Flags().Changed("dtype") {
			t, err := parseDType("--dtype", *typeName)
			if err != nil {
				return err
			}
			to = &t
		}
		arrays, err := j.openAll(names, *list)
		if err != nil {
			return err
		}
		result, err := join(arrays, int(axis), to)
		if err != nil {
			return err
		}
		// A pattern among the inputs would take in the old output on a second run.
		j.outputs.KeepInputs = true
		return j.save(*output, result)
	})
}
