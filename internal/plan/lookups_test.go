package plan

import (
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/dtype"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/units"
)

func TestAGPUHoldsAFileThatManyItemsAreTakenFrom(t *testing.T) {
	capacity := func() (backend.Capacity, error) {
		return backend.Capacity{Free: 8 * units.GiB, Largest: 8 * units.GiB}, nil
	}
	for name, c := range map[string]struct {
		indices, deviceMemory int
		held                  bool
	}{
		"many":    {1 << 24, 0, true},
		"few":     {1000, 0, false},
		"no room": {1 << 24, 64 * units.MiB, false},
	} {
		values := input(local, 1<<26)
		indices := graph.Dense(&file{local, 8 * c.indices}, dtype.Int64, layout.Shape{c.indices})
		limits := Limits{Memory: units.GiB, DeviceMemory: c.deviceMemory, Threads: 8, Discrete: true, Capacity: capacity}
		if p, _ := plannedWithin(t, ops.TakeRows(values, indices), local, limits); (p.Access[values.Data] == OnDevice) != c.held {
			t.Errorf("%s:\n%v", name, p)
		}
	}
}
