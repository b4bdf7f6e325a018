package shard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/sys"
)

// element is one job of a Slurm job array. It knows the array's first and last index and how many
// there are, but not the others: --array=0,2,4 and 0,1,4 look the same, and 0-4:4,5,12 like 0-12:4.
type element struct {
	array                  string // the array's job id
	id, first, last, count int
}

// likelyPosition returns the element's position, from 0, if the indices are evenly spaced.
func (e *element) likelyPosition() int {
	return (e.id - e.first) * (e.count - 1) / max(e.last-e.first, 1)
}

// position returns a position that no other element has. Where there are gaps between the indices, each element
// takes the first free one from its likely position on, by making a link of that name to its own index.
// Its other ranks, and the element itself if it is requeued, find that link on the same way.
func (e *element) position(f *folder) (int, error) {
	if e.count == e.last-e.first+1 {
		return e.likelyPosition(), nil
	}
	dir := f.path(arrayPrefix + hashOf(fmt.Sprint(e.array, " ", e.first, e.last, e.count)))
	if err := f.create(); err != nil {
		return 0, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return 0, err
	}
	id := strconv.Itoa(e.id)
	for i := range e.count {
		position := (e.likelyPosition() + i) % e.count
		link, owner := filepath.Join(dir, strconv.Itoa(position)), id
		err := os.Symlink(id, link)
		if errors.Is(err, fs.ErrExist) {
			_, _ = sys.FreshStat(dir) // NFS may remember that the name was absent
			owner, err = os.Readlink(link)
		}
		if err != nil || owner == id {
			return position, err
		}
	}
	return 0, fmt.Errorf("more than the job array's %d elements have asked for a part", e.count)
}

// DoTask is Do for the part that falls to a task.
func (j *Job) DoTask(t Task, compute Compute, waiting func(Part)) error {
	do := func(p Part) error { return j.Do(p, compute, func() { waiting(p) }) }
	f := j.folder()
	if t.element == nil || f.finished() {
		return do(t.Part)
	}
	position, err := t.element.position(f)
	if f.finished() { // and the links may have been cleared away
		f.remove(func(name string) bool { return strings.HasPrefix(name, arrayPrefix) })
		return nil
	}
	if err != nil {
		return errs.WithHint(j.failure(err), "a range such as --array=0-%d needs no record of which element has which part", t.element.count-1)
	}
	ranks := t.Count / t.element.count
	if err := do(Part{position*ranks + t.Index%ranks, t.Count}); err != nil {
		return err
	}
	// Elements may have different numbers of ranks, as under --nodes=2-4. No count of parts is then ever
	// complete, and parts of different counts may leave slivers between them. The last task sees to both.
	_, done, err := f.progress(j.size())
	if err != nil || !covers(done) {
		return errs.File(j.Name, err)
	}
	// Tasks that end together all come here. That one waits for another is no news to the user.
	return j.Do(Part{0, 1}, compute, func() {})
}
