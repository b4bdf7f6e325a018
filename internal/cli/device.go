package cli

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/cpu"
	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/backend/opencl"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
)

// family is a backend that needs a driver.
type family struct {
	name    string
	devices func() ([]backend.Info, error)
	open    func(position, computeUnits int) (gpu.Driver, error)
	details func(position int) (backend.Details, error)
}

var families = []family{
	{cuda.Name, cuda.Devices, openCUDA, cuda.Details},
	{opencl.Name, opencl.Devices, opencl.OpenPart, opencl.Details},
}

func openCUDA(position, computeUnits int) (gpu.Driver, error) {
	if computeUnits > 0 {
		return nil, errs.Usagef("--%s needs an OpenCL device", computeUnitsFlag)
	}
	return cuda.Open(position)
}

const (
	computeUnitsFlag = "compute-units"
	autoDevice       = "auto"
	deviceVariable   = "GPUARR_DEVICE"
)

// choice is a device's name and why it was chosen. Making one loads no driver.
type choice struct {
	name, reason string
}

// chooser decides what auto means for some work.
type chooser func() (choice, error)

// forFiles is the chooser for work that goes from files to files in a few passes. To feed a GPU
// the host must itself copy every byte in and out, which takes it as long as doing
// the whole job; docs/performance.md has the measurements.
func forFiles() (choice, error) {
	return choice{cpu.Name, "auto: the CPU moves data from file to file sooner than it could feed a GPU"}, nil
}

// forKernel is the chooser for a user's program. One that either driver can run goes to CUDA if it can.
func (k *kernelRun) forKernel() (choice, error) {
	p := &k.program
	needs := fmt.Sprintf("auto: %s is %s", p.Label(), p.Dialect)
	switch {
	case !p.Dialect.RunsOn(kernel.OpenCL):
		return choice{cuda.Name, needs}, nil
	case !p.Dialect.RunsOn(kernel.CUDA):
		return choice{opencl.Name, needs}, nil
	case k.backendOptions.ComputeUnits > 0:
		return choice{opencl.Name, "auto: only OpenCL has sub-devices"}, nil
	}
	_, missing := cuda.FindNVRTC()
	if missing == nil {
		_, _, _, missing = choice{name: cuda.Name}.find()
	}
	if missing == nil {
		return choice{cuda.Name, "auto: there is a CUDA device and its compiler"}, nil
	}
	if _, err := opencl.Devices(); err != nil {
		return choice{}, errs.WithHint(fmt.Errorf("no device can run a kernel: %w; %w", missing, err), "%s; or %s", errs.Hint(missing), errs.Hint(err))
	}
	return choice{opencl.Name, fmt.Sprintf("auto: %v", missing)}, nil
}

// choose returns the device that the user named, or else the one that auto picks.
func (f *deviceFlags) choose(auto chooser) (choice, error) {
	given, source := f.device, "--device"
	if given == "" {
		given, source = os.Getenv(deviceVariable), deviceVariable
	}
	name := strings.ToLower(cmp.Or(given, autoDevice))
	switch {
	case name == autoDevice:
		return auto()
	case name != cpu.Name && !regexp.MustCompile(`^(cuda\d*|opencl(\d+:\d+)?)$`).MatchString(name):
		return choice{}, errs.WithHint(errs.Usagef("%s: unknown device %q", source, given),
			"the forms are auto, cpu, cuda, cudaN, opencl and openclP:D; 'gpuarr devices' lists what is here")
	}
	return choice{name, "named by " + source}, nil
}

// discrete reports whether the device has memory of its own.
func (c choice) discrete() bool { return c.name != cpu.Name }

// language returns what the device's compiler takes.
func (c choice) language() kernel.Dialect {
	if strings.HasPrefix(c.name, cuda.Name) {
		return kernel.CUDA
	}
	return kernel.OpenCL
}

// find loads the device's driver, and returns the device with its position in its family.
func (c choice) find() (f family, position int, info backend.Info, err error) {
	f = families[slices.IndexFunc(families, func(f family) bool { return strings.HasPrefix(c.name, f.name) })]
	infos, err := f.devices()
	if err != nil {
		return f, 0, info, fmt.Errorf("device %s: %w", c.name, err)
	}
	for i, info := range infos {
		if c.name == f.name || c.name == info.ID {
			return f, i, info, nil
		}
	}
	return f, 0, info, errs.WithHint(fmt.Errorf("there is no device %s", c.name), "'gpuarr devices' lists what is here")
}

func (c choice) info() (backend.Info, error) {
	if !c.discrete() {
		return cpu.New(backend.Options{}).Info(), nil
	}
	_, _, info, err := c.find()
	return info, err
}

func (c choice) open(options backend.Options) (backend.Backend, error) {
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
