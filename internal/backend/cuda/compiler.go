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

// compiler is NVRTC for one target architecture.
type compiler struct {
	arch   int
	suffix string  // as in sm_90a
	driver *driver // links; nil if there is no GPU
}

func (d *driver) Compiler() gpu.Compiler { return d.compiler() }

func (d *driver) compiler() compiler { return compiler{arch: d.arch, driver: d} }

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

// FindNVRTC returns an error unless there is an NVRTC of any version. It loads nothing.
func FindNVRTC() error {
	_, err := findToolkits()
	return err
}

// CheckCompiler returns an error unless there is an NVRTC of a major version for the GPU at a position in the list from Devices.
// It opens no GPU and loads no compiler.
func CheckCompiler(ordinal int) error {
	d, err := describe(ordinal)
	if err != nil {
		return err
	}
	_, err = d.compiler().candidates()
	return err
}

// CheckOwnKernels returns an error unless such a GPU can run all of gpuarr's own kernels, the generated ones included.
// It opens no GPU, but asks the compiler.
func CheckOwnKernels(ordinal int) error {
	d, err := describe(ordinal)
	if err != nil {
		return err
	}
	if err := d.checkBuiltins(); err != nil {
		return err
	}
	_, err = d.compiler().choose(false)
	return err
}

func (compiler) Language() kernel.Dialect { return kernel.CUDA }

// Identity covers every NVRTC that might be chosen, as only loading them tells which it will be.
func (c compiler) Identity() (string, error) {
	candidates, err := c.candidates()
	var majors, stamps []string
	for _, t := range candidates {
		majors, stamps = append(majors, strconv.Itoa(t.major)), append(stamps, t.stamp)
	}
	slices.Sort(majors)
	return fmt.Sprintf("sm_%d%s, NVRTC %s\n%s", c.arch, c.suffix, strings.Join(slices.Compact(majors), " or "), strings.Join(stamps, "\n")), err
}

func (c compiler) Compile(p *kernel.Program, units []kernel.Unit) (*kernel.Binary, error) {
	if !p.Dialect.IsSource() {
		return inspect(p)
	}
	if len(units) > 1 && c.driver == nil {
		return nil, errors.New("several sources are linked by the GPU's driver, so they cannot be compiled without one")
	}
	n, err := c.choose(len(units) > 1)
	if err != nil {
		return nil, err
	}
	options := compileOptions(p, c.target(n), len(units) > 1)
	b := &kernel.Binary{}
	outputs := make([]output, len(units))
	for i, u := range units {
		build := newBuild(n, p, u, options)
		if err := build.run(); err != nil {
			return nil, err
		}
		outputs[i] = build.out
		b.Kernels, b.Warnings = append(b.Kernels, build.kernels()...), append(b.Warnings, build.warnings()...)
		b.Log = strings.TrimSpace(b.Log + "\n" + build.out.log)
	}
	if len(units) > 1 {
		b.Code, err = c.driver.link(p, outputs)
		if err != nil && n.version > c.driver.version {
			err = errs.WithHint(err, "a driver for CUDA %v may not link the code of NVRTC %v: update it, or install an older NVRTC", c.driver.version, n.version)
		}
		return b, err
	}
	b.PTX, b.Code = outputs[0].ptx, outputs[0].cubin
	if b.Code == nil {
		b.Code = []byte(b.PTX)
	}
	return b, nil
}

func compileOptions(p *kernel.Program, target string, linked bool) []string {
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
		options = append(options, "--gpu-architecture="+target)
	}
	if !given("-std", "--std") {
		options = append(options, "--std=c++17")
	}
	if linked && !given("-rdc", "--relocatable-device-code") {
		options = append(options, "--relocatable-device-code=true")
	}
	if !p.Generated && !given("-Xptxas", "--ptxas-options") && strings.HasPrefix(target, "sm_") {
		options = append(options, reportSpills)
	}
	if p.Strict && !given("-fmad", "--fmad") {
		options = append(options, "--fmad=false")
	}
	return append(options, p.Options...)
}

// forDebugging asks for debugging information in PTX, which spares the time of making machine code.
func forDebugging(options []string) []string {
	debug := []string{"--device-debug"}
	for _, o := range options {
		if name, _, _ := strings.Cut(strings.TrimLeft(o, "-"), "="); !slices.Contains([]string{"G", "device-debug", "lineinfo", "generate-line-info", "dopt", "ptxas-options"}, name) {
			debug = append(debug, strings.Replace(o, "=sm_", "=compute_", 1))
		}
	}
	return debug
}
