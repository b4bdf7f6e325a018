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
	conformance.Run(t, open(t, "cuda", cuda.Devices, cuda.Open), conformance.Full)
}

func TestConformanceOpenCL(t *testing.T) {
	device, effort := open(t, "opencl", opencl.Devices, opencl.Open), conformance.Full
	t.Log(device.Info().Name)
	if strings.Contains(device.Info().Name, "Oclgrind") {
		effort = conformance.Simulated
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
