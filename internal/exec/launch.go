package exec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/plan"
)

func (r *run) guarded(o *graph.Operand) backend.Guarded { return r.places[o].Buffer.(backend.Guarded) }

func (r *run) launch(step plan.Launch) error {
	started, err := r.device()
	if err != nil {
		return err
	}
	device, ok := started.(backend.Programmable)
	if !ok {
		return errors.New("internal error: the device runs no kernels")
	}
	c := step.Call
	outcome, err := r.launches(device, c)
	if err == nil {
		outcome.Wrong, err = r.verdict(device, c)
	}
	if err == nil && step.Against != nil {
		outcome.Differs, err = r.difference(device, c, step.Against)
	}
	switch {
	case err != nil && c.Label != "":
		return fmt.Errorf("with %s: %w", c.Label, err)
	case err == nil && c.Report != nil:
		return c.Report(outcome)
	}
	return err
}

// coldLaunches is the most that are timed with a flushed cache.
const coldLaunches = 5

// launches runs a call once, which also warms the device up, and then its timed
// repeats. The arrays are put back before each, so the last leaves what the first did.
func (r *run) launches(device backend.Programmable, c *graph.Call) (outcome graph.Outcome, err error) {
	args := kernel.MapArrays(c.Args, func(arg any) any {
		switch o, ok := arg.(*graph.Operand); {
		case !ok:
			return arg
		case o.Image != nil:
			return backend.Image{Buffer: r.guarded(o), Image: *o.Image}
		default:
			return r.guarded(o)
		}
	})
	if c.Repeats == 0 {
		_, err := device.Launch(c.Function, c.Geometry, args, backend.PlainLaunch)
		if err != nil {
			return outcome, err
		}
		return outcome, r.checkGuards(c)
	}
	originals := backups{device: device}
	defer func() { err = cmp.Or(err, originals.free()) }()
	for _, o := range c.Arguments() {
		if o.Param.Writable() {
			err = cmp.Or(err, originals.add(r.guarded(o)))
		}
	}
	repeat := func(mode backend.LaunchMode, count int) (times []time.Duration) {
		for err == nil && len(times) < count {
			var spent time.Duration
			err = originals.restore()
			if err == nil {
				spent, err = device.Launch(c.Function, c.Geometry, args, mode)
			}
			times = append(times, spent)
		}
		return times
	}
	repeat(backend.WarmUpLaunch, 1)
	if err != nil {
		return outcome, err
	}
	err = r.checkGuards(c)
	outcome.ColdTimes = repeat(backend.ColdLaunch, min(c.Repeats, coldLaunches))
	if errors.Is(err, backend.ErrNoColdTime) {
		outcome.ColdTimes, err = nil, nil
	}
	outcome.Times = repeat(backend.TimedLaunch, c.Repeats)
	if err != nil {
		return outcome, err
	}
	outcome.Rating = device.Rate(c.Function, c.Geometry)
	return outcome, r.checkGuards(c)
}

// backups are copies of arrays on the device.
type backups struct {
	device         backend.Backend
	arrays, copies []backend.Buffer
}

func (b *backups) add(array backend.Buffer) error {
	if slices.Contains(b.arrays, array) { // two parameters may share an array
		return nil
	}
	room, err := b.device.Alloc(array.Size())
	if err != nil {
		return err
	}
	b.arrays, b.copies = append(b.arrays, array), append(b.copies, room)
	return b.device.Copy(backend.Whole(room), backend.Whole(array))
}

func (b *backups) restore() (err error) {
	for i, array := range b.arrays {
		err = cmp.Or(err, b.device.Copy(backend.Whole(array), backend.Whole(b.copies[i])))
	}
	return err
}

func (b *backups) free() (err error) {
	for _, room := range b.copies {
		err = cmp.Or(err, room.Free())
	}
	return err
}

// checkGuards reports the breach that is nearest to its array. A long overrun
// may reach the bands of other arrays, but it starts beside its own.
func (r *run) checkGuards(c *graph.Call) error {
	var culprit *graph.Operand
	at, least := 0, 0
	for _, o := range c.Arguments() {
		offset, found, err := r.guarded(o).Breach()
		if err != nil {
			return err
		}
		distance := offset - o.Size()
		if offset < 0 {
			distance = -offset
		}
		if found && (culprit == nil || distance < least) {
			culprit, at, least = o, offset, distance
		}
	}
	if culprit == nil {
		return nil
	}
	width := cmp.Or(culprit.Param.Type.Size, culprit.Initial.DType().Size, 1)
	side, index := "past the end", at/width
	if at < 0 {
		side, index = "before the start", (at+1)/width-1
	}
	return errs.WithHint(fmt.Errorf("%s wrote %s of %s: at index %d, and its length is %d; nothing was saved",
		c.Function.Name, side, culprit.Param.Name, index, culprit.Size()/width), "the launch had %v; check the kernel's bounds", c.Geometry)
}
