package exec

import (
	"sync"

	"gpuarr/internal/host"
)

// turns makes numbered tiles use a pipe one at a time and in order. A nil *turns imposes no order.
type turns struct {
	changed sync.Cond
	next    int
	failure error
}

func newTurns() *turns { return &turns{changed: sync.Cond{L: new(sync.Mutex)}} }

// take runs f when all lower numbers have had their turn. Once one has failed,
// the rest get its error instead.
func (t *turns) take(number int, f func() error) error {
	if t == nil {
		return host.Guard(f)
	}
	t.changed.L.Lock()
	defer t.changed.L.Unlock()
	for t.next != number && t.failure == nil {
		t.changed.Wait()
	}
	if t.failure == nil {
		t.failure = host.Guard(f)
		t.next++
		t.changed.Broadcast()
	}
	return t.failure
}
