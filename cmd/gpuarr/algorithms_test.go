package main

import (
	"math"
	"testing"
)

func TestReduceAndScan(t *testing.T) {
	onDevices(t, bothDrivers, func(l *lab) {
		const length = 40_009
		l.write("x.npy", array("i4", table(length, func(i int) int32 { return int32(i % 7 / 6 * i) })))
		l.write("column.npy", array(">i2", []int16{10, 20}, 2, 1))
		l.write("row.npy", array("f2", []uint16{0x3c00, 0x4200, 0x4000}))
		l.write("none.npy", array("f4", []float32{}, 2, 0))
		// The operator does not commute, and the neutral value comes first, once.
		filled := table(length, func(i int) int32 { return int32(max((i+1)/7*7-1, -1)) })
		l.gives(array("i4", filled), "scan 'b ? b : a' --neutral -1 x=x.npy --memory 256K")
		l.gives(array("f4", []float32{33, 72}), "reduce 'a + b' --map 'k * x * y + i' --axis -1 k=0.5 x=column.npy y=row.npy")
		if l.device == "cuda" { // each takes PoCL seconds to compile
			lowest := float32(math.Inf(-1))
			l.gives(array("f4", []float32{lowest, 1, 3}), "scan 'max(a, b)' --neutral -INFINITY --exclusive --dtype f4 x=row.npy")
			l.gives(array("f4", []float32{7, 7}), "reduce 'a + b' --neutral SEVEN -D SEVEN=7 --axis 1 x=none.npy")
		}
		l.refuses("reduce 'a + b' --axis 1 x=none.npy", "--neutral", "empty")
		l.refuses("scan 'a + b' --exclusive x=x.npy", "--neutral")
		l.refuses("scan 'a + b' x=column.npy y=row.npy", "--map")
		l.refuses("scan 'a + b' x=row.npy --axis 1", "--axis", "(3,)")
		l.refuses("reduce 'a + typo' x=row.npy", "typo", "operator")
	})
	onCPU(t).refuses("reduce 'a + b' 'x=ones(3)'", "cpu", "runs no kernels")
}

func TestExplainNamesTheAlgorithms(t *testing.T) {
	l := onCPU(t)
	l.run("random 400000 --dtype f4 --seed 1 -o v.npy")
	for expression, words := range map[string][]string{
		"'sort(v * 2)'":                               {"multiply\n  sort  in runs of 400000", "total: 1 pass"},
		"'sort(v)' --memory 1M":                       {"merge  ", "held in scratch"},
		"'cumsum(v)'":                                 {"total  by add", "scan  by add"},
		"'v[v > 0.5]'":                                {"compact  "},
		"'median(v.reshape(100, -1), 1)'":             {"select  "},
		"'(lambda a: put(a, [7, 5], 1) or a)(v + 1)'": {"put  into "},
		"'histogram(v, 9, (0, 1))[0]'":                {"count  into 9 bins"},
	} {
		plan, _ := l.run("eval " + expression + " v=v.npy -o o.npy --explain")
		l.says(plan, words...)
	}
}
