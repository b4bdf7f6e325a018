package main

import (
	"regexp"
	"testing"

	"gpuarr/internal/testenv"
)

func TestWorkedExamples(t *testing.T) {
	t.Parallel()
	for name, printed := range map[string]string{
		"images":    `shards/images-3.npy +float16 +\(232, 3, 32, 32\)`,
		"recording": `(?s)refused.*\(385, 30000\).*\[0 1 0 1 0 1 0 1 0 1\]`,
		"tune":      `(?s)matmul.*TILE`,
	} {
		t.Run(name, func(t *testing.T) {
			if name == "tune" && probes["cuda"]() != nil {
				testenv.Skip(t, "opencl", probes["opencl"]())
			}
			dir := t.TempDir()
			out := shell(t, dir, `"$SCRIPT"`, "SCRIPT="+repository(t, "examples/"+name+".sh"), "XDG_CACHE_HOME="+t.TempDir())
			if !regexp.MustCompile(printed).MatchString(out) {
				t.Errorf("no %s in:\n%s", printed, out)
			}
			python, err := testenv.Python()
			testenv.Skip(t, "numpy", err)
			shell(t, dir, `"$PYTHON" "$CHECK" `+name, "PYTHON="+python, "CHECK="+repository(t, "cmd/gpuarr/testdata/examples/check.py"))
		})
	}
}
