package engine

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/backend/opencl"
	"gpuarr/internal/errs"
	"gpuarr/internal/host"
	"gpuarr/internal/kernel"
	"gpuarr/internal/plan"
)

// Family is a backend that needs a driver.
type Family struct {
	Name    string
	Devices func() ([]backend.Info, error)
	open    func(position, computeUnits int) (gpu.Driver, error)
	Details func(position int) (backend.Details, error)
}

// Families lists them, the preferred one first.
var Families = []Family{
	{cuda.Name, cuda.Devices, openCUDA, cuda.Details},
	{opencl.Name, opencl.Devices, opencl.OpenPart, opencl.Details},
}

func openCUDA(position, computeUnits int) (gpu.Driver, error) {
	if computeUnits > 0 {
		return nil, errs.Usagef("--compute-units needs an OpenCL device")
	}
	return cuda.Open(position)
}

// Auto is the device's name that leaves the choice to gpuarr, and DeviceVariable gives the default name.
const (
	Auto           = "auto"
	DeviceVariable = "GPUARR_DEVICE"
)

// Choice is a device's name and why it was chosen. Making one loads no driver.
type Choice struct {
	name, reason string
	provisional  bool // auto may yet move the job to a GPU
}

// Choose returns the device of a name, or of DeviceVariable if the name is empty. For Auto it calls auto.
func Choose(given string, auto func() (Choice, error)) (Choice, error) {
	source := "--device"
	if given == "" {
		given, source = os.Getenv(DeviceVariable), DeviceVariable
	}
	name := strings.ToLower(cmp.Or(given, Auto))
	switch {
	case name == Auto:
		return auto()
	case name != cpu.Name && !regexp.MustCompile(`^(cuda\d*|opencl(\d+:\d+)?)$`).MatchString(name):
		return Choice{}, errs.WithHint(errs.Usagef("%s: unknown device %q", source, given),
			"the forms are auto, cpu, cuda, cudaN, opencl and openclP:D; 'gpuarr devices' lists what is here")
	}
	return Choice{name: name, reason: "named by " + source}, nil
}

// Threads returns how many threads to use when some are asked for. Zero asks for one on each core.
func Threads(asked int) int {
	if asked == 0 {
		return runtime.GOMAXPROCS(0)
	}
	// Beyond this, threads only take memory.
	return min(asked, max(4*runtime.NumCPU(), 64))
}

// discrete reports whether the device has memory of its own.
func (c Choice) discrete() bool { return c.name != cpu.Name }

// find loads the device's driver, and returns the device with its position in its family.
func (c Choice) find() (f Family, position int, info backend.Info, err error) {
	f = Families[slices.IndexFunc(Families, func(f Family) bool { return strings.HasPrefix(c.name, f.Name) })]
	infos, err := f.Devices()
	if err != nil {
		return f, 0, info, fmt.Errorf("device %s: %w", c.name, err)
	}
	for i, info := range infos {
		if c.name == f.Name || c.name == info.ID {
			return f, i, info, nil
		}
	}
	return f, 0, info, errs.WithHint(fmt.Errorf("there is no device %s", c.name), "'gpuarr devices' lists what is here")
}

func (c Choice) info() (backend.Info, error) {
	if !c.discrete() {
		return cpu.New(backend.Options{}).Info(), nil
	}
	_, _, info, err := c.find()
	return info, err
}

// Open starts the device.
func (c Choice) Open(options backend.Options) (backend.Backend, error) {
	if !c.discrete() {
		return cpu.New(options), nil
	}
	defer options.Profile.Start(backend.PhaseStart)()
	f, position, _, err := c.find()
	if err != nil {
		return nil, err
	}
	driver, err := f.open(position, options.ComputeUnits)
	if err != nil {
		return nil, err
	}
	return gpu.New(driver, options), nil
}

// StartDevice chooses the device, unless that is done, and opens it in the
// background: a GPU's driver takes longer to start than a gigabyte takes to read.
// The device is never closed, as the end of the process does that sooner.
func (j *Job) StartDevice(auto func() (Choice, error)) error {
	if j.backend != nil {
		return nil
	}
	choice, err := Choose(j.Device, auto)
	if err != nil {
		return err
	}
	j.choice = choice
	j.takeOwnGPU()
	j.backend = sync.OnceValues(func() (device backend.Backend, err error) {
		err = host.Guard(func() (err error) {
			device, err = j.choice.Open(j.Backend)
			return err
		})
		return device, err
	})
	if j.choice.discrete() && !j.Explain {
		go j.backend() //nolint:errcheck // the next call returns the same error
	}
	return nil
}

// Programmable waits for the job's device, which must be able to run a program.
func (j *Job) Programmable(p *kernel.Program) (backend.Programmable, error) {
	if !j.choice.discrete() {
		return nil, errs.WithHint(fmt.Errorf("device %s runs no kernels (%s)", j.choice.name, j.choice.reason),
			"use --device cuda or opencl; PoCL is an OpenCL for the CPU")
	}
	if !p.Dialect.RunsOn(j.Language()) {
		return nil, errs.WithHint(fmt.Errorf("%s is %s, which device %s cannot run (%s)", p.Label(), p.Dialect, j.choice.name, j.choice.reason),
			"--device auto picks one that can; a kernel in CLUDA runs on both")
	}
	device, err := j.backend()
	if err != nil {
		return nil, err
	}
	return device.(backend.Programmable), nil
}

// Language returns what the device's compiler takes.
func (j *Job) Language() kernel.Dialect {
	if strings.HasPrefix(j.choice.name, cuda.Name) {
		return kernel.CUDA
	}
	return kernel.OpenCL
}

func (j *Job) capacity() (backend.Capacity, error) {
	device, err := j.backend()
	if err != nil {
		return backend.Capacity{}, err
	}
	return device.(backend.Programmable).Capacity()
}

// deviceFor returns what the executor calls to wait for the device. That is when a plan first learns how much memory is free.
func (j *Job) deviceFor(p *plan.Plan) func() (backend.Backend, error) {
	if !p.Discrete {
		return j.backend
	}
	return sync.OnceValues(func() (backend.Backend, error) {
		capacity, err := p.Capacity()
		if err != nil {
			return nil, err
		}
		if err := p.FitWorkspaces(capacity); err != nil {
			return nil, err
		}
		return j.backend()
	})
}

// ForFiles is what auto means for work that goes from files to files in a few passes. To feed a GPU
// the host must itself copy every byte in and out, which takes it as long as doing
// the whole job; docs/performance.md has the measurements.
func ForFiles() (Choice, error) {
	return Choice{name: cpu.Name, reason: "auto: the CPU moves data from file to file sooner than it could feed a GPU", provisional: true}, nil
}

// ForKernel is what auto means for a user's program. One that either driver can run goes to CUDA if it can.
func (j *Job) ForKernel(p *kernel.Program) (Choice, error) {
	needs := fmt.Sprintf("auto: %s is %s", p.Label(), p.Dialect)
	switch {
	case !p.Dialect.RunsOn(kernel.OpenCL):
		return Choice{name: cuda.Name, reason: needs}, nil
	case !p.Dialect.RunsOn(kernel.CUDA):
		return Choice{name: opencl.Name, reason: needs}, nil
	case j.Backend.ComputeUnits > 0:
		return Choice{name: opencl.Name, reason: "auto: only OpenCL has sub-devices"}, nil
	}
	missing := cuda.FindNVRTC()
	if missing == nil {
		_, _, _, missing = Choice{name: cuda.Name}.find()
	}
	if missing == nil {
		missing = cuda.CheckCompiler(0)
	}
	if missing == nil {
		return Choice{name: cuda.Name, reason: "auto: there is a CUDA device and its compiler"}, nil
	}
	if _, err := opencl.Devices(); err != nil {
		return Choice{}, errs.WithHint(fmt.Errorf("no device can run a kernel: %w; %w", missing, err), "%s; or %s", errs.Hint(missing), errs.Hint(err))
	}
	return Choice{name: opencl.Name, reason: fmt.Sprintf("auto: %v", missing)}, nil
}

// ForResidentWork is what auto means for work that stays in a device's memory, where any GPU wins.
func ForResidentWork() (Choice, error) {
	for _, f := range Families {
		if infos, err := f.Devices(); err != nil || len(infos) == 0 {
			continue
		}
		driver, err := f.open(0, 0)
		if err != nil {
			continue
		}
		emulated := driver.Limits().Emulated
		if err := driver.Close(); err == nil && !emulated {
			return Choice{name: f.Name}, nil
		}
	}
	return Choice{name: cpu.Name}, nil
}
