package cpu

import (
	"time"

	"gpuarr/internal/backend"
)

// Join implements backend.Joiner.
func (d *Device) Join(dst backend.View, axis int, parts []backend.View) error {
	for band, part := range backend.Bands(dst, axis, parts) {
		if err := d.Copy(band, part); err != nil {
			return err
		}
	}
	return nil
}

// TimeJoin implements backend.Joiner.
func (d *Device) TimeJoin(dst backend.View, axis int, parts []backend.View, repeats int) (time.Duration, error) {
	return timeRepeats(repeats, func() error { return d.Join(dst, axis, parts) })
}
