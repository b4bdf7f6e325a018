package gpu_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"gpuarr/internal/backend/conformance"
	"gpuarr/internal/backend/cuda"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/backend/opencl"
	"gpuarr/internal/kernel"
)

// limited is a driver whose kernels allow less than the device does, as those that need many registers do.
type (
	limited         struct{ gpu.Driver }
	limitedModule   struct{ gpu.Module }
	limitedQueue    struct{ gpu.Queue }
	limitedCompiler struct{ gpu.Compiler }
)

var kernelLimits = gpu.GroupLimits{Items: 24, LocalBytes: 4096}

func (d limited) Builtin(b gpu.Builtin) (gpu.Module, error) {
	module, err := d.Driver.Builtin(b)
	return limitedModule{module}, err
}

func (d limited) Compiler() gpu.Compiler { return limitedCompiler{d.Driver.Compiler()} }

var generatedGroup = regexp.MustCompile(`ENTRY\((\d+)\) void run|#define ITEMS (\d+)`)

// Compile gives a placeholder for a kernel that is generated for too large a group, and so must never run.
// Compiling it would take as long as compiling the one that does run, and the other tests do that.
func (c limitedCompiler) Compile(p *kernel.Program, units []kernel.Unit) (*kernel.Binary, error) {
	if found := generatedGroup.FindStringSubmatch(units[0].Text); found != nil {
		if group, err := strconv.Atoi(found[1] + found[2]); err != nil || group > kernelLimits.Items {
			return placeholder, err
		}
	}
	return c.Compiler.Compile(p, units)
}

// placeholder has no code, so it is not cached.
var placeholder = &kernel.Binary{}

type placeholderModule struct{ gpu.Module }

func (placeholderModule) Function(string) (gpu.Function, error) { return nil, nil }
func (placeholderModule) Close() error                          { return nil }

func (d limited) Load(b *kernel.Binary) (gpu.Module, error) {
	if b == placeholder {
		return limitedModule{placeholderModule{}}, nil
	}
	module, err := d.Driver.Load(b)
	return limitedModule{module}, err
}

func (d limited) NewQueue() (gpu.Queue, error) {
	queue, err := d.Driver.NewQueue()
	return limitedQueue{queue}, err
}

func (limitedModule) GroupLimits(gpu.Function) (gpu.GroupLimits, error) { return kernelLimits, nil }

func (q limitedQueue) Launch(f gpu.Function, grid gpu.Grid, args ...any) error {
	local, _ := args[len(args)-1].(gpu.Local)
	if f == nil || grid.GroupSize > kernelLimits.Items || int(local) > kernelLimits.LocalBytes {
		return fmt.Errorf("a group of %d items and %d bytes is over the kernel's limits", grid.GroupSize, local)
	}
	return q.Queue.Launch(f, grid, args...)
}

func TestOwnKernelsKeepToTheirLimits(t *testing.T) {
	limit := func(open func(int) (gpu.Driver, error)) func(int) (gpu.Driver, error) {
		return func(position int) (gpu.Driver, error) {
			driver, err := open(position)
			return limited{driver}, err
		}
	}
	t.Run("cuda", func(t *testing.T) {
		conformance.Run(t, open(t, "cuda", cuda.Devices, limit(cuda.Open)), conformance.Simulated)
	})
	t.Run("opencl", func(t *testing.T) {
		effort := conformance.Simulated
		effort.Algorithms = conformance.Modest.Algorithms
		conformance.Run(t, open(t, "opencl", opencl.Devices, limit(opencl.Open)), effort)
	})
}
