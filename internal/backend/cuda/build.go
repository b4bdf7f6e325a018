package cuda

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
)

// build is the compilation of one source, by as many attempts as it takes.
type build struct {
	nvrtc    *nvrtc
	program  *kernel.Program
	unit     kernel.Unit
	options  []string
	folders  []string // of headers
	instance string   // of a template, or ""
	skipped  []string // headers

	// These are of the latest attempt.
	compiler func(name, source, instance string, options ...string) (output, error)
	debug    string // the PTX of a debug build, which holds the signatures; "" if it failed
	slice    *kernel.Slice
	out      output
}

func newBuild(n *nvrtc, p *kernel.Program, u kernel.Unit, options []string) *build {
	b := &build{nvrtc: n, program: p, unit: u, options: slices.Clone(options), compiler: n.compile}
	b.folders = slices.Concat(p.Folders(u), n.headers())
	for _, dir := range b.folders {
		b.options = append(b.options, "--include-path="+dir)
	}
	for i, option := range p.Options {
		for _, prefix := range []string{"-I", "--include-path="} {
			if dir, found := strings.CutPrefix(option, prefix); found {
				b.folders = append(b.folders, cmp.Or(dir, p.Options[min(i+1, len(p.Options)-1)]))
			}
		}
	}
	if len(p.Files) == 1 || kernel.Mentions(u.Text, kernel.BaseName(p.Name)) {
		b.instance = p.Instance()
	}
	return b
}

func (b *build) installed(header string) bool {
	return slices.ContainsFunc(b.folders, func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, header))
		return err == nil && !info.IsDir()
	})
}

// attempt compiles a source. Some instructions exist only in an architecture's own variant, such as sm_90a.
func (b *build) attempt(source string) (err error) {
	var describing sync.WaitGroup
	if !b.program.Generated {
		describing.Go(func() { b.debug = b.compileForDebugging(source) })
	}
	b.out, err = b.compiler(b.unit.Name, source, b.instance, b.options...)
	describing.Wait()
	if err == nil || !strings.Contains(b.out.log, "not supported on .target") {
		return err
	}
	plain := regexp.MustCompile(`^--gpu-architecture=sm_(9|\d\d)\d$`)
	i := slices.IndexFunc(b.options, plain.MatchString)
	if i < 0 || slices.Contains(b.program.Options, b.options[i]) {
		return err
	}
	b.options[i] += "a"
	return b.attempt(source)
}

// run compiles a file of kernels as it is, and otherwise slices it. What NVRTC cannot compile goes to nvcc, if there is one.
func (b *build) run() error {
	if b.program.Generated {
		return b.attempt(b.unit.Text)
	}
	var source string
	source, b.skipped = kernel.WithoutHostHeaders(b.unit.Text, b.installed)
	isProgram := kernel.IsProgram(source)
	if b.skipped == nil && !isProgram && b.attempt(source) == nil {
		return nil
	}
	tolerant := b.program.Dialect == kernel.CUDA && (isProgram || b.skipped != nil || b.program.Name != "")
	err := b.compileSlice(source, tolerant)
	if err == nil {
		return nil
	}
	// A kernel that was written for NVRTC may count on its int64_t, which is a long long.
	if strings.Contains(err.Error(), "int64_t") || strings.Contains(err.Error(), "long") {
		options := b.options
		b.options = append(slices.Clone(options), "-DGPUARR_LONG=long long")
		if b.compileSlice(source, tolerant) == nil {
			return nil
		}
		b.options = options
	}
	if b.skipped != nil && b.compileWithNVCC() {
		return nil
	}
	return b.withHint(err)
}

// maxRepairs is far above the handful that a real program takes.
const maxRepairs = 24

func (b *build) compileSlice(source string, tolerant bool) error {
	name := b.program.Name
	if b.program.Whole {
		name = ""
	}
	b.slice = kernel.NewSlice(source, name, b.instance)
	for range maxRepairs {
		err := b.attempt(b.slice.Source(b.installed))
		if err == nil {
			return nil
		}
		messages := b.out.errors()
		if messages == nil {
			return err
		}
		if !b.slice.Repair(messages, tolerant) {
			break
		}
	}
	return &kernel.CompileError{Label: b.unit.Name, Log: b.slice.Causes()}
}

func (b *build) withHint(err error) error {
	missing := slices.DeleteFunc(slices.Clone(b.skipped), func(header string) bool { return !kernel.MayDeclareForDevices(header) })
	switch {
	case b.nvrtc.headers() == nil && (len(missing) > 0 || strings.Contains(err.Error(), "undefined")):
		return errs.WithHint(err, "-I adds a folder of headers; CUDA's own were not found: install the toolkit, "+
			"conda's cuda-cudart-dev and cuda-cccl, or pip's nvidia-cuda-runtime-cu12 and nvidia-cuda-cccl-cu12")
	case len(missing) > 0:
		return errs.WithHint(err, "these headers were skipped: %s; -I adds a folder to look in, and nvcc is tried if it is installed", strings.Join(missing, ", "))
	case strings.Contains(err.Error(), "open source file"):
		return errs.WithHint(err, "-I adds a folder of headers; they were looked for in %s", strings.Join(b.folders, ", "))
	}
	return err
}

func (b *build) warnings() (all []string) {
	for _, header := range b.out.skipped {
		all = append(all, fmt.Sprintf("%s: %s was not found, and is skipped; if the kernel depends on it, name its folder with -I", b.unit.Name, header))
	}
	return all
}

// kernels returns the signatures.
func (b *build) kernels() []kernel.Signature {
	module := parsePTX(b.out.ptx)
	kernels := module.entries()
	if b.program.Generated {
		return kernels
	}
	variables, err := reflect(kernels, b.debug)
	words := kernel.Words(b.unit.Text)
	for symbol, v := range variables {
		if !words[v.Name] { // it is a library's
			delete(variables, symbol)
		}
	}
	kernels = slices.DeleteFunc(kernels, func(k kernel.Signature) bool {
		return strings.HasPrefix(k.Name, "cub::") && !words[kernel.BaseName(k.Name)] // its headers bring an empty one
	})
	for i := range kernels {
		k := &kernels[i]
		module.complete(k, variables)
		if err != nil {
			k.Unusable = "the compiler did not describe its parameters"
		}
		if k.Symbol == b.out.lowered {
			k.Name = b.instance
		}
		if bytes, told := b.out.spills[k.Symbol]; told {
			k.Spills = &bytes
		}
	}
	if b.slice != nil {
		kernels = append(kernels, b.slice.Broken()...)
	}
	return kernels
}

func (b *build) compileForDebugging(source string) (ptx string) {
	// NVRTC 12.0 fails, noisily, to describe a call within a function that a macro defines.
	attempts := []string{source, kernel.WithoutMacroBodies(source)}
	if b.nvrtc.version == 12000 {
		slices.Reverse(attempts)
	}
	for _, attempt := range slices.Compact(attempts) {
		debug, err := b.compiler(b.unit.Name, attempt, b.instance, forDebugging(b.options)...)
		if err == nil {
			return debug.ptx
		}
	}
	return ""
}
