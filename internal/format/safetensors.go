package format

import (
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
	"gpuarr/internal/safetensors"
	"gpuarr/internal/units"
)

// Safetensors is an archive of a JSON header and then the tensors' bytes, end to end.
var Safetensors = &Format{Codec: tensorCodec{}, Name: "safetensors", Archive: true, NativeCOrder: true}

type tensorCodec struct{}

func (tensorCodec) Recognize(_ string, head []byte) bool { return safetensors.HasMagic(head) }

func (tensorCodec) List(in *Input) (*Directory, error) {
	header, size, err := safetensors.Read(in.Stream, in.Budget.Hold)
	if err == nil {
		err = in.Budget.Hold(memberMemory * len(header.Tensors))
	}
	if err != nil {
		return nil, err
	}
	d := &Directory{Metadata: header.Metadata, HeaderSize: size, DataSize: header.DataSize()}
	d.CheckRest = func(extra int) error {
		return fmt.Errorf("%s the last tensor, which the safetensors format forbids", units.Count(extra, "byte follows", "bytes follow"))
	}
	for i, t := range header.Tensors {
		m := &Member{Key: t.Name, Start: size + t.Start, Kind: t.Kind, Size: t.Size, StoredSize: t.Size, Record: &header.Tensors[i]}
		m.Header.Shape = t.Shape
		m.Header.DType, m.Unreadable = t.DType()
		d.Members = append(d.Members, m)
	}
	return d, nil
}

func (tensorCodec) NewPart(key string, header npy.Header, compress bool) (*Part, error) {
	switch {
	case compress:
		return nil, errs.Usagef("safetensors has no compression")
	case !header.Layout().IsDense():
		return nil, errs.Usagef("safetensors holds only C order")
	}
	tensor, err := safetensors.NewTensor(key, header.DType, header.Shape)
	if t := header.DType; err != nil && t.Size <= 2 && t == (dtype.DType{Kind: dtype.KindVoid, Size: t.Size}) {
		err = errs.WithHint(err, "if those bytes are bfloat16 or a float8, astype's --from says so")
	}
	return &Part{Record: &tensor}, err
}

func (tensorCodec) Frame(parts []*Part, metadata map[string]string) (heads [][]byte, tail []byte, err error) {
	tensor := func(p *Part) safetensors.Tensor { return *p.Record.(*safetensors.Tensor) }
	slices.SortFunc(parts, func(p, q *Part) int { return safetensors.StorageOrder(tensor(p), tensor(q)) })
	header := safetensors.Header{Metadata: metadata}
	for _, p := range parts {
		header.Tensors = append(header.Tensors, tensor(p))
	}
	// The header goes before the first part, or is the tail if there is none.
	heads = make([][]byte, len(parts)+1)
	heads[0], err = header.Encode()
	return heads[:len(parts)], heads[len(parts)], err
}

func (tensorCodec) Rename(record any, key string) any {
	tensor := *record.(*safetensors.Tensor)
	tensor.Name = key
	return &tensor
}
