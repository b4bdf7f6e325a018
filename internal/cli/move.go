package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"gpuarr/internal/errs"
	"gpuarr/internal/ops"
	"gpuarr/internal/script"
	"gpuarr/internal/store"
)

// transform makes one array of another.
type transform func(ops.Array) (ops.Array, error)

// asMove completes a command that saves a transform of its first argument. parse
// sees the other arguments before the input is opened, so a slip does not wait for a pipe.
func asMove(command *cobra.Command, parse func(j *job, args []string) (transform, error)) *cobra.Command {
	output := outputFlag(command)
	return asJob(command, func(j *job, args []string) error {
		f, err := parse(j, args[1:])
		if err != nil {
			return err
		}
		in, err := j.inputs.Open(args[0])
		if err != nil {
			return err
		}
		result, err := f(in)
		if err != nil {
			return errs.File(in.Data.Name(), err)
		}
		return j.save(*output, result)
	})
}

func copyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "copy IN [OUT]",
		Short: "Copy an array, in C order unless --order says otherwise",
		Example: `  gpuarr copy fortran.npy c.npy
  gpuarr copy c.npy --order F -o fortran.npy`,
		Args: takes(1, 2),
	}
	return asMove(command, func(_ *job, args []string) (transform, error) {
		same := func(a ops.Array) (ops.Array, error) { return a, nil }
		switch {
		case len(args) == 0:
			return same, nil
		case command.Flags().Changed("output"):
			return nil, errs.Usagef("the output is given twice: as %q and with -o", args[0])
		}
		in, out := command.Flags().Arg(0), args[0]
		if info, err := os.Stat(out); err == nil && info.IsDir() && in != store.StandardStream {
			out += "/" + filepath.Base(in)
		}
		return same, command.Flags().Set("output", out)
	})
}

func reshapeCommand() *cobra.Command {
	return asMove(&cobra.Command{
		Use:   "reshape IN SHAPE",
		Short: "Give an array another shape",
		Long:  "Give an array another shape. One length may be -1. --order is both the order\nthat elements are counted in and the order that they are stored in.",
		Example: `  gpuarr reshape flat.npy -1,28,28 -o images.npy
  gpuarr reshape a.npy 6x20 --order F -o b.npy`,
		Args: takes(2, 2),
	}, func(j *job, args []string) (transform, error) {
		shape, err := parseInts("shape", args[0])
		return func(a ops.Array) (ops.Array, error) {
			if j.fortran() {
				return ops.ReshapeFortran(a, shape)
			}
			return ops.Reshape(a, shape)
		}, err
	})
}

func transposeCommand() *cobra.Command {
	return asMove(&cobra.Command{
		Use:   "transpose IN [AXES]",
		Short: "Reverse an array's axes, or put them in a given order",
		Example: `  gpuarr transpose matrix.npy -o transposed.npy
  gpuarr transpose nhwc.npy 0,3,1,2 -o nchw.npy`,
		Args: takes(1, 2),
	}, func(_ *job, args []string) (transform, error) {
		if len(args) == 0 {
			return func(a ops.Array) (ops.Array, error) { return ops.T(a), nil }, nil
		}
		axes, err := parseInts("axes", args[0])
		return func(a ops.Array) (ops.Array, error) { return ops.Transpose(a, axes) }, err
	})
}

func indexCommand() *cobra.Command {
	return asMove(&cobra.Command{
		Use:   "index IN KEY",
		Short: "Select part of an array: integers, slices, ... and None",
		Example: `  gpuarr index big.npy '::2, -100:' -o part.npy
  gpuarr index rgb.npy '..., ::-1' -o bgr.npy
  gpuarr index log.npy -5: -o last.npy`,
		Args: takes(2, 2),
	}, func(_ *job, args []string) (transform, error) {
		key, err := script.Key(args[0])
		if err != nil {
			return nil, badArgument("key", args[0], err)
		}
		return func(a ops.Array) (ops.Array, error) { return ops.Index(a, key) }, nil
	})
}
