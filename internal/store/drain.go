package store

import (
	"errors"
	"io"
	"os"
	"slices"

	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/npy"
)

// Drain adds a .npy file of all the rows that a pipe gives, however many they are. They go straight into it, and
// need no scratch, since the header takes the same room for any length. It reports false, and does nothing, for any other case.
func (s *Outputs) Drain(output, input string, raw Raw) (bool, error) {
	info, err := os.Stat(input)
	if input == StandardStream {
		info, err = os.Stdin.Stat()
	}
	isPipe := err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
	_, f := OutputName(output)
	if !isPipe || f != format.NPY || output == "" || raw.Fortran || slices.Index(raw.Shape, -1) != 0 {
		return false, nil
	}
	if err := raw.Check(); err != nil {
		return true, err
	}
	d, err := s.newDraft(output)
	if err != nil || d.direct {
		return false, err
	}
	from, err := s.Inputs.source(input)
	if err == nil {
		err = s.register(d, false)
	}
	if err == nil {
		err = d.open()
	}
	if err != nil {
		return true, err
	}
	return true, drain(d, from, raw)
}

func drain(d *draft, from *source, raw Raw) error {
	empty := npy.Header{DType: raw.DType, Shape: slices.Concat([]int{0}, raw.Shape[1:])}
	if _, err := d.file.Write(empty.Encode()); err != nil {
		return errs.File(d.name, err)
	}
	start := from.peek(0, format.HeadSize)
	skipped, err := io.CopyN(io.Discard, from.file, int64(raw.Offset))
	if err != nil && !errors.Is(err, io.EOF) {
		return errs.File(from.name, err)
	}
	copied, err := io.Copy(d.file, from.file)
	if err != nil {
		return errs.File(d.name, err)
	}
	peek := func(_, n int) []byte { return start[:min(n, len(start))] }
	listed, err := raw.List(&format.Input{Size: int(skipped + copied), Peek: peek, Warn: from.warn, Recovery: from.recovery})
	if err != nil {
		return errs.File(from.name, err)
	}
	if _, err := d.file.WriteAt(listed.Members[0].Header.Encode(), 0); err != nil {
		return errs.File(d.name, err)
	}
	return d.finish()
}
