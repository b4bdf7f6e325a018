package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// peak returns the most memory that any process says it had, under --profile.
func (l *lab) peak(report string) (most int) {
	l.Helper()
	for _, match := range regexp.MustCompile(`peak memory +(.*)`).FindAllStringSubmatch(report, -1) {
		size, err := units.Parse(match[1])
		l.must(err)
		most = max(most, size)
	}
	if most == 0 {
		l.Errorf("no peak is reported in:\n%s", report)
	}
	return most
}

// Holding the array, its indices or its result would each pass the limit. The result must be
// that of an ample budget, which takes other paths and which smaller tests hold to NumPy.
func TestEveryKindOfWorkKeepsToTheBudget(t *testing.T) {
	const budget = 8 * units.MiB
	l := onCPU(t)
	l.run("random 3301,3203 --dtype f8 --seed 1 -o a.npy")
	l.run("permutation 10573103 --seed 2 -o p.npy")
	l.run("permutation 3301 --seed 3 -o rows.npy")
	l.write("loop.py", []byte("x = load(a)\nfor i in range(3):\n    x = x[::-1] * 2 - x\n    if x.max() < 0: break\nsave('-', x)\n"))
	l.write("scatter.py", []byte("x = load(a).ravel()\ny = zeros_like(x)\ny[load('p.npy') // 2] = x\nsave('-', y)\n"))
	for name, line := range map[string]string{
		"reshape after transposition": "gpuarr eval 'a.T.reshape(3301, -1)[::-1]' a=a.npy $FLAGS",
		"shuffle of rows":             "cat a.npy | gpuarr take - rows.npy $FLAGS",
		"shuffle of elements":         "gpuarr eval 'a.ravel()[p]' a=a.npy p=p.npy $FLAGS",
		"mask":                        "cat a.npy | gpuarr eval 'a[a > 0.1]' a=- $FLAGS",
		"scatter":                     "gpuarr run scatter.py a=a.npy $FLAGS",
		"reductions":                  "cat a.npy | gpuarr eval '(a - a.mean(0)) / a.std() + a.argmax(1)[:, None]' a=- $FLAGS",
		"median":                      "gpuarr eval 'median(a.view(\"u1\"), axis=0)' a=a.npy $FLAGS",
		"sort":                        "cat a.npy | gpuarr eval 'sort(a, axis=None)' a=- $FLAGS",
		"scans":                       "cat a.npy | gpuarr eval 'a.cumsum(0).cumsum()' a=- $FLAGS",
		"selection":                   "gpuarr eval 'percentile(a, [1, 50])' a=a.npy $FLAGS",
		"a column of a table":         "gpuarr eval 'argsort(a.ravel()[::200])' a=a.npy $FLAGS",
		"loop":                        "gpuarr run loop.py a=a.npy $FLAGS",
		"one element":                 "gpuarr fromfile a.npy --dtype V84000000 --count 1 $FLAGS",
	} {
		report := l.shell(fmt.Sprintf("cmp <(FLAGS='--memory 4G'; %[1]s) <(FLAGS='--memory %d --profile'; %[1]s) && echo same; wait", line, budget))
		if peak := l.peak(report); peak > budget+64*units.MiB || !strings.Contains(report, "same") {
			t.Errorf("%s:\n%s", name, report)
		}
	}
}

// traffic returns how many bytes a script reads, by one of the kernel's counts.
func (l *lab) traffic(count, script string) int {
	l.Helper()
	report := l.shell("set -e; " + script + "; grep ^" + count + " /proc/$$/io")
	bytes, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(report, count+":")))
	if err != nil {
		l.Fatalf("%s: %s", script, report)
	}
	return bytes
}

func TestSplitReadsItsInputOnce(t *testing.T) {
	const rows, columns = 5000, 400
	l := onCPU(t)
	want := l.matrix(rows, columns)
	size := 4 * rows * columns
	// Pieces that cannot all be open go by way of scratch, which is read too.
	for sections, most := range map[int]int{8: size * 5 / 4, 400: size * 9 / 4} {
		read := l.traffic("rchar", fmt.Sprintf("rm -f p*; ulimit -n 256; gpuarr split a.npy --sections %d --axis 1 --memory 1M -o p{}", sections))
		if read > most {
			t.Errorf("%d pieces of %d bytes took reading %d", sections, size, read)
		}
		l.shell("gpuarr concatenate p* --axis 1 -o b.npy")
		l.gives(want, "transpose b.npy")
	}
	plan, _ := l.run("split <(cat a.npy) --size 2 --memory 1M -o q{} --explain")
	l.says(plan, "streamed", "total: 1 pass")
}

func TestASliceOfAColdFileReadsOnlyItsPages(t *testing.T) {
	const rows, columns = 256, 1 << 15
	l := onCPU(t)
	l.matrix(rows, columns)
	f, err := os.Open(filepath.Join(l.dir, "a.npy"))
	l.must(err)
	defer f.Close()
	l.must(f.Sync())
	l.run("info a.npy") // the program itself is then in the cache
	l.must(unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
	read := l.traffic("read_bytes", "gpuarr index a.npy :,5000:5100 -o o.npy")
	if read == 0 {
		t.Skip("the folder is not on a disk")
	} else if read > 4*rows*columns/8 {
		t.Errorf("read %d bytes for %d pages", read, rows)
	}
	l.gives(array("uint32", table(rows*100, func(i int) uint32 { return uint32(i/100*columns + 5000 + i%100) }), rows, 100), "copy o.npy")
}

func TestOutputsThatCannotAllFitAreRefusedBeforeTheFirstIsWritten(t *testing.T) {
	l := onCPU(t)
	var fs unix.Statfs_t
	l.must(unix.Statfs(l.dir, &fs))
	piece := int(fs.Bfree) * int(fs.Bsize) / 500
	if piece > 4*units.GiB {
		t.Skip("the file system may not take a sparse file larger than itself")
	}
	sparseArray(t, filepath.Join(l.dir, "a.npy"), layout.Shape{1000, piece})
	// The limit keeps the disk safe, and fails with other words, if a piece is begun.
	l.says(l.shell("ulimit -f 1024; gpuarr split a.npy --size 1 -o p{}"), "no room for", "no space left")
}

func TestTensOfThousandsOfFilesKeepToTheLimits(t *testing.T) {
	const rows, columns = 3, 20000
	l := onCPU(t)
	want := l.matrix(rows, columns)
	report := l.shell(`ulimit -n 256; FLAGS='--axis 1 --memory 20M --profile'
		gpuarr split a.npy --size 1 -o p{} $FLAGS && gpuarr concatenate p* -o b.npy $FLAGS`)
	if l.peak(report) > (20+64)*units.MiB {
		t.Error(report)
	}
	l.gives(want, "transpose b.npy")
}

func TestAlgorithmsAreSharded(t *testing.T) {
	l := onCPU(t)
	l.run("random 300,1001 --dtype f8 --seed 1 -o a.npy")
	for _, expression := range []string{"argsort(a, axis=None)", "sort(a)", "cumsum(a)", "a[a > 0.3]", "bincount((a.ravel() * 1e5).astype(int))"} {
		line := "gpuarr eval '" + expression + "' a=a.npy"
		report := l.shell("rm -f o.npy; for i in 0 1 2; do " + line + " --memory 512K --shard $i/3 -o o.npy; done; " + line + " | cmp - o.npy && echo same")
		l.says(report, "same")
	}
}
