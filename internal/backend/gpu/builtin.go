package gpu

import (
	"embed"
	"fmt"
	"sync"

	"gpuarr/internal/backend"
)

//go:generate go run ../../../scripts/genptx kernels

//go:embed kernels
var kernelFiles embed.FS

// Builtin names one of gpuarr's own programs. Its source is valid as both
// OpenCL C and CUDA C++, and its PTX is generated from that and committed, so
// that CUDA needs the driver alone.
type Builtin string

// The built-in programs.
const (
	copyProgram Builtin = "copy"
	castProgram Builtin = "cast"
	joinProgram Builtin = "join"
)

// Builtins lists every built-in program.
var Builtins = []Builtin{copyProgram, castProgram, joinProgram}

// Source returns the program's text.
func (b Builtin) Source() string {
	return kernelFile("portable.h") + kernelFile("words.h") + "#line 1 \"" + string(b) + ".cl\"\n" + kernelFile(string(b)+".cl")
}

// The CUDA architectures that the programs are compiled for: the oldest of CUDA 12, and the first with Limits.AsyncLoads.
const (
	OldestArchitecture = 50
	AsyncArchitecture  = 80
)

// Architectures lists those that the program has PTX for, the oldest first.
func (b Builtin) Architectures() []int {
	if b == copyProgram {
		return []int{OldestArchitecture, AsyncArchitecture}
	}
	return []int{OldestArchitecture}
}

// PTXName returns the name of the file that has the program compiled for a device of some architecture.
func (b Builtin) PTXName(device int) string {
	newest := OldestArchitecture
	for _, architecture := range b.Architectures() {
		if architecture <= device {
			newest = architecture
		}
	}
	return fmt.Sprintf("%s.sm_%d.ptx", b, newest)
}

// PTX returns what that file holds.
func (b Builtin) PTX(device int) string { return kernelFile(b.PTXName(device)) }

func kernelFile(name string) string {
	text, _ := kernelFiles.ReadFile("kernels/" + name) // a missing file shows as a missing kernel
	return string(text)
}

// builtins loads programs and their kernels on first use.
type builtins struct {
	mu        sync.Mutex
	modules   map[Builtin]Module
	functions map[string]loadedKernel
}

// loadedKernel is a built-in or generated kernel, once it is loaded.
type loadedKernel struct {
	function Function
	limits   GroupLimits
}

// kernel returns the kernel that is kept under a key. The first time, it looks name up in the module that load gives.
func (d *Device) kernel(key, name string, load func() (Module, error)) (loadedKernel, error) {
	d.builtins.mu.Lock()
	defer d.builtins.mu.Unlock()
	if k, ok := d.builtins.functions[key]; ok {
		return k, nil
	}
	defer d.profile.Start(backend.PhaseCompile)()
	module, err := load()
	if err != nil {
		return loadedKernel{}, err
	}
	function, err := module.Function(name)
	if err != nil {
		return loadedKernel{}, err
	}
	limits, err := module.GroupLimits(function)
	if err == nil {
		d.builtins.functions[key] = loadedKernel{function, limits}
	}
	return loadedKernel{function, limits}, err
}

func (d *Device) builtin(program Builtin, name string) (loadedKernel, error) {
	return d.kernel(name, name, func() (Module, error) {
		if module := d.builtins.modules[program]; module != nil {
			return module, nil
		}
		module, err := d.driver.Builtin(program)
		if err == nil {
			d.builtins.modules[program], d.programs = module, append(d.programs, module)
		}
		return module, err
	})
}
