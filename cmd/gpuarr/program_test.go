package main

import (
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// programVariable holds a command that the tests run in place of their own gpuarr, such as "qemu-aarch64 /path/gpuarr".
const programVariable = "GPUARR_TEST_PROGRAM"

// program is what the name gpuarr runs in the tests.
func program() {
	words := strings.Fields(os.Getenv(programVariable))
	if len(words) == 0 {
		main()
	}
	path, err := exec.LookPath(words[0])
	if err == nil {
		err = syscall.Exec(path, append(words, os.Args[1:]...), os.Environ())
	}
	log.Fatalf("%s: %v", programVariable, err)
}
