package cli

import (
	"github.com/spf13/cobra"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
)

// outputFlag adds -o, for a command with one output.
func outputFlag(command *cobra.Command) *string {
	return command.Flags().StringP("output", "o", store.StandardStream, "write to `PATH`; - is standard output")
}

// fortran reports whether outputs are stored in Fortran order.
func (j *job) fortran() bool { return j.order == "F" || j.order == "A" && j.inputs.FirstIsFortran() }

// save adds an output.
func (j *job) save(name string, a ops.Array) error {
	if name == "" {
		return errs.Usagef("the output's name is empty")
	}
	header := npy.Header{DType: a.DType(), Shape: a.Shape(), Fortran: j.fortran()}
	file, err := j.outputs.Add(name, header)
	if err != nil {
		return err
	}
	if header.Fortran {
		a = ops.T(a)
	}
	j.saved = append(j.saved, plan.Output{Array: a, File: file})
	return nil
}

// commit makes the outputs appear, once they are written and every input has proved whole.
func (j *job) commit() error {
	if err := j.inputs.Finish(); err != nil {
		return err
	}
	defer j.backendOptions.Profile.Start(backend.PhaseWrite)()
	return j.outputs.Commit()
}
