package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/store"
	"gpuarr/internal/units"
)

func fromfileCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fromfile IN --dtype TYPE",
		Short: "Make an array of bytes that have no header",
		Long: `Make an array of bytes that have no header.

The bytes must fill the shape exactly, which catches a wrong dtype or channel count,
unless --count says how many elements to take. With --order F they are read in
Fortran's order, and stored so.`,
		Example: `  gpuarr fromfile samples.bin --dtype '>i2' --shape -1,2 --offset 44 -o stereo.npy
  gpuarr fromfile field.dat --dtype f8 --shape 512,256 --order F -o field.npy
  gpuarr fromfile log.bin --dtype "[('t', 'u8'), ('xyz', 'f4', 3)]" --count 1000 -o head.npy`,
		Args: takes(1, 1),
	}
	flags, output := command.Flags(), outputFlag(command)
	parseType := dtypeFlag(command, "the `TYPE` of the elements")
	shape := flags.String("shape", "-1", "the `SHAPE` of the array; one length may be -1")
	offset := flags.String("offset", "0", "skip this many `BYTES` first")
	count := flags.String("count", "-1", "take `N` elements and ignore the rest; -1 takes all")
	return asJob(command, func(j *engine.Job, args []string) error {
		if !flags.Changed("dtype") {
			return errs.Usagef("missing --dtype: the bytes do not say what they are")
		}
		t, err := parseType()
		if err != nil {
			return err
		}
		start, err := units.Parse(*offset)
		if err != nil {
			return errs.Usagef("--offset: %w", err)
		}
		full, counted, err := rawShape(*shape, *count)
		if err != nil {
			return err
		}
		raw := store.Raw{Header: npy.Header{DType: t, Shape: full, Fortran: j.Order == "F"}, Offset: start, Prefix: counted}
		return j.SaveRawInput(*output, args[0], raw)
	})
}

// rawShape returns the shape, made to hold the count if there is one.
func rawShape(shapeText, countText string) (shape layout.Shape, counted bool, err error) {
	shape, badShape := parseInts("--shape", shapeText)
	count, badCount := parseInts("--count", countText)
	err = cmp.Or(badShape, badCount)
	switch {
	case err != nil:
		return nil, false, err
	case len(count) != 1 || count[0] < -1:
		return nil, false, errs.Usagef("--count must be one whole number")
	case count[0] == -1:
		return shape, false, nil
	}
	full := slices.Clone(shape)
	if unknown := slices.Index(full, -1); unknown >= 0 {
		full[unknown] = 1
		full[unknown] = count[0] / max(full.Size(), 1)
	}
	if full.Check(1) != nil || full.Size() != count[0] {
		return nil, false, errs.Usagef("--count %d does not fill shape %v", count[0], shape)
	}
	return full, true, nil
}

func tofileCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tofile IN",
		Short: "Write an array's bytes without a header, in C order unless --order says otherwise",
		Example: `  gpuarr tofile frame.npy -o frame.rgb
  gpuarr tofile model.safetensors:embedding | sha256sum`,
		Args: takes(1, 1),
	}
	var output *string
	asJob(command, func(j *engine.Job, args []string) error {
		a, err := j.Inputs.Open(args[0])
		if err != nil {
			return err
		}
		return j.SaveRaw(*output, a)
	})
	output = command.Flags().StringP("output", "o", store.StandardStream, "write to `PATH`; - is standard output")
	return command
}
