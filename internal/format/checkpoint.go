package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
	"gpuarr/internal/safetensors"
)

// Checkpoint is an archive whose members lie in several .safetensors files, its shards. The file itself is their index.
var Checkpoint = &Format{Codec: checkpointCodec{}, Name: "safetensors.index.json", IsText: true, NativeCOrder: true, Archive: true}

type checkpointCodec struct{}

// CheckpointIndex is the content of an index.
type CheckpointIndex struct {
	Metadata map[string]any    `json:"metadata"`
	Shards   map[string]string `json:"weight_map"` // by the names of the tensors
}

// Recognize goes by the name only where the map may follow long metadata.
func (c checkpointCodec) Recognize(name string, head []byte) bool {
	text, ok := asText(head)
	text = bytes.TrimSpace(text)
	return ok && bytes.HasPrefix(text, []byte("{")) && (bytes.Contains(text, []byte(`"weight_map"`)) || hasExtension(name, "index.json"))
}

func (checkpointCodec) List(in *Input) (*Directory, error) {
	if in.Path == "" {
		return nil, errs.WithHint(errors.New("it is the index of a checkpoint, whose shards cannot be found from a pipe"), "give the file's name")
	}
	if in.Size > safetensors.MaxHeader {
		return nil, fmt.Errorf("it is over the limit of %d bytes for an index", safetensors.MaxHeader)
	}
	if err := in.Budget.Hold(4 * in.Size); err != nil {
		return nil, err
	}
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	text, err := io.ReadAll(Decoded(in.Stream))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &index); errors.As(err, new(*json.SyntaxError)) {
		return nil, fmt.Errorf("bad JSON: %w", err)
	} else if err != nil || index.Shards == nil {
		return nil, errors.New("it has no weight_map from the names of tensors to those of files")
	}
	if err := in.Budget.Hold(memberMemory * len(index.Shards)); err != nil {
		return nil, err
	}
	d := &Directory{}
	for _, key := range slices.Sorted(maps.Keys(index.Shards)) {
		shard := index.Shards[key]
		if !filepath.IsLocal(shard) {
			return nil, fmt.Errorf("the shard %.200q does not lie within the folder of the index", shard)
		}
		// Any ".." is cleaned away, so that it cannot follow a link out of the folder.
		dir, _ := filepath.Split(in.Path)
		d.Members = append(d.Members, &Member{Key: key, Elsewhere: cmp.Or(dir, "./") + filepath.Clean(shard)})
	}
	return d, nil
}

func (checkpointCodec) NewPart(key string, header npy.Header, compress bool) (*Part, error) {
	return Safetensors.NewPart(key, header, compress)
}
