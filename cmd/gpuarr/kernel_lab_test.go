package main

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/testenv"
)

// lab runs gpuarr on one device, in a folder that starts with the kernels of testdata and of examples.
type lab struct {
	*testing.T
	dir, device string
	env         []string
}

// onDevices runs a test on each of some backends that is present.
func onDevices(t *testing.T, backends string, test func(l *lab)) {
	t.Parallel()
	for _, device := range strings.Fields(backends) {
		t.Run(device, func(t *testing.T) {
			testenv.Skip(t, device, probes[device]())
			if device == "cuda" {
				testenv.Skip(t, "nvrtc", probes["nvrtc"]())
			}
			l := &lab{T: t, dir: t.TempDir(), device: device}
			l.env = append(os.Environ(), "GPUARR_DEVICE="+device, "GPUARR_CACHE_DIR="+t.TempDir(), "POCL_CACHE_DIR="+t.TempDir())
			l.must(os.CopyFS(l.dir, os.DirFS("testdata/kernels")))
			l.must(os.CopyFS(l.dir, os.DirFS(repository(t, "examples"))))
			test(l)
		})
	}
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) write(name string, data []byte) {
	l.Helper()
	l.must(os.WriteFile(filepath.Join(l.dir, name), data, 0o644))
}

func (l *lab) read(name string) []byte {
	l.Helper()
	data, err := os.ReadFile(filepath.Join(l.dir, name))
	l.must(err)
	return data
}

// command takes a line for bash, after the word gpuarr.
func (l *lab) command(line string) *exec.Cmd {
	command := exec.Command("bash", "-c", "exec gpuarr "+line)
	command.Dir, command.Env = l.dir, l.env
	return command
}

func (l *lab) call(line string) (stdout, stderr string, status int) {
	l.Helper()
	var out, messages strings.Builder
	command := l.command(line)
	command.Stdout, command.Stderr = &out, &messages
	if err := command.Run(); command.ProcessState == nil || strings.Contains(messages.String(), "goroutine ") {
		l.Fatalf("gpuarr %s: %v\n%s", line, err, &messages)
	}
	return out.String(), messages.String(), command.ProcessState.ExitCode()
}

func (l *lab) run(line string) (stdout, stderr string) {
	l.Helper()
	stdout, stderr, status := l.call(line)
	if status != 0 {
		l.Errorf("gpuarr %s: exit status %d\n%s", line, status, stderr)
	}
	return stdout, stderr
}

// gives checks the file that a command writes to standard output.
func (l *lab) gives(want []byte, line string) {
	l.Helper()
	if got, _ := l.run(line); got != "" && got != string(want) || got == "" && !l.Failed() {
		l.Errorf("gpuarr %s:\n got %.400q\nwant %.400q", line, got, want)
	}
}

// refuses checks that a command fails with some words, and leaves the old output.
func (l *lab) refuses(line string, words ...string) {
	l.Helper()
	l.write("old.npy", []byte("old"))
	_, stderr, status := l.call(line + " -o old.npy")
	if status != 1 && status != 2 || string(l.read("old.npy")) != "old" {
		l.Errorf("gpuarr %s: exit status %d, or the old output is gone\n%s", line, status, stderr)
	}
	l.says(stderr, words...)
}

func (l *lab) says(text string, words ...string) {
	l.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			l.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

// array returns the .npy file of some values, of one axis unless a shape is given.
func array[T any](typeName string, values []T, shape ...int) []byte {
	t, err := dtype.Parse(typeName)
	if err != nil {
		t = dtype.DType{Kind: dtype.KindVoid, Size: binary.Size(values[0]), Fields: typeName}
	}
	if shape == nil {
		shape = layout.Shape{len(values)}
	}
	var order binary.ByteOrder = binary.LittleEndian
	if strings.Contains(typeName, ">") {
		order = binary.BigEndian
	}
	file := bytes.NewBuffer(npy.Header{DType: t, Shape: shape}.Encode())
	if err := binary.Write(file, order, values); err != nil {
		panic(err)
	}
	return file.Bytes()
}

// table returns f of each number below n.
func table[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func multiples(n int, step float32) []float32 {
	return table(n, func(i int) float32 { return step * float32(i) })
}
