// Package bench times a device's transpositions and joins beside its plain copy.
package bench

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Result is the speed of one case, in 10^9 bytes read plus written each second.
type Result struct {
	Case
	GBps     float64 `json:"gbps"`
	CopyGBps float64 `json:"copy_gbps"`
}

const (
	// The result is the median of this many rounds, each of which times both the plain copy and the case.
	rounds = 5
	// A round repeats each for about this long, so that the launch overhead is negligible.
	roundTime  = 5 * time.Millisecond
	maxRepeats = 100
)

// Run measures a case and checks every element of its result.
func Run(device backend.Backend, c Case, threads int) (r Result, err error) {
	size := c.Shape.Size() * c.view.Width
	arrays, times := 2, "twice"
	if c.Parts != nil {
		arrays, times = 3, "three times"
	}
	if info := device.Info(); info.MemoryBytes > 0 && size > info.MemoryBytes/arrays {
		return r, fmt.Errorf("it needs %s %s, and %s has %s", times, units.Format(size), info.ID, units.Format(info.MemoryBytes))
	}
	var buffers []backend.Buffer
	defer func() {
		for _, b := range buffers {
			err = cmp.Or(err, b.Free())
		}
	}()
	p := pattern{device: device, width: c.view.Width, threads: threads}
	var inputs []backend.View
	for _, source := range c.sources() {
		b, err := device.Alloc(source.Bytes())
		if err != nil {
			return r, err
		}
		buffers = append(buffers, b)
		if err := p.fill(b, source); err != nil {
			return r, err
		}
		inputs = append(inputs, backend.View{Buffer: b, Layout: layout.Dense(source.Shape, p.width)})
	}
	result, err := device.Alloc(c.view.Bytes())
	if err != nil {
		return r, err
	}
	buffers = append(buffers, result)
	dst := backend.View{Buffer: result, Layout: layout.Dense(c.view.Shape, p.width)}

	original := inputs[0].Buffer
	own := timer{run: func(repeats int) (time.Duration, error) {
		return device.TimeCopy(dst, backend.View{Buffer: original, Layout: c.view}, repeats)
	}}
	if c.Parts != nil {
		own.run = func(repeats int) (time.Duration, error) { return device.TimeJoin(dst, c.Axes[0], inputs, repeats) }
		// No part is long enough for the plain copy to read. This holds other values than the result should.
		original, err = device.Alloc(size)
		if err != nil {
			return r, err
		}
		buffers = append(buffers, original)
		if err := p.fill(original, c.view.Shifted(size)); err != nil {
			return r, err
		}
	}
	plain := timer{run: func(repeats int) (time.Duration, error) {
		return device.TimeCopy(backend.Whole(result), backend.Span(original, 0, result.Size()), repeats)
	}}
	// The case comes last, over a plain copy that it must wholly replace.
	for range 1 + rounds {
		if err := cmp.Or(plain.round(), own.round()); err != nil {
			return r, err
		}
	}
	return Result{Case: c, GBps: own.speed(dst.Bytes()), CopyGBps: plain.speed(dst.Bytes())}, p.check(result, c.view)
}

// timer times one piece of work. Its first round only warms up and sets the number of repeats.
type timer struct {
	run     func(repeats int) (time.Duration, error)
	repeats int
	seconds []float64
}

func (t *timer) round() error {
	spent, err := t.run(max(t.repeats, 1))
	spent = max(spent, 1)
	if t.repeats == 0 {
		t.repeats = min(int(roundTime/spent)+1, maxRepeats)
	} else {
		t.seconds = append(t.seconds, spent.Seconds()/float64(t.repeats))
	}
	return err
}

func (t *timer) speed(bytes int) float64 {
	slices.Sort(t.seconds)
	return 2 * float64(bytes) / t.seconds[len(t.seconds)/2] / 1e9
}
