package eager

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// crew shares the work of one statement among threads. Such work takes microseconds, less than waking
// a thread does, so a helper watches for the next job for a while before it sleeps.
// It does not yield meanwhile, as it would then go on with another core, whose cache has other parts of the arrays.
type crew struct {
	threads int
	helpers []*helper
	group   sync.WaitGroup
	resting atomic.Bool // no job is coming soon
}

type helper struct {
	machine
	next   atomic.Pointer[job]
	asleep atomic.Bool
	wake   chan struct{}
}

// job is work in numbered parts. Each thread starts with the parts that it had last time, whose
// memory is in its cache, and then takes any that are left. So nobody waits for a thread that is late.
type job struct {
	// prepare is called before a helper's first part. The caller's own machine is ready already.
	prepare func(m *machine)
	work    func(m *machine, part int)
	threads int
	taken   []atomic.Bool
	left    atomic.Int64
	failure atomic.Pointer[any]
}

const (
	// A thread is worth having for this much work, in additions.
	workPerThread = 48 << 10
	// Several parts for each thread even out their speeds.
	partsPerThread = 4
	watchTime      = 300 * time.Microsecond
	// A helper reads the clock after this many looks. After patience, the caller lets run any helper that has lost its core.
	looks, patience = 2000, 100000
)

// threadsFor returns how many threads some work is worth, which can be cut into some parts at most.
func (c *crew) threadsFor(work, parts int) int {
	return max(min(c.threads, work/workPerThread, parts), 1)
}

// run calls work with consecutive ranges of the numbers below count, on some threads.
func (c *crew) run(own *machine, threads, count int, prepare func(*machine), work func(m *machine, first, end int)) {
	parts := min(threads*partsPerThread, count)
	j := &job{prepare: prepare, threads: threads, taken: make([]atomic.Bool, parts)}
	j.work = func(m *machine, part int) { work(m, part*count/parts, (part+1)*count/parts) }
	j.left.Store(int64(parts))
	c.resting.Store(false)
	for len(c.helpers) < threads-1 {
		h, number := &helper{wake: make(chan struct{}, 1)}, len(c.helpers)+1
		c.helpers = append(c.helpers, h)
		c.group.Go(func() { h.serve(number, &c.resting) })
	}
	for _, h := range c.helpers[:threads-1] {
		h.next.Store(j)
		if h.asleep.Load() {
			select {
			case h.wake <- struct{}{}:
			default:
			}
		}
	}
	j.help(own, 0)
	for i := 1; j.left.Load() > 0; i++ {
		if i%patience == 0 {
			runtime.Gosched()
		}
	}
	for _, h := range c.helpers[:threads-1] {
		h.next.CompareAndSwap(j, nil)
	}
	if cause := j.failure.Load(); cause != nil {
		panic(*cause)
	}
}

// help does the parts that nobody has taken, as the thread of some number.
func (j *job) help(m *machine, thread int) {
	done := 0
	defer func() {
		if cause := recover(); cause != nil {
			j.failure.Store(&cause)
			for part := range j.taken {
				if j.taken[part].CompareAndSwap(false, true) {
					done++
				}
			}
		}
		j.left.Add(-int64(done))
	}()
	parts := len(j.taken)
	start, end := thread*parts/j.threads, (thread+1)*parts/j.threads
	for i := range parts {
		part := start + i
		if part >= end { // another's, from the end that it reaches last
			part = (start + parts - 1 - (part - end)) % parts
		}
		if j.taken[part].Load() || !j.taken[part].CompareAndSwap(false, true) {
			continue
		}
		done++
		if done == 1 && thread > 0 {
			j.prepare(m)
		}
		j.work(m, part)
	}
}

func (h *helper) serve(number int, resting *atomic.Bool) {
	for j := h.await(resting); j != nil; j = h.await(resting) {
		j.help(&h.machine, number)
		h.release()
	}
}

// await returns the next job, or nil once the crew has been dismissed.
func (h *helper) await(resting *atomic.Bool) *job {
	for {
		for start := time.Now(); time.Since(start) < watchTime; {
			for range looks {
				if j := h.next.Load(); j != nil && h.next.CompareAndSwap(j, nil) {
					return j
				}
			}
			if resting.Load() {
				break
			}
		}
		h.asleep.Store(true)
		if h.next.Load() == nil {
			if _, open := <-h.wake; !open {
				return nil
			}
		}
		h.asleep.Store(false)
	}
}

// dismiss ends the helpers' goroutines.
func (c *crew) dismiss() {
	for _, h := range c.helpers {
		close(h.wake)
	}
	c.group.Wait()
	c.helpers = nil
}
