package format

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
	"gpuarr/internal/units"
)

// Raw says what bytes without a header are.
type Raw struct {
	// Header has the dtype and the order. One length of its shape may be -1, for as many as there are.
	npy.Header
	Offset int // bytes to skip
	// Prefix allows more bytes after the array. Otherwise it must fill the file exactly, which catches a wrong shape.
	Prefix bool
}

// Format returns the format of bytes that are as raw says. It is not in the Table, as no content or extension tells of it.
func (raw Raw) Format() *Format {
	// The length of a pipe is known only at its end.
	return &Format{Codec: raw, Name: "raw", NeedsSeek: slices.Contains(raw.Shape, -1)}
}

// Recognize implements Codec.
func (Raw) Recognize(string, []byte) bool { return false }

// NewPart implements Codec.
func (Raw) NewPart(string, npy.Header, bool) (*Part, error) { return &Part{}, nil }

// known returns the header with 1 in place of the unknown length, and the axis of that or -1.
func (raw Raw) known() (h npy.Header, unknown int) {
	h, unknown = raw.Header, slices.Index(raw.Shape, -1)
	if unknown >= 0 {
		h.Shape = slices.Clone(h.Shape)
		h.Shape[unknown] = 1
	}
	return h, unknown
}

// Check returns an error if no file could be as raw says.
func (raw Raw) Check() error {
	h, unknown := raw.known()
	if err := h.Shape.Check(h.DType.Size); err != nil {
		return errs.Usagef("%w", err)
	}
	if unknown >= 0 && h.Bytes() == 0 {
		return errs.Usagef("any length would do for the -1 in shape %v of %v", raw.Shape, raw.DType)
	}
	return nil
}

// List implements Codec, for a Raw that has passed Check.
func (raw Raw) List(in *Input) (d *Directory, err error) {
	if raw.Offset == 0 && in.hasNPYAt(0) {
		in.Warn("it is a .npy file, whose header is being taken for data")
	}
	m := &Member{Header: raw.Header, Start: raw.Offset}
	d = &Directory{Members: []*Member{m}}
	if in.Size >= 0 {
		m.Header, err = raw.fit(in)
		return d, err
	}
	d.EndedEarly = func(found int) error {
		return raw.withRows(fmt.Errorf("the array takes %d bytes, but there are %d", raw.Bytes(), max(found, 0)), in, raw.Header, found)
	}
	d.CheckRest = func(int) error {
		if raw.Prefix {
			return nil
		}
		if n, _ := io.CopyN(io.Discard, in.Stream, 1); n == 0 {
			return nil
		}
		return raw.misfit(fmt.Sprint("more than ", raw.Bytes()), raw.Bytes())
	}
	return d, nil
}

// fit returns the header with any unknown length worked out from the size of a file.
func (raw Raw) fit(in *Input) (npy.Header, error) {
	h, unknown := raw.known()
	step, size := h.Bytes(), in.Size-raw.Offset
	if size < 0 {
		return h, fmt.Errorf("the offset %d is past its end, at %d", raw.Offset, in.Size)
	}
	if unknown >= 0 {
		h.Shape[unknown] = size / step
	}
	if size == h.Bytes() || size > h.Bytes() && raw.Prefix {
		return h, nil
	}
	err := raw.misfit(fmt.Sprint(size), step)
	if unknown == slowestAxis(h) {
		h.Shape[unknown]++ // the last row is cut
	}
	if size < h.Bytes() {
		err = raw.withRows(err, in, h, size)
	}
	return h, err
}

func (raw Raw) misfit(found string, step int) error {
	need := units.Count(step, "byte", "bytes")
	if slices.Contains(raw.Shape, -1) {
		need = "a multiple of " + need
	}
	if raw.Offset > 0 {
		found += " after the offset"
	}
	err := fmt.Errorf("shape %v of %v takes %s, but there are %s", raw.Shape, raw.DType, need, found)
	return errs.WithHint(err, "check the dtype, the shape and the offset; a count reads only so many elements")
}

// withRows adds to an error how many rows are whole among those found, and the command that reads them.
func (raw Raw) withRows(err error, in *Input, h npy.Header, found int) error {
	r := WholeRows(h, found)
	err = fmt.Errorf("%w%v", err, r)
	if r.Whole == 0 {
		return err
	}
	typeName := raw.DType.String()
	if raw.DType.IsRecord() {
		typeName = raw.DType.Descr()
	}
	lengths := strings.Trim(strings.ReplaceAll(r.Shape.String(), " ", ""), "(,)")
	flags := fmt.Sprintf("--dtype %s --shape %s --count %d --offset %d", ShellWord(typeName), lengths, r.Shape.Size(), raw.Offset)
	if raw.Fortran {
		flags += " --order F"
	}
	return errs.WithHint(err, "check the dtype, the shape and the offset; %s", in.Recovery("fromfile", "", flags+" -o salvaged.npy"))
}

// slowestAxis returns the one whose neighbours lie furthest apart, or 0 if there is none.
func slowestAxis(h npy.Header) int {
	if h.Fortran {
		return max(len(h.Shape)-1, 0)
	}
	return 0
}
