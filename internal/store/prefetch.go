package store

import (
	"errors"
	"iter"
	"os"

	"golang.org/x/sys/unix"
)

// Spans yields the offset and the size of some stretches of data.
type Spans = iter.Seq2[int, int]

// Prefetch has the disk start on stretches that are about to be read, unless they seem to be in the page cache.
// Asked for together they keep its queue full, and the kernel reads no pages beyond them.
func (in *Input) Prefetch(spans Spans) {
	if !in.Sequential() {
		// The read that follows reports any trouble.
		_ = in.from.with(func(f *os.File) error {
			prefetch(f, in.from.base+in.start, spans)
			return nil
		})
	}
}

// Prefetch is as for an Input.
func (s *Scratch) Prefetch(spans Spans) { prefetch(s.file, 0, spans) }

// One stretch in so many is looked for in the cache, and stands for those after it.
const probeEvery = 16

func prefetch(f *os.File, start int, spans Spans) {
	fd, count, cold := int(f.Fd()), 0, false
	for offset, size := range spans {
		if count%probeEvery == 0 {
			cold = !cached(fd, start+offset, size)
		}
		if count++; cold {
			_ = unix.Fadvise(fd, int64(start+offset), int64(size), unix.FADV_WILLNEED) // only advice
		}
	}
}

// cached reports whether a stretch is known to be in the page cache.
func cached(fd, offset, size int) bool {
	var stat unix.Cachestat_t
	err := unix.Cachestat(uint(fd), &unix.CachestatRange{Off: uint64(offset), Len: uint64(size)}, &stat, 0)
	if err == nil {
		return int(stat.Cache)*os.Getpagesize() >= size
	}
	// That needs Linux 6.5, and may need the right to write. This way starts a read if the answer is no.
	var last [1]byte
	_, err = unix.Preadv2(fd, [][]byte{last[:]}, int64(offset+size-1), unix.RWF_NOWAIT)
	return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EOPNOTSUPP)
}
