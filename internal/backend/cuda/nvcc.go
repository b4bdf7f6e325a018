package cuda

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gpuarr/internal/kernel"
)

// findNVCC returns the path of the toolkit's own compiler, or "".
func findNVCC() string {
	for _, prefix := range append(prefixes(), "/usr") {
		for _, path := range newestFirst(filepath.Join(prefix, "bin", "nvcc")) {
			return path
		}
	}
	return ""
}

// compileWithNVCC tries the compiler that has the host's headers and all of Thrust, but takes seconds.
// It reads every header that it finds. The host's code is sliced away as for NVRTC, since it may need one that is missing.
func (b *build) compileWithNVCC() bool {
	path := findNVCC()
	if path == "" {
		return false
	}
	b.compiler = nvcc(path).compile
	source := kernel.WithOptionalHeaders(b.unit.Text)
	b.slice = kernel.NewHostedSlice(source, b.program.Name, b.instance)
	for range 4 {
		if b.attempt(b.slice.Text()) == nil {
			return true
		}
		if !b.slice.Repair(b.out.errors(), true) {
			break
		}
	}
	return false
}

// nvcc is the path of one.
type nvcc string

// compile is like nvrtc's, and takes its options.
func (n nvcc) compile(name, source, instance string, options ...string) (out output, err error) {
	dir, err := os.MkdirTemp("", "gpuarr-nvcc-")
	if err != nil {
		return out, err
	}
	defer os.RemoveAll(dir)
	if instance != "" {
		source += "\nauto gpuarr_instance = &" + instance + ";\n"
	}
	input, ptx, cubin := filepath.Join(dir, "unit.cu"), filepath.Join(dir, "unit.ptx"), filepath.Join(dir, "unit.cubin")
	if err := os.WriteFile(input, []byte(source), 0o600); err != nil {
		return out, err
	}
	options = slices.DeleteFunc(slices.Clone(options), func(o string) bool { return strings.Contains(o, "default-") })
	options = append(options, "--expt-relaxed-constexpr", "--extended-lambda")
	log, err := exec.Command(string(n), append(options, "--ptx", "-o", ptx, input)...).CombinedOutput()
	if err == nil && slices.ContainsFunc(options, func(o string) bool { return strings.Contains(o, "=sm_") }) {
		var more []byte
		more, err = exec.Command(string(n), append(options, "--cubin", "-o", cubin, ptx)...).CombinedOutput()
		log = append(log, more...)
		out.cubin, _ = os.ReadFile(cubin) // there is none after an error
	}
	out.readLog(string(log))
	if err != nil {
		return out, &kernel.CompileError{Label: name, Log: cmp.Or(out.log, err.Error())}
	}
	text, err := os.ReadFile(ptx)
	out.ptx = string(text)
	// Unlike NVRTC, nvcc does not tell which symbol is the instance's.
	found := kernel.Matching(parsePTX(out.ptx).entries(), kernel.BaseName(instance))
	if instance != "" && len(found) == 1 {
		out.lowered = found[0].Symbol
	}
	return out, err
}
