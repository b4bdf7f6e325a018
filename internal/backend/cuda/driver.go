package cuda

import (
	"cmp"
	"fmt"
	"runtime"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/dylib"
)

// Name is the backend's name, and the start of its devices' names.
const Name = "cuda"

// Devices lists the GPUs that the driver shows.
func Devices() ([]backend.Info, error) {
	if err := start(); err != nil {
		return nil, err
	}
	var count int32
	if err := cu.DeviceGetCount(&count).check("counting GPUs"); err != nil {
		return nil, err
	}
	infos := make([]backend.Info, count)
	for i := range infos {
		d, err := describe(i)
		if err != nil {
			return nil, err
		}
		infos[i] = d.info
	}
	return infos, nil
}

// Every architecture takes this many bytes of a kernel's arguments.
const argumentBytes = 4096

type driver struct {
	device     int32
	context    context
	info       backend.Info
	limits     gpu.Limits
	details    backend.Details
	arch       int // 90 for sm_90
	warp       int
	version    version
	integrated bool // its memory is the host's
	vendor     vendor
}

func describe(ordinal int) (*driver, error) {
	if err := start(); err != nil {
		return nil, err
	}
	d := &driver{}
	r := cu.DeviceGet(&d.device, int32(ordinal))
	attribute := func(which int32) int {
		var value int32
		r = cmp.Or(r, cu.DeviceGetAttribute(&value, which, d.device))
		return int(value)
	}
	var (
		name   [256]byte
		memory uint64
	)
	r = cmp.Or(r, cu.DeviceGetName(&name[0], int32(len(name)), d.device), cu.DeviceTotalMem(&memory, d.device))
	d.info = backend.Info{
		ID: fmt.Sprint(Name, ordinal), Backend: Name, Name: dylib.Text(name[:]),
		MemoryBytes: int(memory), ComputeUnits: attribute(attrMultiprocessors),
	}
	d.arch, d.warp = 10*attribute(attrMajor)+attribute(attrMinor), attribute(attrWarpSize)
	d.limits = gpu.Limits{
		GroupSize: attribute(attrMaxThreads), LocalBytes: attribute(attrSharedPerBlock),
		ArgumentBytes: argumentBytes, AsyncLoads: d.arch >= gpu.AsyncArchitecture,
	}
	d.integrated = attribute(attrIntegrated) != 0
	d.details = backend.Details{
		GroupSize: d.limits.GroupSize, LocalBytes: max(attribute(attrSharedOptIn), d.limits.LocalBytes), ConstantBytes: attribute(attrConstantMemory),
		PCI: fmt.Sprintf("%04x:%02x:%02x.0", attribute(attrPCIDomain), attribute(attrPCIBus), attribute(attrPCIDevice)),
	}
	for axis := range int32(3) {
		d.details.GroupShape[axis], d.details.Groups[axis] = attribute(attrMaxBlockX+axis), attribute(attrMaxGridX+axis)
	}
	r = cmp.Or(r, cu.DriverGetVersion((*int32)(&d.version)))
	return d, r.check("querying " + d.info.ID)
}

// Open opens the GPU at a position in the list from Devices.
func Open(ordinal int) (gpu.Driver, error) {
	d, err := describe(ordinal)
	if err != nil {
		return nil, err
	}
	if err := cu.PrimaryCtxRetain(&d.context, d.device).check("opening " + d.info.ID); err != nil {
		return nil, err
	}
	if cycles := 1e3 * d.optionalAttribute(attrClock) * float64(d.info.ComputeUnits); cycles > 0 {
		d.limits.BytesPerCycle = d.bandwidth() / cycles
	}
	return d, nil
}

// do makes calls with the context current. A context is bound to a thread, so the goroutine must stay on one.
func (d *driver) do(doing string, calls func() result) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	r := cu.CtxSetCurrent(d.context)
	if r == success {
		r = calls()
	}
	return r.check(doing)
}

func (d *driver) Info() backend.Info { return d.info }

func (d *driver) Limits() gpu.Limits { return d.limits }

func (d *driver) Close() error {
	return cmp.Or(d.closeLibraries(), cu.PrimaryCtxRelease(d.device).check("closing the GPU"))
}

type memory struct {
	driver *driver
	start  devicePtr
	window bool
}

func (d *driver) Alloc(size int) (gpu.Memory, error) {
	m := &memory{driver: d}
	if err := d.do("allocating", func() result { return cu.MemAlloc(&m.start, size) }); err != nil {
		return nil, err
	}
	return m, nil
}

func (d *driver) Window(m gpu.Memory, offset, _ int) (gpu.Memory, error) {
	return &memory{driver: d, start: address(m, offset), window: true}, nil
}

func (d *driver) Capacity() (backend.Capacity, error) {
	var free, total int
	err := d.do("asking for free memory", func() result { return cu.MemGetInfo(&free, &total) })
	return backend.Capacity{Free: free, Largest: total, OnHost: d.integrated}, err
}

func (m *memory) Free() error {
	if m.window {
		return nil
	}
	return m.driver.do("freeing memory", func() result { return cu.MemFree(m.start) })
}

func address(m gpu.Memory, offset int) devicePtr { return m.(*memory).start + devicePtr(offset) }

type program struct {
	driver *driver
	module module
	image  []byte // terminated, and kept, as the driver may read it again when a kernel is first used
}

func (d *driver) Builtin(b gpu.Builtin) (gpu.Module, error) {
	if err := d.checkBuiltins(); err != nil {
		return nil, err
	}
	p := &program{driver: d, image: append([]byte(b.PTX(d.arch)), 0)}
	if err := d.do("loading kernels", func() result { return cu.ModuleLoadData(&p.module, &p.image[0]) }); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *program) Function(name string) (gpu.Function, error) {
	var f function
	err := p.driver.do("finding kernel "+name, func() result { return cu.ModuleGetFunction(&f, p.module, name) })
	return f, err
}

func (p *program) Close() error {
	return p.driver.do("unloading kernels", func() result { return cu.ModuleUnload(p.module) })
}
