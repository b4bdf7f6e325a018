package npy

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	reference "codeberg.org/sbinet/npyio/npy"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

func goldenFiles(t testing.TB) map[string][]byte {
	names, _ := filepath.Glob("testdata/*.npy")
	if len(names) == 0 {
		t.Fatal("no golden files")
	}
	files := map[string][]byte{}
	for _, name := range names {
		var err error
		if files[name], err = os.ReadFile(name); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestHeadersAreNumPys(t *testing.T) {
	for name, file := range goldenFiles(t) {
		h, size, err := Read(bytes.NewReader(file))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := h.Encode(); !bytes.Equal(got, file[:size]) || size+h.Layout().Bytes() != len(file) {
			t.Errorf("%s: got %.300q with %d bytes of data, want %.300q with %d", name, got, h.Layout().Bytes(), file[:size], len(file)-size)
		}
	}
}

func TestAnIndependentReaderAgrees(t *testing.T) {
	h := Header{DType: dtype.Int16, Shape: layout.Shape{2, 3}, Fortran: true}
	want := []int16{1, -2, 3, -4, 5, -6}
	file, _ := binary.Append(h.Encode(), binary.LittleEndian, want)
	r, err := reference.NewReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	var got []int16
	if err := r.Read(&got); err != nil || !slices.Equal(got, want) || !r.Header.Descr.Fortran || !slices.Equal(r.Header.Descr.Shape, h.Shape) {
		t.Errorf("npyio read %v as %v, %v", r.Header, got, err)
	}
}

func version1(text string) []byte {
	return append(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text))), text...)
}

func TestOtherWritersHeaders(t *testing.T) {
	for _, text := range []string{
		`{"fortran_order":False,"descr":"=i2","shape":(2L, 3L)}`,
		"{u'shape': (9,), 'descr': 'int16', # the last key wins\n\t'fortran_order': False, 'shape': ( 2,3, ),}  \r\n",
	} {
		h, size, err := Read(bytes.NewReader(version1(text)))
		if err != nil || h.DType != dtype.Int16 || h.Fortran || !slices.Equal(h.Shape, layout.Shape{2, 3}) || size != 10+len(text) {
			t.Errorf("%q gave %+v, %d, %v", text, h, size, err)
		}
	}
}

func TestBadHeadersNameTheirFault(t *testing.T) {
	with := func(descr, order, shape string) []byte {
		return version1("{'descr': " + descr + ", 'fortran_order': " + order + ", 'shape': " + shape + "}")
	}
	for want, file := range map[string][]byte{
		"it is empty":          nil,
		`starts with "PK`:      []byte("PK\x03\x04 and so on"),
		"truncated inside":     with("'<f4'", "False", "()")[:30],
		"version 1.1":          []byte(Magic + "\x01\x01\x00\x00"),
		"over the limit":       []byte(Magic + "\x02\x00\xff\xff\xff\xff"),
		"its keys are not":     version1("{'descr': '<f4', 'shape': ()}"),
		"pickled":              with("[('a', '|O')]", "False", "()"),
		"unknown dtype":        with("'<f3'", "False", "()"),
		"not a record field":   with("[('a',)]", "False", "()"),
		"may hold at most":     with("[('a', 'f8', (999999999,))]", "False", "()"),
		"neither True nor":     with("'<f4'", "0", "()"),
		"shape [2] is not":     with("'<f4'", "False", "[2]"),
		"shape 2 is not":       with("'<f4'", "False", "(2)"),
		"negative":             with("'<f4'", "False", "(-1,)"),
		"too large":            with("'<f4'", "False", "(4294967296, 4294967296, 0)"),
		"64 axes, not 65":      with("'<f4'", "False", "("+strings.Repeat("1,", 65)+")"),
		"nested more than":     with("'<f4'", "False", strings.Repeat("(", 5000)),
		`unexpected "\x00\x00`: append(version1("{}\x00\x00"), 0),
	} {
		if _, _, err := Read(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// Whatever is accepted must be written in a form that reads back the same.
func FuzzRead(f *testing.F) {
	for _, file := range goldenFiles(f) {
		f.Add(file[:min(len(file), 400)])
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		h, _, err := Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		again, _, err := Read(bytes.NewReader(h.Encode()))
		if err != nil || again.DType != h.DType || !slices.Equal(again.Shape, h.Shape) {
			t.Errorf("%+v came back as %+v, %v", h, again, err)
		}
	})
}
