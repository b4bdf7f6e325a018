package cli

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/units"
)

// deviceFlags are those of every command that computes.
type deviceFlags struct {
	device  string
	threads countFlag
}

func (f *deviceFlags) register(flags *pflag.FlagSet) {
	flags.StringVarP(&f.device, "device", "d", "", "`DEVICE` to work on: auto, cpu, cuda, cudaN, opencl or openclP:D (default $GPUARR_DEVICE, or auto)")
	flags.Var(&f.threads, "threads", "use `N` CPU threads (default: every core)")
}

func (f *deviceFlags) options() backend.Options {
	// Beyond this, threads only take memory.
	most := 4 * runtime.NumCPU()
	if f.threads == 0 {
		return backend.Options{Threads: runtime.GOMAXPROCS(0)}
	}
	return backend.Options{Threads: min(int(f.threads), max(most, 64))}
}

// jobFlags are those of every command that writes arrays.
type jobFlags struct {
	deviceFlags
	order                  orderFlag
	memory, deviceMemory   budgetFlag
	tmpdir                 string
	shard                  shardFlag
	sync, explain, profile bool
}

func (f *jobFlags) register(flags *pflag.FlagSet) {
	f.deviceFlags.register(flags)
	f.order = "C"
	flags.Var(&f.order, "order", "storage `ORDER` of the output: C, F, or A to follow the first input")
	flags.Var(&f.memory, "memory", "keep resident memory under `SIZE` + 64 MiB (default: half of what is free)")
	flags.Var(&f.deviceMemory, "device-memory", "take at most `SIZE` of the device's memory for arrays")
	flags.StringVar(&f.tmpdir, "tmpdir", "", "`DIR` for scratch files (default: beside the output)")
	flags.Var(&f.shard, "shard", "do one `PART` of the job: I/N, slurm or mpi; check lists the parts that are missing")
	flags.BoolVar(&f.sync, "sync", false, "flush the output to disk before it appears")
	flags.BoolVar(&f.explain, "explain", false, "print the device and the plan, and do nothing")
	flags.BoolVar(&f.profile, "profile", false, "print where the time went, on standard error")
}

func (f *jobFlags) check() error {
	if f.tmpdir == "" {
		return nil
	}
	info, err := os.Stat(f.tmpdir)
	if err == nil && !info.IsDir() {
		err = errors.New("not a directory")
	}
	return errs.File("--tmpdir "+f.tmpdir, err)
}

// budgetFlag is an amount of memory; zero means that none was given.
type budgetFlag int

const minBudget = 64 * units.KiB

func (b *budgetFlag) Set(text string) error {
	size, err := units.Parse(text)
	if err == nil && size < minBudget {
		err = errors.New("the least is 64K")
	}
	*b = budgetFlag(size)
	return err
}

func (b *budgetFlag) String() string { return strconv.Itoa(int(*b)) }
func (*budgetFlag) Type() string     { return "size" }

// countFlag is a positive integer; zero means that none was given.
type countFlag int

func (c *countFlag) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("it must be a whole number of at least 1")
	}
	*c = countFlag(n)
	return nil
}

func (c *countFlag) String() string { return strconv.Itoa(int(*c)) }
func (*countFlag) Type() string     { return "count" }

// axisFlag is an integer in decimal; pflag's own would read 010 as eight.
type axisFlag int

func (a *axisFlag) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil {
		return errors.New("it must be a whole number")
	}
	*a = axisFlag(n)
	return nil
}

func (a *axisFlag) String() string { return strconv.Itoa(int(*a)) }
func (*axisFlag) Type() string     { return "axis" }

type orderFlag string

func (o *orderFlag) Set(text string) error {
	if *o = orderFlag(strings.ToUpper(text)); *o != "C" && *o != "F" && *o != "A" {
		return errors.New("it must be C, F or A")
	}
	return nil
}

func (o *orderFlag) String() string { return string(*o) }
func (*orderFlag) Type() string     { return "order" }
