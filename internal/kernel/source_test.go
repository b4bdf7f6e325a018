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

func TestHostCodeIsLeftOut(t *testing.T) {
	const source = `#define MAKE(name) __global__ void name() {}
const int used = 1, other = 2; int unused;
struct Point { float x; }; struct Host { void f() {} };
MAKE(made)
struct Point *create() { return 0; }
template <int N = 3> __global__ void k(Point *p) { p->x = used; }
int main() { k<<<1, 1>>>(create()); }`
	got := WithoutHostCode(source, "")
	want := "#define MAKE(name) __global__ void name() {} const int used = 1, other = 2; struct Point { float x; }; MAKE(made) " +
		"template <int N = 3> __global__ void k(Point *p) { p->x = used; }"
	if strings.Join(strings.Fields(got), " ") != want || len(got) != len(source) {
		t.Errorf("got:\n%s", got)
	}
}

// A source is judged by its compiler, so nothing here may fail on one, or move its lines.
func TestAnySourceIsScanned(t *testing.T) {
	pieces := strings.Split("{ } ( ) [ ] < > ; , = \n \n# \" ' /* // \\ R\" define if endif include template struct typedef namespace extern __global__ x M 1", " ")
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), " ")
		Members(source, "x")
		Templates(source)
		Texel(source, "x", "x")
		Assigned(source)
		(&Program{}).unit(File{"k", source}, CUDA)
		for _, got := range []string{WithoutHostCode(source, ""), WithoutMacroBodies(source)} {
			if len(got) != len(source) || strings.Count(got, "\n") != strings.Count(source, "\n") {
				t.Fatalf("%q became %q", source, got)
			}
		}
	})
}
