package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/dylib"
	"gpuarr/internal/testenv"
)

// onFakeCUDA returns a lab with the driver of testdata/drivers, and with NVRTCs in folders named after their versions.
func onFakeCUDA(t *testing.T) *lab {
	_, err := exec.LookPath("cc")
	testenv.Skip(t, "cc", err)
	if !dylib.Supported {
		t.Skip("this build loads no drivers")
	}
	l := onCPU(t)
	l.buildFake("cuda.c", "api.go", "driver/libcuda.so.1")
	for version, architectures := range map[string]string{"12.0": "50,61,75,80,90", "12.8": "50,61,75,80,90,120", "13.0": "75,80,90,120"} {
		major, minor, _ := strings.Cut(version, ".")
		l.buildFake("nvrtc.c", "nvrtc.go", version+"/libnvrtc.so."+major, "-DMAJOR="+major, "-DMINOR="+minor, "-DARCHITECTURES="+architectures)
	}
	l.must(os.Mkdir(filepath.Join(l.dir, "broken"), 0o755))
	l.write("broken/libnvrtc.so.12", []byte("no library"))
	return l
}

// buildFake compiles a library. Any function of some bindings that its source lacks does nothing, and succeeds.
func (l *lab) buildFake(source, bindings, library string, flags ...string) {
	text, err := os.ReadFile(repository(l.T, "internal/backend/cuda/"+bindings))
	l.must(err)
	var rest strings.Builder
	for _, symbol := range regexp.MustCompile(`sym:"(\w+)"`).FindAllSubmatch(text, -1) {
		fmt.Fprintf(&rest, "__attribute__((weak)) long %s(void) { return 0; }\n", symbol[1])
	}
	library = filepath.Join(l.dir, library)
	l.must(os.MkdirAll(filepath.Dir(library), 0o755))
	cc := exec.Command("cc", append(flags, "-shared", "-fPIC", "-o", library, "testdata/drivers/"+source, "-x", "c", "-")...)
	cc.Stdin = strings.NewReader(rest.String())
	if out, err := cc.CombinedOutput(); err != nil {
		l.Fatalf("%v\n%s", err, out)
	}
}

// with returns the lab with some of its NVRTCs on the loader's path, and more variables.
// A single NVRTC is also named, which hides any that the machine has.
func (l lab) with(nvrtcs string, variables ...string) *lab {
	folders := strings.Fields("driver " + nvrtcs)
	for i, name := range folders {
		folders[i] = filepath.Join(l.dir, name)
	}
	named := ""
	if len(folders) == 2 {
		named = folders[1]
	}
	l.env = slices.Concat(l.env, variables, []string{"LD_LIBRARY_PATH=" + strings.Join(folders, ":"), cuda.NVRTCVariable + "=" + named})
	return &l
}

func TestNVRTCIsChosenForTheGPUAndItsDriver(t *testing.T) {
	l := onFakeCUDA(t)
	l.write("k.cu", []byte("__global__ void k(float *x) {}"))
	l.write("more.cu", []byte("__device__ void f() {}"))
	for _, c := range []struct{ nvrtcs, arch, driver, files, want string }{
		{"13.0 12.8", "80", "13000", "k.cu", "compiled by 13.0"},
		{"13.0 12.8", "61", "13000", "k.cu", "compiled by 12.8"},
		{"13.0 12.8", "80", "12040", "k.cu", "compiled by 12.8"},
		{"broken 12.0", "80", "13000", "k.cu", "compiled by 12.0"},
		{"12.8 12.0", "80", "12040", "k.cu more.cu", "compiled by 12.0"},
		{"12.8", "80", "12040", "k.cu more.cu", "compiled by 12.8"},
		{"12.8 12.0", "95", "12040", "k.cu", "compiled by 12.0"},
		{"12.8", "95", "12040", "k.cu", "gives only PTX for it, which is too new for a driver for CUDA 12.4"},
		{"13.0", "61", "13000", "k.cu", "compiles for sm_75 and later\nhint: install NVRTC 12,"},
		{"13.0", "80", "12040", "k.cu", "newer than the driver, which is for CUDA 12.4\nhint: install NVRTC 12,"},
	} {
		l.with(c.nvrtcs, "FAKE_ARCH="+c.arch, "FAKE_DRIVER="+c.driver).refuses("kernel -d cuda x=[1] "+c.files, c.want)
	}
	l.with("13.0 12.0").refuses("kernel k.cu --describe --arch sm_61", "compiled by 12.0")
	l.with("12.0 13.0").refuses("kernel k.cu --describe --arch sm_120", "compiled by 13.0")
}

func TestAutoAvoidsAGPUThatCannotDoTheWork(t *testing.T) {
	l := onFakeCUDA(t)
	l.write("s.py", []byte(stencil))
	for _, c := range []struct{ nvrtcs, setting, want string }{
		{"13.0", "FAKE_ARCH=80", "cuda"},
		{"13.0 12.8", "FAKE_DRIVER=12040", "cuda"},
		{"13.0", "FAKE_DRIVER=12040", "cpu"},
		{"13.0", "FAKE_ARCH=61", "cpu"},
		{"broken", "FAKE_ARCH=80", "cpu"},
		{"13.0", "FAKE_FREE=1000000", "cpu"},
	} {
		plan := l.with(c.nvrtcs, c.setting, "GOMAXPROCS=2").output("run s.py side=4096 steps=2000 --explain -d auto")
		if !strings.Contains(plan, "device: "+c.want) {
			t.Errorf("with NVRTC %s and %s:\n%.200s", c.nvrtcs, c.setting, plan)
		}
	}
	l.write("x.npy", array("f4", multiples(6, 1), 2, 3))
	l.with("12.0", "FAKE_DRIVER=11080").refuses("transpose x.npy -d cuda", "the driver is for CUDA 11.8", "525")
	if probes["opencl"]() == nil {
		plan := l.with("13.0", "FAKE_DRIVER=12040").output("map 'z = x;' x=x.npy -o z=z.npy --explain -d auto")
		l.says(plan, "device: opencl", "newer than the driver")
	}
}

func TestCUDAMemoryAndWatchdog(t *testing.T) {
	l := onFakeCUDA(t)
	x := array("f4", multiples(1<<22, 1))
	l.write("x.npy", x)
	l.with("13.0", "FAKE_FREE=300000").gives(x, "eval 'x[:]' x=x.npy -d cuda -o -")
	l.with("13.0", "FAKE_FREE=1").refuses("eval 'x[:]' x=x.npy -d cuda", "the smallest tile takes")

	l.write("k.ptx", []byte(".version 8.0\n.target sm_50\n.entry k(.param .u64 x) { ret; }"))
	const kernel = "kernel k.ptx --signature 'float* x' x=x.npy -d cuda --memory 8M"
	l.with("13.0").gives(x, kernel+" -o -")
	l.with("13.0", "FAKE_INTEGRATED=1").refuses(kernel, "of --memory")
	l.with("13.0", "FAKE_LAUNCH_ERROR=700").refuses(kernel, "k faulted")
	l.with("13.0", "FAKE_LAUNCH_ERROR=702").refuses(kernel, "k did not finish", "watchdog", "drives no display")
	l.with("13.0", "FAKE_LAUNCH_ERROR=702").refuses("eval 'x[::2]' x=x.npy -d cuda", "watchdog", "--device-memory")
}

func TestAutoWeighsThisMachine(t *testing.T) {
	l := onFakeCUDA(t)
	l.write("s.py", []byte(stencil))
	for _, c := range []struct{ cores, bus, want string }{{"32", "262144", "cuda"}, {"32", "8192", "cpu"}, {"1", "8192", "cuda"}} {
		plan := l.with("13.0", "GOMAXPROCS="+c.cores, "FAKE_BUS_WIDTH="+c.bus).output("run s.py side=4096 steps=2000 --explain -d auto")
		if !strings.Contains(plan, "device: "+c.want) {
			t.Errorf("with %s cores and a bus of %s bits:\n%.200s", c.cores, c.bus, plan)
		}
	}
}

// A launch fails here, which shows whether a loop that starts on the CPU with no plan has moved.
func TestAutoLeavesALoopThatWouldWaitForTheGPU(t *testing.T) {
	l := onFakeCUDA(t).with("13.0", "GOMAXPROCS=16", "FAKE_LAUNCH_ERROR=700")
	const loop = "a, b = ones(2_000_000), ones(2_000_000)\nfor i in range(100_000):\n a += b\n%s\n if i == 20: break\nprint(a.sum())"
	l.write("moves.py", fmt.Appendf(nil, loop, ""))
	l.refuses("run moves.py -d auto")
	l.write("stays.py", fmt.Appendf(nil, loop, " a[a.argmin()] = 0\n a[1:4] = 0\n a[5:9] = 1"))
	l.run("run stays.py -d auto")
	// The turns that an inner loop has left say nothing of how often earlier work will be repeated.
	l.write("ends.py", []byte("a, b = ones(2_000_000), ones(2_000_000)\nfor i in range(200): a += b\nfor i in range(20): a += b\nprint(a.sum())"))
	l.run("run ends.py -d auto")
}
