package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/literal"
	"gpuarr/internal/ops"
	"gpuarr/internal/script"
	"gpuarr/internal/store"
)

// asMove completes a command that saves a transform of its first argument. parse
// sees the other arguments before the input is opened, so that a mistake in them is reported without waiting for a pipe.
func asMove(command *cobra.Command, parse func(j *engine.Job, args []string) (engine.Transform, error)) *cobra.Command {
	output := outputFlag(command)
	return asJob(command, func(j *engine.Job, args []string) error {
		f, err := parse(j, args[1:])
		if err != nil {
			return err
		}
		return j.Convert(args[0], *output, engine.Conversion{One: f})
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
	}, func(j *engine.Job, args []string) (engine.Transform, error) {
		shape, err := parseInts("shape", args[0])
		return func(a graph.Array) (graph.Array, error) {
			if j.Fortran() {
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
	}, func(_ *engine.Job, args []string) (engine.Transform, error) {
		if len(args) == 0 {
			return func(a graph.Array) (graph.Array, error) { return ops.T(a), nil }, nil
		}
		axes, err := parseInts("axes", args[0])
		return func(a graph.Array) (graph.Array, error) { return ops.Transpose(a, axes) }, err
	})
}

func indexCommand() *cobra.Command {
	return asMove(&cobra.Command{
		Use:   "index IN KEY",
		Short: "Select part of an array: integers, slices, ..., None, lists, or a field",
		Example: `  gpuarr index big.npy '::2, -100:' -o part.npy
  gpuarr index rgb.npy '..., ::-1' -o bgr.npy
  gpuarr index log.npy -5: -o last.npy
  gpuarr index table.npy ':, [3, 0]' -o two-columns.npy
  gpuarr index records.npy '"xyz"' -o xyz.npy`,
		Args: takes(2, 2),
	}, func(_ *engine.Job, args []string) (engine.Transform, error) {
		return parseKey(args[0])
	})
}

// parseKey reads what stands between the brackets of a[...].
func parseKey(text string) (engine.Transform, error) {
	value, _ := literal.Parse(text) // most keys are not literals
	if field, ok := value.(string); ok {
		return func(a graph.Array) (graph.Array, error) { return ops.Field(a, field) }, nil
	}
	key, err := script.Key(text)
	return func(a graph.Array) (graph.Array, error) { return ops.Index(a, key) }, badArgument("key", text, err)
}

func copyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "copy IN [OUT]",
		Short: "Copy an array, in C order unless --order says otherwise, or convert a whole archive",
		Long: `Copy an array, in C order unless --order says otherwise, or convert a whole archive.

The output's extension gives its format: .npy, .npz, .safetensors, .csv, .tsv, .png or .zarr,
or .safetensors.index.json for a sharded checkpoint. FILE:x,y picks columns of a CSV file.`,
		Example: `  gpuarr copy fortran.npy c.npy
  gpuarr copy c.npy --order F -o fortran.npy
  gpuarr copy data.npz:labels labels.npy
  gpuarr copy weights.npz model.safetensors
  gpuarr copy prices.csv:open,close --dtype float32 -o prices.npy
  gpuarr copy images.npy images.zarr --chunks 1,-1,-1,-1
  gpuarr copy model.safetensors model.safetensors.index.json --max-shard-size 2G`,
		Args: takes(1, 2),
	}
	output := outputFlag(command)
	salvage := command.Flags().Bool("salvage", false, "copy the whole rows and members of a truncated input, instead of refusing it")
	table, conversion := addTableFlags(command), addMemberFlags(command)
	return asJob(command, func(j *engine.Job, args []string) error {
		j.Inputs.Salvage = *salvage
		if len(args) == 2 {
			if command.Flags().Changed("output") {
				return errs.Usagef("the output is given twice: as %q and with -o", args[1])
			}
			*output = intoFolder(args[0], args[1])
		}
		if err := table.apply(j, args[0]); err != nil {
			return err
		}
		same := func(a graph.Array) (graph.Array, error) { return a, nil }
		conversion.One, conversion.Each = same, same
		return j.Convert(args[0], *output, *conversion)
	})
}

// intoFolder returns out or, if that is a folder and not named as a Zarr store, the name that the input has in it.
func intoFolder(in, out string) string {
	name := store.InputName(in)
	_, format := store.OutputName(out)
	if info, err := os.Stat(out); err != nil || !info.IsDir() || format.IsFolder || in == store.StandardStream {
		return out
	}
	if name.HasMember {
		return out + "/" + filepath.Base(name.Member) + ".npy"
	}
	return out + "/" + filepath.Base(in)
}
