package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"gpuarr/internal/units"
)

// prints checks what a script prints.
func (l *lab) prints(want, script string, args ...string) (stderr string) {
	l.Helper()
	l.write("s.py", []byte(script))
	stdout, stderr, status := l.call("run s.py " + strings.Join(args, " "))
	if status != 0 || stdout != want+"\n" {
		l.Errorf("%s\nprints %q, want %q\n%s", script, stdout, want, stderr)
	}
	return stderr
}

func TestNoResultDependsOnTheCollector(t *testing.T) {
	l := onCPU(t)
	l.env = append(l.env, "GOGC=5")
	l.prints("True", `a = arange(50000).reshape(5000, 2, 5)
print((array([r.sum() for r in concatenate([a, a], 1)]) == 200 * arange(5000) + 90).all())`)
}

func TestNumPysSmallRules(t *testing.T) {
	l := onCPU(t)
	for script, want := range map[string]string{
		"print(concatenate([ones(2, 'f4'), 0.1], axis=None).dtype, concatenate([ones(1, 'i1'), 300], None))":                   "float32 [ 1 44]",
		"print(array([int8(1), uint8(1), float16(1)]).dtype, array([float16(1), int8(1), uint8(1)]).dtype)":                    "float32 float16",
		"b = arange(3.)[..., array(1)]; c = b; c += 5; print(b)":                                                               "6.0",
		"print(float64(-inf) ** 0.5, array([-inf]) ** 0.5, full(2, -inf) ** full(2, 0.5))":                                     "inf [nan] [inf inf]",
		"print(np.round(array([1.5], '>c8')).dtype, np.round(array([1.5], '>f4')).dtype)":                                      ">c8 float32",
		"x = float('nan'); print(nan in [nan], x in [x], x in [nan], [x] == [x], nan == nan)":                                  "True True False True False",
		"print(full(1, nan).view('u8')[0] == 0x7ff8 << 48, full(2, [300, 1], int8), array([int64(300)], uint8))":               "True [44  1] [44]",
		"print(2 in arange(3), [1, 5] in arange(4).reshape(2, 2), 10**15 in range(0, 10**16, 8), 2**53 + 1 == complex(2**53))": "True False True False",
	} {
		l.prints(want, script)
	}
	l.refuses("eval 'array([int64(300)], int8)'", "300 does not fit in int8")
	l.refuses("eval 'array([float64(nan)], dtype=int)'", "does not fit in int64")
}

func TestListsOfArraysAndLongJoinsKeepToTheBudget(t *testing.T) {
	l := onCPU(t)
	const rows = "x = arange(640000.).reshape(10000, 64)\n"
	for script, want := range map[string]string{
		rows + "print(abs(stack([r - r.mean() for r in x])).sum())":                                        "10240000.0",
		rows + "keep = []\nfor r in x:\n    if r.max() > 64: keep.append(r * 2)\nprint(stack(keep)[0, 1])": "130.0",
		"x = arange(8e7).reshape(4000, -1)\nprint(vstack([r + 1 for r in x]).max())":                       "80000000.0",
		"print(repeat(arange(9000000), arange(9000000) % 3)[-4:])":                                         "[8999996 8999998 8999999 8999999]",
		"print(array(range(40000000)).sum())":                                                              "799999980000000",
		"print([('x' * 20000).encode() for i in range(6000)][7][0])":                                       "120",
	} {
		if peak := l.peak(l.prints(want, script, "--memory 8M --profile")); peak > (8+64)*units.MiB {
			t.Errorf("%s\ntakes %s", script, units.Format(peak))
		}
	}
}

// A kernel's result cannot be worked out again, so it must be kept for a list that is too long to be looked through at each flush.
func TestALongListKeepsWhatKernelsLeft(t *testing.T) {
	onDevices(t, "opencl cuda", func(l *lab) {
		l.write("k.cl", []byte("KERNEL void next(GLOBAL_MEM int *x) { x[LID_0] += 1; }"))
		l.prints("True", `k, x, seen = kernel("k.cl"), zeros(64, int32), [0] * 5000
for i in range(300):
    k(x, local_size=64)
    seen[i] = x * 2
    k(x, local_size=64)
    assert x[0] == 2 * i + 2
print((stack(seen[:300])[:, 9] == 4 * arange(300) + 2).all())`)
	})
}

// A tile that lies within one part of a join takes other workspace than one that spans two.
func TestTilesOfAJoinFitTheirWorkspace(t *testing.T) {
	l := onCPU(t)
	l.output("random 40,30,37 -o a.npy --order F")
	l.output("random 40,30,37 -o b.npy")
	l.prints("44400", "print(count_nonzero((vstack([a, b]) != vstack([b, b]).T.copy().T) + zeros(1)))", "a=a.npy b=b.npy --memory 64K")
	for _, memory := range []string{"64K", "100K", "300K"} {
		l.output("eval 'vstack([a, a]) != vstack([a, b]) * a[0]' a=a.npy b=b.npy -o o.npy --memory " + memory)
	}
}

func TestRunawayScriptsAreRefusedByTheirLimit(t *testing.T) {
	l := onCPU(t)
	const doubled = "t, u = 1, 1\nfor i in range(60):\n    t, u = (t, t), (u, u)\n"
	for script, words := range map[string]string{
		"print(zeros((2,) * 30))":                                          "limit of 1.2",
		"x = [[0] * 16000000 for i in range(100)]":                         "--memory",
		"x = []\nwhile True: x.append('x' * 1000)":                         "--memory",
		"x = split(arange(1000000), 1000000)":                              "--memory",
		doubled + "print(t)":                                               "--memory",
		doubled + "array(t)":                                               "the limit is 268435456",
		doubled + "t == u":                                                 "the limit is 33554432",
		"array([[[0] * 1000] * 1000] * 1000)":                              "the limit is 268435456",
		"x = []\nx.append(x)\nsave('o', x)":                                "64 axes",
		"def f(): f()\nf()":                                                "recursion",
		"import sys\nsys.setrecursionlimit(10**9)\nf = lambda: [f()]\nf()": "limit",
		"d = {}\nwhile True: d[len(d)] = 0":                                "--memory",
		"s = 'a'\nwhile True: s = s.replace('a', 'aa')":                    "limit",
		"f = None\nwhile True: f = lambda g=f: g":                          "--memory",
		"z = [1]\nfor i in range(200): z = zip(z)":                         "the limit is 100",
		"z = [1]\nfor i in range(60): z = zip(z, z)\nlist(z)":              "the limit is 16777216",
	} {
		l.write("s.py", []byte(script))
		if _, stderr, status := l.call("run s.py --memory 8M"); status != 1 || !strings.Contains(stderr, words) {
			t.Errorf("%s\nshould be refused with %q, but has status %d:\n%s", script, words, status, stderr)
		}
	}
}

func TestAbsOfAListIsAsInTheFirstRelease(t *testing.T) {
	onCPU(t).prints("[1 2]", "import numpy; print(abs([1, -2]))")
}

func TestANameThatIsAnArrayFile(t *testing.T) {
	l := onCPU(t)
	l.prints("", "save('s', ['cat', 'dog', 'cat']); save('z', 0.0); print()")
	for expression, want := range map[string]string{
		"sum(s=='cat')": "2", "s!=name": "[ True False  True]", "name==s": "[False  True False]", "'dog' in s": "True", "s[::-1]<'d'": "[ True False  True]",
		"1 if z else 2": "2", "not z": "True", "z==None": "False", "float(z)": "0.0", "name=='dog'": "True",
		"load(s).size": "3", "f'{s}'+'!'": "s.npy!", "s[0]+''": "cat", "(s.size,s+'!')": "(3, 's.npy!')",
		"-log(z+1)": "-0.0", "-ones(1)": "[-1.]",
	} {
		stdout, stderr, status := l.call(fmt.Sprintf("eval %q s=s.npy z=z.npy name=dog --print", expression))
		if strings.TrimSpace(stdout) != want || (status == 0) != (want != "") {
			t.Errorf("%s prints %q, want %q\n%s", expression, stdout, want, stderr)
		}
	}
	l.refuses("eval 's == \"cat\"' s=absent.npy", "absent.npy: no such file")
	l.output("eval -dcpu -oo.npy -z z=z.npy")
	if l.output("eval -z z=z.npy --print -o p.npy") != "-0.0\n" || !bytes.Equal(l.read("o.npy"), l.read("p.npy")) {
		t.Error("--print with -o does not do both")
	}

	l.says(l.prints("False True", "print(s == 'cat', bool(len(s)) and not not s)", "s=s.npy"), "gpuarr: warning:", "load(s)")
	if stderr := l.prints("007! True", "print(a + '!', s == 's.npy' and out != '-')", "--text a=007 --text s=s.npy out=new.npy"); stderr != "" {
		t.Error(stderr)
	}
}

func TestAHintOffersOnlyWhatASlipWouldExplain(t *testing.T) {
	l := onCPU(t)
	for expression, want := range map[string]string{
		"busdaycalendar(1)": "busdaycalendar is not supported", "np.nested_iters(1)": "np.nested_iters is not supported", "ones(1).dumps()": "dumps is not supported",
		"eval(1)": "eval is not supported", "maen(1)": "did you mean mean?", "concatinate(1)": "did you mean concatenate?",
	} {
		if _, stderr, _ := l.call(fmt.Sprintf("eval %q", expression)); !strings.Contains(stderr, want) || strings.Contains(stderr, "did you") != strings.Contains(want, "did you") {
			t.Errorf("%s: %s", expression, stderr)
		}
	}
}
