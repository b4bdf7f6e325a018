package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/testenv"
	"gpuarr/internal/units"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bytesHeader(shape ...int) []byte { return npy.Header{DType: dtype.Uint8, Shape: shape}.Encode() }

// sparseArray writes an array of bytes that is zero except at some flat positions, which hold 1, 2, 3...
func sparseArray(t *testing.T, path string, shape layout.Shape, marks ...int) {
	t.Helper()
	header := bytesHeader(shape...)
	succeed(t, os.WriteFile(path, header, 0o644))
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	succeed(t, err)
	defer f.Close()
	succeed(t, f.Truncate(int64(len(header)+shape.Size())))
	for i, at := range marks {
		_, err := f.WriteAt([]byte{byte(i + 1)}, int64(len(header)+at))
		succeed(t, err)
	}
}

func names(t *testing.T, dir string) (list []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	succeed(t, err)
	for _, entry := range entries {
		list = append(list, entry.Name())
	}
	return list
}

// nonZero returns the size of a stream and the position of each byte in it that is not zero.
func nonZero(r io.Reader) (size int, found map[byte]int) {
	found = map[byte]int{}
	block, zeros := make([]byte, units.MiB), make([]byte, units.MiB)
	for {
		n, err := io.ReadFull(r, block)
		if !bytes.Equal(block[:n], zeros[:n]) {
			for i, b := range block[:n] {
				if b != 0 {
					found[b] = size + i
				}
			}
		}
		if size += n; err != nil {
			return size, found
		}
	}
}

func TestMoreThan2To32Elements(t *testing.T) {
	const rows, columns = 1<<30 + 11, 4
	path := filepath.Join(t.TempDir(), "a.npy")
	sparseArray(t, path, layout.Shape{rows, columns}, 1, 1<<31+2, 1<<32+3, rows*columns-4)
	for _, device := range []string{"cpu", "cuda"} {
		t.Run(device, func(t *testing.T) {
			if probe := probes[device]; probe != nil {
				testenv.Skip(t, device, probe())
			}
			command := exec.Command("gpuarr", "index", path, "::-1", "-d", device, "--memory", "64M")
			out, err := command.StdoutPipe()
			succeed(t, err)
			succeed(t, command.Start())
			_, _, err = npy.Read(out)
			succeed(t, err)
			size, found := nonZero(out)
			succeed(t, command.Wait())
			last := (rows - 1) * columns
			if want := (map[byte]int{1: last + 1, 2: last - 1<<31 + 2, 3: last - 1<<32 + 3, 4: 0}); size != rows*columns || fmt.Sprint(found) != fmt.Sprint(want) {
				t.Errorf("got %v in %d bytes, want %v", found, size, want)
			}
		})
	}
}

func TestMemoryStaysWithinTheBudget(t *testing.T) {
	dir := t.TempDir()
	sparseArray(t, filepath.Join(dir, "a.npy"), layout.Shape{15000, 14001}, 14001+5)
	for line, want := range map[string]int{
		"gpuarr transpose a.npy $FLAGS -o o.npy":                        5*15000 + 1,
		"cat a.npy | gpuarr transpose - $FLAGS | cat >o.npy":            5*15000 + 1,
		"gpuarr concatenate a.npy --dtype '>u2' $FLAGS -o o.npy":        2*(14001+5) + 1,
		"gpuarr split a.npy --at 7 --axis 1 $FLAGS -o p{}; mv p0 o.npy": 7 + 5,
	} {
		command := exec.Command("sh", "-ec", line)
		command.Dir, command.Env = dir, append(os.Environ(), "FLAGS=--memory 16M --profile -d cpu")
		out, err := command.CombinedOutput()
		match := regexp.MustCompile(`peak memory +(.*)`).FindSubmatch(out)
		if err != nil || match == nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
		if peak, err := units.Parse(string(match[1])); err != nil || peak < units.MiB || peak > (16+64)*units.MiB {
			t.Errorf("%s: peak memory was %s", line, match[1])
		}
		f, err := os.Open(filepath.Join(dir, "o.npy"))
		succeed(t, err)
		_, _, err = npy.Read(f)
		if _, found := nonZero(f); err != nil || len(found) != 1 || found[1] != want {
			t.Errorf("%s: got %v, %v; want a 1 at %d", line, found, err, want)
		}
		succeed(t, f.Close())
	}
}

// stalled starts a command on a pipe that holds all but the end of an array. The
// pipe is far smaller than what was written, so the command is at work by then.
func stalled(t *testing.T, command *exec.Cmd) (finish func()) {
	t.Helper()
	in, err := command.StdinPipe()
	succeed(t, err)
	succeed(t, command.Start())
	_, err = in.Write(append(bytesHeader(8*units.MiB+1), make([]byte, 8*units.MiB)...))
	succeed(t, err)
	return func() {
		_, err := in.Write([]byte{0})
		succeed(t, err)
	}
}

func TestASignalLeavesTheOldFileAndNoLitter(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		dir := t.TempDir()
		succeed(t, os.WriteFile(filepath.Join(dir, "o.npy"), []byte("old"), 0o644))
		command := exec.Command("gpuarr", "copy", "-", "o.npy", "--memory", "1M")
		command.Dir = dir
		stalled(t, command)
		succeed(t, command.Process.Signal(signal))
		_ = command.Wait()
		content, _ := os.ReadFile(filepath.Join(dir, "o.npy"))
		if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != signal || string(content) != "old" || len(names(t, dir)) != 1 {
			t.Errorf("%v: %v, leaving %q and %.20q", signal, command.ProcessState, names(t, dir), content)
		}
	}
}

func TestAnInterruptedSplitLeavesNoPiece(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		dir := t.TempDir()
		sparseArray(t, filepath.Join(dir, "a.npy"), layout.Shape{100, 2 * units.MiB})
		// The split gets no further than this piece, so it cannot finish before the signal.
		succeed(t, unix.Mkfifo(filepath.Join(dir, "p03"), 0o644))
		command := exec.Command("gpuarr", "split", "a.npy", "--size", "1", "-o", "p{}", "--threads", "1")
		command.Dir = dir
		succeed(t, command.Start())
		fifo, err := os.Open(filepath.Join(dir, "p03"))
		succeed(t, err)
		succeed(t, command.Process.Signal(signal))
		_ = command.Wait()
		succeed(t, fifo.Close())
		if signal == syscall.SIGKILL {
			if left := names(t, dir); len(left) != 3 || !strings.HasPrefix(left[0], ".") {
				t.Errorf("SIGKILL left %q, want one hidden folder more", left)
			}
			next := exec.Command("gpuarr", "index", "a.npy", "0", "-o", "a.npy")
			next.Dir = dir
			succeed(t, next.Run())
		}
		if left := names(t, dir); !slices.Equal(left, []string{"a.npy", "p03"}) {
			t.Errorf("%v left %q", signal, left)
		}
	}
}

// openTerminal returns the two ends of a pseudo-terminal.
func openTerminal(t *testing.T) (screen, terminal *os.File) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	succeed(t, err)
	succeed(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	succeed(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	succeed(t, err)
	t.Cleanup(func() { _, _ = screen.Close(), terminal.Close() })
	return screen, terminal
}

func TestATerminalGetsNoBinaryDataAndGivesNone(t *testing.T) {
	for _, input := range []string{repository(t, "testdata/matrix.npy"), "-"} {
		screen, terminal := openTerminal(t)
		var stderr bytes.Buffer
		command := exec.Command("gpuarr", "transpose", input)
		command.Stdin, command.Stdout, command.Stderr = terminal, terminal, &stderr
		_ = command.Run()
		succeed(t, terminal.Close())
		shown, _ := io.ReadAll(screen) // ends with EIO once the other end is closed
		if command.ProcessState.ExitCode() != 2 || !strings.Contains(stderr.String(), "is a terminal") || len(shown) > 0 {
			t.Errorf("%s: %v, %q, and on the screen %q", input, command.ProcessState, &stderr, shown)
		}
	}
}

func TestLongWorkShowsAProgressBarAndRemovesIt(t *testing.T) {
	screen, terminal := openTerminal(t)
	command := exec.Command("gpuarr", "copy", "-", filepath.Join(t.TempDir(), "o.npy"), "--memory", "1M")
	command.Stderr, command.Env = terminal, append(os.Environ(), "TERM=xterm")
	finish := stalled(t, command)
	succeed(t, terminal.Close())
	// The work lasts until the bar has been seen.
	lines := bufio.NewReader(screen)
	for bar := regexp.MustCompile(`\[=+ *\] +9\d% of 8 MiB, .*/s, .* left`); ; {
		line, err := lines.ReadString('\r')
		succeed(t, err)
		if bar.MatchString(line) {
			break
		}
	}
	finish()
	rest, _ := io.ReadAll(lines)
	succeed(t, command.Wait())
	if !bytes.HasSuffix(rest, []byte("\r\x1b[K")) {
		t.Errorf("the screen ends with %q", rest)
	}
}
