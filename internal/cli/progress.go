package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"gpuarr/internal/backend"
	"gpuarr/internal/host"
	"gpuarr/internal/pretty"
	"gpuarr/internal/sys"
	"gpuarr/internal/units"
)

const (
	progressDelay    = time.Second
	progressInterval = 100 * time.Millisecond
	clearLine        = "\r\x1b[K"
)

// bar is the one progress bar that the process may be showing.
var bar struct {
	sync.Mutex
	timer *time.Timer // nil when there is no bar
	drawn bool
}

// startProgress shows a count of bytes.
func startProgress(done *atomic.Int64, total int) (stop func()) {
	return startBar(func(elapsed time.Duration, columns int) string {
		return progressLine(int(done.Load()), total, elapsed, columns)
	})
}

// startLoopProgress shows a count of a script's own.
func startLoopProgress(label string, done *atomic.Int64, total int) (stop func()) {
	return startBar(func(elapsed time.Duration, columns int) string {
		return loopLine(label, int(done.Load()), total, elapsed, columns)
	})
}

// startBar draws a line on standard error again and again, if that is a terminal and the work lasts.
func startBar(line func(elapsed time.Duration, columns int) string) (stop func()) {
	fd := int(os.Stderr.Fd())
	if !term.IsTerminal(fd) || os.Getenv("TERM") == "dumb" {
		return stopProgress
	}
	started := time.Now()
	bar.Lock()
	defer bar.Unlock()
	bar.timer = time.AfterFunc(progressDelay, func() {
		bar.Lock()
		defer bar.Unlock()
		if bar.timer == nil {
			return
		}
		// A job in the background must not draw over the prompt.
		if !sys.InBackground(fd) {
			columns, _, _ := term.GetSize(fd)
			fmt.Fprint(os.Stderr, clearLine, line(time.Since(started), columns))
			bar.drawn = true
		}
		bar.timer.Reset(progressInterval)
	})
	return stopProgress
}

// stopProgress removes the bar.
func stopProgress() {
	bar.Lock()
	defer bar.Unlock()
	if bar.timer != nil {
		bar.timer.Stop()
	}
	if bar.drawn {
		fmt.Fprint(os.Stderr, clearLine)
	}
	bar.timer, bar.drawn = nil, false
}

// progressLine renders the bar for a terminal of some width; zero means unknown.
func progressLine(done, total int, elapsed time.Duration, columns int) string {
	share := min(float64(done)/float64(max(total, 1)), 1)
	line := fmt.Sprintf("%3d%% of %s", int(share*100), units.Format(total))
	if done > 0 {
		line += fmt.Sprintf(", %s/s, %v left", units.Format(int(float64(done)/elapsed.Seconds())), timeLeft(share, elapsed))
	}
	return withBar(line, share, columns)
}

// loopLine is progressLine for items, whose total is negative if it is not known.
func loopLine(label string, done, total int, elapsed time.Duration, columns int) string {
	line := strings.TrimPrefix(fmt.Sprintf("%s: %d", pretty.Escape(label, ""), done), ": ")
	if total < 0 {
		return fitted(line, columns)
	}
	share := min(float64(done)/float64(max(total, 1)), 1)
	line += fmt.Sprintf(" of %d", total)
	if done > 0 {
		line += fmt.Sprintf(", %v left", timeLeft(share, elapsed))
	}
	return withBar(line, share, columns)
}

func timeLeft(share float64, elapsed time.Duration) time.Duration {
	return time.Duration(float64(elapsed) * (1 - share) / share).Round(time.Second)
}

// withBar puts a bar before some figures. It shrinks so that they fit.
func withBar(line string, share float64, columns int) string {
	cells := min(24, usableWidth(columns)-len(line)-len("[] "))
	if cells > 2 {
		line = fmt.Sprintf("[%-*s] %s", cells, strings.Repeat("=", int(share*float64(cells))), line)
	}
	return fitted(line, columns)
}

// usableWidth leaves the last column empty, so that a line cannot wrap.
func usableWidth(columns int) int { return cmp.Or(columns, 80) - 1 }

func fitted(line string, columns int) string {
	return strings.ToValidUTF8(line[:min(len(line), usableWidth(columns))], "")
}

// printProfile reports where the time went, for --profile.
func printProfile(profile *backend.Profile, elapsed time.Duration, bytes int) {
	var b strings.Builder
	milliseconds := func(d time.Duration) float64 { return d.Seconds() * 1e3 }
	b.WriteString("profile (phases overlap, and each is summed over all threads):\n")
	for phase := range backend.PhaseCount {
		fmt.Fprintf(&b, "  %-12s %10.3f ms\n", phase, milliseconds(profile.Spent(phase)))
	}
	fmt.Fprintf(&b, "  %-12s %10.3f ms for %s, %.2f GB/s\n", "elapsed", milliseconds(elapsed), units.Format(bytes), float64(bytes)/elapsed.Seconds()/1e9)
	fmt.Fprintf(&b, "  %-12s %14s\n", "peak memory", units.Format(host.PeakMemory()))
	fmt.Fprint(os.Stderr, b.String())
}
