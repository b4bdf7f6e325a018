package format

import (
	"io"

	"gpuarr/internal/chunk"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/picture"
)

// PNG is a picture. It is read as a single chunk, and written row by row.
var PNG = &Format{Codec: pngCodec{}, Name: "png", NeedsSeek: true, NativeCOrder: true}

type pngCodec struct{}

func (pngCodec) Recognize(_ string, head []byte) bool { return picture.HasMagic(head) }

func (pngCodec) List(in *Input) (*Directory, error) {
	p, err := picture.Open(in, in.Size)
	if err != nil {
		return nil, err
	}
	if p.Animated {
		in.Warn("it is animated, and only its still picture is read")
	}
	chunks := &Chunks{
		Grid:   chunk.Grid{Shape: p.Shape, Chunk: layout.Dense(p.Shape, p.DType.Size), CodecMemory: p.Memory()},
		Decode: func(_ []int, pixels, _ []byte) error { return p.Decode(pixels) },
	}
	return &Directory{Members: []*Member{{Header: npy.Header{DType: p.DType, Shape: p.Shape}, Chunks: chunks}}}, nil
}

func (pngCodec) NewPart(_ string, h npy.Header, _ bool) (*Part, error) {
	if h.Fortran {
		return nil, errs.Usagef("a picture has no Fortran order")
	}
	return &Part{Encode: func(w io.Writer, _ int) io.Writer { return picture.NewWriter(w, h.DType, h.Shape) }}, picture.Check(h.DType, h.Shape)
}
