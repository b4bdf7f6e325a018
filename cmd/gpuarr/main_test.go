package main

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/backend/opencl"
	"gpuarr/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(signalled{m}, map[string]func(){"gpuarr": program}) }

// signalled runs tests whose children can be signalled. Background jobs start with SIGINT
// ignored, and those of nohup with SIGHUP, and children inherit that unless it is handled here.
type signalled struct{ *testing.M }

func (m signalled) Run() int {
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	return m.M.Run()
}

// probes look for what a script's conditions name.
var probes = map[string]func() error{
	"cpu":    func() error { return nil },
	"opencl": func() error { _, err := opencl.Devices(); return err },
	"cuda":   func() error { _, err := cuda.Devices(); return err },
	"nvrtc":  cuda.LoadNVRTC,
	"numpy":  func() error { _, err := testenv.Python(); return err },
}

// repository returns the path of something in the project's tree.
func repository(t *testing.T, path string) string {
	t.Helper()
	abs, err := filepath.Abs(filepath.Join("..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return abs
}

// TestScripts runs the files in testdata. In them, $ROOT is the project's tree,
// $DATA its testdata folder, and $PYTHON an interpreter with NumPy.
func TestScripts(t *testing.T) {
	root := repository(t, ".")
	// Without a home of their own the drivers would compile again for every script.
	cache := t.TempDir()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			python, _ := testenv.Python()
			env.Vars = append(env.Vars, "ROOT="+root, "DATA="+filepath.Join(root, "testdata"), "PYTHON="+python,
				"XDG_CACHE_HOME="+cache, "CUDA_CACHE_PATH="+cache)
			for _, name := range []string{"LD_LIBRARY_PATH", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "CUDA_HOME", "CUDA_VISIBLE_DEVICES", "CONDA_PREFIX"} {
				if value, ok := os.LookupEnv(name); ok {
					env.Setenv(name, value)
				}
			}
			return nil
		},
		Condition: func(what string) (bool, error) {
			probe, known := probes[what]
			if !known {
				return false, fmt.Errorf("unknown condition %q", what)
			}
			err := probe()
			if testenv.Required(what) {
				return true, err
			}
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "files": files},
	})
}

// status N COMMAND... runs a command and checks its exit status.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(interface{ ExitCode() int })
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// files DIR NAME... checks that a folder holds exactly these entries, hidden ones included.
func files(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	var got []string
	for _, entry := range entries {
		if entry.Name() != ".tmp" { // testscript's own
			got = append(got, entry.Name())
		}
	}
	if want := slices.Sorted(slices.Values(args[1:])); !slices.Equal(got, want) {
		ts.Fatalf("%s holds [%s], want [%s]", args[0], strings.Join(got, " "), strings.Join(want, " "))
	}
}
