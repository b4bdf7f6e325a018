package opencl

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/dylib"
)

type driver struct {
	device
	context context
	// alone is held around every call on an emulated device. Those are not all
	// safe from two threads, and have nothing to gain from them.
	alone sync.Mutex
}

// Open opens the device at a position in the list from Devices.
func Open(position int) (gpu.Driver, error) {
	devices, err := discover()
	if err != nil {
		return nil, err
	}
	d := &driver{device: devices[position]}
	var s status
	if d.context = cl.CreateContext(0, 1, &d.id, 0, 0, &s); s != success {
		return nil, s.check("opening " + d.info.ID)
	}
	return d, nil
}

// do makes calls on the device.
func (d *driver) do(doing string, calls func() status) error {
	if d.limits.Emulated {
		d.alone.Lock()
		defer d.alone.Unlock()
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
}

func (d *driver) Alloc(size int) (gpu.Memory, error) {
	m := &memory{driver: d}
	err := d.do("allocating", func() (s status) {
		m.mem = cl.CreateBuffer(d.context, memReadWrite, size, 0, &s)
		return s
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *memory) Free() error {
	return m.driver.do("freeing memory", func() status { return cl.ReleaseMem(m.mem) })
}

func handle(m gpu.Memory) mem { return m.(*memory).mem }

type program struct {
	driver  *driver
	id      programID
	kernels []*kernel
}

// kernel is a gpu.Function. Its arguments are state, so one launch sets and uses them at a time.
type kernel struct {
	sync.Mutex
	id kernelID
}

func (d *driver) Builtin(b gpu.Builtin) (gpu.Module, error) {
	p := &program{driver: d}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	source := dylib.CString(b.Source())
	pinner.Pin(source)
	var log string
	err := d.do("compiling kernels", func() (s status) {
		if p.id = cl.CreateProgramWithSource(d.context, 1, &source, nil, &s); s != success {
			return s
		}
		// Some platforms print their warnings on standard error.
		if s = cl.BuildProgram(p.id, 1, &d.id, "-w", 0, 0); s != success {
			log = p.log()
			cl.ReleaseProgram(p.id)
		}
		return s
	})
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, log)
	}
	return p, nil
}

func (p *program) log() string {
	log, _ := query(func(room int, value unsafe.Pointer, size *int) status {
		return cl.GetProgramBuildInfo(p.id, p.driver.id, programBuildLog, room, value, size)
	}).text()
	return log
}

func (p *program) Function(name string) (gpu.Function, error) {
	k := &kernel{}
	err := p.driver.do("finding kernel "+name, func() (s status) {
		if k.id = cl.CreateKernel(p.id, name, &s); s == success {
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
