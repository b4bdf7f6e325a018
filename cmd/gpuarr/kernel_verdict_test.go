package main

import (
	"encoding/json"
	"strings"
	"testing"
)

// With STEP=3 one element comes out wrong.
const scaleKernel = `KERNEL void scale(GLOBAL_MEM const float *x, GLOBAL_MEM float *y, ga_int len) {
  ga_size i = GID_0 * LDIM_0 + LID_0;
  if (i < len) y[i] += x[i] * (STEP == 3 && i == 5 ? 9 : 2);
}`

func TestKernelExpectations(t *testing.T) {
	onDevices(t, bothDrivers, func(l *lab) {
		l.write("scale.cl", []byte(scaleKernel))
		l.write("x.npy", array("f4", multiples(200, 1), 10, 20))
		l.write("want.npy", array(">f8", table(200, func(i int) float64 { return float64(3 * i) })))
		const scale = "kernel scale.cl x=x.npy y=x.npy len='len(x) * 20' "
		const right = scale + "-D STEP=1 "
		l.run(right + "--expect y=want.npy")
		l.run(right + "--expect 'y=y + 2 * x' --expect x=x")
		l.run(right + "--expect 'y=3 * x * (max(x) == 199)'") // NumPy's max, as in eval
		l.write("twice.cl", []byte("KERNEL void twice(GLOBAL_MEM const float *in, GLOBAL_MEM float *out) { out[LID_0] = 2 * in[LID_0]; }"))
		l.run("kernel twice.cl 'in=[1, 2]' --global in.size --local in.size --expect 'out=in * (1 + (2 in in))'")
		l.run(right + "--expect 'y=3.01 * x' --rtol 0.01")
		l.gives(array("f4", multiples(200, 3), 10, 20), right+"--expect y=want.npy -o -")

		l.refuses(scale+"-D STEP=3 --expect y=want.npy", "1 of 200", "[0 5]: 50, not 15", "nothing was saved")
		l.refuses(scale+"--sweep STEP=1,3 --expect y=want.npy", "STEP=3", "1 of 200")
		l.refuses(right+"--expect 'y=where(x == 7, nan, 3 * x)'", "1 of 200", "NaN")
		l.refuses(right+"--expect 'y=zeros(7)'", "--expect y=zeros(7)", "(10, 20)")
		l.refuses(right+"--expect z=x", "no array named z")
		l.refuses(right+"--expect y=missing.npy", "missing.npy")
	})
}

func TestKernelSweepsOfSomeCombinations(t *testing.T) {
	onDevices(t, bothDrivers, func(l *lab) {
		l.write("scale.cl", []byte(scaleKernel))
		const sweep = "kernel scale.cl 'x=ones(256)' len=x.size --sweep STEP=1,2,3 --sweep local=32,64 "
		stdout, _ := l.run(sweep + "--where 'STEP * local <= 64' --flops '2 * x.size' --expect y=2 --json")
		var trials []struct {
			Settings string
			Checked  bool
			Median   float64 `json:"median_seconds"`
			Cold     float64 `json:"cold_seconds"`
			Flops    float64 `json:"flops_per_second"`
		}
		l.must(json.Unmarshal([]byte(stdout), &trials))
		for _, trial := range trials {
			operations := trial.Flops * trial.Median
			if !trial.Checked || trial.Cold <= 0 || operations < 511 || operations > 513 || strings.Contains(trial.Settings, "STEP=3") {
				l.Errorf("a trial is %+v", trial)
			}
		}
		if len(trials) != 3 {
			l.Errorf("there are %d trials", len(trials))
		}
		l.refuses(sweep+"--where 'STEP > 3'", "--where")

		l.write("x.npy", array("i4", []int32{1, 2, 3}))
		l.gives(array("i4", []int32{6, 4, 2}), "kernel portable.cl --name mirror x=x.npy n=x.size --grid 1 'small=local(3)' 'big=local(n)' --sweep local=8,16 -o -")
	})
}

func TestKernelWithASecondAxisThatIsNotLaunched(t *testing.T) {
	onDevices(t, bothDrivers, func(l *lab) {
		l.write("plane.cl", []byte("KERNEL void plane(GLOBAL_MEM float *x) { if (LID_0 == 0) x[GID_1] = 1; }"))
		_, stderr := l.run("kernel plane.cl 'x=zeros((8, 8))' -o x.npy")
		l.says(stderr, "warning", "--global")
		if _, stderr := l.run("kernel plane.cl 'x=zeros((8, 8))' --grid 8,1 --block 1,1 -o x.npy"); stderr != "" {
			l.Errorf("a launch of two axes gets a warning: %s", stderr)
		}
	})
}
