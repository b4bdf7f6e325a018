//go:build !linux || cpuonly

package dylib

import (
	"errors"

	"gpuarr/internal/errs"
)

// Supported reports whether this build can load libraries at all.
const Supported = false

// Load always fails.
func Load(any, ...string) error {
	return errs.WithHint(errors.New("this build of gpuarr is for the CPU only"), "GPUs need the standard build, on Linux")
}

// RestoreSignals has nothing to undo.
func RestoreSignals() {}
