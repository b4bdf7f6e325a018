package host

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"gpuarr/internal/units"
)

// LimitGarbage has the collector run sooner as the heap grows. By default a heap doubles between
// collections, and one that describes many thousands of files would then break a budget with its garbage.
func LimitGarbage() {
	if os.Getenv("GOGC") == "" {
		watchHeap()
	}
}

// watchHeap sets the pace after the next collection, and so on after each.
func watchHeap() {
	runtime.AddCleanup(new([4]*byte), func(struct{}) {
		const garbage, leastPercent = 8 * units.MiB, 10
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(max(100*garbage/max(int(live[0].Value.Uint64()), garbage), leastPercent))
		watchHeap()
	}, struct{}{})
}
