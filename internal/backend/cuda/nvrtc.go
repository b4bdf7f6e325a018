package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"gpuarr/internal/dylib"
	"gpuarr/internal/errs"
)

type (
	nvrtcResult  int32
	nvrtcProgram uintptr
)

var nvrtc struct {
	Version           func(major, minor *int32) nvrtcResult       `sym:"nvrtcVersion"`
	GetErrorString    func(r nvrtcResult) string                  `sym:"nvrtcGetErrorString"`
	DestroyProgram    func(p *nvrtcProgram) nvrtcResult           `sym:"nvrtcDestroyProgram"`
	GetProgramLogSize func(p nvrtcProgram, size *int) nvrtcResult `sym:"nvrtcGetProgramLogSize"`
	GetProgramLog     func(p nvrtcProgram, log *byte) nvrtcResult `sym:"nvrtcGetProgramLog"`
	GetPTXSize        func(p nvrtcProgram, size *int) nvrtcResult `sym:"nvrtcGetPTXSize"`
	GetPTX            func(p nvrtcProgram, ptx *byte) nvrtcResult `sym:"nvrtcGetPTX"`

	CreateProgram  func(p *nvrtcProgram, source, name string, headers int32, texts, names **byte) nvrtcResult `sym:"nvrtcCreateProgram"`
	CompileProgram func(p nvrtcProgram, count int32, options **byte) nvrtcResult                              `sym:"nvrtcCompileProgram"`
}

// LoadNVRTC loads NVIDIA's run-time compiler, which needs no GPU.
var LoadNVRTC = sync.OnceValue(func() error {
	if err := dylib.Load(&nvrtc, "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"); err != nil {
		return errs.WithHint(fmt.Errorf("no CUDA compiler: %w", err), "install NVRTC, which is part of the CUDA toolkit")
	}
	return nil
})

func (r nvrtcResult) check() error {
	if r == 0 {
		return nil
	}
	return fmt.Errorf("NVRTC: %s", nvrtc.GetErrorString(r))
}

// The built-in kernels are compiled by the first CUDA 12 for its oldest
// architecture, since a driver accepts PTX from older compilers but not from newer ones.
const (
	builtinCompiler     = "12.0"
	builtinArchitecture = "compute_50"
)

// BuiltinPTX compiles the source of a built-in program to the PTX that is committed beside it.
func BuiltinPTX(name, source string) (string, error) {
	if err := LoadNVRTC(); err != nil {
		return "", err
	}
	var major, minor int32
	if err := nvrtc.Version(&major, &minor).check(); err != nil {
		return "", err
	}
	if version := fmt.Sprintf("%d.%d", major, minor); version != builtinCompiler {
		return "", fmt.Errorf("the built-in kernels take NVRTC %s, not %s", builtinCompiler, version)
	}
	return compilePTX(name, source, "--gpu-architecture="+builtinArchitecture)
}

func compilePTX(name, source string, options ...string) (string, error) {
	var p nvrtcProgram
	if err := nvrtc.CreateProgram(&p, source, name, 0, nil, nil).check(); err != nil {
		return "", err
	}
	defer nvrtc.DestroyProgram(&p)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pointers := make([]*byte, len(options))
	for i, option := range options {
		pointers[i] = dylib.CString(option)
		pinner.Pin(pointers[i])
	}
	if err := nvrtc.CompileProgram(p, int32(len(pointers)), unsafe.SliceData(pointers)).check(); err != nil {
		log, _ := fetch(p, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog)
		return "", fmt.Errorf("%w\n%s", err, log)
	}
	return fetch(p, nvrtc.GetPTXSize, nvrtc.GetPTX)
}

func fetch(p nvrtcProgram, getSize func(nvrtcProgram, *int) nvrtcResult, get func(nvrtcProgram, *byte) nvrtcResult) (string, error) {
	var size int
	r := getSize(p, &size)
	text := make([]byte, size+1)
	r = cmp.Or(r, get(p, &text[0]))
	return dylib.Text(text), r.check()
}
