package tile

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// prefetcher asks a disk for scattered spans some time before each is read. The kernel
// reads ahead only of reads in sequence, and a disk that gets one request at a time is mostly idle.
type prefetcher struct {
	from  *Place
	count int
	span  func(i int) (offset, size int)

	asked int // spans
	lead  int // bytes that have been asked for and not read
}

const (
	// Each worker keeps between half of this and all of it on the way.
	maxLead = 16 * units.MiB
	// The kernel reads ahead by itself within a longer span, and in larger pages.
	maxPrefetched = 512 * units.KiB
	page          = 4 * units.KiB
)

// advance is called before each span is read.
func (l *prefetcher) advance(size int) {
	if l.from.Prefetch == nil || l.count < 2 {
		return
	}
	if l.lead < maxLead/2 && l.asked < l.count {
		l.from.Prefetch(func(yield func(int, int) bool) {
			for l.lead < maxLead && l.asked < l.count {
				offset, size := l.span(l.asked)
				l.asked, l.lead = l.asked+1, l.lead+size+page
				if size <= maxPrefetched && !yield(offset, size) {
					return
				}
			}
		})
	}
	l.lead -= size + page
}

// reader joins the chunks of an upload to the runs of a place.
func (e *Evaluator) reader(runs layout.Runs, from *Place) backend.ChunkFunc {
	if from.ReadRuns != nil {
		return e.transferAll(runs, backend.PhaseRead, from.ReadRuns)
	}
	if from.Prefetch == nil || runs.Count < 2 {
		return e.transfer(runs, backend.PhaseRead, from.Read)
	}
	ahead := prefetcher{from: from, count: runs.Count, span: func(i int) (int, int) { return runs.Start(i), runs.Size }}
	return e.transfer(runs, backend.PhaseRead, func(p []byte, offset int) error {
		ahead.advance(len(p))
		return from.Read(p, offset)
	})
}
