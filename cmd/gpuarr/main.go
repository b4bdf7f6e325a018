// Gpuarr re-lays out .npy files and runs kernels over them, on the CPU, CUDA or OpenCL.
package main

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"gpuarr/internal/cli"
)

func main() {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		// A signal that the parent ignores, as nohup does, stays ignored.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	go func() { die((<-signals).(syscall.Signal)) }()
	os.Exit(cli.Main(os.Args[1:]))
}

// die cleans up and ends the process without waiting for the work, which may be
// blocked on a pipe or in a kernel that never returns.
func die(s syscall.Signal) {
	cli.Abandon()
	// Dying of the signal itself lets a shell stop its loop. Go would answer SIGQUIT with a stack trace.
	if s != syscall.SIGQUIT {
		signal.Reset(s)
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(s) == nil {
			time.Sleep(time.Second) // delivery takes a moment, and a driver's handler may swallow it
		}
	}
	os.Exit(128 + int(s))
}
