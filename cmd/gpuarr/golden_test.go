package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpuarr/internal/testenv"
)

// Each line of commands.tsv is the digest of what NumPy saves, and then a command line.
func TestCommandsWriteNumPysBytes(t *testing.T) {
	data := repository(t, "testdata")
	table, err := os.ReadFile(filepath.Join(data, "commands.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(table)), "\n")
	// A driver takes far longer to start than a command to run, so GPUs get a sample.
	for device, every := range map[string]int{"cpu": 1, "opencl": 3, "cuda": 3} {
		t.Run(device, func(t *testing.T) {
			t.Parallel()
			if probe := probes[device]; probe != nil {
				testenv.Skip(t, device, probe())
			}
			for i := 0; i < len(lines); i += every {
				fields := strings.Split(lines[i], "\t")
				command := exec.Command("gpuarr", append(fields[1:], "--device", device, "--memory", "64K", "--tmpdir", t.TempDir())...)
				var stderr bytes.Buffer
				command.Dir, command.Stderr = data, &stderr
				out, err := command.Output()
				if got := fmt.Sprintf("%x", sha256.Sum256(out)); err != nil || stderr.Len() > 0 || !strings.HasPrefix(got, fields[0]) {
					t.Errorf("%q: %v %s; it wrote %d bytes: %.128q", fields[1:], err, &stderr, len(out), out)
				}
			}
		})
	}
}

func TestGoldenFilesAreWhatNumPyMakes(t *testing.T) {
	python, err := testenv.Python()
	testenv.Skip(t, "numpy", err)
	dir := t.TempDir()
	if out, err := exec.Command(python, repository(t, "scripts/make_testdata.py"), dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	count := 0
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		count++
		want, err := os.ReadFile(filepath.Join(dir, path))
		if got, _ := os.ReadFile(repository(t, path)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale: run scripts/make_testdata.py", path)
		}
		return err
	})
	if err != nil || count == 0 {
		t.Fatalf("%d files were made: %v", count, err)
	}
}
