package launch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/pretty"
)

// timing collects the trials of a timed run or a sweep.
type timing struct {
	report  func([]*Trial) error
	trials  []*Trial
	waiting int // trials that have yet to be measured
}

// Trial is the timing of one variant of a sweep, or of the only call. Users see its JSON form.
type Trial struct {
	Settings string  `json:"settings,omitzero"`
	Kernel   string  `json:"kernel,omitzero"`
	Launch   string  `json:"launch,omitzero"`
	Launches int     `json:"launches"`
	Median   float64 `json:"median_seconds"`
	Least    float64 `json:"min_seconds"`
	Most     float64 `json:"max_seconds"`
	Cold     float64 `json:"cold_seconds,omitzero"` // the median with the device's cache flushed
	Spread   float64 `json:"spread"`                // between the quartiles, relative to the median
	Bytes    int     `json:"array_bytes"`
	Flops    float64 `json:"flops_per_second,omitzero"`
	// The rest of the figures are there if the device tells them.
	PeakShare float64 `json:"peak_share,omitzero"`
	Registers int     `json:"registers,omitzero"`
	Spills    *int    `json:"spill_bytes,omitzero"`
	Occupancy float64 `json:"occupancy,omitzero"`

	Checked bool   `json:"checked,omitzero"`
	Differs string `json:"differs,omitzero"`
	Skipped string `json:"skipped,omitzero"`

	wrong bool // it Differs from what is expected, and not from the first variant
}

func (t *timing) skip(settings string, why error) {
	line, _, _ := strings.Cut(why.Error(), "\n")
	t.trials = append(t.trials, &Trial{Settings: settings, Skipped: pretty.Printable(line)})
}

// watch adds a trial for a call, to be filled in when it has run. The last call to run finishes the report.
func (t *timing) watch(c *graph.Call) {
	f := c.Function
	trial := &Trial{Settings: c.Label, Kernel: f.Name, Launch: c.Geometry.String(), Registers: f.Limits.Registers, Spills: f.Spills, Checked: c.Checks != nil}
	for _, o := range c.Arguments() {
		trial.Bytes += o.Size()
	}
	t.trials, t.waiting = append(t.trials, trial), t.waiting+1
	c.Report = func(outcome graph.Outcome) error {
		trial.record(outcome, c.Flops)
		t.waiting--
		if t.waiting > 0 {
			return nil
		}
		return t.finish()
	}
}

func (t *Trial) record(outcome graph.Outcome, flops float64) {
	times, peak := outcome.Times, outcome.Rating
	t.Launches, t.Differs, t.wrong = len(times), cmp.Or(outcome.Wrong, outcome.Differs), outcome.Wrong != ""
	t.Least, t.Median, t.Most = quantile(times, 0), quantile(times, 0.5), quantile(times, 1)
	t.Cold, t.Occupancy = quantile(outcome.ColdTimes, 0.5), peak.Occupancy
	t.Spread, t.Flops = ratio(quantile(times, 0.75)-quantile(times, 0.25), t.Median), ratio(flops, t.Median)
	// Only a cold launch has to go to memory for all its bytes.
	t.PeakShare = max(ratio(ratio(float64(t.Bytes), t.Cold), peak.Bandwidth), ratio(t.Flops, peak.Flops))
}

// ratio is zero if the divisor is.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

// quantile returns one of some times in seconds, or 0 if there are none.
func quantile(times []time.Duration, q float64) float64 {
	if len(times) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(times))
	whole, part := math.Modf(q * float64(len(times)-1))
	low, high := sorted[int(whole)], sorted[min(int(whole)+1, len(times)-1)]
	return low.Seconds() + part*(high-low).Seconds()
}

// wrongResult returns the error for what a check found under some settings, or nil if it found nothing.
func wrongResult(settings, found string) error {
	if found == "" {
		return nil
	}
	if settings != "" {
		found = "with " + settings + ", " + found
	}
	return errs.WithHint(fmt.Errorf("%s; nothing was saved", found), "if it is only rounding, raise --rtol or --atol")
}

// finish reports the trials, the fastest first, and fails if their outputs disagree.
func (t *timing) finish() error {
	reference := t.trials[slices.IndexFunc(t.trials, func(t *Trial) bool { return t.Skipped == "" })]
	var disagreement error
	if i := slices.IndexFunc(t.trials, func(t *Trial) bool { return t.Differs != "" }); i >= 0 {
		disagreement = errs.WithHint(fmt.Errorf("the outputs disagree: between %s and %s, %s; nothing was saved", reference.Settings, t.trials[i].Settings, t.trials[i].Differs),
			"look for a race, or for a size that the kernel assumes; if it is only rounding, raise --rtol or --atol")
	}
	if i := slices.IndexFunc(t.trials, func(t *Trial) bool { return t.wrong }); i >= 0 {
		disagreement = wrongResult(t.trials[i].Settings, t.trials[i].Differs)
	}
	slices.SortStableFunc(t.trials, func(a, b *Trial) int {
		return cmp.Or(cmp.Compare(b.Launches, a.Launches), cmp.Compare(a.Median, b.Median))
	})
	return cmp.Or(disagreement, t.report(t.trials))
}
