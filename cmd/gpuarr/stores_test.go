package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gpuarr/internal/units"
)

func TestEveryFormatGoesThroughEveryDevice(t *testing.T) {
	onDevices(t, "cpu opencl cuda", func(l *lab) {
		l.run("eval '(arange(1500 * 701) * 7919 % 65521).astype(uint16).reshape(1500, 701)' -d cpu -o a.npy")
		want, _ := l.run("eval 'a.T[::-3, 5:].astype(uint16)' a=a.npy -d cpu")
		for _, name := range []string{"a.png", "a.tsv", "g.zarr:x/y", "a.zarr --chunks 700,300 --shards 1400,300"} {
			l.run("copy a.npy --memory 4M -o " + name)
			l.gives([]byte(want), "eval 'a.T[::-3, 5:].astype(uint16)' --memory 4M a="+strings.Fields(name)[0])
		}
	})
}

func TestAKernelGoesByRowsFromStoreToStore(t *testing.T) {
	onDevices(t, "opencl cuda", func(l *lab) {
		l.write("k.cl", []byte("KERNEL void twice(GLOBAL_MEM const float *x, GLOBAL_MEM float *o, int n) { int i = GID_0 * LDIM_0 + LID_0; if (i < n) o[i] = 2 * x[i]; }"))
		l.run("random 1000,1000 --dtype f4 --seed 1 -d cpu -o a.zarr --chunks 300")
		l.run("kernel k.cl x=a.zarr n=x.size -o o=o.zarr --by-rows --memory 4M --device-memory 4M")
		l.run("eval 2*a a=a.zarr -d cpu -o want.npy")
		l.run("compare o.zarr want.npy -d cpu")
	})
}

func TestRechunkingKeepsToTheBudgetAndReadsEachChunkOnce(t *testing.T) {
	const size = 96 * units.MiB
	l := onCPU(t)
	l.run("random 96,512,512 --dtype f4 --seed 1 -o a.zarr --chunks 1,-1,-1 --codec none")
	for _, line := range []string{"copy a.zarr -o b.zarr --chunks -1,32,32", "transpose b.zarr -o c.zarr --shards 128,128,96", "transpose c.zarr -o d.npy"} {
		// Each byte may be read once from its chunk, and once from scratch at either end.
		read := l.traffic("rchar", "gpuarr "+line+" --memory 8M --profile 2>report")
		if peak := l.peak(string(l.read("report"))); peak > 72*units.MiB || read > 3*size+size/4 {
			t.Errorf("%s takes %s and reads %s", line, units.Format(peak), units.Format(read))
		}
	}
	l.run("compare a.zarr d.npy")
	if read := l.traffic("rchar", "gpuarr index b.zarr ':, 40, 40:50' -o o.npy"); read > size/200 {
		t.Errorf("a slice of one chunk in 256 reads %s", units.Format(read))
	}
}

func TestAStoreIsOldOrNewWhateverKillsItsWriter(t *testing.T) {
	l := onCPU(t)
	l.matrix(1000, 1000)
	l.run("ones 5 -o old.npy")
	const line = "copy a.npy o.zarr --chunks 50"
	start := time.Now()
	l.run(line)
	life := time.Since(start)
	for round := range 8 {
		l.run("copy old.npy o.zarr")
		l.signalAfter(line, []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}[round%2], life*time.Duration(round+1)/8)
		if out := l.shell("gpuarr compare o.zarr old.npy >/dev/null || gpuarr compare o.zarr a.npy"); out != "" {
			t.Fatalf("round %d: %s", round, out)
		}
	}
	l.run(line)
	if got := names(t, l.dir); !slices.Equal(got, []string{"a.npy", "o.zarr", "old.npy"}) {
		t.Errorf("the folder holds %q", got)
	}
}

func TestTasksShareAStore(t *testing.T) {
	l := onCPU(t)
	want := l.matrix(301, 200)
	l.run("copy a.npy a.zarr --chunks 64")
	for _, flags := range []string{"--chunks 30,70", "--chunks 10 --shards 40,100", "--zarr-format 2"} {
		task := "transpose a.zarr -o o.zarr " + flags + " --shard "
		l.run("ones 2 -o o.zarr")
		l.run(task + "1/3")
		l.run(task + "0/3")
		if missing, _, _ := l.call(task + "check"); missing != "2/3\n" {
			t.Errorf("%s: the missing parts are %q", flags, missing)
		}
		l.gives(array("float64", []float64{1, 1}), "copy o.zarr")
		// Tasks that end together must not exchange the two stores twice.
		if out := l.shell(fmt.Sprintf("for i in 0 1 2 2 2 2; do gpuarr %s$i/3 & done; wait", task)); strings.Contains(out, "gpuarr:") {
			t.Errorf("%s: %s", flags, out)
		}
		l.gives(want, "copy o.zarr")
		l.run(task + "check")
	}
	// A chunk is a part of the input.
	l.run("copy a.zarr o.zarr --shard 0/2")
	l.must(os.Remove(filepath.Join(l.dir, "a.zarr/c/0/0")))
	_, message, _ := l.call("copy a.zarr o.zarr --shard check")
	l.says(message, "an input has changed")
	for _, output := range []string{"o.csv", "o.png", "g.zarr:x"} {
		_, message, _ := l.call("astype a.npy u1 --shard 0/1 -o " + output)
		l.says(message, "--shard: the output must be")
	}
}

func TestRunsAddToOneGroupAtOnce(t *testing.T) {
	l := onCPU(t)
	if out := l.shell("for i in 1 2 3 4 5 6; do gpuarr arange $i -o g.zarr:a/$i & done; wait"); out != "" {
		t.Error(out)
	}
	l.says(l.output("info g.zarr"), "6 arrays, 21 elements")
	// This is what a run sees of another that has made the folder, and not yet the metadata.
	if out := l.shell("mkdir h.zarr; (sleep 0.1; cp g.zarr/zarr.json h; mv h h.zarr/zarr.json) & gpuarr arange 3 -o h.zarr:x; wait"); out != "" {
		t.Error(out)
	}
}

func TestNewFormatsKeepToTheBudget(t *testing.T) {
	l := onCPU(t)
	l.run("eval '(arange(3000000) % 251).astype(uint8).reshape(1000, 1000, 3)' -o a.png")
	l.run("random 400000,12 --dtype f8 --seed 1 -o a.csv")
	for _, script := range []string{
		"gpuarr stack $(yes a.png | head -30) -o o.npy", "cat a.csv | gpuarr copy - o.tsv", "head -c 100000000 /dev/zero | gpuarr fromfile - --dtype u2 -o o.zarr",
	} {
		if report := l.shell(script + " --memory 4M --profile"); l.peak(report) > 68*units.MiB {
			t.Errorf("%s:\n%s", script, report)
		}
	}
}
