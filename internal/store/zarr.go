package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gpuarr/internal/chunk"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/zarr"
)

// chunked writes a Zarr array, or a box of one.
type chunked struct {
	region
	array   *zarr.Draft
	encoder *zarr.Writer
	chunks  *chunk.Writer
	in      *tree  // nil for a box
	key     string // of its folder in that
}

func newChunked(name string, array *zarr.Draft, box layout.View, pool *chunk.Pool) *Output {
	c := &chunked{region: region{name: name, size: box.Shape().Size() * array.DType.Size}, array: array, encoder: array.NewWriter(box)}
	c.chunks = chunk.NewWriter(c.encoder.Grid(), c.encoder.Encode, pool)
	return &Output{writer: c, chunked: c}
}

// add returns the output for an array in a folder of the tree. It keeps the notes of the member that it is made from, which may be nil.
func (t *tree) add(name, key string, header npy.Header, options zarr.Options, from *Member) (*Output, error) {
	if header.Fortran {
		return nil, errs.Usagef("%s: a Zarr array is written only in C order", name)
	}
	var notes zarr.Notes
	if from != nil {
		if source, ok := from.Record.(*zarr.Array); ok {
			notes = source.Notes
		}
	}
	array, err := zarr.NewDraft(header.DType, header.Shape, options, notes)
	if err != nil {
		return nil, errs.File(name, err)
	}
	o := newChunked(name, array, layout.Whole(header.Shape), t.to.set.Inputs.pool())
	o.chunked.in, o.chunked.key = t, key
	t.to.outputs = append(t.to.outputs, o)
	return o, nil
}

func (c *chunked) Open() error {
	if c.in == nil {
		return nil
	}
	if err := c.in.open(); err != nil {
		return err
	}
	d := c.in.to
	c.encoder.Dir, c.encoder.Sync = filepath.Join(d.staged, c.key), d.sync
	return errs.File(c.name, c.array.Files.Write(d.staged, c.key, d.sync))
}

func (c *chunked) WriteAt(p []byte, offset int) error {
	return c.writeRuns(layout.Run(offset, len(p)), p, 0)
}

func (c *chunked) writeRuns(runs layout.Runs, p []byte, at int) error {
	return errs.File(c.name, c.chunks.WriteRuns(runs, p, at))
}

func (c *chunked) Finish() error { return errs.File(c.name, c.chunks.Close()) }

// addZarr adds a store of one array, or an array in a group.
func (s *Outputs) addZarr(n Name, header npy.Header, from *Member) (*Output, error) {
	options, path := s.Zarr, n.Path
	if n.HasMember {
		var err error
		options.Version, err = s.prepareGroups(n)
		if err != nil {
			return nil, err
		}
		path = filepath.Join(n.Path, n.Member)
	}
	t, err := s.addTree(path)
	if err != nil {
		return nil, err
	}
	o, err := t.add(n.String(), "", header, options, from)
	if err == nil && n.HasMember {
		t.root, t.key, t.array = n.Path, n.Member, o.chunked.array
	}
	return o, err
}

// prepareGroups adds the missing folders of the groups that a member lies in, and returns the version that it must have.
func (s *Outputs) prepareGroups(n Name) (version int, err error) {
	if err := zarr.CheckKey(n.Member); err != nil {
		return 0, errs.Usagef("%s: %w", n.Path, err)
	}
	if node, err := zarr.ReadNode(filepath.Join(n.Path, n.Member), nil); err == nil && node.IsGroup {
		return 0, errs.WithHint(fmt.Errorf("%v is a group, which an array does not replace", n), "write to %v/NAME", n)
	}
	for _, parent := range zarr.Parents(n.Member) {
		dir := filepath.Join(n.Path, parent)
		own, err := s.prepareGroup(dir, parent == "")
		// Another run that starts the group at this moment makes its folder just before its metadata.
		for tries := 0; err != nil && tries < 50 && isFresh(dir); tries++ {
			time.Sleep(20 * time.Millisecond)
			own, err = s.prepareGroup(dir, parent == "")
		}
		if err != nil {
			return 0, err
		}
		version = cmp.Or(own, version)
	}
	if asked := s.Zarr.Version; version != 0 && asked != 0 && asked != version {
		return 0, fmt.Errorf("%s is a group of version %d, and so must its members be", n.Path, version)
	}
	return cmp.Or(version, s.Zarr.Version), nil
}

// prepareGroup does that for one group. The version is zero for one that is new.
func (s *Outputs) prepareGroup(dir string, isRoot bool) (version int, err error) {
	info, missing := s.Stat(dir)
	node, err := zarr.ReadNode(dir, nil)
	switch {
	case missing != nil:
		return 0, s.Mkdir(dir)
	case err == nil && node.IsGroup:
		return node.Version, nil
	case errors.Is(err, zarr.ErrNoNode) && info.IsDir() && (!isRoot || !exists(dir)):
		return 0, nil // it becomes a group
	}
	return 0, fmt.Errorf("%s is no Zarr group, so it cannot have members", dir)
}

// isFresh reports whether a folder has changed in the last seconds.
func isFresh(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir() && time.Since(info.ModTime()) < 2*time.Second
}

// joinGroups adds the metadata that changes as arrays join groups. Those groups stay locked until Close.
func (s *Outputs) joinGroups() error {
	var (
		members []*tree
		locks   []*draft
	)
	for _, d := range s.all {
		if d.tree == nil || d.tree.array == nil {
			continue
		}
		members = append(members, d.tree)
		root, err := s.RealPath(d.tree.root + "/.")
		if err != nil {
			return errs.File(d.tree.root, err)
		}
		lock := &draft{set: s, name: d.tree.root, path: filepath.Join(root, "members")}
		if exists(root) && !slices.ContainsFunc(locks, func(other *draft) bool { return other.path == lock.path }) {
			locks = append(locks, lock)
		}
	}
	if err := s.locks.take(locks...); err != nil {
		return err
	}
	edits := zarr.Edits{}
	for _, t := range members {
		root, _ := s.RealPath(t.root + "/.") // as above
		if err := edits.Join(root, t.key, t.array); err != nil {
			return err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		document, err := s.AddDocument(path)
		if err == nil {
			document.to.sync = true // a group whose metadata is lost hides all of its members
			_, err = document.Write(edits[path])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// group is a whole Zarr group that is being written. It implements Collection.
type group struct {
	*tree
	attributes zarr.Groups // of those in the archive that it is made from
	arrays     map[string]bool
}

func (s *Outputs) addGroup(name string, from Listing) (*group, error) {
	t, err := s.addTree(name)
	if err != nil {
		return nil, err
	}
	g := &group{tree: t, arrays: map[string]bool{}}
	g.attributes, _ = from.record.(zarr.Groups)
	if g.attributes == nil && len(from.Metadata) > 0 {
		text, _ := json.Marshal(from.Metadata) // strings cannot fail
		g.attributes = zarr.Groups{"": text}
	}
	g.addFolder("")
	return g, nil
}

func (g *group) addFolder(key string) {
	if g.groups[key] == nil {
		g.groups[key] = zarr.GroupFiles(g.to.set.Zarr.VersionOrDefault(), g.attributes[key])
	}
}

func (g *group) AddMember(key string, header npy.Header, from *Member) (*Output, error) {
	if err := zarr.CheckKey(key); err != nil {
		return nil, errs.WithHint(errs.File(g.to.name, err), "--rename gives it another name")
	}
	parents := zarr.Parents(key)
	if g.groups[key] != nil || slices.ContainsFunc(parents, func(parent string) bool { return g.arrays[parent] }) {
		return nil, fmt.Errorf("%s: with the member %.100q, one name would be both an array and a group", g.to.name, key)
	}
	for _, parent := range parents {
		g.addFolder(parent)
	}
	g.arrays[key] = true
	return g.add(Name{g.to.name, key, true}.String(), key, header, g.to.set.Zarr, from)
}

func (*group) Carry(_ string, m *Member) error { return m.cannotConvert() }

// Seal keeps the groups that held no array, as they may have attributes.
func (g *group) Seal(isWhole bool) error {
	for key := range g.attributes {
		if isWhole {
			for _, parent := range append(zarr.Parents(key), key) {
				g.addFolder(parent)
			}
		}
	}
	return nil
}

// SharedTree is a Zarr store of one array that many processes write.
type SharedTree struct {
	*zarr.Draft
	Path string
	// Part returns an output that writes a box, which is a whole number of files, into some folder and flushes it.
	Part func(dir string, box layout.View) *Output
}

// SharedTree returns nil unless the output is a Zarr array. It fails unless that is a store of its own, which is not an input.
func (o *Output) SharedTree() (*SharedTree, error) {
	c := o.chunked
	if c == nil {
		return nil, nil
	}
	d := c.in.to
	if c.key != "" || c.in.array != nil {
		return nil, errs.Usagef("the output must be a store of its own, and %s is a member of a group", c.name)
	}
	if d.set.Inputs.within(d) != nil || d.old != nil && d.set.Inputs.find(d.old) != nil {
		return nil, errs.WithHint(fmt.Errorf("%s is both an input and the output", d.name), "write to another name")
	}
	return &SharedTree{Draft: c.array, Path: d.path, Part: func(dir string, box layout.View) *Output {
		part := newChunked(c.name, c.array, box, d.set.Inputs.pool())
		part.chunked.encoder.Dir, part.chunked.encoder.Sync = dir, true
		return part
	}}, nil
}
