package opencl

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/dylib"
	"gpuarr/internal/kernel"
)

type driver struct {
	device
	context context
	// serial is held around every call on an emulated device. Those are not all
	// safe from two threads, and have nothing to gain from them.
	serial sync.Mutex
	// neverFlush is set for Rusticl, where, as of Mesa 22.3, clFinish does not wait for commands that were flushed.
	neverFlush bool
	// compiled holds the programs that Compile has built, by *kernel.Binary, until Load takes them.
	compiled sync.Map
}

// Open opens the device at a position in the list from Devices.
func Open(position int) (gpu.Driver, error) { return OpenPart(position, 0) }

// OpenPart opens a sub-device of some compute units; zero stands for the whole device.
func OpenPart(position, units int) (gpu.Driver, error) {
	devices, err := discover()
	if err != nil {
		return nil, err
	}
	defer dylib.RestoreSignals()
	d := &driver{device: devices[position]}
	d.neverFlush = d.platform() == "rusticl"
	d.limits.NoReductions = d.neverFlush && strings.HasPrefix(d.text(driverVersion), "22.")
	floats := d.number(deviceSingleFPConfig)
	d.limits.NoDoubles, d.limits.NoSubnormals, d.limits.RoughDivision = !d.has("cl_khr_fp64"), floats&fpSubnormals == 0, floats&fpCorrectlyRounded == 0
	if err := d.divide(units); err != nil {
		return nil, err
	}
	var s status
	d.context = cl.CreateContext(0, 1, &d.id, 0, 0, &s)
	if s != success {
		return nil, s.check("opening " + d.info.ID)
	}
	return d, nil
}

func (d *device) divide(units int) error {
	switch {
	case units == 0 || units == d.info.ComputeUnits:
		return nil
	case units > d.info.ComputeUnits:
		return fmt.Errorf("%s has %d compute units, not %d", d.info.ID, d.info.ComputeUnits, units)
	case d.number(deviceMaxSubDevices) < 2:
		return fmt.Errorf("%s cannot be divided into sub-devices", d.info.ID)
	}
	var part deviceID
	if s := cl.CreateSubDevices(d.id, &[4]int{partitionByCounts, units}, 1, &part, nil); s != success {
		return s.check("dividing " + d.info.ID)
	}
	d.id, d.info.ComputeUnits = part, units
	return nil
}

// do makes calls on the device.
func (d *driver) do(doing string, calls func() status) error {
	if d.limits.Emulated {
		d.serial.Lock()
		defer d.serial.Unlock()
	}
	return calls().check(doing)
}

func (d *driver) Info() backend.Info { return d.info }

func (d *driver) Limits() gpu.Limits { return d.limits }

func (d *driver) Close() error {
	return d.do("closing the device", func() status { return cl.ReleaseContext(d.context) })
}

type memory struct {
	driver *driver
	mem    mem
	// A window lies at an offset in its parent; other memory is its own parent.
	parent mem
	offset int
}

func (d *driver) Alloc(size int) (gpu.Memory, error) {
	m := &memory{driver: d}
	err := d.do("allocating", func() (s status) {
		m.mem = cl.CreateBuffer(d.context, memReadWrite, size, 0, &s)
		m.parent = m.mem
		return s
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (d *driver) Window(whole gpu.Memory, offset, size int) (gpu.Memory, error) {
	m := &memory{driver: d, parent: handle(whole), offset: offset}
	err := d.do("allocating", func() (s status) {
		m.mem = cl.CreateSubBuffer(handle(whole), memReadWrite, bufferRegion, &[2]int{offset, size}, &s)
		return s
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Capacity counts all memory as free where the platform does not say how much is.
func (d *driver) Capacity() (backend.Capacity, error) {
	largest, s := d.id.query(deviceMaxAllocation).number()
	capacity := backend.Capacity{Free: d.info.MemoryBytes, Largest: largest, OnHost: d.limits.Emulated || d.number(deviceHostUnifiedMemory) != 0}
	if free := d.freeMemory(); free > 0 {
		capacity.Free = min(capacity.Free, free)
	}
	return capacity, s.check("querying " + d.info.ID)
}

func (m *memory) Free() error {
	return m.driver.do("freeing memory", func() status { return cl.ReleaseMem(m.mem) })
}

func handle(m gpu.Memory) mem { return m.(*memory).mem }

// locate returns a place in the buffer that holds m. Transfers go by that, as PoCL mishandles some on a sub-buffer.
func locate(m gpu.Memory, offset int) (mem, int) {
	return m.(*memory).parent, m.(*memory).offset + offset
}

type program struct {
	driver  *driver
	id      programID
	kernels []*function
}

// function is a gpu.Function. Its arguments are state, so one launch sets and uses them at a time.
type function struct {
	sync.Mutex
	id kernelID
}

func (d *driver) Builtin(b gpu.Builtin) (gpu.Module, error) {
	// Some platforms print their warnings on standard error.
	p, _, err := d.build([]kernel.Unit{{Name: string(b), Text: b.Source()}}, fmt.Sprint("-w -DARGUMENT_BYTES=", d.limits.ArgumentBytes))
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *program) Function(name string) (gpu.Function, error) {
	k := &function{}
	err := p.driver.do("finding kernel "+name, func() (s status) {
		k.id = cl.CreateKernel(p.id, name, &s)
		if s == success {
			p.kernels = append(p.kernels, k)
		}
		return s
	})
	return k, err
}

func (p *program) Close() error {
	return p.driver.do("unloading kernels", func() (s status) {
		for _, k := range p.kernels {
			s = cmp.Or(s, cl.ReleaseKernel(k.id))
		}
		return cmp.Or(s, cl.ReleaseProgram(p.id))
	})
}
