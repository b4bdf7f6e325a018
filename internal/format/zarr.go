package format

import (
	"errors"

	"gpuarr/internal/npy"
	"gpuarr/internal/zarr"
)

// Zarr is a folder with the chunks of one array, and ZarrGroup an archive of those. Their Records are a *zarr.Array
// for a member, and the attributes of each group by its key for a directory.
var (
	Zarr      = &Format{Codec: zarrCodec{}, Name: "zarr", IsFolder: true, NativeCOrder: true}
	ZarrGroup = &Format{Codec: zarrCodec{}, Name: "zarr", IsFolder: true, NativeCOrder: true, Archive: true}
)

// ByFolder returns the format of a folder, or nil. One whose metadata is damaged counts as an array, whose List says so.
func ByFolder(path string) *Format {
	switch node, err := zarr.ReadNode(path, nil); {
	case errors.Is(err, zarr.ErrNoNode):
		return nil
	case err == nil && node.IsGroup:
		return ZarrGroup
	}
	return Zarr
}

type zarrCodec struct{}

func (zarrCodec) Recognize(string, []byte) bool { return false }

func (zarrCodec) NewPart(string, npy.Header, bool) (*Part, error) {
	return nil, errors.New("internal error: a folder is no part of a file")
}

func (zarrCodec) List(in *Input) (*Directory, error) {
	root, err := zarr.ReadNode(in.Path, in.Budget.borrow)
	if err != nil {
		return nil, err
	}
	d := &Directory{Metadata: root.Metadata()}
	if !root.IsGroup {
		d.Members = []*Member{zarrMember("", root)}
		return d, nil
	}
	groups := zarr.Groups{"": root.Attributes}
	d.Record = groups
	return d, root.Walk(in.Budget.borrow, func(key string, node *zarr.Node, err error) error {
		switch {
		case errors.Is(err, ErrOverBudget):
			return err
		case err != nil:
			d.Members = append(d.Members, &Member{Key: key, Unreadable: err})
		case node.IsGroup:
			groups[key] = node.Attributes
		default:
			d.Members = append(d.Members, zarrMember(key, node))
		}
		return in.Budget.Hold(4*memberMemory + 3*len(node.Attributes))
	})
}

func zarrMember(key string, node *zarr.Node) *Member {
	a, err := node.Array()
	m := &Member{Key: key, Header: npy.Header{DType: a.DType, Shape: a.Shape}, Metadata: node.Metadata(), Record: a, Unreadable: err}
	if errors.As(err, new(*zarr.UnsupportedError)) {
		m.Kind = "unsupported"
	}
	if err == nil {
		m.Chunks, m.Compression = &Chunks{Grid: a.Grid(), Decode: a.Decode, Unchanged: node.Unchanged}, a.Compression()
		m.ChunkShape, m.ShardShape = a.Chunks()
	}
	return m
}
