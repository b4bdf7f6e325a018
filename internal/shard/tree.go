package shard

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpuarr/internal/layout"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
	"gpuarr/internal/sys"
)

// An output that is a Zarr store is cut between its files, which are counted in C order. The draft's
// data then stays one hole, in which each file has minGrain bytes: parts, marks and locks work as for any other output.

// treeName is that of the store in a draft. The task that publishes it first adds some letters of its own.
const treeName = "tree"

// files returns how many the store has along each axis.
func (j *Job) files() layout.Shape {
	counts := slices.Clone(j.Array.Shape())
	for axis, n := range j.Tree.FileShape() {
		counts[axis] = layout.CeilDiv(counts[axis], n)
	}
	return counts
}

// treeOutputs returns the arrays that fill the files of some spans, in a folder.
func (j *Job) treeOutputs(spans []span, dir string) (list []plan.Output) {
	if j.Array.Shape().Size() == 0 {
		return nil
	}
	for _, s := range spans {
		for _, files := range layout.Boxes(j.files(), s.start/minGrain, s.end/minGrain) {
			start, shape := files.Start, files.Shape()
			for axis, n := range j.Tree.FileShape() {
				start[axis] *= n
				shape[axis] = min(shape[axis]*n, j.Array.Shape()[axis]-start[axis])
			}
			box := layout.Box(start, shape)
			list = append(list, plan.Output{Array: j.Array.View(box), File: j.Tree.Part(dir, box)})
		}
	}
	return list
}

// writeTree is write for a store. The task with the first file also writes the metadata.
func (j *Job) writeTree(d *draft, spans []span, compute Compute) error {
	dir := filepath.Join(d.dir, treeName)
	if len(spans) > 0 && spans[0].start == 0 {
		if err := j.Tree.Files.Write(dir, "", true); err != nil {
			return j.failure(err)
		}
	}
	if outputs := j.treeOutputs(spans, dir); len(outputs) > 0 {
		if err := compute(outputs...); sys.Gone(err) && !d.exists() {
			return errRemoved
		} else if err != nil {
			return err
		}
	}
	store.FlushFolders(dir)
	return unchanged(j.Inputs)
}

func (d *draft) exists() bool {
	_, err := sys.FreshStat(filepath.Join(d.dir, treeName))
	return err == nil
}

// publishTree is publish for a store. That is exchanged with the old output, which must happen just once: tasks
// take turns, and since a file system may have no locks, each also takes the store by renaming it.
func (f *folder) publishTree(d *draft, size int) error {
	if err := d.open(os.O_RDWR, size); err != nil {
		return err
	}
	defer d.close()
	if err := d.lock(span{size, size + 1}, func() {}); err != nil || f.finished() {
		return err
	}
	names, err := list(d.dir)
	at := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, treeName) })
	if at < 0 {
		return os.ErrNotExist
	}
	own := filepath.Join(d.dir, treeName+rand.Text())
	if err == nil {
		err = os.Rename(filepath.Join(d.dir, names[at]), own)
	}
	if err != nil || f.finished() {
		return err
	}
	if err := store.CheckReplaceable(f.output); err != nil {
		return err
	}
	return f.publishBy(own, func() error {
		_, err := store.Replace(own, f.output)
		return err
	})
}
