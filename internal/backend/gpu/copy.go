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
		return func(s *stream) error { return s.queue.Copy(memoryOf(dst), m.Dst, memoryOf(src), m.Src, m.Width) }, nil
	}
	f, limits, err := d.copyKernel(m)
	if err != nil {
		return nil, err
	}
	return d.tilings.get(m, limits).command(f, dst, src, m), nil
}

// copyKernel returns the kernel for a move's words, and the limits that its tile must keep.
func (d *Device) copyKernel(m layout.Move) (Function, Limits, error) {
	k, err := d.builtin(copyProgram, fmt.Sprint("copy", widestWord(m)))
	limits := d.driver.Limits()
	limits.GroupSize, limits.LocalBytes = k.limits.Items, k.limits.LocalBytes
	return k.function, limits, err
}

// command launches a copy kernel for a move between two views.
func (t *tiling) command(f Function, dst, src backend.View, m layout.Move) command {
	launches := t.launches(t.beyond, int64(m.Dst), int64(m.Src))
	return func(s *stream) error {
		for _, params := range launches {
			if err := s.queue.Launch(f, t.grid, memoryOf(dst), memoryOf(src), params, Local(t.localBytes)); err != nil {
				return err
			}
		}
		return nil
	}
}

// tilingCache keeps recent tilings, since the tiles of a pass have only a few distinct layouts.
type tilingCache struct {
	mu     sync.Mutex
	recent map[string]*tiling
}

const maxTilings = 256

func (c *tilingCache) get(m layout.Move, limits Limits) *tiling {
	m.Dst, m.Src = m.Dst%line, m.Src%line
	key := fmt.Sprint(m)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent[key] == nil {
		if c.recent == nil || len(c.recent) == maxTilings {
			c.recent = map[string]*tiling{}
		}
		c.recent[key] = newProblem(m).choose(limits)
	}
	return c.recent[key]
}
