package engine

import (
	"fmt"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/graph"
	"gpuarr/internal/npy"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
)

// Fortran reports whether outputs are stored in Fortran order.
func (j *Job) Fortran() bool { return j.Order == "F" || j.Order == "A" && j.Inputs.FirstIsFortran() }

// Save adds an output: a file of one array, or "archive:member".
func (j *Job) Save(name string, a graph.Array) error { return j.saveFrom(name, a, nil) }

// checkFlags refuses those that are for another format than the output's.
func (j *Job) checkFlags(f store.Format) error {
	switch {
	case j.Outputs.Compress && !f.Compresses:
		return errs.Usagef("--compress needs a .npz as the output")
	case !j.Zarr.IsZero() && !f.IsFolder:
		return errs.Usagef("--chunks, --shards, --codec and --zarr-format need a .zarr as the output")
	}
	return nil
}

// saveFrom is Save for a copy of some member, which may be nil.
func (j *Job) saveFrom(name string, a graph.Array, from *store.Member) error {
	_, f := store.OutputName(name)
	if err := j.checkFlags(f); err != nil {
		return err
	}
	if extension := store.ForeignExtension(name); extension != "" && !slices.Contains(j.foreignExtensions, extension) {
		j.foreignExtensions = append(j.foreignExtensions, extension)
		j.WarnLater(fmt.Sprintf("%s is in .npy format despite its name: gpuarr does not write %s files", name, extension))
	}
	add := func(name string, header npy.Header) (*store.Output, error) {
		return j.Outputs.AddFrom(name, header, from)
	}
	return j.saveWith(add, name, f, a, j.Fortran())
}

// SaveRaw adds an output that is an array's bytes and nothing else.
func (j *Job) SaveRaw(name string, a graph.Array) error {
	return j.saveWith(j.Outputs.AddRaw, name, format.NPY, a, j.Fortran())
}

// SaveRawInput saves the array in an input that has no header.
func (j *Job) SaveRawInput(output, input string, raw store.Raw) error {
	choice, err := Choose(j.Device, ForFiles)
	if err != nil {
		return err
	}
	isPlain := !j.Explain && j.Shard == nil && j.checkFlags(format.NPY) == nil && store.ForeignExtension(output) == ""
	if isPlain && !choice.discrete() {
		if drained, err := j.Outputs.Drain(output, input, raw); drained || err != nil {
			return err
		}
	}
	a, err := j.Inputs.OpenRaw(input, raw)
	if err != nil {
		return err
	}
	return j.Save(output, a)
}

// saveArchive adds an output that is a whole new .npz, as np.savez writes it.
func (j *Job) saveArchive(name string, members []ops.Named, compress bool) error {
	archive, err := j.Outputs.AddArchive(name, format.NPZ)
	if err != nil {
		return err
	}
	archive.Compress = compress
	for _, m := range members {
		if err := j.saveWith(archive.Add, m.Name, format.NPZ, m.Array, j.Fortran()); err != nil {
			return err
		}
	}
	return nil
}

// Append adds an output that is more rows for a file that grows.
func (j *Job) Append(growth *store.Growth, name string, rows graph.Array) error {
	add := func(_ string, header npy.Header) (*store.Output, error) { return growth.Add(header) }
	return j.saveWith(add, name, format.NPY, rows, false)
}

// unsave forgets what was saved under a name, if anything, so that a later save can take its place.
func (j *Job) unsave(name string) {
	for _, file := range j.Outputs.Drop(name) {
		j.saved = slices.DeleteFunc(j.saved, func(o plan.Output) bool { return o.File == file })
	}
}

// addOutput makes the output of an array that is saved under a name.
type addOutput func(name string, header npy.Header) (*store.Output, error)

// storedAs returns an array in a byte order that a format can hold.
func storedAs(f store.Format, a graph.Array) graph.Array {
	if f.NativeCOrder {
		return ops.Native(a)
	}
	return a
}

// saveWith saves an array to the output that add makes for it.
func (j *Job) saveWith(add addOutput, name string, f store.Format, a graph.Array, fortran bool) error {
	a = storedAs(f, a)
	if f.NativeCOrder {
		// It has one storage order. Only an outright --order F is worth refusing.
		fortran = j.Order == "F"
	}
	if name == "" && !f.IsArchive() && !f.IsFolder {
		return errs.Usagef("the output's name is empty")
	}
	file, err := add(name, npy.Header{DType: a.DType(), Shape: a.Shape(), Fortran: fortran})
	if err != nil {
		return err
	}
	a = graph.AsBits(a)
	if fortran {
		a = ops.T(a)
	}
	j.saved = append(j.saved, plan.Output{Array: a, File: file})
	return nil
}

// Commit makes the outputs appear, once they are written and every input has proved whole.
func (j *Job) Commit() error {
	if err := j.Inputs.Finish(); err != nil {
		return err
	}
	defer j.Backend.Profile.Start(backend.PhaseWrite)()
	return j.Outputs.Commit()
}
