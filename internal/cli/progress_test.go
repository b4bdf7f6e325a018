package cli

import (
	"testing"
	"time"

	"gpuarr/internal/units"
)

func TestProgressLine(t *testing.T) {
	for _, c := range []struct {
		done, columns int
		want          string
	}{
		{0, 0, "[                        ]   0% of 4 GiB"},
		{units.GiB, 0, "[======                  ]  25% of 4 GiB, 32 MiB/s, 1m36s left"},
		{units.GiB, 47, "[==      ]  25% of 4 GiB, 32 MiB/s, 1m36s left"},
		{units.GiB, 36, " 25% of 4 GiB, 32 MiB/s, 1m36s left"},
		{units.GiB, 5, " 25%"},
		{8 * units.GiB, 0, "[========================] 100% of 4 GiB, 256 MiB/s, 0s left"},
	} {
		if got := progressLine(c.done, 4*units.GiB, 32*time.Second, c.columns); got != c.want {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}
