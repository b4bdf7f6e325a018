package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gpuarr/internal/csv"
	"gpuarr/internal/dtype"
	"gpuarr/internal/format"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
)

// sample is an array that every format can hold, stored in one of them. An archive has it as the members "a" and "b".
type sample struct {
	format   Format
	compress bool
	header   npy.Header
	data     []byte
	path     string
}

// forEachFormat runs a test on a file of each format in the table that holds an array by itself,
// compressed too where it can be, and on raw bytes.
func forEachFormat(t *testing.T, test func(*testing.T, sample)) {
	// It takes several chunks and blocks, and a part of one.
	s := sample{header: npy.Header{DType: dtype.Uint8, Shape: layout.Shape{600, 1001}}}
	s.data = make([]byte, s.header.Bytes())
	_, _ = rand.NewChaCha8([32]byte{}).Read(s.data)
	for _, s.format = range append(slices.Clone(format.Table), Raw{Header: s.header}.Format()) {
		if s.format.IsFolder || s.format == format.Checkpoint {
			continue
		}
		for _, s.compress = range slices.Compact([]bool{false, s.format.Compresses}) {
			t.Run(fmt.Sprintf("%s,compress=%v", s.format.Name, s.compress), func(t *testing.T) {
				s.path = filepath.Join(t.TempDir(), "x."+s.format.Name)
				s.save(t, "a")
				s.save(t, "b")
				test(t, s)
			})
		}
	}
}

func (s sample) name(path, key string) string { return Name{path, key, s.format.IsArchive()}.String() }

// save writes the array in pieces, which are out of order if the output allows that.
func (s sample) save(t *testing.T, key string) {
	outputs := Outputs{Inputs: &Inputs{}, Compress: s.compress}
	defer outputs.Close()
	add := outputs.Add
	if _, isRaw := s.format.Codec.(Raw); isRaw {
		add = outputs.AddRaw
	}
	o, err := add(s.name(s.path, key), s.header)
	must(t, err)
	must(t, o.Open())
	for _, at := range s.offsets(o.Sequential()) {
		must(t, o.WriteAt(s.piece(at), at))
	}
	must(t, o.Finish())
	must(t, outputs.Commit())
}

const pieceSize = 70_001

func (s sample) piece(at int) []byte { return s.data[at:min(at+pieceSize, len(s.data))] }

func (s sample) offsets(inOrder bool) (offsets []int) {
	for at := 0; at < len(s.data); at += pieceSize {
		offsets = append(offsets, at)
	}
	if !inOrder {
		slices.Reverse(offsets)
	}
	return offsets
}

func (s sample) open(inputs *Inputs, path, key string) (*Input, error) {
	var err error
	if raw, isRaw := s.format.Codec.(Raw); isRaw {
		_, err = inputs.OpenRaw(path, raw)
	} else {
		_, err = inputs.Open(s.name(path, key))
	}
	if err != nil {
		return nil, err
	}
	return inputs.all[0], nil
}

// check reads the array from a path as a command would, and fails the test if that gives wrong elements without an error.
func (s sample) check(t *testing.T, path, key string) error {
	inputs := Inputs{Table: csv.Options{DType: s.header.DType}}
	defer inputs.Close()
	in, err := s.open(&inputs, path, key)
	if err != nil {
		return err
	}
	got := make([]byte, len(s.data))
	for _, at := range s.offsets(in.Sequential()) {
		err = errors.Join(err, in.ReadAt(got[at:][:len(s.piece(at))], at))
	}
	err = errors.Join(err, inputs.Finish())
	if h := in.member.Header; err == nil && (h.DType != s.header.DType || !slices.Equal(h.Shape, s.header.Shape) || !bytes.Equal(got, s.data)) {
		t.Errorf("%s came back wrong, as %+v", in.Name(), h)
	}
	return err
}

// throughPipe returns the name of a pipe that gives some bytes.
func throughPipe(t *testing.T, content []byte) string {
	r, w, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	go func() {
		_, _ = w.Write(content) // the reader may stop early
		_ = w.Close()
	}()
	return fmt.Sprint("/dev/fd/", r.Fd())
}

func (s sample) content(t *testing.T) []byte {
	content, err := os.ReadFile(s.path)
	must(t, err)
	return content
}

func TestEveryFormatReadsWhatItWrote(t *testing.T) {
	forEachFormat(t, func(t *testing.T, s sample) {
		for _, key := range []string{"a", "b"} {
			must(t, s.check(t, s.path, key))
			must(t, s.check(t, throughPipe(t, s.content(t)), key))
		}
	})
}

func TestEveryFormatRecognisesItsOwnFilesAlone(t *testing.T) {
	forEachFormat(t, func(t *testing.T, s sample) {
		head := s.content(t)[:format.TextHeadSize]
		for _, f := range format.Table {
			if got := f.Recognize(s.path, head); got != (f == s.format) {
				t.Errorf("%s answers %v", f.Name, got)
			}
		}
	})
}

func TestEveryFormatRefusesATruncatedFile(t *testing.T) {
	forEachFormat(t, func(t *testing.T, s sample) {
		if s.format.IsText {
			return // text does not say how long it is
		}
		content := s.content(t)
		for _, size := range []int{0, 5, 20, len(content) / 3, len(content) - 100} {
			must(t, os.WriteFile(s.path, content[:size], 0o600))
			if s.check(t, s.path, "b") == nil || s.check(t, throughPipe(t, content[:size]), "b") == nil {
				t.Errorf("the first %d of %d bytes are accepted", size, len(content))
			}
		}
	})
}

func TestEveryFormatSalvagesOnlyWholeRows(t *testing.T) {
	defer func(warn func(string)) { Warn = warn }(Warn)
	Warn = func(string) {}
	forEachFormat(t, func(t *testing.T, s sample) {
		content := s.content(t)
		must(t, os.WriteFile(s.path, content[:len(content)/3], 0o600))
		inputs := Inputs{Salvage: true}
		defer inputs.Close()
		in, err := s.open(&inputs, s.path, "a")
		if err != nil || !in.strided() && !in.Sequential() {
			return // a format need not salvage anything
		}
		got := make([]byte, in.Size())
		must(t, errors.Join(in.ReadAt(got, 0), inputs.Finish()))
		if len(got) == 0 || len(got)%s.header.Shape[1] != 0 || !bytes.HasPrefix(s.data, got) {
			t.Errorf("the %d bytes that were kept are not the first rows", len(got))
		}
	})
}

func TestEveryFormatIsMappedOnlyWhereItsElementsLie(t *testing.T) {
	forEachFormat(t, func(t *testing.T, s sample) {
		inputs := Inputs{Table: csv.Options{DType: s.header.DType}}
		defer inputs.Close()
		in, err := s.open(&inputs, s.path, "a")
		must(t, err)
		if !in.Mappable() {
			return
		}
		m, err := in.Map()
		must(t, err)
		defer m.Close()
		if !bytes.Equal(m.Data, s.data) {
			t.Error("the mapping does not show its elements")
		}
	})
}

func TestEveryArchiveCarriesMembersAndMetadata(t *testing.T) {
	forEachFormat(t, func(t *testing.T, s sample) {
		if !s.format.IsArchive() {
			return
		}
		outputs := Outputs{Inputs: &Inputs{}}
		defer outputs.Inputs.Close()
		defer outputs.Close()
		old, err := outputs.Inputs.List(s.path)
		must(t, err)
		copied := filepath.Join(t.TempDir(), filepath.Base(s.path))
		archive, err := outputs.AddArchive(copied, s.format)
		must(t, err)
		archive.Metadata = map[string]string{"unit": "µm"}
		must(t, archive.Carry("b", old.Members[1]))
		must(t, outputs.Commit())
		must(t, s.check(t, copied, "b"))
		fresh, err := outputs.Inputs.List(copied)
		if err != nil || len(fresh.Members) != 1 || !maps.Equal(fresh.Metadata, archive.Metadata) {
			t.Errorf("got %+v, %v", fresh, err)
		}
	})
}
