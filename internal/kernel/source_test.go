package kernel

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func read(t *testing.T, name, text string) *Program {
	t.Helper()
	path, p := filepath.Join(t.TempDir(), name), &Program{}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := p.Read([]string{path}); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestContentDecidesTheDialect(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       Dialect
	}{
		{"k.cu", "KERNEL void k() {}", CLUDA},
		{"k.cu", "#define KERNEL __global__\nKERNEL void k() {}", CUDA},
		{"k.cl", "// KERNEL\n__kernel void k() { printf(\"KERNEL\"); }", OpenCL},
		{"k.txt", "kernel void k() {}", OpenCL},
		{"k.cl", "\xff\xfe" + strings.Join(strings.Split("__global__ void k() {}", ""), "\x00") + "\x00", CUDA},
		{"k.ptx", "// made\n.version 8.0\n.target sm_90", PTX},
		{"k.bin", ".version 8.0\n.target sm_90, texmode_independent", OpenCLBinary},
	} {
		if got := read(t, c.name, c.text).Dialect; got != c.want {
			t.Errorf("%q is %s, want %s", c.text, got, c.want)
		}
	}
}

func TestLinesAreFoundWithoutMarks(t *testing.T) {
	p := read(t, "k.cl", "#include \"cluda.h\"\nKERNEL void k() {\n\n  mistake;\n}\n")
	text, locate := p.Units(OpenCL)[0].WithoutLineMarks()
	line := slices.Index(strings.Split(text, "\n"), "  mistake;") + 1
	got := locate(fmt.Sprintf("<kernel>:%d:3: error\ncl_kernel.h:7:1: note", line))
	if want := p.Label() + ":4:3: error\ncl_kernel.h:7:1: note"; got != want || strings.Contains(text, "#line") {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A source is judged by its compiler, so nothing here may fail on one, or move its lines.
func TestAnySourceIsScanned(t *testing.T) {
	pieces := strings.Split("{ } ( ) [ ] < > ; , = \n \n# \" ' /* // \\ R\" define if endif include template struct typedef namespace extern __global__ __device__ x M 1 : operator enum else using std", " ")
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), " ")
		Members(source, "x")
		Templates(source)
		Texel(source, "x", "x")
		Assigned(source)
		(&Program{}).unit(File{"k", source}, CUDA)
		Outlines(source)
		Launches(source, "x")
		TemplateHead(source, "x")
		NoteAxes([]Signature{{Name: "x"}}, source)
		NewSlice(source, "x", "").Source(func(string) bool { return true })
		s := NewHostedSlice(source, "", "")
		for line := range 3 {
			s.Repair([]Message{{Text: `identifier "x" is undefined`, Places: []Place{{Line: line}}}}, true)
		}
		s.Causes()
		for _, got := range []string{s.Text(), WithoutMacroBodies(source)} {
			if len(got) != len(source) || strings.Count(got, "\n") != strings.Count(source, "\n") {
				t.Fatalf("%q became %q", source, got)
			}
		}
	})
}
