// Package launch runs a user's kernel as part of a job. It compiles and loads the kernel, binds
// its parameters, cuts its arrays into batches of rows, and times it over a sweep of settings.
package launch

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/script"
	"gpuarr/internal/syntax"
)

// Kernel is a user's program and how to call it. Set its fields, and then call Init, Read and Plan.
type Kernel struct {
	Program    kernel.Program
	Invocation script.Invocation
	Signature  string   // the parameters of compiled code, which does not name them
	Arch       string   // compile for this CUDA architecture, and use no device
	Outputs    []string // each PARAM=PATH, or PATH if only one parameter is writable
	ByRows     bool     // the rows along axis 0 are independent, so they can run in batches

	Repeats   int             // how many launches are timed
	Sweeps    []string        // each NAME=A,B,...
	Where     string          // an expression that a combination must satisfy, or ""
	Tolerance graph.Tolerance // between the outputs of a sweep's variants, and for what is expected
	// Report is given the timings, the fastest first, once they are all measured.
	Report func([]*Trial) error

	job   *engine.Job
	host  *engine.Host
	built map[string]func() (backend.Program, error) // by their names and defines
	// sweptParams has a bit for each swept name that is a parameter, once that is known.
	sweptParams uint
	sweptKnown  bool
}

// Init ties the kernel to a job, and checks its defines and its folders of headers.
func (k *Kernel) Init(j *engine.Job) error {
	k.job, k.host, k.built = j, engine.NewHost(j), map[string]func() (backend.Program, error){}
	k.Invocation.Host = k.host
	for _, define := range k.Program.Defines {
		head, _, _ := strings.Cut(define, "=")
		if name, _, _ := strings.Cut(head, "("); !syntax.IsName(name) {
			return errs.Usagef("-D %q is not NAME or NAME=VALUE", define)
		}
		if b, ok := script.SplitBinding(define); ok {
			k.Invocation.Constants = append(k.Invocation.Constants, b)
		}
	}
	for _, dir := range k.Program.Includes {
		if _, err := os.Stat(dir); err != nil {
			return errs.File("-I "+dir, err)
		}
	}
	return nil
}

// Read reads the program's files, and starts a device that can run them.
func (k *Kernel) Read(files []string) error {
	read := sync.OnceValue(func() error { return k.Program.Read(files) })
	if k.Arch != "" {
		return read()
	}
	// A named device starts before anything is read.
	err := k.job.StartDevice(func() (engine.Choice, error) {
		if err := read(); err != nil {
			return engine.Choice{}, err
		}
		return k.job.ForKernel(&k.Program)
	})
	return cmp.Or(err, read())
}

func startDevice(j *engine.Job, p *kernel.Program) error {
	return j.StartDevice(func() (engine.Choice, error) { return j.ForKernel(p) })
}

// kernels returns the kernels of a binary that --name allows, with the parameters of --signature if that is given.
func (k *Kernel) kernels(b *kernel.Binary, language kernel.Dialect, onlyOne bool) ([]kernel.Signature, error) {
	p := &k.Program
	found := kernel.Matching(b.Kernels, p.Name)
	if len(found) == 0 && p.Dialect.IsSource() {
		source := p.Units(language)[0].Text
		templates := slices.DeleteFunc(kernel.Templates(source), func(name string) bool { return p.Name != "" && p.Name != name })
		if len(templates) > 0 {
			return nil, newTemplateError(p.Label(), source, templates)
		}
	}
	if len(b.Kernels) == 0 {
		return nil, fmt.Errorf("%s holds no kernel", p.Label())
	}
	if len(found) == 0 || onlyOne || k.Signature != "" {
		if _, err := kernel.Choose(b.Kernels, p.Name); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Label(), err)
		}
	}
	if k.Signature == "" {
		return found, nil
	}
	params, err := kernel.ParseParams(k.Signature, language)
	if err != nil {
		return nil, errs.Usagef("--signature: %w", err)
	}
	found[0], err = found[0].With(params)
	return found, errs.File("--signature", err)
}

// function loads the kernel to run, compiled with more defines.
func (k *Kernel) function(defines []string) (*kernel.Function, error) {
	return withLaunchedInstance(k, func() (*kernel.Function, error) { return k.namedFunction(defines) })
}

func (k *Kernel) namedFunction(defines []string) (*kernel.Function, error) {
	built, err := k.build(defines)
	if err != nil {
		return nil, err
	}
	found, err := k.kernels(built.Binary(), k.job.Language(), true)
	if err != nil {
		return nil, err
	}
	switch s := found[0]; {
	case s.Symbol == "":
		return nil, fmt.Errorf("%s: %s", s.Name, s.Unusable)
	case s.Unusable != "":
		return nil, errs.WithHint(fmt.Errorf("%s: %s", s.Name, s.Unusable), "--signature states a kernel's parameters")
	case len(s.Params) != len(s.Sizes):
		return nil, errs.WithHint(errs.Usagef("%s is %s, which does not name its parameters", k.Program.Label(), k.Program.Dialect),
			"state them: --signature 'const float* x, float* y, int n'")
	}
	return built.Function(found[0])
}

// Loader returns the function by which a job's script loads its kernels.
func Loader(j *engine.Job) func(files []string, name string, defines []string) (*kernel.Function, error) {
	return func(files []string, name string, defines []string) (*kernel.Function, error) {
		k := &Kernel{Program: kernel.Program{Name: name, Defines: defines}}
		if err := k.Init(j); err != nil {
			return nil, err
		}
		if err := k.Read(files); err != nil {
			return nil, err
		}
		return k.function(nil)
	}
}

// StartDeviceFor starts a device for a script's kernels. For auto, it is one that suits the first of their files that only one kind can run.
func StartDeviceFor(j *engine.Job, files []string) error {
	for _, file := range files {
		if !script.IsFile(file) {
			continue
		}
		var p kernel.Program
		// A file that cannot be read is reported later, with the script's line.
		if err := p.Read([]string{file}); err == nil && p.Dialect != kernel.CLUDA {
			return startDevice(j, &p)
		}
	}
	return startDevice(j, &kernel.Program{Dialect: kernel.CLUDA, Files: []kernel.File{{Name: "the script's kernel"}}})
}
