package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// slowCopy starts a copy that lasts until finish is called, with standard error on a terminal of some width.
func slowCopy(t *testing.T, term string, columns uint16) (command *exec.Cmd, screen *bufio.Reader, finish func()) {
	t.Helper()
	shown, terminal := openTerminal(t)
	succeed(t, unix.IoctlSetWinsize(int(terminal.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns}))
	command = exec.Command("gpuarr", "copy", "-", filepath.Join(t.TempDir(), "o.npy"), "--memory", "1M")
	command.Stderr, command.Env = terminal, append(os.Environ(), "TERM="+term)
	finish = stalled(t, command)
	succeed(t, terminal.Close())
	return command, bufio.NewReader(shown), finish
}

func TestTheBarFitsANarrowTerminalAndGoesWithASignal(t *testing.T) {
	t.Parallel()
	command, screen, _ := slowCopy(t, "xterm", 44)
	for seen := false; !seen; {
		line, err := screen.ReadString('\r')
		succeed(t, err)
		line = strings.Trim(strings.TrimPrefix(line, "\x1b[K"), "\r")
		if seen = regexp.MustCompile(`9\d% of 8 MiB, .*/s, .* left$`).MatchString(line); len(line) >= 44 {
			t.Fatalf("%q would wrap", line)
		}
	}
	succeed(t, command.Process.Signal(syscall.SIGTERM))
	rest, _ := io.ReadAll(screen) // ends with EIO once the other end is closed
	if err := command.Wait(); err == nil || !bytes.HasSuffix(rest, []byte("\x1b[K")) {
		t.Errorf("%v, and the screen ends with %q", err, rest)
	}
}

func TestADumbTerminalGetsNoBar(t *testing.T) {
	t.Parallel()
	command, screen, finish := slowCopy(t, "dumb", 80)
	time.Sleep(1500 * time.Millisecond) // a bar comes after a second
	finish()
	shown, _ := io.ReadAll(screen)
	if succeed(t, command.Wait()); len(shown) > 0 {
		t.Errorf("the screen shows %q", shown)
	}
}
