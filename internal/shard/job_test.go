package shard

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/plan"
)

type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// rig is a job that copies an array held in memory, and counts the bytes that it is asked for.
type rig struct {
	Job
	t        tester
	data     []byte
	computed atomic.Int64
}

func newRig(t tester, dir, recipe string, header, width int, shape ...int) *rig {
	r := &rig{t: t}
	file := make([]byte, header+width*layout.Shape(shape).Size())
	_, _ = rand.NewChaCha8([32]byte{recipe[0]}).Read(file)
	r.data = file[header:]
	r.Job = Job{
		Name: "o.npy", Path: filepath.Join(dir, "o.npy"), Header: file[:header], Recipe: []string{recipe},
		Array: graph.Dense(graph.Buffer("data", r.data), dtype.DType{Kind: dtype.KindVoid, Size: width}, shape),
	}
	return r
}

func plainRig(t *testing.T) *rig { return newRig(t, t.TempDir(), "a", 128, 3, 400, 500) }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func (r *rig) compute(outputs ...plan.Output) error {
	for _, out := range outputs {
		low, high := out.Array.(*graph.Source).Layout.Extent()
		r.computed.Add(int64(high - low))
		// The second half goes first, as tiles come in any order.
		half, receive := (high-low)/2, out.File.(*graph.Sink).Receive
		if err := errors.Join(receive(r.data[low+half:high], half), receive(r.data[low:low+half], 0)); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) do(count int, indices ...int) {
	r.t.Helper()
	for _, i := range indices {
		r.must(r.Do(Part{i, count}, r.compute, func() { r.t.Fatalf("part %d waits", i) }))
	}
}

// interrupted does a part, during which something else happens.
func (r *rig) interrupted(p Part, meanwhile func()) error {
	return r.Do(p, func(outputs ...plan.Output) error { meanwhile(); return r.compute(outputs...) }, func() {})
}

// watch makes a file the job's input, as it is now.
func (r *rig) watch(content string) {
	path := filepath.Join(filepath.Dir(r.Path), "input")
	r.must(os.WriteFile(path, []byte(content), 0o644))
	info, err := os.Stat(path)
	r.must(err)
	r.Inputs = []Input{{path, info}}
}

func (r *rig) expectFinished() {
	r.t.Helper()
	got, _ := os.ReadFile(r.Path)
	_, err := r.Check()
	if left := r.folder().entries(); err != nil || !bytes.Equal(got, slices.Concat(r.Header, r.data)) || len(left) != 1 {
		r.t.Fatalf("not finished: %v, with %d bytes, and leaving %q", err, len(got), left)
	}
}

func (r *rig) expectMissing(words string) {
	r.t.Helper()
	if _, err := r.Check(); err == nil || !strings.Contains(err.Error(), words) {
		r.t.Fatalf("got %v, want %q", err, words)
	}
}

func TestAnyScheduleGivesTheSameBytesAndComputesThemOnce(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(parent, "")
		defer os.RemoveAll(dir)
		header := rapid.SampledFrom([]int{128, minGrain, 2*minGrain + 64}).Draw(t, "header")
		kind := rapid.SampledFrom([]struct{ width, longest int }{{0, 9}, {3, 70}, {8, 50}, {1001, 10}, {3*minGrain + 1, 2}}).Draw(t, "element")
		shape := rapid.SliceOfN(rapid.IntRange(0, kind.longest), 0, 3).Draw(t, "shape")
		for i := range shape {
			shape[i] = kind.longest - shape[i] // long axes are the likelier
		}
		r := newRig(t, dir, "a", header, kind.width, shape...)
		order := func(count int) []int {
			indices := make([]int, count)
			for i := range indices {
				indices[i] = i
			}
			return rapid.Permutation(indices).Draw(t, "order")
		}
		earlier, count := rapid.IntRange(5, 9).Draw(t, "earlier count"), rapid.IntRange(1, 4).Draw(t, "count")
		r.do(earlier, order(earlier)[rapid.IntRange(1, earlier).Draw(t, "failures"):]...)
		for _, i := range order(count) {
			if _, err := os.Stat(r.Path); err == nil {
				t.Fatalf("the output appeared before part %d", i)
			}
			r.do(count, i, i)
		}
		r.expectFinished()
		// Only an element on an edge is computed twice.
		if got := int(r.computed.Load()); got > len(r.data)+(earlier+count)*kind.width {
			t.Fatalf("computed %d bytes for %d", got, len(r.data))
		}
	})
}

func TestTasksAtOnceAllSucceedEvenIfEachPartIsStartedTwice(t *testing.T) {
	for range 20 {
		r := newRig(t, t.TempDir(), "a", 128, 4, 400, 500)
		var group sync.WaitGroup
		for i := range 16 {
			group.Go(func() {
				if err := r.Do(Part{i / 2, 8}, r.compute, func() {}); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		r.expectFinished()
		if got := int(r.computed.Load()); got != len(r.data) {
			t.Fatalf("computed %d bytes for %d", got, len(r.data))
		}
	}
}

func TestASecondTaskForAPartWaitsAndTakesOverIfTheFirstFails(t *testing.T) {
	r, waiting, second := plainRig(t), make(chan bool), make(chan error)
	failure := errors.New("the node is on fire")
	err := r.Do(Part{0, 1}, func(...plan.Output) error {
		go func() { second <- r.Do(Part{0, 1}, r.compute, func() { close(waiting) }) }()
		<-waiting
		return failure
	}, nil)
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	r.must(<-second)
	r.expectFinished()
}

func TestOnlyAReceiptThatDiffersIsReplaced(t *testing.T) {
	r := plainRig(t)
	f := r.folder()
	r.must(f.create())
	put := func(text string) os.FileInfo {
		r.must(f.putReceipt(text))
		info, err := os.Stat(f.path(f.job + receiptSuffix))
		r.must(err)
		if info.Size() != int64(len(text)) || len(f.entries()) != 1 {
			t.Errorf("%q leaves %d bytes, and the entries %v", text, info.Size(), f.entries())
		}
		return info
	}
	if first, second := put("same"), put("same"); !os.SameFile(first, second) {
		t.Error("an equal receipt was replaced")
	}
	put("another")
}

func TestTheNextTaskCompletesAnEndThatWasCutShort(t *testing.T) {
	for steps := range 3 {
		r := plainRig(t)
		r.do(2, 0)
		f, last := r.folder(), Part{1, 2}
		d, err := f.join(r.size())
		r.must(err)
		r.must(errors.Join(r.write(d, []span{last.span(r.size())}, r.compute), d.mark(last)))
		info, err := d.data.Stat()
		r.must(err)
		d.close()
		if steps > 0 {
			r.must(writeFlushed(f.path(f.job+receiptSuffix), receipt(info)))
		}
		if steps > 1 {
			r.must(os.Rename(d.data.Name(), r.Path))
		} else {
			r.expectMissing("has not been renamed")
		}
		before := r.computed.Load()
		r.do(2, 0)
		r.expectFinished()
		if r.computed.Load() != before {
			t.Errorf("after %d steps, a part was done again", steps)
		}
	}
}

func TestMarksDoNotOutliveTheirData(t *testing.T) {
	for _, damage := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 9) }} {
		r := plainRig(t)
		r.do(2, 0)
		d, err := r.folder().current()
		r.must(errors.Join(err, damage(filepath.Join(d.dir, dataName))))
		r.expectMissing("every part")
		r.do(2, 1)
		r.expectMissing("missing 1 of 2 parts: 0")
		r.do(2, 0)
		r.expectFinished()
	}
}

func TestATaskWhoseDraftWasRemovedDoesNotMarkTheNextOne(t *testing.T) {
	r := plainRig(t)
	err := r.interrupted(Part{0, 2}, func() {
		r.must(os.RemoveAll(r.folder().root))
		r.do(2, 1)
	})
	if !errors.Is(err, errRemoved) {
		t.Errorf("got %v", err)
	}
	r.expectMissing("missing 1 of 2 parts: 0")
}

func TestAChangedInputFailsThePartAndVoidsTheOthers(t *testing.T) {
	r := plainRig(t)
	r.watch("old")
	r.do(3, 0)
	old := r.Inputs[0]
	err := r.interrupted(Part{1, 3}, func() {
		// The same length and the same time, as cp -p could leave it.
		r.must(errors.Join(os.WriteFile(old.Path, []byte("new"), 0), os.Chtimes(old.Path, old.Info.ModTime(), old.Info.ModTime())))
	})
	if err == nil || !strings.Contains(err.Error(), "input: changed") {
		t.Errorf("got %v", err)
	}
	r.expectMissing("parts: 1-2")
	r.watch("new")
	r.expectMissing("an input has changed")
	r.do(3, 1, 2)
	r.expectMissing("parts: 0")
	if drafts := r.folder().entries(); len(drafts) != 1 {
		t.Errorf("the stale parts were kept: %q", drafts)
	}
}

func TestAnotherCommandsPartsAreKeptApartUntilOneFinishes(t *testing.T) {
	a := plainRig(t)
	b := newRig(t, filepath.Dir(a.Path), "b", 128, 3, 400, 500)
	a.do(3, 0)
	b.expectMissing("another command line")
	b.do(3, 1, 2)
	a.expectMissing("parts: 1-2")
	if err := a.interrupted(Part{1, 3}, func() { b.do(3, 0) }); !errors.Is(err, errRemoved) {
		t.Errorf("got %v", err)
	}
	b.expectFinished()
	// A finished job that is run again leaves a later one alone.
	a.do(3, 0, 1)
	b.do(3, 0)
	a.do(3, 2)
	a.expectFinished()
	b.expectMissing("another command line")
}

func TestAnOutputThatWasTouchedIsMadeAgain(t *testing.T) {
	r := plainRig(t)
	r.do(1, 0)
	r.must(errors.Join(os.Truncate(r.Path, 5), os.Chmod(r.Path, 0o604)))
	r.expectMissing("has since been changed")
	r.do(2, 0, 1)
	r.expectFinished()
	if info, _ := os.Stat(r.Path); info.Mode() != 0o604 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestCheckListsThePartsOfTheLatestRun(t *testing.T) {
	r := plainRig(t)
	r.do(9, 0, 2, 6, 7)
	r.expectMissing("missing 5 of 9 parts: 1,3-5,8")
	r.do(2, 1)
	if parts, _ := r.Check(); fmt.Sprint(parts) != "[0/2]" {
		t.Errorf("got %v", parts)
	}
}

func TestTheFolderIsNeverALinkAndFitsAnyName(t *testing.T) {
	r := plainRig(t)
	r.must(os.Symlink(t.TempDir(), r.folder().root))
	if err := r.Do(Part{0, 1}, r.compute, nil); err == nil || !strings.Contains(err.Error(), "in the way") {
		t.Errorf("got %v", err)
	}
	r.Path = filepath.Join(filepath.Dir(r.Path), strings.Repeat("n", 255))
	r.do(2, 0, 1)
	r.expectFinished()
}
