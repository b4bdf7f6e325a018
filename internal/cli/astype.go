package cli

import (
	"github.com/spf13/cobra"

	"gpuarr/internal/ops"
)

func astypeCommand() *cobra.Command {
	return asMove(&cobra.Command{
		Use:   "astype IN DTYPE",
		Short: "Convert an array's elements to another dtype",
		Example: `  gpuarr astype weights.npy float16 -o small.npy
  gpuarr astype samples.npy '>i2' -o big-endian.npy`,
		Args: takes(2, 2),
	}, func(_ *job, args []string) (transform, error) {
		to, err := parseDType("DTYPE", args[0])
		return func(a ops.Array) (ops.Array, error) { return ops.AsType(a, to) }, err
	})
}

func viewCommand() *cobra.Command {
	return asMove(&cobra.Command{
		Use:     "view IN DTYPE",
		Short:   "Read an array's bytes as another dtype; the last axis grows or shrinks to fit",
		Example: `  gpuarr view floats.npy uint32 -o bits.npy`,
		Args:    takes(2, 2),
	}, func(_ *job, args []string) (transform, error) {
		to, err := parseDType("DTYPE", args[0])
		return func(a ops.Array) (ops.Array, error) { return ops.Reinterpret(a, to) }, err
	})
}
