package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"gpuarr/internal/engine"
)

const stencil = `u = zeros((side, side), float32)
u[::7, ::5] = 1024
for step in range(steps):
    u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4 + step
save("u.npy", u)
`

// output returns what a line prints, if it succeeds.
func (l *lab) output(line string) string {
	l.Helper()
	stdout, stderr, status := l.call(line)
	if status != 0 {
		l.Fatalf("%s: status %d\n%s", line, status, stderr)
	}
	return stdout
}

func TestChainsFuseAndSharedValuesAreComputedOnce(t *testing.T) {
	l := onCPU(t)
	l.output("zeros 600,800 --dtype float32 -o a.npy")
	for script, want := range map[string]struct{ passes, exps int }{
		"save('o', tanh(a * 2 + 1) * exp(-a * a))":                  {1, 1},
		"save('o', exp(a[::2, 8:]).T.astype(float16)[::-1] / 255)":  {1, 1},
		"save('o', exp(a).reshape(-1, 4, 2)[:, 1].view(int32) + 1)": {1, 1},
		"save('o', concatenate([exp(a), a]).reshape(-1, 400) * 2)":  {1, 1},
		"save('o', exp(a)[[5, 3, 5]])":                              {1, 1},
		"t = exp(a)\nsave('o', t / (1 + t) - t)":                    {1, 1},
		"t = exp(a)\nsave('o', t[1:] - t[:-1])":                     {2, 1},
		"t = exp(a)\nsave('o', t)\nsave('p', t.T + 1)":              {3, 1},
		"save('o', a * exp(a[0]))":                                  {2, 1},
		"x, y = split(exp(a), 2)\nsave('o', x)\nsave('p', y)":       {2, 2},
		"y = a.astype(float64) / 255\nsave('o', y)\nsave('p', y.T)": {2, 0},
		"unused = exp(a).sum()\nsave('o', a)":                       {1, 0},
	} {
		l.write("s.py", []byte(script))
		plan := l.output("run s.py a=a.npy --explain")
		_, total, _ := strings.Cut(plan, "total:")
		var passes int
		_, err := fmt.Sscanf(total, "%d", &passes)
		l.must(err)
		if passes != want.passes || len(regexp.MustCompile(`\bexp\b`).FindAllString(plan, -1)) != want.exps {
			t.Errorf("%s\nshould take %+v, but:\n%s", script, want, plan)
		}
	}
	l.expectAbsent("o.npy")

	l.write("s.py", []byte("b = zeros_like(a)\nfor i in range(600): b[i] = b[i - 1] + a[i, 0]\nsave('o', b)"))
	if plan := l.output("run s.py a=a.npy --explain"); !regexp.MustCompile(`, \d(\.\d)? MiB written`).MatchString(plan) {
		t.Errorf("an array of under 2 MiB that is filled row by row is copied again and again:\n%s", plan)
	}
}

func TestChainedScattersAreComputedOnceUnderABudget(t *testing.T) {
	l := onCPU(t)
	l.env = append(l.env, engine.LazyVariable+"=1")
	l.write("s.py", []byte("a, i = arange(700000) * 3, arange(70000) * 7\nfor k in range(6): a[i] += 1\nsave('o', a)"))
	// A turn gathers twice: the old values, and those that win.
	if plan := l.output("run s.py --memory 2M --threads 2 --explain"); strings.Count(plan, "take  at") > 2*6 {
		t.Errorf("some turns are repeated:\n%s", plan)
	}
}

func (l *lab) expectAbsent(name string) {
	l.Helper()
	if _, _, status := l.call("info " + name); status == 0 {
		l.Errorf("%s was written", name)
	}
}

func TestALoopStaysOnTheDeviceInConstantMemoryAndCompilesOnce(t *testing.T) {
	onDevices(t, "opencl cuda", func(l *lab) {
		l.write("s.py", []byte(stencil))
		l.env = append(l.env, engine.LazyVariable+"=1") // or arrays this small would stay on the host
		l.output("run s.py side=64 steps=1000 -d cpu")
		want := l.read("u.npy")
		// Three arrays fit, and a thousand would not.
		if l.output("run s.py side=64 steps=1000 --device-memory 80K"); !bytes.Equal(l.read("u.npy"), want) {
			l.Error("the result is not the CPU's")
		}
		var compiled []any
		if l.must(json.Unmarshal([]byte(l.output("cache --json")), &compiled)); len(compiled) != 1 {
			l.Errorf("%d kernels were compiled", len(compiled))
		}
		plan := l.output("run s.py side=64 steps=1000 --device-memory 80K --explain")
		if !strings.Contains(plan, "device memory: 32 KiB") || strings.Contains(plan, "held in") {
			l.Errorf("the arrays should take turns in two places on the device:\n%s", plan)
		}
	})
}

func TestASolverThatLooksAtEachTurnKeepsNoOldArrays(t *testing.T) {
	l := onCPU(t)
	l.write("s.py", []byte(`u, total, means, peaks = linspace(0, 1, 1 << 18), 0, [], zeros(200)
for t in range(200):
    u = sin(u) + 0.1
    total += u.mean()
    means.append(u.mean())
    peaks[t] = u[5]
    save(f"turn-{t}", u[:9])
    if u.max() > 100:
        break
print(total, means[3], peaks[7])
`))
	// Each turn's array takes 2 MiB.
	_, profile := l.run("run s.py --profile")
	_, figure, _ := strings.Cut(profile, "peak memory")
	var peak float64
	if _, err := fmt.Sscanf(figure, "%f MiB", &peak); err != nil || peak > 100 {
		t.Errorf("%v\n%s", err, profile)
	}
}

func TestKernelsInAScriptChangeTheirArraysInPlace(t *testing.T) {
	onDevices(t, "opencl cuda", func(l *lab) {
		l.write("k.cl", []byte(`KERNEL void add(GLOBAL_MEM int *to, GLOBAL_MEM const int *from, int by, ga_size n) {
  ga_size i = GID_0 * LDIM_0 + LID_0; if (i < n) to[i] += from[i] * by; }`))
		l.write("s.py", []byte(`k = kernel("k.cl")
x, y = zeros(1000, int32), ones(1000, int32)
for i in range(600):
    k(x, y, i, x.size)
before = x[:2].copy()
k(x[::2], y[:500], n=500, by=-x[1], local_size=50)
k(y, y, 2, 2, global_size=2)
print(before, x[:4], y[:3])
k(x[1:], x[:-1], 1, 999)
`))
		stdout, stderr, _ := l.call("run s.py --device-memory 64K")
		if stdout != "[179700 179700] [     0 179700      0 179700] [3 3 1]\n" || !strings.Contains(stderr, "s.py:9:1: add: to and from overlap") {
			l.Errorf("got %s%s", stdout, stderr)
		}
		l.write("s.py", []byte("k = kernel('k.cl')\nx = zeros(64, int32)\nsave('o', x)\nk(x, ones(99, int32), 1, 99, global_size=99)"))
		if _, stderr, _ := l.call("run s.py"); !strings.Contains(stderr, "add wrote past the end of to") {
			l.Errorf("got %s", stderr)
		}
		l.expectAbsent("o.npy")
	})
}

func TestAutoMovesALongLoopToCUDAOnlyIfItCanCompileThere(t *testing.T) {
	l := onCPU(t)
	l.write("s.py", []byte(stencil))
	const long = "run s.py side=4096 steps=2000 --explain -d auto"
	if chosen := strings.Contains(l.output(long), "device: cuda"); chosen != (probes["cuda"]() == nil && probes["nvrtc"]() == nil) {
		t.Errorf("CUDA is chosen: %v", chosen)
	}
	l.env = append(l.env, "GPUARR_NVRTC=absent.so")
	if plan := l.output(long); !strings.Contains(plan, "device: cpu") {
		t.Errorf("without NVRTC:\n%.300s", plan)
	}
}

func TestRandomNumbersAreTheSameEverywhere(t *testing.T) {
	onDevices(t, "cpu opencl cuda", func(l *lab) {
		for _, line := range []string{"random 301,70 --dtype float32", "random 9000 --normal", "permutation 9001"} {
			if l.output(line+" --seed 7 --memory 64K") != l.output(line+" --seed 7 -d cpu") || l.output(line+" --seed 7") == l.output(line+" --seed 8") {
				l.Errorf("%s does not follow from its seed alone", line)
			}
		}
	})
}

func TestTheLastOfManyIndicesWins(t *testing.T) {
	const count, places = 70000, 30011
	indices, want := make([]int32, count), make([]int64, places)
	for i := range indices {
		indices[i] = int32(i*i%places - i%2*places)
		want[i*i%places] = int64(i)
	}
	onDevices(t, "cpu opencl cuda", func(l *lab) {
		l.env = append(l.env, engine.LazyVariable+"=1")
		l.write("p.npy", array("i4", indices))
		l.write("s.py", []byte("a = zeros(30011, int)\na[load('p.npy')] = arange(70000)\nsave('a.npy', a)"))
		for _, flags := range []string{"", "--threads 3", "--memory 64K --device-memory 64K"} {
			l.run("run s.py " + flags)
			if !bytes.Equal(l.read("a.npy"), array("i8", want)) {
				l.Errorf("the result is wrong with %q", flags)
			}
		}
	})
}
