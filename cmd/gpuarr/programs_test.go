package main

import (
	"os/exec"
	"slices"
	"testing"

	"gpuarr/internal/engine"
	"gpuarr/internal/testenv"
)

// The benchmark checks each of its programs against NumPy. They are small here, so each runs both at once and by plans.
func TestTheBenchmarksProgramsGiveNumPysResults(t *testing.T) {
	python, err := testenv.Python()
	testenv.Skip(t, "numpy", err)
	onDevices(t, "cpu cuda", func(l *lab) {
		for _, lazy := range []string{"", "1"} {
			command := exec.Command(python, "-B", repository(t, "scripts/bench_programs.py"), "--size", "test")
			command.Env = slices.Concat(l.env, []string{engine.LazyVariable + "=" + lazy})
			if out, err := command.CombinedOutput(); err != nil {
				l.Errorf("with %s=%s: %v\n%s", engine.LazyVariable, lazy, err, out)
			}
		}
	})
}
