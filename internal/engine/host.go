package engine

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/host"
	"gpuarr/internal/kernel"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/pretty"
	"gpuarr/internal/store"
	"gpuarr/internal/units"
)

// Host is a job as a script sees it. It implements script.Host, whose comments are its contract.
type Host struct {
	Job *Job
	// LoadKernel compiles and loads a script's kernel. Expressions load none, and leave it nil.
	LoadKernel func(files []string, name string, defines []string) (*kernel.Function, error)

	kernels map[string]*kernel.Function
	warned  map[string]bool
	// Standard output takes either what is printed or an array.
	printed, piped bool
	// What ReserveText, Reserve and ReserveArrays have set aside.
	textBytes, valueBytes, arrayBytes int
	budget                            int // until the job has one
}

// NewHost returns a host that has printed nothing yet.
func NewHost(j *Job) *Host {
	return &Host{Job: j, kernels: map[string]*kernel.Function{}, warned: map[string]bool{}}
}

// Saving is a form of output.
type Saving int

// The forms of np.save, tofile, np.savez and np.savez_compressed.
const (
	AsNPY Saving = iota
	AsRaw
	AsArchive
	AsDeflatedArchive
)

// Inputs returns the job's.
func (h *Host) Inputs() *store.Inputs { return &h.Job.Inputs }

// Describes reports whether plans are only printed.
func (h *Host) Describes() bool { return h.Job.Explain }

// Foresee helps auto decide whether to move to a GPU.
func (h *Host) Foresee(coming func(plan.Gain) plan.Gain) { h.Job.foresee = coming }

// Kept returns the size of all the results that plans have kept.
func (h *Host) Kept() int { return h.Job.executor.Kept }

// scriptAllowance is the share of a script's own values in the 64 MiB that the process may take beyond its budget.
const scriptAllowance = 28 * units.MiB

// scriptLimit returns the budget, and the most that a script itself may take: the allowance and three quarters of that.
func (h *Host) scriptLimit() (budget, limit int) {
	budget = h.Job.Memory
	if h.Job.executor.Device != nil {
		budget = h.Job.limits.Memory
	} else if budget == 0 {
		if h.budget == 0 {
			h.budget = host.FreeMemory() / 2
		}
		budget = h.budget
	}
	return budget, scriptAllowance + budget/4*3
}

// Reserve grants up to what the script's text leaves of the limit.
func (h *Host) Reserve(least, most int) (int, error) {
	budget, limit := h.scriptLimit()
	if h.textBytes+least > limit {
		err := fmt.Errorf("lists, strings, printed text and the descriptions of arrays would take more than their limit of %s, which follows from --memory", units.Format(limit))
		return 0, errs.WithHint(err, "a larger --memory allows more; one array takes far less than a list of its rows")
	}
	h.valueBytes = min(most, limit-h.textBytes)
	return h.valueBytes, h.reserve(budget)
}

// reserve takes from the plans whatever the script has beyond its allowance.
func (h *Host) reserve(budget int) error {
	bytes := max(h.textBytes+h.valueBytes+min(h.arrayBytes, freeArrayBytes)-scriptAllowance, 0) + max(h.arrayBytes-freeArrayBytes, 0)
	return h.Job.executor.Reserve(bytes, budget, h.Job.ScratchDir)
}

// ReserveText counts only if --memory is given. Otherwise the limit on a script's size is the only one.
func (h *Host) ReserveText(bytes int) error {
	if h.Job.Inputs.Budget == nil {
		return nil
	}
	if _, limit := h.scriptLimit(); bytes > limit {
		err := fmt.Errorf("parsing the script would take more than its limit of %s, which follows from --memory", units.Format(limit))
		return errs.WithHint(err, "a larger --memory allows more; a long table of numbers takes far less as a .npy file")
	}
	h.textBytes = bytes
	_, err := h.Reserve(0, 0)
	return err
}

// Save adds an output, in place of any of that name.
func (h *Host) Save(name string, how Saving, members ...ops.Named) error {
	if name == store.StandardStream {
		if h.printed || h.piped {
			return errors.New("standard output has been written to already")
		}
		h.piped = true
	}
	h.Job.unsave(name)
	switch how {
	case AsNPY:
		return h.Job.Save(name, members[0].Array)
	case AsRaw:
		return h.Job.SaveRaw(name, members[0].Array)
	}
	return h.Job.saveArchive(name, members, how == AsDeflatedArchive)
}

// Print writes to standard error once an array is to go to standard output.
func (h *Host) Print(text string) error {
	out := os.Stderr
	if !h.piped {
		out, h.printed = os.Stdout, true
	}
	_, err := out.WriteString(pretty.Printable(text))
	return errs.File("standard output", err)
}

// Warn prints something once, however many launches give rise to it.
func (h *Host) Warn(text string) {
	if text != "" && !h.warned[text] {
		h.warned[text] = true
		if message, isOwn := strings.CutPrefix(text, "warning: "); isOwn {
			store.Warn(message)
		} else {
			fmt.Fprintln(os.Stderr, pretty.Printable(text)) // a compiler's log
		}
	}
}

// Kernel loads each kernel once.
func (h *Host) Kernel(files []string, name string, defines []string) (f *kernel.Function, err error) {
	key := fmt.Sprintf("%q %q %q", files, name, defines)
	switch {
	case h.kernels[key] != nil:
	case h.Job.Shard != nil:
		err = errs.Usagef("--shard: a kernel sees its arrays whole, so its work cannot be cut into parts")
	case len(files) == 0:
		err = errors.New("no file is named")
	default:
		h.kernels[key], err = h.LoadKernel(files, name, defines)
	}
	return h.kernels[key], err
}

// Read also writes what has been saved so far. It leaves for the end a pipe, where a write
// cannot be undone if the script fails, and a sharded output, of which only a part is written.
func (h *Host) Read(work plan.Work, arrays ...graph.Array) ([][]byte, error) {
	h.Job.saved = slices.DeleteFunc(h.Job.saved, func(out plan.Output) bool {
		if h.Job.Explain || h.Job.Shard != nil || out.File.Sequential() {
			work.Live = append(work.Live, out.Array)
			return false
		}
		work.Outputs = append(work.Outputs, out)
		return true
	})
	return h.Job.read(work, true, arrays)
}

// Finish is the last Read, and writes all that was saved.
func (h *Host) Finish(work plan.Work, arrays ...graph.Array) ([][]byte, error) {
	if h.Job.Shard != nil {
		return h.Read(work, arrays...)
	}
	work.Outputs, h.Job.saved = h.Job.saved, nil
	data, err := h.Job.read(work, !h.Job.Explain, arrays)
	if h.Job.Explain {
		return nil, err
	}
	if err == nil && h.Job.backend != nil {
		_, err = h.Job.backend() // a device that is named must work, even if all was done at once
	}
	return data, err
}

// Discard forgets the saves that have not been written.
func (h *Host) Discard() { h.Job.saved = nil }
