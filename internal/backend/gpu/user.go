package gpu

import (
	"cmp"
	"fmt"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
)

var _ backend.Programmable = (*Device)(nil)

// Compile returns a program's binary, from the cache if it is there. The binary
// is passed to accept; if that fails for a cached one, the program is compiled again.
func Compile(c Compiler, p *kernel.Program, accept func(*kernel.Binary) error) (*kernel.Binary, error) {
	if !p.Dialect.RunsOn(c.Language()) {
		return nil, fmt.Errorf("%s is %s, which a compiler of %s does not take", p.Label(), p.Dialect, c.Language())
	}
	var (
		sources []kernel.Unit
		entry   cacheEntry
	)
	if p.Dialect.IsSource() {
		identity, err := c.Identity()
		if err != nil {
			return nil, err
		}
		sources = p.Units(c.Language())
		entry = findEntry(identity, p, sources)
	}
	if b := entry.load(); b != nil && accept(b) == nil {
		return b, nil
	}
	b, err := c.Compile(p, sources)
	if err != nil {
		return nil, err
	}
	if err := accept(b); err != nil {
		return nil, err
	}
	for i := 0; i < len(sources) && !p.Generated; i++ {
		kernel.NoteAxes(b.Kernels, sources[i].Text)
	}
	entry.store(b)
	return b, nil
}

type program struct {
	binary *kernel.Binary
	module Module
	exact  bool
}

var oneCompiler sync.Mutex

// Build implements backend.Programmable.
func (d *Device) Build(p *kernel.Program) (backend.Program, error) {
	defer d.profile.Start(backend.PhaseCompile)()
	// A compiler that runs in this process, as PoCL's does, is not safe from several threads, or takes them in turn anyway.
	if d.driver.Limits().Emulated {
		oneCompiler.Lock()
		defer oneCompiler.Unlock()
	}
	c := d.driver.Compiler()
	built := &program{exact: c.Language() == kernel.OpenCL && p.Dialect != kernel.CLUDA}
	var err error
	built.binary, err = Compile(c, p, func(b *kernel.Binary) (err error) {
		built.module, err = d.driver.Load(b)
		return errs.File(p.Label(), err)
	})
	if err != nil {
		return nil, err
	}
	d.builtins.mu.Lock()
	defer d.builtins.mu.Unlock()
	d.programs = append(d.programs, built.module)
	return built, nil
}

func (p *program) Binary() *kernel.Binary { return p.binary }

func (p *program) Function(s kernel.Signature) (*kernel.Function, error) {
	handle, err := p.module.Function(s.Symbol)
	if err != nil {
		return nil, err
	}
	limits, err := p.module.Limits(handle)
	limits.Required = cmp.Or(limits.Required, s.Required)
	return &kernel.Function{Signature: s, Limits: limits, Exact: p.exact, Handle: handle}, err
}

// Compiler returns the driver's.
func (d *Device) Compiler() Compiler { return d.driver.Compiler() }

// Capacity implements backend.Programmable.
func (d *Device) Capacity() (backend.Capacity, error) { return d.driver.Capacity() }
