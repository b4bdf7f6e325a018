package launch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/store"
)

// Compiled is a program that is compiled to be described or saved.
type Compiled struct {
	Kernels []kernel.Signature // those that the program's Name allows
	// Load loads one of them. It is nil if there is no device.
	Load func(kernel.Signature) (*kernel.Function, error)

	binary   *kernel.Binary
	language kernel.Dialect
	sources  []kernel.File
}

// Compile compiles the program for Arch, or else for the job's device.
func (k *Kernel) Compile() (*Compiled, error) { return withLaunchedInstance(k, k.compile) }

func (k *Kernel) compile() (c *Compiled, err error) {
	c = &Compiled{language: kernel.CUDA, sources: k.Program.Files}
	if k.Arch == "" {
		built, err := k.build(nil)
		if err != nil {
			return nil, err
		}
		c.binary, c.Load, c.language = built.Binary(), built.Function, k.job.Language()
	} else {
		compiler, err := cuda.Compiler(k.Arch)
		if err != nil {
			return nil, errs.Usagef("--arch: %w", err)
		}
		c.binary, err = gpu.Compile(compiler, &k.Program, func(*kernel.Binary) error { return nil })
		if err != nil {
			return nil, err
		}
		k.warn(c.binary)
	}
	c.Kernels, err = k.kernels(c.binary, c.language, false)
	for _, s := range c.Kernels {
		if s.Symbol == "" && k.Program.Name != "" {
			return nil, fmt.Errorf("%s: %s", s.Name, s.Unusable)
		} else if s.Symbol == "" {
			k.host.Warn(fmt.Sprintf("warning: %s: %s", s.Name, s.Unusable))
		}
	}
	return c, err
}

// Emit saves the code in the form that the extension of a name asks for.
func (c *Compiled) Emit(name string) error {
	b, language := c.binary, c.language
	code, extension := b.Code, strings.ToLower(filepath.Ext(name))
	isText := language == kernel.CUDA && (extension == ".ptx" || name == store.StandardStream)
	switch {
	case isText && b.PTX == "":
		return errs.WithHint(errors.New("there is no PTX of linked sources or of a cubin"), "emit a .cubin")
	case isText:
		code = []byte(b.PTX)
	case extension == ".spv" || language == kernel.OpenCL && (extension == ".ptx" || extension == ".cubin"):
		return errs.WithHint(errors.New("the device's compiler does not make this form"), "CUDA makes .ptx and .cubin, and OpenCL a binary of its own, such as k.bin")
	case language == kernel.CUDA && string(code) == b.PTX:
		return errs.WithHint(errors.New("there is only PTX for this architecture"), "emit a .ptx")
	case len(code) == 0:
		return errors.New("the platform gives no binary")
	}
	if name != store.StandardStream {
		return replaceFile(name, code, c.sources)
	}
	if !isText && term.IsTerminal(int(os.Stdout.Fd())) {
		return errs.Usagef("standard output is a terminal, and the code is binary")
	}
	_, err := os.Stdout.Write(code)
	return err
}

// replaceFile makes a small file appear whole or not at all, unless it is one of the sources.
func replaceFile(name string, data []byte, sources []kernel.File) error {
	old, err := os.Stat(name)
	if err == nil {
		if slices.ContainsFunc(sources, func(f kernel.File) bool {
			info, err := os.Stat(f.Name)
			return err == nil && os.SameFile(info, old)
		}) {
			return errors.New("it is the kernel's own source")
		}
		if !old.Mode().IsRegular() {
			return os.WriteFile(name, data, 0)
		}
		name, err = filepath.EvalSymlinks(name)
		if err != nil {
			return err
		}
	}
	part := filepath.Join(filepath.Dir(name), ".gpuarr-code-"+rand.Text())
	err = os.WriteFile(part, data, 0o666)
	if err == nil && old != nil {
		err = os.Chmod(part, old.Mode().Perm())
	}
	if err == nil {
		err = os.Rename(part, name)
	}
	if err != nil {
		_ = os.Remove(part) // if it was made at all
	}
	return err
}
