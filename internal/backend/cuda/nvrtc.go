package cuda

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"unsafe"

	"gpuarr/internal/dylib"
	"gpuarr/internal/kernel"
)

type (
	nvrtcResult  int32
	nvrtcProgram uintptr
)

// nvrtcAPI holds the functions of one NVRTC.
type nvrtcAPI struct {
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

// nvrtc is a toolkit that has been loaded.
type nvrtc struct {
	toolkit
	api           nvrtcAPI
	version       version
	architectures []int32 // that it can compile for, in rising order
}

// LoadNVRTC loads NVIDIA's run-time compiler, which needs no GPU.
func LoadNVRTC() error {
	_, err := firstNVRTC()
	return err
}

func firstNVRTC() (*nvrtc, error) {
	found, err := findToolkits()
	if err != nil {
		return nil, err
	}
	return found[0].load()
}

// loaded holds a func() (*nvrtc, error) for each library's path. Several versions can be loaded at once.
var loaded sync.Map

func (t toolkit) load() (*nvrtc, error) {
	once, _ := loaded.LoadOrStore(t.library, sync.OnceValues(t.open))
	return once.(func() (*nvrtc, error))()
}

func (t toolkit) open() (*nvrtc, error) {
	// NVRTC asks the loader for libnvrtc-builtins by name, which finds it off the path only if it is loaded already.
	builtins, _ := filepath.Glob(filepath.Join(filepath.Dir(t.library), fmt.Sprintf("libnvrtc-builtins.so.%d.*", t.major)))
	for _, path := range builtins {
		_ = dylib.Load(&struct{}{}, path) // if it is the one needed, compiling says so
	}
	n := &nvrtc{toolkit: t}
	if err := dylib.Load(&n.api, t.library); err != nil {
		return nil, err
	}
	var major, minor, count int32
	if err := n.check(cmp.Or(n.api.Version(&major, &minor), n.api.GetNumSupportedArchs(&count))); err != nil {
		return nil, err
	}
	n.version, n.architectures = version(1000*major+10*minor), make([]int32, count)
	return n, n.check(n.api.GetSupportedArchs(unsafe.SliceData(n.architectures)))
}

func (n *nvrtc) check(r nvrtcResult) error {
	if r == 0 {
		return nil
	}
	return fmt.Errorf("NVRTC: %s", n.api.GetErrorString(r))
}

// The built-in kernels are compiled by the first CUDA 12, since a driver accepts PTX from older compilers but not from newer ones.
const builtinCompiler version = 12000

// BuiltinPTX compiles the source of a built-in program to the PTX that is committed beside it.
func BuiltinPTX(name, source string, architecture int) (string, error) {
	n, err := firstNVRTC()
	if err != nil {
		return "", err
	}
	if n.version != builtinCompiler {
		return "", fmt.Errorf("the built-in kernels take NVRTC %v, not %v", builtinCompiler, n.version)
	}
	out, err := n.compile(name, source, "", fmt.Sprint("--gpu-architecture=compute_", architecture))
	return out.ptx, err
}

// output is what one compilation gives. There is a cubin only for a real architecture.
type output struct {
	ptx, log string
	cubin    []byte
	lowered  string // the symbol of the template's instance

	spills  map[string]int // by symbol
	skipped []string       // the unknown headers that were included and not found
}

// compile runs NVRTC. instance names a template to instantiate, or is "".
func (n *nvrtc) compile(name, source, instance string, options ...string) (out output, err error) {
	var (
		p            nvrtcProgram
		pinner       runtime.Pinner
		names, texts []string
	)
	defer pinner.Unpin()
	for header, text := range kernel.StandardHeaders(source) {
		names, texts = append(names, header), append(texts, text)
	}
	if err := n.check(n.api.CreateProgram(&p, source, name, int32(len(names)), dylib.CStrings(&pinner, texts), dylib.CStrings(&pinner, names))); err != nil {
		return out, err
	}
	defer n.api.DestroyProgram(&p)
	if instance != "" {
		if err := n.check(n.api.AddNameExpression(p, instance)); err != nil {
			return out, err
		}
	}
	failure := n.check(n.api.CompileProgram(p, int32(len(options)), dylib.CStrings(&pinner, options)))
	fetch := func(getSize func(nvrtcProgram, *int) nvrtcResult, get func(nvrtcProgram, *byte) nvrtcResult) []byte {
		var size int
		err = cmp.Or(err, n.check(getSize(p, &size)))
		if size == 0 {
			return nil
		}
		data := make([]byte, size)
		err = cmp.Or(err, n.check(get(p, &data[0])))
		return data
	}
	out.readLog(dylib.Text(fetch(n.api.GetProgramLogSize, n.api.GetProgramLog)))
	if failure != nil {
		return out, &kernel.CompileError{Label: name, Log: cmp.Or(out.log, failure.Error())}
	}
	out.ptx, out.cubin = dylib.Text(fetch(n.api.GetPTXSize, n.api.GetPTX)), fetch(n.api.GetCUBINSize, n.api.GetCUBIN)
	if instance != "" {
		var symbol *byte
		err = cmp.Or(err, n.check(n.api.GetLoweredName(p, instance, &symbol)))
		out.lowered = dylib.GoString(symbol)
	}
	return out, err
}
