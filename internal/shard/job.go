// Package shard lets processes that share nothing but a file system write one output between them.
//
// Each writes its own pages of one hidden file, flushes them and leaves a mark, and whichever
// then finds every mark renames the file into place. Safety rests on what NFS and Lustre
// promise: names are made and renamed atomically, and opening a file shows what was flushed.
package shard

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
	"gpuarr/internal/sys"
)

// Job is an output, and all that decides its bytes.
type Job struct {
	Name   string // of the output, for messages
	Path   string // of the output, with links resolved
	Header []byte
	Array  graph.Array // whose elements follow the header in C order
	// Tree is set if the output is a Zarr store. The Header is then its metadata.
	Tree *store.SharedTree
	// Recipe is the words that, with the inputs, decide the result.
	Recipe []string
	Inputs []Input
}

// Compute writes arrays to their files.
type Compute func(...plan.Output) error

// size returns that of the draft's data.
func (j *Job) size() int {
	if j.Tree != nil {
		return max(j.files().Size(), 1) * minGrain
	}
	return len(j.Header) + graph.Bytes(j.Array)
}

// folder returns the job's view of the hidden folder beside its output.
func (j *Job) folder() *folder {
	stamps := make([]string, len(j.Inputs))
	for i, in := range j.Inputs {
		stamps[i] = stampOf(in.Info).String()
	}
	f := newFolder(j.Path, hashOf(j.Recipe...), hashOf(append(stamps, string(j.Header))...))
	if j.Tree != nil {
		f.mainFile = j.Tree.MainFile()
	}
	return f
}

func hashOf(words ...string) string {
	h := sha256.New()
	for _, word := range words {
		fmt.Fprintf(h, "%d:%s", len(word), word)
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}

// Do writes a part unless that is done, and makes the output appear if no other is missing.
// It calls waiting before it waits for another process that is writing the same bytes.
func (j *Job) Do(p Part, compute Compute, waiting func()) error {
	f := j.folder()
	if err := f.checkOwn(); err != nil {
		return err
	}
	var err error
	if !f.finished() {
		err = j.attempt(f, p, compute, waiting)
	}
	// Whatever went wrong, another task may have finished the job and cleared its files away.
	if f.finished() {
		f.tidy()
		return nil
	}
	if errors.Is(err, errRemoved) {
		return errs.WithHint(fmt.Errorf("%s: %w", j.Name, err),
			"a job with another command line, or that sees other inputs, is writing the same output")
	}
	return err
}

var errRemoved = errors.New("its parts were removed while this one was being written")

// failure words a failed operation on the job's own files.
func (j *Job) failure(err error) error {
	if sys.Gone(err) {
		return errRemoved
	}
	return errs.File(j.Name, err)
}

func (j *Job) attempt(f *folder, p Part, compute Compute, waiting func()) error {
	awaitTick(j.Inputs...)
	// Only a task that sees the inputs as they are now may judge other parts to be stale.
	if err := unchanged(j.Inputs); err != nil {
		return err
	}
	f.removeOutdated()
	d, err := f.join(j.size())
	if d == nil {
		return errs.File(j.Name, err)
	}
	defer d.close()
	if err := d.begin(p.Count); err != nil {
		return j.failure(err)
	}
	if err := d.lock(p.span(j.size()), waiting); err != nil {
		return j.failure(err)
	}
	done, err := d.marks()
	if err != nil {
		return j.failure(err)
	}
	// A task that began just as the job ended has made a draft that nobody needs.
	if f.finished() {
		return nil
	}
	if !slices.Contains(done, p) {
		if err := j.write(d, p.span(j.size()).without(done, j.size()), compute); err != nil {
			return err
		}
		if err := d.mark(p); err != nil {
			return j.failure(err)
		}
	}
	d.close()
	// Each task lists after it has marked, so of two that end together at least one sees both marks.
	done, err = d.marks()
	if err != nil || len(missing(done, p.Count)) > 0 {
		return j.failure(err)
	}
	if j.Tree != nil {
		return j.failure(f.publishTree(d, j.size()))
	}
	return j.failure(f.publish(d))
}

// write fills some spans of the draft and flushes them.
func (j *Job) write(d *draft, spans []span, compute Compute) error {
	if j.Tree != nil {
		return j.writeTree(d, spans, compute)
	}
	write := func(p []byte, offset int) error {
		_, err := d.data.WriteAt(p, int64(offset))
		return j.failure(err)
	}
	for _, s := range spans {
		if err := d.reserve(s); err != nil {
			return j.failure(err)
		}
		if err := write(s.clip(j.Header, 0)); err != nil {
			return err
		}
	}
	if outputs := j.outputs(spans, write); len(outputs) > 0 {
		if err := compute(outputs...); err != nil {
			return err
		}
	}
	if err := d.data.Sync(); err != nil {
		return j.failure(err)
	}
	return unchanged(j.Inputs)
}

// outputs returns the arrays that fill some spans of the file. An element that
// straddles the edge of a span is computed whole, and only its share is written.
func (j *Job) outputs(spans []span, write func(p []byte, offset int) error) (list []plan.Output) {
	header, width := len(j.Header), j.Array.DType().Size
	for _, s := range spans {
		if s.end <= header {
			continue
		}
		elements := span{max(s.start-header, 0) / width, layout.CeilDiv(s.end-header, width)}
		next := header + elements.start*width
		for _, box := range layout.Boxes(j.Array.Shape(), elements.start, elements.end) {
			a, start := j.Array.View(box), next
			next += graph.Bytes(a)
			list = append(list, plan.Output{Array: a, File: &graph.Sink{
				Label: j.Name, Bytes: graph.Bytes(a),
				Receive: func(p []byte, offset int) error { return write(s.clip(p, start+offset)) },
			}})
		}
	}
	return list
}

// DryRun returns the outputs that Do would compute, to describe and not to write, with the
// bytes of the part and how many of them remain to be written. It changes nothing.
func (j *Job) DryRun(p Part) (outputs []plan.Output, size, left int, err error) {
	f, whole := j.folder(), p.span(j.size())
	if f.finished() {
		return nil, j.bytes(whole), 0, nil
	}
	_, done, err := f.progress(j.size())
	spans := whole.without(done, j.size())
	if j.Tree != nil {
		outputs = j.treeOutputs(spans, "")
	} else {
		outputs = j.outputs(spans, func([]byte, int) error { return os.ErrInvalid })
	}
	return outputs, j.bytes(whole), j.bytes(spans...), errs.File(j.Name, err)
}

// bytes returns how many of the output's some spans stand for.
func (j *Job) bytes(spans ...span) (total int) {
	if j.Tree != nil {
		for _, out := range j.treeOutputs(spans, "") {
			total += graph.Bytes(out.Array)
		}
		return total
	}
	for _, s := range spans {
		total += s.end - s.start
	}
	return total
}

// Check returns an error unless the output is complete and current, and with it
// the parts that are missing, if any part has been begun. It changes nothing.
func (j *Job) Check() ([]Part, error) {
	f := j.folder()
	count, done, err := f.progress(j.size())
	// This comes second because the last task renames the output before it removes the marks.
	if f.finished() {
		return nil, nil
	}
	if err != nil {
		return nil, errs.File(j.Name, err)
	}
	if count == 0 {
		return nil, errs.File(j.Name, errors.New("every part is missing"+f.whyNothing()))
	}
	parts := missing(done, count)
	if len(parts) == 0 {
		return []Part{{0, count}}, errs.WithHint(fmt.Errorf("%s: all %d parts are written, but it has not been renamed into place", j.Name, count),
			"running any part again does that")
	}
	return parts, errs.WithHint(fmt.Errorf("%s: missing %d of %d parts: %s", j.Name, len(parts), count, ranges(parts)),
		"running the job again does only those")
}

// missing returns, in order, the parts out of count that are not among done.
func missing(done []Part, count int) (parts []Part) {
	marked := make([]bool, count)
	for _, p := range done {
		if p.Count == count {
			marked[p.Index] = true
		}
	}
	for i := range count {
		if !marked[i] {
			parts = append(parts, Part{i, count})
		}
	}
	return parts
}

// ranges writes the indices of parts as "1,4-7".
func ranges(parts []Part) string {
	var items []string
	for len(parts) > 0 {
		n := 1
		for n < len(parts) && parts[n].Index == parts[0].Index+n {
			n++
		}
		item := strconv.Itoa(parts[0].Index)
		if n > 1 {
			item += "-" + strconv.Itoa(parts[n-1].Index)
		}
		items, parts = append(items, item), parts[n:]
	}
	return strings.Join(items, ",")
}
