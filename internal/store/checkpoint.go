package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"

	"gpuarr/internal/errs"
	"gpuarr/internal/format"
	"gpuarr/internal/npy"
	"gpuarr/internal/units"
)

// findElsewhere completes a member of a checkpoint from the shard that holds it.
func (m *Member) findElsewhere() error {
	path := m.Elsewhere
	m.Elsewhere = ""
	shard, err := m.in.inputs.container(path)
	switch {
	case err != nil:
		return err
	case shard.format != format.Safetensors:
		return fmt.Errorf("its shard %s is no .safetensors file", path)
	case shard.byKey[m.Key] == nil:
		return fmt.Errorf("the index puts it in %s, which has no such tensor", path)
	}
	found := shard.byKey[m.Key]
	m.Member, m.kept, m.holder = found.Member, found.kept, shard
	// Where shards disagree, the first one's word stands.
	if m.in.Metadata == nil {
		m.in.Metadata = map[string]string{}
	}
	for key, value := range shard.Metadata {
		if _, known := m.in.Metadata[key]; !known {
			m.in.Metadata[key] = value
		}
	}
	return m.Unreadable
}

// DefaultShardSize is the most that the tensors of a shard take, unless the user says otherwise.
const DefaultShardSize = 5 * units.GiB

// checkpoint is a sharded checkpoint that is being written. It implements Collection.
// The names of the shards say how many there are, so none is made before Seal.
type checkpoint struct {
	set      *Outputs
	name     string
	metadata map[string]string
	shards   [][]tensor
	// The bytes of the tensors in the last shard and in all.
	filled, total int
}

// tensor is a member of a checkpoint, and the way to add it to its shard.
type tensor struct {
	key   string
	addTo func(*Archive) error
}

func (s *Outputs) addCheckpoint(name string, from Listing) (*checkpoint, error) {
	// Older versions of transformers refuse a shard that does not name its framework.
	c := &checkpoint{set: s, name: name, metadata: map[string]string{"format": "pt"}}
	maps.Copy(c.metadata, from.Metadata)
	_, err := s.newDraft(name)
	return c, err
}

// place adds a tensor to the last shard, or starts a new one if it does not fit there.
func (c *checkpoint) place(size int, t tensor) {
	if len(c.shards) == 0 || c.filled > 0 && c.filled+size > cmp.Or(c.set.MaxShardSize, DefaultShardSize) {
		c.shards, c.filled = append(c.shards, nil), 0
	}
	last := &c.shards[len(c.shards)-1]
	*last, c.filled, c.total = append(*last, t), c.filled+size, c.total+size
}

func (c *checkpoint) AddMember(key string, header npy.Header, _ *Member) (*Output, error) {
	promised := &Output{}
	c.place(header.Bytes(), tensor{key, func(shard *Archive) error {
		o, err := shard.Add(key, header)
		if err == nil {
			*promised = *o
		}
		return err
	}})
	return promised, nil
}

func (c *checkpoint) Carry(key string, m *Member) error {
	c.place(m.StoredSize, tensor{key, func(shard *Archive) error { return shard.Carry(key, m) }})
	return nil
}

// Seal adds the shards and then the index, which is the order that they appear in.
func (c *checkpoint) Seal(bool) error {
	dir, base := filepath.Split(c.name)
	stem := base[:len(base)-len("."+format.Checkpoint.Name)]
	index := format.CheckpointIndex{Metadata: map[string]any{"total_size": c.total}, Shards: map[string]string{}}
	written := map[string]bool{}
	for i, tensors := range c.shards {
		name := fmt.Sprintf("%s-%05d-of-%05d.safetensors", stem, i+1, len(c.shards))
		shard, err := c.set.AddArchive(dir+name, format.Safetensors)
		if err != nil {
			return err
		}
		shard.Metadata, written[name] = c.metadata, true
		for _, t := range tensors {
			index.Shards[t.key] = name
			if err := t.addTo(shard); err != nil {
				return err
			}
		}
	}
	c.shards = nil
	c.noteLeftovers(dir, stem, written)
	document, err := c.set.AddDocument(c.name)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(index)
}

// noteLeftovers warns of shards from an earlier run, which a pattern would take in with the new ones.
func (c *checkpoint) noteLeftovers(dir, stem string, written map[string]bool) {
	isShard, err := regexp.Compile(`^` + regexp.QuoteMeta(stem) + `-\d{5,}-of-\d{5,}\.safetensors$`)
	if err != nil {
		return // the name is not UTF-8
	}
	entries, _ := os.ReadDir(dir + ".") // a new folder has none
	for _, entry := range entries {
		if isShard.MatchString(entry.Name()) && !written[entry.Name()] {
			c.set.Warnings = append(c.set.Warnings, fmt.Sprintf("%s and any like it are not in the new index, and have been left where they are", dir+entry.Name()))
			return
		}
	}
}

func cannotJoinCheckpoint(n Name) error {
	err := errs.Usagef("%s: a sharded checkpoint is written only whole, by copy or astype from a whole archive", n.Path)
	return errs.WithHint(err, "a single .safetensors file can gain a member")
}
