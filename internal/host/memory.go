// Package host deals with this machine's memory and cores: how much of them the process may use, taking
// memory outside Go's heap, and surviving faults in mapped files.
package host

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"

	"gpuarr/internal/sys"
	"gpuarr/internal/units"
)

// Alloc returns zeroed, page-aligned memory that the garbage collector neither
// counts nor keeps, so that Free returns it to the system at once.
func Alloc(size int) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	if b := recycled.take(size); b != nil {
		clear(b)
		return b, nil
	}
	b, err := sys.Alloc(size)
	if err != nil {
		return nil, fmt.Errorf("cannot allocate %s of memory: %w", units.Format(size), err)
	}
	sys.Advise(b, sys.HugePages)
	return b, nil
}

// Recycle is Free for memory from Alloc that a loop is likely to ask for again. It keeps a little, which saves its page faults.
func Recycle(b []byte) error {
	const largest = 2 * units.MiB // beyond that, pages are huge and their faults few
	if b == nil || len(b) > largest {
		return Free(b)
	}
	return Free(recycled.put(b))
}

// spares is the memory that Recycle has kept, the latest last.
type spares struct {
	sync.Mutex
	blocks [4][]byte
}

var recycled spares

// put returns the block that no longer has room, or nil.
func (s *spares) put(b []byte) []byte {
	s.Lock()
	defer s.Unlock()
	i := max(slices.IndexFunc(s.blocks[:], func(b []byte) bool { return b == nil }), 0)
	oldest := s.blocks[i]
	copy(s.blocks[i:], s.blocks[i+1:])
	s.blocks[len(s.blocks)-1] = b
	return oldest
}

func (s *spares) take(size int) (b []byte) {
	s.Lock()
	defer s.Unlock()
	if i := slices.IndexFunc(s.blocks[:], func(b []byte) bool { return len(b) == size }); i >= 0 {
		b, s.blocks[i] = s.blocks[i], nil
	}
	return b
}

// Free releases memory from Alloc, or a mapping of a file.
func Free(b []byte) error {
	if b == nil {
		return nil
	}
	return sys.Unmap(b)
}

// ErrFault is the error for touching a page that a mapped file cannot supply:
// the file has shrunk, or its disk is full or failing.
var ErrFault = errors.New("a mapped file could not be read or written")

// Guard runs f, turning a fault into ErrFault and any other panic into an
// error too. Every goroutine that may touch a mapping runs under it.
func Guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = ErrFault
		default:
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return f()
}

// Borrow returns temporary memory and the function that frees it. Small sizes come from the heap, which is quicker.
func Borrow(size int) (b []byte, release func(), err error) {
	if size <= 64*units.KiB {
		return make([]byte, size), func() {}, nil
	}
	b, err = Alloc(size)
	return b, func() { _ = Free(b) }, err // unmapping fails only for a wrong address
}

// LimitGarbage has the collector run sooner as the heap grows. By default a heap doubles between
// collections, and one that describes many thousands of files would then break a budget with its garbage.
// A large heap may leave an eighth of the budget as garbage, since collecting it takes long.
func LimitGarbage(budget int) {
	if os.Getenv("GOGC") == "" {
		watchHeap(budget)
	}
}

// AllowGarbage has the collector run less often while the heap is small. By default it does for each
// 4 MiB, which a script's loop makes in a millisecond. Much more garbage than this would fall out of the cache.
func AllowGarbage() {
	const allowed = 8 * units.MiB
	ballast = make([]byte, allowed) // it is never touched, and so takes no memory
}

var ballast []byte //nolint:unused // it only has to be live

// watchHeap adjusts GOGC after every collection.
func watchHeap(budget int) {
	runtime.AddCleanup(new([4]*byte), func(struct{}) {
		const least = 8 * units.MiB
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		live := max(int(sample[0].Value.Uint64()), least)
		garbage := max(least, live/10, min(live/2, budget/8))
		debug.SetGCPercent(100 * garbage / live)
		watchHeap(budget)
	}, struct{}{})
}
