package gpu

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
)

// guarded is a window on an allocation that has a band before it and a band after.
type guarded struct {
	buffer
	whole *buffer
	seed  uint64
}

// AllocGuarded implements backend.Programmable.
func (d *Device) AllocGuarded(size int) (backend.Guarded, error) {
	whole, err := d.Alloc(size + 2*backend.GuardBytes)
	if err != nil {
		return nil, err
	}
	g := &guarded{buffer: buffer{size: size, device: d}, whole: whole.(*buffer), seed: d.guards.Add(1)}
	for _, start := range g.bands() {
		pattern := g.pattern(start)
		err = cmp.Or(err, d.Upload(backend.Span(whole, start, len(pattern)), func(chunk []byte, at int) error {
			copy(chunk, pattern[at:])
			return nil
		}))
	}
	if err == nil {
		g.Memory, err = d.driver.Window(g.whole.Memory, backend.GuardBytes, layout.RoundUp(max(size, 1), vector))
	}
	if err != nil {
		return nil, cmp.Or(err, whole.Free())
	}
	return g, nil
}

// bands returns where the two bands start in the whole allocation.
func (g *guarded) bands() [2]int { return [2]int{backend.GuardBytes + g.size, 0} }

// pattern returns the bytes of a band. No two bands are alike, so that a copy from
// one to another shows, and as floats they are of ordinary size, so that a sum shows.
func (g *guarded) pattern(start int) []byte {
	return guardNoise()[(2*int(g.seed)+min(start, 1))*1021%backend.GuardBytes:][:backend.GuardBytes]
}

// Each band is a different slice of this noise.
var guardNoise = sync.OnceValue(func() []byte {
	random, noise := rand.NewPCG(1, 1), make([]byte, 2*backend.GuardBytes)
	for i := range noise {
		noise[i] = 0x38 + byte(random.Uint64()&0xf)
	}
	return noise
})

func (g *guarded) Breach() (offset int, found bool, err error) {
	for _, start := range g.bands() {
		pattern := g.pattern(start)
		err = g.device.Download(backend.Span(g.whole, start, len(pattern)), func(chunk []byte, at int) error {
			if bytes.Equal(chunk, pattern[at:][:len(chunk)]) {
				return nil
			}
			for i, b := range chunk {
				// The nearest byte is the first of the band after, and the last of the band before.
				if b != pattern[at+i] && (!found || start == 0) {
					offset, found = start+at+i-backend.GuardBytes, true
				}
			}
			return nil
		})
		if found || err != nil {
			break
		}
	}
	return offset, found, err
}

func (g *guarded) Free() error {
	return cmp.Or(g.device.async.finish(), g.Memory.Free(), g.whole.Free())
}
