package chunk

import (
	"cmp"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Unwanted bytes up to this many are cheaper to read than to skip.
const maxGap = 2 * units.KiB

var copier = sync.OnceValue(func() *cpu.Device { return cpu.New(backend.Options{}) })

// Move copies between two layouts of the same shape.
func Move(dst []byte, to layout.Layout, src []byte, from layout.Layout) error {
	return copier().Copy(backend.View{Buffer: backend.Host(dst), Layout: to}, backend.View{Buffer: backend.Host(src), Layout: from})
}

// gather copies a visit's pieces out of a decoded chunk.
func (v *visit) gather(memory, chunk []byte) (err error) {
	for _, p := range v.pieces {
		err = cmp.Or(err, Move(memory, p.inMemory, chunk, p.inChunk))
	}
	return err
}

// scatter copies a visit's pieces into a decoded chunk.
func (v *visit) scatter(chunk, memory []byte) (err error) {
	for _, p := range v.pieces {
		err = cmp.Or(err, Move(chunk, p.inChunk, memory, p.inMemory))
	}
	return err
}

// eachSpan calls do with the stretches of a chunk that a visit's pieces lie in, joined across gaps of up to some size.
func (v *visit) eachSpan(gap int, do func(start, end int) error) error {
	for _, p := range v.pieces {
		runs := p.inChunk.Runs(gap)
		for run := range runs.Count {
			if err := do(runs.Start(run), runs.Start(run)+runs.Size); err != nil {
				return err
			}
		}
	}
	return nil
}

// readBack fills in, from scratch, the parts of a buffer for a whole chunk that a visit's pieces lie in.
func (v *visit) readBack(buffer []byte, from *stretch) error {
	return v.eachSpan(maxGap, func(start, end int) error { return from.read(buffer[start:end], start) })
}
