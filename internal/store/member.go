package store

import (
	"bytes"
	"hash/crc32"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"gpuarr/internal/errs"
	"gpuarr/internal/npz"
	"gpuarr/internal/units"
)

// member writes an array into an archive as it is.
type member struct {
	region
	in     *Archive
	part   *part
	header []byte // of a .npy file; nil in safetensors
}

func (*member) Sequential() bool { return false }

func (m *member) Mappable() bool { return !m.in.to.direct && mapsSafely(m.in.to.dir()) }

func (m *member) Open() error {
	if err := m.in.place(m.part); err != nil {
		return err
	}
	m.start = m.part.pieces[0].start + len(m.header)
	return nil
}

func (m *member) Map() (*Mapping, error) { return m.mapFile(m.in.work, true) }

func (m *member) WriteAt(p []byte, offset int) error { return m.writeAt(m.in.work, p, offset) }

func (m *member) Finish() (err error) {
	if m.header == nil {
		return nil
	}
	if err := m.WriteAt(m.header, -len(m.header)); err != nil {
		return err
	}
	// Tiles arrive in any order, so the checksum is taken from the file.
	m.part.entry.CRC, err = npz.Checksum(m.in.work, m.start-len(m.header), m.part.entry.Size)
	return errs.File(m.name, err)
}

// deflater writes a compressed member. It cuts the data into blocks that are compressed
// apart, on several threads; each ends on a whole byte, so together they are one stream.
type deflater struct {
	member
	block  []byte
	pieces []*extent
	group  errgroup.Group
	failed atomic.Bool
}

const (
	deflateBlock = 512 * units.KiB
	// The levels below are quicker, but leave floats a tenth larger than NumPy does.
	deflateLevel = 7
)

// compressor is what one thread needs to compress a block.
type compressor struct {
	writer *flate.Writer
	packed bytes.Buffer
}

// compressors are shared by all members, and few enough to fit beside any memory budget.
var compressors = sync.OnceValue(func() chan *compressor {
	idle := make(chan *compressor, min(runtime.GOMAXPROCS(0), 8))
	for range cap(idle) {
		idle <- &compressor{}
	}
	return idle
})

func (*deflater) Sequential() bool { return true }

func (*deflater) Mappable() bool { return false }

func (d *deflater) Open() error { return d.WriteAt(d.header, 0) }

func (d *deflater) WriteAt(p []byte, _ int) error {
	d.part.entry.CRC = crc32.Update(d.part.entry.CRC, crc32.IEEETable, p)
	for len(p) > 0 {
		if len(d.block) == deflateBlock {
			d.compress((*flate.Writer).Flush)
		}
		if d.block == nil {
			d.block = make([]byte, 0, min(deflateBlock, d.part.entry.Size))
		}
		n := min(len(p), deflateBlock-len(d.block))
		d.block, p = append(d.block, p[:n]...), p[n:]
	}
	if d.failed.Load() {
		return d.group.Wait()
	}
	return nil
}

// compress hands the block to a thread as soon as one is free. end finishes its compressed form.
func (d *deflater) compress(end func(*flate.Writer) error) {
	block, piece, c := d.block, new(extent), <-compressors()
	d.block, d.pieces = nil, append(d.pieces, piece)
	d.group.Go(func() (err error) {
		defer func() { compressors() <- c }()
		// With a valid level and a buffer to write to, none of this fails.
		if c.writer == nil {
			c.writer, _ = flate.NewWriter(nil, deflateLevel)
		}
		c.packed.Reset()
		c.writer.Reset(&c.packed)
		_, _ = c.writer.Write(block)
		_ = end(c.writer)
		if *piece, err = d.in.append(c.packed.Bytes()); err != nil {
			d.failed.Store(true)
		}
		return err
	})
}

func (d *deflater) Finish() error {
	d.compress((*flate.Writer).Close)
	err := d.group.Wait()
	d.part.entry.Packed = 0
	for _, piece := range d.pieces {
		d.part.pieces, d.part.entry.Packed = append(d.part.pieces, *piece), d.part.entry.Packed+piece.size
	}
	return err
}
