package gpu_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/conformance"
	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/backend/opencl"
	"gpuarr/internal/testenv"
	"gpuarr/internal/units"
)

func open(t *testing.T, name string, devices func() ([]backend.Info, error), open func(int) (gpu.Driver, error)) *gpu.Device {
	t.Helper()
	_, err := devices()
	testenv.Skip(t, name, err)
	driver, err := open(0)
	if err != nil {
		t.Fatal(err)
	}
	return gpu.New(driver, backend.Options{Threads: 4})
}

func TestConformanceCUDA(t *testing.T) {
	conform(t, open(t, "cuda", cuda.Devices, cuda.Open))
}

func TestConformanceOpenCL(t *testing.T) {
	conform(t, open(t, "opencl", opencl.Devices, opencl.Open))
}

func conform(t *testing.T, device *gpu.Device) {
	info, effort := device.Info(), conformance.Full
	t.Log(info.Name)
	switch {
	case strings.Contains(info.Name, "Oclgrind"):
		effort = conformance.Simulated
	case info.MemoryBytes < 24*units.GiB: // OpenCL promises a quarter of it in one piece
		effort = conformance.Modest
	}
	t.Run("AnyTile", func(t *testing.T) {
		drawing := &gpu.AnyTile{Device: device, Rand: rand.New(rand.NewPCG(1, 2))}
		conformance.RunRandomCopies(t, drawing, effort)
		t.Log(drawing.Compounds, "tiles had a compound axis")
		if drawing.Compounds < effort.RandomCopies/50 {
			t.Error("that is too few")
		}
	})
	conformance.Run(t, device, effort)
}

// conformOn runs the suite on the platform in a library, whose device has the given name.
// The loader reads its list of platforms once, so that takes a process of its own.
func conformOn(t *testing.T, library, name string, env ...string) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "only.icd"), []byte(library), 0o644); err != nil {
		t.Fatal(err)
	}
	child := exec.Command(os.Args[0], "-test.run=^TestConformanceOpenCL$", "-test.v")
	child.Env = slices.Concat(os.Environ(), env, []string{"OCL_ICD_VENDORS=" + dir, testenv.RequireVariable + "=opencl"})
	if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), name) {
		t.Fatalf("%v\n%.3000s", err, out)
	}
}

// Mesa's software device has no float64 and little local memory.
func TestConformanceOnRusticl(t *testing.T) {
	library, err := os.ReadFile("/etc/OpenCL/vendors/rusticl.icd")
	testenv.Skip(t, "rusticl", err)
	conformOn(t, string(library), "llvmpipe", "RUSTICL_ENABLE=llvmpipe", "LP_CL=1")
}

// Oclgrind checks every access and barrier.
func TestConformanceUnderOclgrind(t *testing.T) {
	const library = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
	_, err := os.Stat(library)
	testenv.Skip(t, "oclgrind", err)
	log := filepath.Join(t.TempDir(), "log")
	// Where a vector is built and stored in one function, Oclgrind first stores an undefined
	// one, and so sees a race where overlapping tiles write the same bytes.
	conformOn(t, library, "Oclgrind", "OCLGRIND_LOG="+log, "OCLGRIND_DATA_RACES=1", "OCLGRIND_BUILD_OPTIONS=-Dalways_inline=noinline")
	// Oclgrind reports in its log alone; the exit status stays zero.
	if faults, err := os.ReadFile(log); err != nil || len(faults) > 0 {
		t.Errorf("%v\n%.3000s", err, faults)
	}
}

func TestEmbeddedPTXIsCurrent(t *testing.T) {
	_, err := cuda.BuiltinPTX("empty", "", gpu.OldestArchitecture)
	testenv.Skip(t, "nvrtc", err)
	for _, b := range gpu.Builtins {
		for _, architecture := range b.Architectures() {
			if ptx, err := cuda.BuiltinPTX(string(b), b.Source(), architecture); err != nil {
				t.Error(err)
			} else if ptx != b.PTX(architecture) {
				t.Errorf("%s is stale: run go generate ./internal/backend/gpu", b.PTXName(architecture))
			}
		}
	}
}
