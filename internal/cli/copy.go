package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"gpuarr/internal/errs"
	"gpuarr/internal/ops"
	"gpuarr/internal/store"
)

func copyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "copy IN [OUT]",
		Short: "Copy an array, in C order unless --order says otherwise, or convert a whole archive",
		Example: `  gpuarr copy fortran.npy c.npy
  gpuarr copy c.npy --order F -o fortran.npy
  gpuarr copy data.npz:labels labels.npy
  gpuarr copy weights.npz model.safetensors`,
		Args: takes(1, 2),
	}
	output := outputFlag(command)
	return asJob(command, func(j *job, args []string) error {
		if len(args) == 2 {
			if command.Flags().Changed("output") {
				return errs.Usagef("the output is given twice: as %q and with -o", args[1])
			}
			*output = intoFolder(args[0], args[1])
		}
		same := func(a ops.Array) (ops.Array, error) { return a, nil }
		return j.convert(args[0], *output, same, same)
	})
}

// intoFolder returns out or, if that is a folder, the name that the input has in it.
func intoFolder(in, out string) string {
	name := store.InputName(in)
	if info, err := os.Stat(out); err != nil || !info.IsDir() || in == store.StandardStream {
		return out
	}
	if name.HasMember {
		return out + "/" + filepath.Base(name.Member) + ".npy"
	}
	return out + "/" + filepath.Base(in)
}

// convert saves a transform of one array. From a whole archive to another, it
// saves a transform of each member instead, and keeps their names and the metadata.
func (j *job) convert(input, output string, one, each transform) error {
	to, format := store.OutputName(output)
	if !format.IsArchive() || to.HasMember {
		return j.move(input, output, one)
	}
	listing, err := j.inputs.List(input)
	if err != nil {
		return err
	}
	if !listing.Whole {
		return j.move(input, output, one) // which asks for a name
	}
	archive, err := j.outputs.AddArchive(output, format)
	if err != nil {
		return err
	}
	archive.Metadata = listing.Metadata
	for _, m := range listing.Members {
		if m.Unreadable != nil && !m.IsDamaged() {
			err = archive.Carry(m)
		} else {
			err = j.convertMember(archive, format, m, each)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) convertMember(archive *store.Archive, format store.Format, m *store.Member, f transform) error {
	in, err := j.inputs.OpenMember(m)
	if err != nil {
		return err
	}
	result, err := f(in)
	if err != nil {
		return errs.File(m.Name(), err)
	}
	return j.saveWith(archive.Add, m.Key, format, result, j.order == "F" || j.order == "A" && !in.Layout.IsDense())
}
