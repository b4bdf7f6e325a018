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
	"syntax": 0, "errs": 0, "units": 0, "literal": 0, "dylib": 1, "sys": 0, "testenv": 0,
	"dtype": 1, "layout": 1, "host": 1,
	"kernel": 2, "expr": 2,
	"ops": 3, "backend": 3, "npy": 3, "pretty": 4, "npz": 4, "safetensors": 4,
	"plan": 4, "store": 5, "backend/cpu": 4, "backend/gpu": 4, "backend/conformance": 4,
	"exec": 6, "shard": 6, "inspect": 6, "backend/cuda": 5, "backend/opencl": 5,
	"script": 7,
	"bench":  8,
	"cli":    9,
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
