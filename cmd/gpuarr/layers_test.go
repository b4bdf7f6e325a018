package main

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// layers is the table in docs/architecture.md.
var layers = map[string]int{
	"errs": 0, "units": 0, "literal": 0, "sys": 0, "testenv": 0,
	"syntax": 1, "dtype": 1, "layout": 1, "host": 1, "dylib": 1,
	"kernel": 2, "expr": 2, "libm": 2,
	"backend": 3, "jit": 3, "npy": 3, "random": 3,
	"graph": 4, "pretty": 4, "npz": 4, "safetensors": 4, "backend/cpu": 4, "backend/gpu": 4,
	"chunk": 5, "csv": 5, "picture": 5, "ops": 5, "tile": 5, "backend/cuda": 5, "backend/opencl": 5, "backend/conformance": 5,
	"plan": 6, "sorting": 6, "linalg": 6, "fourier": 6, "solve": 6, "zarr": 6, "eager": 6,
	"format": 7, "inspect": 7,
	"store": 8,
	"exec":  9, "shard": 9,
	"engine": 10,
	"script": 11,
	"launch": 12, "bench": 12,
	"cli": 13,
}

func TestPackagesImportOnlyFromLowerLayers(t *testing.T) {
	root := repository(t, "internal")
	err := filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		pkg, _ := build.ImportDir(dir, 0)
		if len(pkg.GoFiles) == 0 {
			return nil
		}
		name := strings.TrimPrefix(dir, root+"/")
		layer, known := layers[name]
		if !known {
			t.Errorf("%s has no layer", name)
		}
		for _, path := range pkg.Imports {
			if imported, ours := strings.CutPrefix(path, "gpuarr/internal/"); ours && layers[imported] >= layer {
				t.Errorf("%s (layer %d) imports %s (layer %d)", name, layer, imported, layers[imported])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
