package exec

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// lookahead asks a disk for scattered spans some time before each is read. The kernel
// foresees only reads in sequence, and a disk that gets one request at a time is mostly idle.
type lookahead struct {
	from  *place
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
func (l *lookahead) advance(size int) {
	if l.from.prefetch == nil || l.count < 2 {
		return
	}
	if l.lead < maxLead/2 && l.asked < l.count {
		l.from.prefetch(func(yield func(int, int) bool) {
			for l.lead < maxLead && l.asked < l.count {
				offset, size := l.span(l.asked)
				if l.asked, l.lead = l.asked+1, l.lead+size+page; size <= maxPrefetched && !yield(offset, size) {
					return
				}
			}
		})
	}
	l.lead -= size + page
}

// reader joins the chunks of an upload to the runs of a place.
func (w worker) reader(runs layout.Runs, from *place) backend.ChunkFunc {
	if from.prefetch == nil || runs.Count < 2 {
		return w.transfer(runs, backend.PhaseRead, from.read)
	}
	ahead := lookahead{from: from, count: runs.Count, span: func(i int) (int, int) { return runs.Start(i), runs.Size }}
	return w.transfer(runs, backend.PhaseRead, func(p []byte, offset int) error {
		ahead.advance(len(p))
		return from.read(p, offset)
	})
}
