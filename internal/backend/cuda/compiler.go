package cuda

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
)

// compiler is NVRTC aimed at one architecture.
type compiler struct {
	arch   int
	suffix string  // as in sm_90a
	driver *driver // links; nil if there is no GPU
}

func (d *driver) Compiler() gpu.Compiler { return compiler{arch: d.arch, driver: d} }

// Compiler returns a compiler for an architecture such as sm_90. It needs no GPU, and cannot link.
func Compiler(architecture string) (gpu.Compiler, error) {
	text := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(architecture), "sm_"), "compute_")
	digits := strings.TrimRight(text, "af")
	arch, err := strconv.Atoi(strings.Replace(digits, ".", "", 1))
	if err != nil || arch < 10 {
		return nil, fmt.Errorf("%q is not an architecture such as sm_90", architecture)
	}
	return compiler{arch: arch, suffix: text[len(digits):]}, nil
}

// FindNVRTC returns the path of the compiler without loading it.
func FindNVRTC() (string, error) {
	t, err := findToolkit(0)
	return t.library, err
}

// CheckCompiler returns an error unless NVRTC loads, and knows the GPU that a driver's compiler is for.
func CheckCompiler(of gpu.Compiler) error {
	c := of.(compiler)
	t, err := c.toolkit()
	if err == nil {
		err = t.load()
	}
	if err == nil {
		_, err = c.target()
	}
	return err
}

func (compiler) Language() kernel.Dialect { return kernel.CUDA }

func (c compiler) toolkit() (toolkit, error) {
	if c.driver == nil {
		return findToolkit(0)
	}
	return findToolkit(int(c.driver.version) / 1000)
}

func (c compiler) Identity() (string, error) {
	t, err := c.toolkit()
	return fmt.Sprintf("sm_%d%s, NVRTC %d\n%s", c.arch, c.suffix, t.major, t.stamp), err
}

// target returns the option for the GPU's own machine code, which any driver of the
// compiler's major version loads, or for PTX if the GPU is newer than the compiler.
func (c compiler) target() (string, error) {
	known, err := architectures()
	if err != nil {
		return "", err
	}
	switch at, found := slices.BinarySearch(known, int32(c.arch)); {
	case found:
		return fmt.Sprintf("--gpu-architecture=sm_%d%s", c.arch, c.suffix), nil
	case at > 0 && c.driver != nil:
		return fmt.Sprintf("--gpu-architecture=compute_%d", known[at-1]), nil
	}
	return "", errs.WithHint(fmt.Errorf("this NVRTC cannot compile for sm_%d; it knows %v", c.arch, known), "%s chooses another NVRTC", NVRTCVariable)
}

func (c compiler) Compile(p *kernel.Program, units []kernel.Unit) (*kernel.Binary, error) {
	if !p.Dialect.IsSource() {
		return inspect(p)
	}
	if len(units) > 1 && c.driver == nil {
		return nil, errors.New("several sources are linked by the GPU's driver, so they cannot be compiled without one")
	}
	t, err := c.toolkit()
	if err == nil {
		err = t.load()
	}
	if err != nil {
		return nil, err
	}
	options, err := c.options(p, len(units) > 1)
	if err != nil {
		return nil, err
	}
	b := &kernel.Binary{}
	outputs := make([]output, len(units))
	for i, u := range units {
		var kernels []kernel.Signature
		if outputs[i], kernels, err = compileUnit(p, u, options, t.headers()); err != nil {
			return nil, err
		}
		b.Kernels, b.Log = append(b.Kernels, kernels...), strings.TrimSpace(b.Log+"\n"+outputs[i].log)
	}
	if len(units) > 1 {
		b.Code, err = c.driver.link(p, outputs)
	} else if b.PTX, b.Code = outputs[0].ptx, outputs[0].cubin; b.Code == nil {
		b.Code = []byte(b.PTX)
	}
	return b, err
}

func (c compiler) options(p *kernel.Program, linked bool) ([]string, error) {
	// Nothing launches a static kernel within its own source, which is no cause for a warning.
	options := []string{"--diag-suppress=177"}
	given := func(prefixes ...string) bool {
		return slices.ContainsFunc(p.Options, func(o string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(o, prefix) })
		})
	}
	// A constexpr function or a constant is often left unmarked.
	if option := "--device-as-default-execution-space"; !given("-default-device", option) {
		options = append(options, option)
	}
	if !given("-arch", "--gpu-architecture") {
		target, err := c.target()
		if err != nil {
			return nil, err
		}
		options = append(options, target)
	}
	if !given("-std", "--std") {
		options = append(options, "--std=c++17")
	}
	if linked && !given("-rdc", "--relocatable-device-code") {
		options = append(options, "--relocatable-device-code=true")
	}
	if p.Strict && !given("-fmad", "--fmad") {
		options = append(options, "--fmad=false")
	}
	return append(options, p.Options...), nil
}

// compileUnit compiles one source, and then again with debugging information, which holds the signatures.
func compileUnit(p *kernel.Program, u kernel.Unit, options, headers []string) (output, []kernel.Signature, error) {
	options = slices.Clone(options)
	for _, dir := range slices.Concat(p.Folders(u), headers) {
		options = append(options, "--include-path="+dir)
	}
	instance := p.Instance()
	if base, _, _ := strings.Cut(instance, "<"); len(p.Files) > 1 && !kernel.Mentions(u.Text, strings.TrimSpace(base[strings.LastIndex(base, ":")+1:])) {
		instance = ""
	}
	source := u.Text
	out, err := compile(u.Name, source, instance, options...)
	if err != nil && p.Dialect == kernel.CUDA && hasHostCode(u) {
		source = kernel.WithoutHostCode(source, instance)
		out, err = compile(u.Name, source, instance, options...)
	}
	if err != nil {
		return out, nil, advise(err, out.log, u, headers)
	}
	kernels := entries(out.ptx)
	if p.Generated {
		return out, kernels, nil
	}
	// NVRTC 12.0 fails, noisily, to describe a call within a function that a macro defines.
	attempts := []string{source, kernel.WithoutMacroBodies(source)}
	if major, minor, _ := version(); major == 12 && minor == 0 {
		slices.Reverse(attempts)
	}
	for _, attempt := range slices.Compact(attempts) {
		var debug output
		if debug, err = compile(u.Name, attempt, instance, forDebugging(options)...); err == nil {
			err = reflect(kernels, debug.ptx)
			break
		}
	}
	for i := range kernels {
		if err != nil {
			kernels[i].Unusable = "the compiler did not describe its parameters"
		}
		if kernels[i].Symbol == out.lowered {
			kernels[i].Name = instance
		}
	}
	return out, kernels, nil
}

// hasHostCode reports whether a source that NVRTC refused is a program, and not just a kernel with a mistake.
func hasHostCode(u kernel.Unit) bool {
	return len(u.Ignored) > 0 || strings.Contains(u.Text, "<<<") || kernel.Mentions(u.Text, "main", "cudaMalloc", "cudaError_t", "cudaStream_t")
}

// forDebugging asks for debugging information in PTX, which spares the time of making machine code.
func forDebugging(options []string) []string {
	debug := []string{"--device-debug"}
	for _, o := range options {
		if name, _, _ := strings.Cut(strings.TrimLeft(o, "-"), "="); !slices.Contains([]string{"G", "device-debug", "lineinfo", "generate-line-info", "dopt"}, name) {
			debug = append(debug, strings.Replace(o, "=sm_", "=compute_", 1))
		}
	}
	return debug
}

func advise(err error, log string, u kernel.Unit, headers []string) error {
	missing := strings.Contains(log, "open source file")
	switch {
	case missing && headers == nil:
		return errs.WithHint(err, "-I adds a folder of headers; CUDA's own were not found: install the toolkit, "+
			"conda's cuda-cudart-dev, or pip's nvidia-cuda-runtime-cu12 and nvidia-cuda-cccl-cu12")
	case missing:
		return errs.WithHint(err, "-I adds a folder of headers; CUDA's own were looked for in %s", headers[0])
	case strings.Contains(log, "is undefined") && len(u.Ignored) > 0:
		return errs.WithHint(err, "functions without __device__ were left out as the host's, and so were these headers: %s", strings.Join(u.Ignored, ", "))
	case strings.Contains(log, "is undefined") && hasHostCode(u):
		return errs.WithHint(err, "functions without __device__ were left out as the host's")
	}
	return err
}
