package store

import (
	"os"

	"gpuarr/internal/chunk"
	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
)

// Inputs and outputs in chunks are read and written a whole tile at a time, and not run by run.

// pool returns the memory that all chunks share.
func (s *Inputs) pool() *chunk.Pool {
	if s.chunks == nil {
		s.chunks = &chunk.Pool{NewScratch: func() (*os.File, error) { return createInputScratch(s.ScratchDir) }}
	}
	return s.chunks
}

// ChunkDemand returns the least memory that the chunks of the inputs and outputs so far need, and the most that they can use.
func (s *Inputs) ChunkDemand(threads int) (least, most int) {
	if s.chunks == nil {
		return 0, 0
	}
	return s.chunks.Demand(threads)
}

// LimitChunks says what they may use until the next call, and where their scratch goes.
func (s *Inputs) LimitChunks(memory, threads int, scratchDir func() string) {
	if s.chunks != nil {
		s.chunks.SetLimits(chunk.Limits{Memory: memory, Threads: threads, Reserve: s.ChunkReserve})
		s.chunks.NewScratch = func() (*os.File, error) { return createScratch(scratchDir()) }
	}
}

// Chunks implements graph.Chunked.
func (in *Input) Chunks() (shape layout.Shape, chunk layout.Layout, ok bool) {
	if in.chunks == nil {
		return nil, chunk, false
	}
	g := in.chunks.Grid()
	return g.Shape, g.Chunk, true
}

// ReadRuns fills p with the packed bytes of some runs, from position at on. The input must have Chunks.
func (in *Input) ReadRuns(runs layout.Runs, p []byte, at int) error {
	return errs.File(in.name, in.chunks.ReadRuns(runs, p, at))
}

// ExpectRevisits says that reads will come back to more chunks than memory holds. The input must have Chunks.
func (in *Input) ExpectRevisits() { in.chunks.ExpectRevisits() }

// Chunks implements graph.Chunked.
func (o *Output) Chunks() (shape layout.Shape, chunk layout.Layout, ok bool) {
	if o.chunked == nil {
		return nil, chunk, false
	}
	g := o.chunked.encoder.Grid()
	return g.Shape, g.Chunk, true
}

// WriteRuns takes the packed bytes of some runs, from position at on. The output must have Chunks.
func (o *Output) WriteRuns(runs layout.Runs, p []byte, at int) error {
	if watch, ok := o.writer.(*NonFiniteWatch); ok {
		watch.scan(p, at)
	}
	return o.chunked.writeRuns(runs, p, at)
}
