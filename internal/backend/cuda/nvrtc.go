package cuda

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"gpuarr/internal/dylib"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
)

type (
	nvrtcResult  int32
	nvrtcProgram uintptr
)

var nvrtc struct {
	Version           func(major, minor *int32) nvrtcResult         `sym:"nvrtcVersion"`
	GetErrorString    func(r nvrtcResult) string                    `sym:"nvrtcGetErrorString"`
	DestroyProgram    func(p *nvrtcProgram) nvrtcResult             `sym:"nvrtcDestroyProgram"`
	GetProgramLogSize func(p nvrtcProgram, size *int) nvrtcResult   `sym:"nvrtcGetProgramLogSize"`
	GetProgramLog     func(p nvrtcProgram, log *byte) nvrtcResult   `sym:"nvrtcGetProgramLog"`
	GetPTXSize        func(p nvrtcProgram, size *int) nvrtcResult   `sym:"nvrtcGetPTXSize"`
	GetPTX            func(p nvrtcProgram, ptx *byte) nvrtcResult   `sym:"nvrtcGetPTX"`
	GetCUBINSize      func(p nvrtcProgram, size *int) nvrtcResult   `sym:"nvrtcGetCUBINSize"`
	GetCUBIN          func(p nvrtcProgram, cubin *byte) nvrtcResult `sym:"nvrtcGetCUBIN"`

	GetNumSupportedArchs func(count *int32) nvrtcResult                               `sym:"nvrtcGetNumSupportedArchs"`
	GetSupportedArchs    func(archs *int32) nvrtcResult                               `sym:"nvrtcGetSupportedArchs"`
	AddNameExpression    func(p nvrtcProgram, name string) nvrtcResult                `sym:"nvrtcAddNameExpression"`
	GetLoweredName       func(p nvrtcProgram, name string, symbol **byte) nvrtcResult `sym:"nvrtcGetLoweredName"`

	CreateProgram  func(p *nvrtcProgram, source, name string, headers int32, texts, names **byte) nvrtcResult `sym:"nvrtcCreateProgram"`
	CompileProgram func(p nvrtcProgram, count int32, options **byte) nvrtcResult                              `sym:"nvrtcCompileProgram"`
}

// LoadNVRTC loads NVIDIA's run-time compiler, which needs no GPU.
func LoadNVRTC() error {
	t, err := findToolkit(0)
	if err != nil {
		return err
	}
	return t.load()
}

// loaded is the process's one NVRTC.
var loaded struct {
	sync.Once
	err error
}

func (t toolkit) load() error {
	loaded.Do(func() {
		// NVRTC asks the loader for its other half by name, which finds it off the path only if it is loaded already.
		halves, _ := filepath.Glob(filepath.Join(filepath.Dir(t.library), fmt.Sprintf("libnvrtc-builtins.so.%d.*", t.major)))
		for _, half := range halves {
			_ = dylib.Load(&struct{}{}, half) // if it is the one needed, compiling says so
		}
		if err := dylib.Load(&nvrtc, t.library); err != nil {
			loaded.err = errs.WithHint(fmt.Errorf("no CUDA compiler: %w", err), installNVRTC)
		}
	})
	return loaded.err
}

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
	major, minor, err := version()
	if err != nil {
		return "", err
	}
	if version := fmt.Sprintf("%d.%d", major, minor); version != builtinCompiler {
		return "", fmt.Errorf("the built-in kernels take NVRTC %s, not %s", builtinCompiler, version)
	}
	out, err := compile(name, source, "", "--gpu-architecture="+builtinArchitecture)
	return out.ptx, err
}

// output is what one compilation gives. There is a cubin only for a real architecture.
type output struct {
	ptx, log string
	cubin    []byte
	lowered  string // the symbol of the template's instance
}

// compile runs NVRTC, which is loaded. instance names a template to instantiate, or is "".
func compile(name, source, instance string, options ...string) (out output, err error) {
	var p nvrtcProgram
	if err := nvrtc.CreateProgram(&p, source, name, 0, nil, nil).check(); err != nil {
		return out, err
	}
	defer nvrtc.DestroyProgram(&p)
	if instance != "" {
		if err := nvrtc.AddNameExpression(p, instance).check(); err != nil {
			return out, err
		}
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	failure := nvrtc.CompileProgram(p, int32(len(options)), dylib.CStrings(&pinner, options)).check()
	fetch := func(getSize func(nvrtcProgram, *int) nvrtcResult, get func(nvrtcProgram, *byte) nvrtcResult) []byte {
		var size int
		if err = cmp.Or(err, getSize(p, &size).check()); size == 0 {
			return nil
		}
		data := make([]byte, size)
		err = cmp.Or(err, get(p, &data[0]).check())
		return data
	}
	out.log = tidy(dylib.Text(fetch(nvrtc.GetProgramLogSize, nvrtc.GetProgramLog)))
	if failure != nil {
		return out, &kernel.CompileError{Label: name, Log: cmp.Or(out.log, failure.Error())}
	}
	out.ptx, out.cubin = dylib.Text(fetch(nvrtc.GetPTXSize, nvrtc.GetPTX)), fetch(nvrtc.GetCUBINSize, nvrtc.GetCUBIN)
	if instance != "" {
		var symbol *byte
		err = cmp.Or(err, nvrtc.GetLoweredName(p, instance, &symbol).check())
		out.lowered = dylib.GoString(symbol)
	}
	return out, err
}

func version() (major, minor int32, err error) {
	err = nvrtc.Version(&major, &minor).check()
	return major, minor, err
}

// tidy drops the messages that a user can do nothing about: libcu++ defines some of the host's macros again.
func tidy(log string) string {
	messages := slices.DeleteFunc(strings.Split(log, "\n\n"), func(message string) bool {
		return strings.HasPrefix(message, "Remark:") || strings.Contains(message, "redefinition of macro") && strings.Contains(message, "<host ")
	})
	return strings.TrimSpace(strings.Join(messages, "\n\n"))
}

// architectures lists what the loaded NVRTC can compile for, in rising order.
func architectures() ([]int32, error) {
	var count int32
	if err := nvrtc.GetNumSupportedArchs(&count).check(); err != nil {
		return nil, err
	}
	all := make([]int32, count)
	return all, nvrtc.GetSupportedArchs(unsafe.SliceData(all)).check()
}
