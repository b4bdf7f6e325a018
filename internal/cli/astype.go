package cli

import (
	"github.com/spf13/cobra"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
)

func astypeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "astype IN DTYPE",
		Short: "Convert an array's elements to another dtype, or the floats of a whole archive",
		Long: `Convert an array's elements to another dtype. Besides NumPy's there are bfloat16,
float8_e4m3fn and float8_e5m2, with the results of ml_dtypes.

From a whole archive to another, the float members are cast and the rest are kept.
A member whose finite values become infinite or NaN gets a warning with their count.`,
		Example: `  gpuarr astype weights.npy float16 -o small.npy
  gpuarr astype samples.npy '>i2' -o big-endian.npy
  gpuarr astype saved.npy float32 --from bfloat16 -o wide.npy
  gpuarr astype model.safetensors bfloat16 -o small.safetensors`,
		Args: takes(2, 2),
	}
	output := outputFlag(command)
	from, conversion := addFromFlag(command), addMemberFlags(command)
	return asJob(command, func(j *engine.Job, args []string) error {
		to, err := parseDType("DTYPE", args[1])
		if err != nil {
			return err
		}
		one := func(a graph.Array) (graph.Array, error) {
			a, err := from.require(a)
			if err != nil {
				return nil, err
			}
			return ops.AsType(a, to)
		}
		each := func(member graph.Array) (graph.Array, error) {
			member = from.name(member)
			if member.DType().Arithmetic().Kind != dtype.KindFloat {
				return member, nil
			}
			return ops.AsType(member, to)
		}
		check := &overflowCheck{job: j, to: to, from: from}
		conversion.One, conversion.Each, conversion.Watch = one, each, check.watch
		err = j.Convert(args[0], *output, *conversion)
		j.BeforeCommit = append(j.BeforeCommit, check.report)
		return err
	})
}

func viewCommand() *cobra.Command {
	return asMove(&cobra.Command{
		Use:     "view IN DTYPE",
		Short:   "Read an array's bytes as another dtype; the last axis grows or shrinks to fit",
		Example: `  gpuarr view floats.npy uint32 -o bits.npy`,
		Args:    takes(2, 2),
	}, func(_ *engine.Job, args []string) (engine.Transform, error) {
		to, err := parseDType("DTYPE", args[0])
		return func(a graph.Array) (graph.Array, error) { return ops.Reinterpret(a, to) }, err
	})
}
