package picture

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

func encode(t dtype.DType, shape layout.Shape, elements []byte) ([]byte, error) {
	var file bytes.Buffer
	w := NewWriter(&file, t, shape)
	_, first := w.Write(elements[:len(elements)/3])
	_, second := w.Write(elements[len(elements)/3:])
	err := errors.Join(first, second, w.Close())
	return file.Bytes(), err
}

// Whatever picture can be read is written so that it reads back the same.
func FuzzPicture(f *testing.F) {
	for _, t := range []dtype.DType{dtype.Bool, dtype.Uint8, dtype.Uint16} {
		for _, shape := range []layout.Shape{{3, 11}, {1, 2, 3}, {4, 1, 4}} {
			elements := make([]byte, shape.Size()*t.Size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(elements)
			file, _ := encode(t, shape, elements)
			if _, back := decode(file); back == nil || t != dtype.Bool && !bytes.Equal(back, elements) {
				f.Fatalf("%v of shape %v comes back as %v", t, shape, back)
			}
			f.Add(file)
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		p, elements := decode(file)
		if elements == nil || Check(p.DType, p.Shape) != nil {
			return
		}
		written, err := encode(p.DType, p.Shape, elements)
		if again, back := decode(written); err != nil || !bytes.Equal(back, elements) || !slices.Equal(again.Shape, p.Shape) {
			t.Errorf("%v of shape %v does not come back: %v", p.DType, p.Shape, err)
		}
	})
}

// decode returns no elements for a file that is refused, or large.
func decode(file []byte) (*Picture, []byte) {
	p, err := Open(bytes.NewReader(file), len(file))
	if err != nil || p.Memory() > 1<<22 {
		return nil, nil
	}
	elements := make([]byte, p.Shape.Size()*p.DType.Size)
	if p.Decode(elements) != nil {
		return nil, nil
	}
	return p, elements
}
