package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/testenv"
)

// The files and their answers come from scripts/make_odd_files.py.
func TestOddFilesAreReadAndWrongOnesNamed(t *testing.T) {
	l := onCPU(t)
	l.must(os.CopyFS(l.dir, os.DirFS("testdata/odd")))
	for line := range strings.Lines(string(l.read("expected.tsv"))) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		name, kind, want := fields[0], fields[1], fields[2]
		for _, input := range []string{name, "- < <(cat " + name + ")"} {
			if kind == "refused" {
				l.refuses("transpose "+input, want)
				continue
			}
			out, messages := l.run("transpose " + input)
			if !strings.HasPrefix(fmt.Sprintf("%x", sha256.Sum256([]byte(out))), want) || messages != "" {
				t.Errorf("%s gave %.200q and %q", input, out, messages)
			}
			var listed []struct{ DType, Unreadable string }
			if out, _ = l.run("info --json " + input); json.Unmarshal([]byte(out), &listed) != nil || listed[0].DType != kind {
				t.Errorf("%s is listed as %s, want %s", input, out, kind)
			}
			if out, _ = l.run("show --format json " + input); !json.Valid([]byte(out)) {
				t.Errorf("%s as JSON is %s", input, out)
			}
			l.run("show " + input)
			l.run("compare " + name + " " + input)
		}
	}
}

// pythonWith returns a Python with NumPy and some other modules, or skips the test.
func pythonWith(t *testing.T, modules ...string) string {
	t.Helper()
	const found = "import importlib.util, sys; assert all(map(importlib.util.find_spec, sys.argv[1:]))"
	python, err := testenv.Python()
	if err == nil && exec.Command(python, append([]string{"-c", found}, modules...)...).Run() != nil {
		err = fmt.Errorf("%s lacks one of %q", python, modules)
	}
	testenv.Skip(t, "numpy", err)
	return python
}

// python runs a script in the lab, if there is a Python with NumPy and its companions.
func (l *lab) python(script string, args ...string) {
	l.Helper()
	python := pythonWith(l.T, "ml_dtypes", "safetensors")
	command := exec.Command(python, append([]string{"-B", repository(l.T, script)}, args...)...)
	command.Dir, command.Env = l.dir, l.env
	if out, err := command.CombinedOutput(); err != nil {
		l.Fatalf("%v\n%s", err, out)
	}
}

func TestOddFilesHaveNumPysAnswers(t *testing.T) {
	l := onCPU(t)
	l.python("scripts/make_odd_files.py", ".")
	if kept, _ := os.ReadFile("testdata/odd/expected.tsv"); !bytes.Equal(kept, l.read("expected.tsv")) {
		t.Error("testdata/odd is stale: run scripts/make_odd_files.py")
	}
}

func TestResultsAreThoseOfThePythonLibraries(t *testing.T) {
	for _, name := range []string{"archives", "checkpoints", "joins", "minifloats", "names", "overflows", "pictures", "text_tables", "truncated", "zarr_stores"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pythonWith(t, map[string][]string{"pictures": {"PIL"}, "zarr_stores": {"zarr", "tensorstore"}}[name]...)
			onCPU(t).python("cmd/gpuarr/testdata/peers/" + name + ".py")
		})
	}
}

func TestMinifloatsAreTheSameOnEveryDevice(t *testing.T) {
	onDevices(t, "opencl cuda", func(l *lab) {
		l.write("f4.npy", array("float32", table(1<<18, func(i int) uint32 { return uint32(i)<<14 | uint32(i%3) }), 1<<18))
		for _, small := range []string{"bfloat16", "float8_e4m3fn", "float8_e5m2"} {
			l.run("astype f4.npy -d cpu -o small.npy " + small)
			l.gives(l.read("small.npy"), "astype f4.npy "+small)
			wide, _ := l.run("astype small.npy f4 -d cpu --from " + small)
			l.gives([]byte(wide), "astype small.npy f4 --from "+small)
		}
	})
}

func TestAHeaderOfManyMegabytes(t *testing.T) {
	l := onCPU(t)
	fields := make([]dtype.Field, 100_000)
	for i := range fields {
		fields[i] = dtype.Field{Name: fmt.Sprintf("%0140d", i), Type: dtype.Uint8, Offset: i}
	}
	file := append(npy.Header{DType: dtype.Record(fields, len(fields))}.Encode(), table(len(fields), func(i int) uint8 { return uint8(i) })...)
	l.write("a.npy", file)
	l.gives(file, "copy a.npy")
	l.gives(append(bytesHeader(), 7), fmt.Sprintf(`index a.npy '"%0140d"'`, 256+7))
}

// The kernel adds what a child has read to its parent's count, once that has waited for it.
func bytesRead(t *testing.T) (n int) {
	text, err := os.ReadFile("/proc/self/io")
	if err != nil {
		t.Skip(err)
	}
	_, err = fmt.Sscanf(string(text), "rchar: %d", &n)
	succeed(t, err)
	return n
}

func TestLookingAtATerabyteReadsOnlyWhatIsPrinted(t *testing.T) {
	l := onCPU(t)
	sparseArray(t, filepath.Join(l.dir, "a.npy"), layout.Shape{1 << 20, 1 << 20}, 1<<40-1)
	for line, want := range map[string]string{"info a.npy": "1 TiB", "show a.npy": " [0 0 0 ... 0 0 1]]\n", "show a.npy -1,-2: --format csv": "0\n1\n"} {
		before, command := bytesRead(t), exec.Command("gpuarr", strings.Fields(line)...)
		command.Dir, command.Env = l.dir, l.env
		out, err := command.Output()
		// The loader and Go's runtime read a little too. A mapping would show as page faults.
		read, faults := bytesRead(t)-before, command.ProcessState.SysUsage().(*syscall.Rusage).Majflt
		if err != nil || !strings.Contains(string(out), want) || read > 64<<10 || faults > 1000 {
			t.Errorf("%s: %v; it read %d bytes, faulted %d pages in and printed %s", line, err, read, faults, out)
		}
	}
}

func TestTextFromAFileCannotCommandATerminal(t *testing.T) {
	const hostile = "\x1b[2J\u009b\u202e"
	l := onCPU(t)
	text, _ := binary.Append(nil, binary.LittleEndian, []rune(hostile))
	l.write("s.npy", append(npy.Header{DType: dtype.DType{Kind: dtype.KindUnicode, Size: len(text)}}.Encode(), text...))
	l.write("r.npy", append(npy.Header{DType: dtype.Record([]dtype.Field{{Name: hostile, Type: dtype.Uint8}}, 1)}.Encode(), 1))
	header := fmt.Sprintf(`{"__metadata__":{%s:%[1]s},%[1]s:{"dtype":"U8","shape":[],"data_offsets":[0,1]},"b":{"dtype":"U8","shape":[],"data_offsets":[1,2]}}`,
		strings.Replace(`"`+hostile+`"`, "\x1b", `\u001b`, 1))
	l.write("m", append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"xy"...))
	l.run("copy m:b -o one.npz:b")
	for _, line := range []string{
		"show s.npy", "show s.npy None", "show s.npy --format csv", "show s.npy --format json", "show r.npy --format csv", "show r.npy --format json",
		"info m r.npy", "info m r.npy --json", "stats m", "stats m --json", "stats r.npy", "copy m", "compare m one.npz", "compare m one.npz --json",
	} {
		screen, terminal := openTerminal(t)
		command := l.command(line)
		command.Stdout, command.Stderr = terminal, terminal
		_ = command.Run()
		succeed(t, terminal.Close())
		shown, _ := io.ReadAll(screen) // ends with EIO once the other end is closed
		if strings.ContainsAny(string(shown), "\x1b\u009b\u202e") || !strings.Contains(string(shown), "[2J") {
			t.Errorf("%s shows %q", line, shown)
		}
	}
}

// With room for windows the files are mapped, and without it read: the answers must be the same.
func TestStatsAndCompareOfLargeFilesUnderAnyBudget(t *testing.T) {
	const count = 3000 * 1500
	l := onCPU(t)
	values := table(count, func(i int) float32 { return float32(i % 1000) })
	l.write("a.npy", array("float32", values, 3000, 1500))
	values[7], values[2999*1500+2] = 8, -1e6
	l.write("b.npy", array("float32", values, 3000, 1500))
	l.run("astype b.npy f8 -o z.npz:b")
	l.run("copy b.npy f.npy --order F")
	for _, flags := range []string{" --json --threads 2", " --json --threads 2 --memory 4M", " --json --memory 64K"} {
		out, _ := l.run("stats a.npy 2:" + flags)
		l.says(out, `"count":4497000,"min":0.0,"max":999.0,"mean":499.5,"std":288.674990257209`)
		for _, pair := range []string{"a.npy b.npy", "a.npy z.npz", "z.npz a.npy", "a.npy f.npy", "f.npy - <a.npy"} {
			out, _, _ = l.call("compare " + pair + flags)
			l.says(out, `"differ":2,"unmeasured":0,"max_error":1000502.0,"at":[2999,2]`)
		}
	}
}
