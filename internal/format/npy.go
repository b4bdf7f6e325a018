package format

import (
	"io"

	"gpuarr/internal/npy"
)

// NPY is NumPy's file of one array. An output gets it if its extension names no format.
var NPY = &Format{Codec: npyCodec{}, Name: "npy"}

type npyCodec struct{}

func (npyCodec) Recognize(_ string, head []byte) bool { return npy.HasMagic(head) }

func (npyCodec) List(in *Input) (*Directory, error) {
	header, size, err := readNPYHeader(in.Stream, in.Budget)
	if err != nil {
		return nil, err
	}
	// np.save can be called twice on one open file.
	warnOfNextArray := func(int) error {
		if in.hasNPYAt(size + header.Bytes()) {
			in.Warn("another array follows the first, which is the only one read")
		}
		return nil
	}
	return &Directory{Members: []*Member{{Header: header, Start: size}}, HeaderSize: size, DataSize: header.Bytes(), CheckRest: warnOfNextArray}, nil
}

func (npyCodec) NewPart(_ string, header npy.Header, _ bool) (*Part, error) {
	return &Part{Prefix: header.Encode()}, nil
}

func (in *Input) hasNPYAt(offset int) bool {
	return string(in.Peek(offset, len(npy.Magic))) == npy.Magic
}

func readNPYHeader(r io.Reader, budget *Budget) (npy.Header, int, error) {
	header, size, err := npy.ReadWithin(r, budget.borrow)
	if err == nil {
		// A record's fields are held once more by the header of an output.
		err = budget.Hold(2 * len(header.DType.Fields))
	}
	return header, size, err
}
