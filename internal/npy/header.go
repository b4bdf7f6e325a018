// Package npy reads and writes the header of a .npy file.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/literal"
	"gpuarr/internal/units"
)

const (
	magic = "\x93NUMPY"
	// The data starts at a multiple of this.
	alignment = 64
	// np.save leaves room for the slowest axis to grow to this many digits.
	growthDigits = 21
	// MaxHeader bounds what is allocated on the word of a file's length field.
	MaxHeader = 16 * units.MiB
)

// Header describes the array in a .npy file.
type Header struct {
	DType   dtype.DType
	Shape   layout.Shape
	Fortran bool
}

// Layout returns where the elements lie in the bytes that follow the header.
func (h Header) Layout() layout.Layout {
	if !h.Fortran {
		return layout.Dense(h.Shape, h.DType.Size)
	}
	l := layout.Dense(h.Shape.Reversed(), h.DType.Size)
	slices.Reverse(l.Strides)
	l.Shape = h.Shape
	return l
}

// Encode returns the bytes that np.save writes before the data.
func (h Header) Encode() []byte {
	// Where both orders give the same bytes, NumPy says C.
	fortran := h.Fortran && !h.Layout().IsDense()
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %v, }", h.DType.Descr(), literal.Repr(fortran), h.Shape)
	if len(h.Shape) > 0 {
		slowest := h.Shape[0]
		if fortran {
			slowest = h.Shape[len(h.Shape)-1]
		}
		text += strings.Repeat(" ", growthDigits-len(strconv.Itoa(slowest)))
	}
	latin1, ok := toLatin1(text)
	if !ok {
		return frame(3, []byte(text))
	}
	if v1 := frame(1, latin1); len(v1)-prefixSize(1) <= 0xffff {
		return v1
	}
	return frame(2, latin1)
}

// prefixSize returns the size of the magic, the version and the length field.
func prefixSize(major byte) int {
	if major == 1 {
		return len(magic) + 2 + 2
	}
	return len(magic) + 2 + 4
}

func frame(major byte, text []byte) []byte {
	prefix := prefixSize(major)
	padding := alignment - (prefix+len(text)+1)%alignment // never zero
	out := binary.LittleEndian.AppendUint32(append([]byte(magic), major, 0), uint32(len(text)+padding+1))
	return slices.Concat(out[:prefix], text, bytes.Repeat([]byte{' '}, padding), []byte{'\n'})
}

func toLatin1(text string) ([]byte, bool) {
	out := make([]byte, 0, len(text))
	for _, r := range text {
		if r > 0xff {
			return nil, false
		}
		out = append(out, byte(r))
	}
	return out, true
}

func fromLatin1(raw []byte) []byte {
	out := make([]byte, 0, len(raw))
	for _, b := range raw {
		out = utf8.AppendRune(out, rune(b))
	}
	return out
}

// Read reads a header and returns it with its size in bytes. It reads no further than that.
func Read(r io.Reader) (Header, int, error) {
	start := make([]byte, len(magic)+2)
	n, err := io.ReadFull(r, start)
	switch {
	case errors.Is(err, io.EOF):
		return Header{}, 0, errors.New("not a .npy file: it is empty")
	case !strings.HasPrefix(magic, string(start[:min(n, len(magic))])):
		return Header{}, 0, fmt.Errorf("not a .npy file: it starts with %q", start[:n])
	case err != nil:
		return Header{}, 0, cutShort(err)
	}
	major, minor := start[len(magic)], start[len(magic)+1]
	if major < 1 || major > 3 || minor != 0 {
		return Header{}, 0, fmt.Errorf("unknown .npy version %d.%d", major, minor)
	}
	var field [4]byte
	if _, err := io.ReadFull(r, field[:prefixSize(major)-len(start)]); err != nil {
		return Header{}, 0, cutShort(err)
	}
	length := int(binary.LittleEndian.Uint32(field[:]))
	if length > MaxHeader {
		return Header{}, 0, fmt.Errorf("header of %s is over the limit of %s", units.Format(length), units.Format(MaxHeader))
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return Header{}, 0, cutShort(err)
	}
	if major < 3 {
		text = fromLatin1(text)
	}
	h, err := parse(text)
	if err != nil && !errors.Is(err, dtype.ErrObject) {
		err = fmt.Errorf("bad .npy header: %w", err)
	}
	return h, prefixSize(major) + length, err
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("truncated inside its header")
	}
	return err
}

func parse(text []byte) (h Header, err error) {
	if !utf8.Valid(text) {
		return h, errors.New("not UTF-8")
	}
	v, err := literal.Parse(string(text))
	if err != nil {
		return h, err
	}
	d, ok := v.(literal.Dict)
	if !ok || len(d) != 3 || d["descr"] == nil || d["shape"] == nil || d["fortran_order"] == nil {
		return h, errors.New("its keys are not descr, fortran_order and shape")
	}
	if h.Fortran, ok = d["fortran_order"].(bool); !ok {
		return h, errors.New("fortran_order is neither True nor False")
	}
	if h.DType, err = dtype.FromDescr(d["descr"]); err != nil {
		return h, err
	}
	h.Shape, err = parseShape(d["shape"], h.DType.Size)
	return h, err
}

func parseShape(v any, width int) (layout.Shape, error) {
	lengths, ok := v.(literal.Tuple)
	shape := make(layout.Shape, len(lengths))
	for i := 0; ok && i < len(lengths); i++ {
		shape[i], ok = lengths[i].(int)
	}
	if !ok {
		return nil, fmt.Errorf("shape %.40s is not a tuple of integers", literal.Repr(v))
	}
	return shape, shape.Check(width)
}
