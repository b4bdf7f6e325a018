package gpu

import "testing"

// counted is Memory that keeps count of how much there is.
type counted struct {
	size  int
	total *int
}

func (m counted) Free() error {
	*m.total -= m.size
	return nil
}

func TestThePoolKeepsOnlyItsSpareBeyondThePeak(t *testing.T) {
	for _, c := range []struct{ spare, allocations, most int }{{0, 6, 100}, {59, 6, 100}, {60, 2, 160}} {
		var total, most, allocations, waits int
		p := pool{spare: c.spare, finish: func() error { waits++; return nil }}
		for _, size := range []int{100, 60, 100, 60, 100, 60} {
			memory, err := p.take(size)
			if memory == nil {
				memory, total, allocations = counted{size, &total}, total+size, allocations+1
			}
			most = max(most, total)
			if err != nil || p.give(&buffer{Memory: memory, size: size}, true) != nil {
				t.Fatal("the pool failed")
			}
		}
		if allocations != c.allocations || most != c.most || waits != allocations-len(p.idle) {
			t.Errorf("with %d spare: %d allocations, %d bytes at most, and %d waits", c.spare, allocations, most, waits)
		}
	}
}
