package main

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gpuarr/internal/engine"
	"gpuarr/internal/expr"
	"gpuarr/internal/testenv"
)

// TestAgainstNumPy runs the sections of testdata/differential. GPUARR_TEST_SEED picks
// other cases, and GPUARR_TEST_EFFORT multiplies their number.
func TestAgainstNumPy(t *testing.T) {
	python, err := testenv.Python()
	testenv.Skip(t, "numpy", err)
	var table []map[string]any
	for _, f := range slices.Concat(expr.Functions(), expr.Special()) {
		table = append(table, map[string]any{"Name": f.Name, "Arity": f.Arity, "ULP": f.ULP, "ComplexULP": expr.ComplexULP})
	}
	functions, err := json.Marshal(table)
	succeed(t, err)
	effort, err := strconv.Atoi(cmp.Or(os.Getenv("GPUARR_TEST_EFFORT"), "1"))
	succeed(t, err)
	// A compiler takes most of the time on the other devices.
	for section, sizes := range map[string][2]int{
		"functions": {24, 1}, "reductions": {28, 1}, "chains": {500, 8}, "loops": {10, 1},
		"linalg":     {95, 2},
		"order":      {250, 2},
		"corners":    {1500, 0},
		"everyday":   {800, 3},
		"python":     {100, 0},
		"programs":   {100, 0},
		"language":   {6, 0},
		"statements": {60, 0},
		"inner":      {80, 0},
		"columns":    {40, 0},
		"replays":    {74, 0},
	} {
		t.Run(section, func(t *testing.T) {
			onDevices(t, "cpu opencl cuda", func(l *lab) {
				size := sizes[min(len(strings.TrimPrefix(l.device, "cpu")), 1)] * effort
				if size == 0 {
					l.Skip("the device plays no part")
				}
				command := exec.Command(python, "-B", repository(t, "cmd/gpuarr/testdata/differential"), section,
					cmp.Or(os.Getenv("GPUARR_TEST_SEED"), "1"), strconv.Itoa(size), string(functions))
				// The threads of OpenBLAS spin while they wait, which is slow on a busy machine.
				command.Dir, command.Env = l.dir, append(slices.Clip(l.env), "OPENBLAS_NUM_THREADS=1")
				// With these instructions, NumPy 2.5 can leave float16 with many ties unsorted.
				command.Env = append(command.Env, "NPY_DISABLE_CPU_FEATURES=AVX512_ICL AVX512_SPR")
				if l.device != "cpu" { // or arrays this small would stay on the host
					command.Env = append(command.Env, engine.LazyVariable+"=1")
				}
				out, err := command.CombinedOutput()
				if l.Logf("%s", out); err != nil {
					l.Fatal(err)
				}
			})
		})
	}
}
