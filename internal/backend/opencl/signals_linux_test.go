package opencl_test

import (
	"syscall"
	"testing"
	"unsafe"

	"gpuarr/internal/backend/opencl"
	"gpuarr/internal/testenv"
)

func handler(t *testing.T, s syscall.Signal) uint64 {
	var action [4]uint64
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(s), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0); errno != 0 {
		t.Fatal(errno)
	}
	return action[0]
}

// This must be the first test of its process to load OpenCL.
func TestAPlatformDoesNotKeepOurSignals(t *testing.T) {
	want := map[syscall.Signal]uint64{}
	for _, s := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGBUS, syscall.SIGXFSZ} {
		want[s] = handler(t, s)
	}
	_, err := opencl.Devices()
	testenv.Skip(t, "opencl", err)
	driver, err := opencl.Open(0)
	if err != nil {
		t.Fatal(err)
	}
	for s, address := range want {
		if got := handler(t, s); got != address {
			t.Errorf("%v is handled at %#x, not at %#x", s, got, address)
		}
	}
	if err := driver.Close(); err != nil {
		t.Error(err)
	}
}
