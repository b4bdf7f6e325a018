package main

import (
	"testing"

	"gpuarr/internal/engine"
)

// bitsScript prints a checksum of the bits of each result that it shows.
const bitsScript = `import numpy as np
normal = np.random.default_rng(1).normal
def show(x):
    print(np.array(x).ravel().view("u4").sum())
`

// sameBits runs some lines after bitsScript with each of some flags, and then with every memory lazy.
func sameBits(t *testing.T, lines string, flags ...string) {
	l := onCPU(t)
	l.write("bits.py", []byte(bitsScript+lines))
	want, _ := l.run("run bits.py --threads 1")
	check := func(flags string) {
		if got, _ := l.run("run bits.py " + flags); got != want {
			t.Errorf("with %q the checksums are\n%s\ninstead of\n%s", flags, got, want)
		}
	}
	for _, own := range flags {
		check(own)
	}
	l.env = append(l.env, engine.LazyVariable+"=1")
	check("")
}

func TestNoBitOfAProductDependsOnItsTiles(t *testing.T) {
	sameBits(t, `
for m, k, n in (301, 1100, 290), (3, 700, 1030), (1, 600, 500), (1009, 515, 2), (20003, 3, 3):
    for t in "f4", "f8":
        show(normal(size=(m, k)).astype(t) @ normal(size=(k, n)).astype(t))
show(np.convolve(normal(size=3000), normal(size=700)))
`, "--threads 7", "--threads 3 --memory 2M")
}

func TestAShortTransformIsScaledAlikeWithAndWithoutAPlan(t *testing.T) {
	sameBits(t, `
for t in "f4", "f8":
    x = normal(size=(6, 10)).astype(t)
    for y in np.fft.ifft(x), np.fft.irfft2(x), np.fft.rfft(x, norm="ortho"), x:
        show(y)
`)
}

func TestASumOfMillionsKeepsItsOrderWithAndWithoutAPlan(t *testing.T) {
	sameBits(t, `
a = normal(size=(1500, 1500))
show([a.T.sum(), a[:, 1:].sum()])
`)
}
