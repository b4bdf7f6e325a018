// Genptx compiles the built-in kernels to the PTX that is embedded in the binary.
// It takes the folder to write to, and needs NVRTC 12.0 but no GPU.
package main

import (
	"log"
	"os"
	"path/filepath"

	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/backend/gpu"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: genptx FOLDER")
	}
	for _, b := range gpu.Builtins {
		for _, architecture := range b.Architectures() {
			ptx, err := cuda.BuiltinPTX(string(b), b.Source(), architecture)
			if err != nil {
				log.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(os.Args[1], b.PTXName(architecture)), []byte(ptx), 0o644); err != nil {
				log.Fatal(err)
			}
		}
	}
}
