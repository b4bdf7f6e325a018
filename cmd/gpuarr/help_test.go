package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gpuarr/internal/cli"
	"gpuarr/internal/testenv"
)

// shell runs a line as a user's bash would, in a folder, and fails the test unless all of it succeeds.
func shell(t *testing.T, dir, line string, env ...string) string {
	t.Helper()
	command := exec.Command("bash", "-euo", "pipefail", "-c", line)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// Each example runs by itself, among the files that testdata/help holds and makes.
func TestEveryExampleInTheHelpWorks(t *testing.T) {
	t.Parallel()
	files, cache := t.TempDir(), "XDG_CACHE_HOME="+t.TempDir()
	succeed(t, os.CopyFS(files, os.DirFS("testdata/help")))
	shell(t, files, "source setup.sh")
	root := cli.Root()
	for _, command := range append(root.Commands(), root) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for line := range strings.Lines(command.Example) {
			t.Run(command.Name(), func(t *testing.T) {
				if regexp.MustCompile(`(-d|--device) cuda`).MatchString(line) {
					testenv.Skip(t, "cuda", probes["cuda"]())
				} else if regexp.MustCompile(`gpuarr (kernel|map) `).MatchString(line) && probes["cuda"]() != nil {
					testenv.Skip(t, "opencl", probes["opencl"]())
				}
				dir := t.TempDir()
				succeed(t, os.CopyFS(dir, os.DirFS(files)))
				if out := shell(t, dir, line, cache, "GPUARR_CACHE_DIR="); strings.Contains(out, "warning") {
					t.Errorf("%s%s", line, out)
				}
				for _, output := range regexp.MustCompile(` -o (?:\w+=)?([\w.-]+)`).FindAllStringSubmatch(line, -1) {
					_, err := os.Stat(filepath.Join(dir, output[1]))
					succeed(t, err)
				}
			})
		}
	}
}
