package gpu

import (
	"fmt"
	"sync"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

// Copy implements backend.Backend.
func (d *Device) Copy(dst, src backend.View) error {
	c, err := d.copyCommand(dst, src)
	if c == nil {
		return err
	}
	return d.run(c)
}

// TimeCopy implements backend.Backend.
func (d *Device) TimeCopy(dst, src backend.View, repeats int) (time.Duration, error) {
	c, err := d.copyCommand(dst, src)
	if c == nil {
		return 0, err
	}
	return d.time(c, repeats)
}

// copyCommand returns nil if there is nothing to copy.
func (d *Device) copyCommand(dst, src backend.View) (command, error) {
	if err := backend.CheckViews(dst, src); err != nil || dst.Bytes() == 0 {
		return nil, err
	}
	m := layout.Collapse(dst.Layout, src.Layout)
	if len(m.Dims) == 0 {
		return func(l *lane) error { return l.queue.Copy(memoryOf(dst), m.Dst, memoryOf(src), m.Src, m.Width) }, nil
	}
	return d.tiledCommand(d.tilings.get(m, d.driver.Limits()), m, dst, src)
}

func (d *Device) tiledCommand(t *tiling, m layout.Move, dst, src backend.View) (command, error) {
	f, err := d.builtin(copyProgram, fmt.Sprint("copy", t.word))
	if err != nil {
		return nil, err
	}
	arguments := t.arguments(m)
	return func(l *lane) error {
		if err := d.loadTables(l, t); err != nil {
			return err
		}
		return l.queue.Launch(f, t.grid, memoryOf(dst), memoryOf(src), l.tables, arguments, Local(t.localBytes))
	}, nil
}

// loadTables puts a tiling's tables on the device, unless the lane has them already.
func (d *Device) loadTables(l *lane, t *tiling) (err error) {
	if l.tablesOf == t {
		return nil
	}
	l.tablesOf = nil
	if size := layout.RoundUp(len(t.tables), chunkSize/8); l.tablesSize < size {
		old := l.tables
		if l.tables, l.tablesSize = nil, 0; old != nil {
			if err := old.Free(); err != nil {
				return err
			}
		}
		if l.tables, err = d.driver.Alloc(size); err != nil {
			return err
		}
		l.tablesSize = size
	}
	err = l.upload(l.tables, 0, len(t.tables), func(chunk []byte, at int) error {
		copy(chunk, t.tables[at:])
		return nil
	}, nil)
	if err == nil {
		l.tablesOf = t
	}
	return err
}

// tilingCache keeps recent tilings, since the tiles of a pass have only a few distinct layouts.
type tilingCache struct {
	mu     sync.Mutex
	recent map[string]*tiling
}

const maxTilings = 16

func (c *tilingCache) get(m layout.Move, limits Limits) *tiling {
	m.Dst, m.Src = m.Dst%line, m.Src%line
	key := fmt.Sprint(m)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent[key] == nil {
		if c.recent == nil || len(c.recent) == maxTilings {
			c.recent = map[string]*tiling{}
		}
		p := newProblem(m)
		c.recent[key] = p.tiling(p.choose(limits), limits)
	}
	return c.recent[key]
}
