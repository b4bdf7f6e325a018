package gpu_test

import (
	"os"
	"os/exec"
	"path/filepath"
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
	conformance.Run(t, device, effort)
}

// Oclgrind checks every access and barrier. The loader reads its list of
// platforms once, so the suite runs in a process of its own.
func TestConformanceUnderOclgrind(t *testing.T) {
	const library = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
	_, err := os.Stat(library)
	testenv.Skip(t, "oclgrind", err)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "oclgrind.icd"), []byte(library), 0o644); err != nil {
		t.Fatal(err)
	}
	log := filepath.Join(dir, "log")
	child := exec.Command(os.Args[0], "-test.run=^TestConformanceOpenCL$", "-test.v")
	child.Env = append(os.Environ(), "OCL_ICD_VENDORS="+dir, "OCLGRIND_LOG="+log, "OCLGRIND_DATA_RACES=1", testenv.RequireVariable+"=opencl")
	// Where a vector is built and stored in one function, Oclgrind first stores an undefined
	// one, and so sees a race where overlapping tiles write the same bytes.
	child.Env = append(child.Env, "OCLGRIND_BUILD_OPTIONS=-Dalways_inline=noinline")
	if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "Oclgrind") {
		t.Fatalf("%v\n%s", err, out)
	}
	// Oclgrind reports in its log alone; the exit status stays zero.
	if faults, err := os.ReadFile(log); err != nil || len(faults) > 0 {
		t.Errorf("%v\n%.3000s", err, faults)
	}
}

func TestEmbeddedPTXIsCurrent(t *testing.T) {
	_, err := cuda.BuiltinPTX("empty", "")
	testenv.Skip(t, "nvrtc", err)
	for _, b := range gpu.Builtins {
		if ptx, err := cuda.BuiltinPTX(string(b), b.Source()); err != nil {
			t.Error(err)
		} else if ptx != b.PTX() {
			t.Errorf("%s.ptx is stale: run go generate ./internal/backend/gpu", b)
		}
	}
}
