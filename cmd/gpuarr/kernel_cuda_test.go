package main

import (
	"encoding/json"
	"slices"
	"testing"
)

// These run the programs of testdata/kernels/whole, and need an NVIDIA GPU.

func TestKernelVariables(t *testing.T) {
	onDevices(t, "cuda", func(l *lab) {
		const smooth = "kernel whole/sample.cu --name smooth 'in=[0, 1, 2, 3]' n=4 "
		l.gives(array("f4", []float32{1, 1, 3, 6}), smooth+"'weights=[1, 2]' --time 3 -o -")
		l.gives(array("f4", []float32{5, 6, 7, 8}), smooth+"'weights=[0, 0, 1]' bias=5")
		l.gives(array("u4", []uint32{8}, []int{}...), smooth+"out=in weights=0 launched=7 -o launched=-")
		l.gives(array("i4", []int32{1, 2, 3, 14}, 2, 2), smooth+"out=in weights=0 -o seen=- --time 3")
		_, stderr := l.run(smooth + "-o out.npy")
		l.says(stderr, "warning", "weights", "reads as zeros")
		l.refuses(smooth+"'weights=ones(6)'", "6 elements", "room for 5")
	})
}

func TestKernelTextures(t *testing.T) {
	onDevices(t, "cuda", func(l *lab) {
		const sample = "kernel whole/sample.cu "
		l.gives(array("f4", multiples(16, 101)), sample+"--name fetch 'flat=texture(arange(16, dtype=int32) * 100)' "+
			"'volume=texture(arange(16, dtype=float32).reshape(2, 2, 4))' 'out=zeros(16)' --grid 1 --block 16")
		l.gives(array("f4", []float32{0, 1, 1, 0}, 2, 2), sample+"--name green 'out=zeros((2, 2))' width=2 --grid 1 --block 2,2 "+
			"'photo=texture(array([[[9, 0, 9, 9], [9, 255, 9, 9]], [[9, 255, 9, 9], [9, 0, 9, 9]]], uint8))'")
		l.gives(array("f4", []float32{1, 2, 3, 1, 2, 3}, 2, 3), sample+"--name paint 'canvas=ones((2, 3), float32)' --grid 1 --block 3,2")
		l.refuses(sample+"--name fetch 'flat=texture(zeros(4, int32))' 'volume=texture(zeros((2, 3), float32))' 'out=zeros(4)'", "along 3 axes")
	})
}

func TestKernelPointersWithinArguments(t *testing.T) {
	onDevices(t, "cuda", func(l *lab) {
		l.write("a.npy", array("f4", []float32{1, 2, 3, 4}, 2, 2))
		const rows = "kernel whole/lesson.cu --name scaleRows --grid 3 --block 4 2>/dev/null "
		l.gives(array("f4", []float32{0, 1, 1, 1, 2, 2}, 3, 2), rows+"'rows=ones((3, 2))' 'lengths=[1, 2, 2]'")
		l.gives(array("f4", []float32{0, 0, 3, 4, 10, 12}, 3, 2), rows+"'rows=[array([1, 2]), array([3, 4]), array([5, 6])]' 'lengths=[2, 2, 2]'")
		l.gives(array("f4", []float32{7, 10, 15, 22}, 2, 2), `kernel whole/lesson.cu --name multiply 'A=(2, 2, load("a.npy"))' B=A `+
			"'C=(2, 2, zeros((2, 2)))' --grid 1 --block 2,2 -o C=- 2>/dev/null")
		l.gives(array("f4", []float32{0, 2, 3, 0}, 2, 2), "kernel whole/extension.cu --name 'gate<float>' 'input=[[-1, 2], [3, -4]]' --grid 1,2 --block 32 -o output=-")
	})
}

func TestKernelNarrowFloats(t *testing.T) {
	onDevices(t, "cuda", func(l *lab) {
		l.gives(array("f4", multiples(8, 3)), "kernel whole/extension.cu --name widen 'x=arange(8).astype(float16)' 'y=(2 * arange(8)).astype(bfloat16)' --block 8")
		l.gives(array("f4", multiples(8, 0.5)), "kernel whole/model.cu --name dequantize 'in=arange(8).astype(float8_e4m3fn)' 'out=zeros(8)' scale=0.5 --grid 1 --block 2")
		l.gives(array("f4", []float32{1024, 1024}), "kernel whole/model.cu --name row_sums 'in=ones((2, 1024))' C=1024 'out=zeros(2)' --grid 2 --block 64")
	})
}

func TestKernelGridsThatCooperate(t *testing.T) {
	onDevices(t, "cuda", func(l *lab) {
		const reverse = "kernel whole/sample.cu --name reverse n=x.size "
		l.gives(array("i4", table(4096, func(i int) int32 { return int32(4095 - i) })), reverse+"'x=arange(4096, dtype=int32)'")
		l.refuses(reverse+"'x=zeros(2**24)'", "must fit on the GPU at once")
		l.gives(array("f8", []float64{64, 64}), "kernel whole/sample.cu --name total 'in=ones(128)' 'out=zeros(2)' --grid 2 --block 64 --shared 512")
	})
}

func TestKernelHopper(t *testing.T) {
	onDevices(t, "cuda", func(l *lab) {
		if _, _, status := l.call("kernel whole/model.cu --name ranks --describe"); status != 0 {
			l.Skip("needs sm_90")
		}
		l.gives(array("i4", []int32{0, 1, 0, 1}), "kernel whole/model.cu --name ranks 'out=zeros(4)' --grid 4 --block 128")
		l.write("x.npy", array("f4", multiples(16*64, 1), 16, 64))
		const copyBoxes = `kernel whole/model.cu --name copy_boxes 'to=tensormap(zeros((16, 64), float32), box=(8, 32))' --grid 2,2 --block 1 `
		l.gives(l.read("x.npy"), copyBoxes+`'from=tensormap(load("x.npy"), box=(8, 32))' -o to=-`)
		_, stderr, _ := l.call(copyBoxes + `'from=tensormap(load("x.npy"), box=(8, 3))' -o to=to.npy`)
		l.says(stderr, "multiples of 16 bytes")
	})
}

func TestTheTunedExample(t *testing.T) {
	onDevices(t, "cuda", func(l *lab) {
		l.run("random 300,1000 --dtype float32 --seed 1 -o x.npy")
		stdout, _ := l.run("kernel softmax.cu x=x.npy columns='x.shape[1]' --grid 'len(x)' --block THREADS --sweep THREADS=32,512 " +
			"--expect y='exp(x) / exp(x).sum(1, keepdims=True)' --json")
		var trials []struct {
			Checked   bool
			Registers int
			Occupancy float64
			Share     float64 `json:"peak_share"`
			Spills    *int    `json:"spill_bytes"`
		}
		l.must(json.Unmarshal([]byte(stdout), &trials))
		for _, trial := range trials {
			shares := []float64{trial.Occupancy, trial.Share}
			if !trial.Checked || trial.Registers == 0 || trial.Spills == nil || slices.Min(shares) <= 0 || slices.Max(shares) > 1 {
				l.Errorf("a trial is %+v", trial)
			}
		}
		if len(trials) != 2 {
			l.Errorf("there are %d trials", len(trials))
		}
	})
}
