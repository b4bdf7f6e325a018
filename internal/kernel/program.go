package kernel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gpuarr/internal/errs"
	"gpuarr/internal/units"
)

// Dialect is the language or the compiled form that a program is in.
type Dialect string

// The source dialects, then the compiled forms.
const (
	CUDA   Dialect = "CUDA C++"
	OpenCL Dialect = "OpenCL C"
	CLUDA  Dialect = "CLUDA"

	PTX          Dialect = "PTX"
	Cubin        Dialect = "a cubin"
	SPIRV        Dialect = "SPIR-V"
	OpenCLBinary Dialect = "an OpenCL binary"
)

// IsSource reports whether the dialect has to be compiled, and so tells its own signatures.
func (d Dialect) IsSource() bool { return d == CUDA || d == OpenCL || d == CLUDA }

// RunsOn reports whether a driver whose language is CUDA or OpenCL takes the dialect.
func (d Dialect) RunsOn(language Dialect) bool {
	return d == CLUDA || (d == CUDA || d == PTX || d == Cubin) == (language == CUDA)
}

// File is a source or a compiled form.
type File struct {
	Name string
	Text string
}

// Program is what a compiler is asked to build.
type Program struct {
	Dialect  Dialect
	Files    []File
	Defines  []string // NAME or NAME=VALUE
	Includes []string // folders
	Options  []string // passed to the compiler as they are
	// Name is the kernel that is wanted, or "". A template is compiled only if it is named here.
	Name string
	// Whole asks for the other kernels too, which a whole program is otherwise compiled without.
	Whole bool
	// Strict has floats round as NumPy's do: no fused multiply-add, and exact division and square root.
	Strict bool
	// Generated marks gpuarr's own source, which is compiled as it is and whose signatures are known.
	Generated bool
}

// Instance returns Name if it instantiates a template, and otherwise "".
func (p *Program) Instance() string {
	if strings.Contains(p.Name, "<") {
		return p.Name
	}
	return ""
}

// Label names the program in messages.
func (p *Program) Label() string {
	names := make([]string, len(p.Files))
	for i, f := range p.Files {
		names[i] = f.Name
	}
	return strings.Join(names, ", ")
}

// maxFile is far above any kernel, and stops an array that was named by mistake.
const maxFile = 256 * units.MiB

// Read adds files to a program, whose other fields are set, and finds its dialect. "-" is standard input.
func (p *Program) Read(names []string) error {
	for _, name := range names {
		data, err := readFile(name)
		if name == "-" {
			name = "stdin"
		}
		if err != nil {
			return errs.File(name, err)
		}
		form := compiledForm(name, data)
		if form != "" && len(names) > 1 {
			return fmt.Errorf("%s is %s, and only sources can be linked", name, form)
		}
		p.Dialect = form
		if form == "" {
			data = []byte(Text(data))
		}
		p.Files = append(p.Files, File{name, string(data)})
	}
	if p.Dialect != "" {
		return nil
	}
	return p.findDialect()
}

func readFile(name string) ([]byte, error) {
	f := os.Stdin
	if name != "-" {
		var err error
		f, err = os.Open(name)
		if err != nil {
			return nil, err
		}
		defer f.Close()
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(data, []byte("\x93NUMPY")):
		return nil, errs.WithHint(errors.New("this is an array, not a kernel"), "bind it to a parameter: NAME=%s", name)
	case len(data) > maxFile:
		return nil, fmt.Errorf("a kernel's file may hold at most %s", units.Format(maxFile))
	}
	return data, nil
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

// Text returns a text file's content in UTF-8, with Unix line ends and no byte order mark.
func Text(data []byte) string {
	if isUTF16(data) {
		// An odd last byte is dropped. Decoding cannot fail, as it replaces bad surrogates.
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data[:len(data)&^1])
	}
	// A no-break space comes with code copied from a web page, and Ctrl-Z ends a file from DOS.
	// Unlike a Replacer, ReplaceAll copies nothing where there is nothing to replace.
	text := string(data)
	for _, pair := range [][2]string{{"\r\n", "\n"}, {"\r", "\n"}, {"\ufeff", ""}, {"\u00a0", " "}} {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return strings.TrimRight(text, "\x1a")
}

// compiledForm returns "" for a source.
func compiledForm(name string, data []byte) Dialect {
	const machineCUDA = 190
	text := string(data)
	switch {
	case strings.HasPrefix(text, "\x03\x02\x23\x07"):
		return SPIRV
	case strings.HasPrefix(text, "\x7fELF") && len(data) > 20 && binary.LittleEndian.Uint16(data[18:]) == machineCUDA:
		return Cubin
	}
	if tokens := scan(text[:min(len(text), 4*units.KiB)]); len(tokens) > 1 && tokens[0].text == "." && tokens[1].text == "version" {
		// NVIDIA's OpenCL saves its programs as PTX of a kind that only it can launch.
		if has(tokens, "texmode_independent") {
			return OpenCLBinary
		}
		return PTX
	}
	if isUTF16(data) || !strings.Contains(text, "\x00") {
		return ""
	}
	switch filepath.Ext(name) {
	case ".cubin":
		return Cubin
	case ".spv":
		return SPIRV
	}
	return OpenCLBinary
}

// findDialect goes by the keywords in the sources and their headers, and by extension where they do not tell.
func (p *Program) findDialect() error {
	var tokens []token
	extensions := map[string]bool{}
	for _, f := range p.Files {
		tokens = append(tokens, scan(p.unit(f, "").Text)...)
		extensions[strings.ToLower(filepath.Ext(f.Name))] = true
	}
	_, ownKeyword := macros(tokens)["KERNEL"]
	cuda, opencl := mentions(tokens, "__global__"), mentions(tokens, "__kernel")
	for i := 1; i < len(tokens); i++ {
		opencl = opencl || tokens[i-1].text == "kernel" && slices.Contains([]string{"void", "__attribute__"}, tokens[i].text)
	}
	switch {
	case !ownKeyword && (has(tokens, "KERNEL") || !cuda && !opencl && mentions(tokens, "KERNEL")):
		p.Dialect = CLUDA
	case extensions[".cu"] && extensions[".cl"]:
		return fmt.Errorf("%s: CUDA C++ and OpenCL C cannot be linked together", p.Label())
	case cuda && !opencl, cuda == opencl && extensions[".cu"]:
		p.Dialect = CUDA
	case opencl && !cuda, extensions[".cl"]:
		p.Dialect = OpenCL
	default:
		return errs.WithHint(fmt.Errorf("%s: cannot tell what language this is", p.Label()),
			"a kernel is marked __global__ (CUDA C++, .cu), __kernel (OpenCL C, .cl) or KERNEL (CLUDA)")
	}
	return nil
}

// CompileError is a compiler's refusal of a program.
type CompileError struct {
	Label string
	Log   string
}

// Error puts the first of the compiler's errors on its first line, and the whole log after it if that says more.
func (e *CompileError) Error() string {
	log := strings.TrimSpace(e.Log)
	first := "the compiler gave no reason"
	for line := range strings.Lines(log) {
		if strings.Contains(strings.ToLower(line), "error") {
			first = strings.TrimSpace(line)
			break
		}
		first = "see the log below"
	}
	if log == "" || log == first {
		return fmt.Sprintf("%s does not compile: %s", e.Label, first)
	}
	return fmt.Sprintf("%s does not compile: %s\n%s", e.Label, first, log)
}
