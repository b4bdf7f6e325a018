package cuda

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/backend/gpu"
	"gpuarr/internal/dylib"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
	"gpuarr/internal/units"
)

// jitLog is the options that have the driver's own compiler and linker explain a failure.
type jitLog struct {
	text    [16 * units.KiB]byte
	options [2]int32
	values  [2]uintptr
}

// newJITLog returns a log that the driver may hold on to for as long as it is pinned.
func newJITLog(pinner *runtime.Pinner) *jitLog {
	l := &jitLog{options: [2]int32{jitErrorLog, jitErrorLogSize}}
	pinner.Pin(l)
	l.values = [2]uintptr{uintptr(unsafe.Pointer(&l.text)), uintptr(len(l.text) - 1)}
	return l
}

func (l *jitLog) explain(err error) error {
	if text := strings.TrimSpace(dylib.Text(l.text[:])); err != nil && text != "" {
		return fmt.Errorf("%w\n%s", err, text)
	}
	return err
}

func (d *driver) Load(b *kernel.Binary) (gpu.Module, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	p, log := &program{driver: d, image: append(slices.Clone(b.Code), 0)}, newJITLog(&pinner)
	err := d.do("loading the code", func() result {
		return cu.ModuleLoadDataEx(&p.module, &p.image[0], uint32(len(log.options)), &log.options[0], &log.values[0])
	})
	if err != nil {
		return nil, log.explain(err)
	}
	return p, nil
}

// link joins relocatable code into one cubin.
func (d *driver) link(p *kernel.Program, parts []output) (cubin []byte, err error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	log := newJITLog(&pinner)
	err = d.do("linking "+p.Label(), func() result {
		var l linker
		if r := cu.LinkCreate(uint32(len(log.options)), &log.options[0], &log.values[0], &l); r != success {
			return r
		}
		defer cu.LinkDestroy(l)
		for i, part := range parts {
			kind, code, name := int32(jitInputCubin), part.cubin, dylib.CString(p.Files[i].Name)
			if code == nil {
				kind, code = jitInputPTX, append([]byte(part.ptx), 0)
			}
			pinner.Pin(&code[0])
			pinner.Pin(name)
			if r := cu.LinkAddData(l, kind, &code[0], len(code), name, 0, 0, 0); r != success {
				return r
			}
		}
		var (
			image *byte
			size  int
		)
		r := cu.LinkComplete(l, &image, &size)
		if r == success {
			cubin = bytes.Clone(unsafe.Slice(image, size))
		}
		return r
	})
	return cubin, log.explain(err)
}

// GroupLimits lets a kernel have more shared memory than it gets unasked, if three groups can.
func (p *program) GroupLimits(f gpu.Function) (gpu.GroupLimits, error) {
	var items, static int32
	shared := max(p.driver.limits.LocalBytes, p.driver.details.LocalBytes/3)
	err := p.driver.do("querying a kernel", func() result {
		r := cmp.Or(cu.FuncGetAttribute(&items, funcMaxThreads, f.(function)), cu.FuncGetAttribute(&static, funcSharedBytes, f.(function)))
		return cmp.Or(r, cu.FuncSetAttribute(f.(function), funcMaxDynamicShared, int32(shared)-static))
	})
	return gpu.GroupLimits{Items: int(items), LocalBytes: shared - int(static)}, err
}

// Limits also lets the kernel have all the shared memory that the GPU has, which above 48 KiB must be asked for.
func (p *program) Limits(f gpu.Function) (l kernel.Limits, err error) {
	d := p.driver
	err = d.do("querying a kernel", func() (r result) {
		attribute := func(which int32) int {
			var value int32
			r = cmp.Or(r, cu.FuncGetAttribute(&value, which, f.(function)))
			return int(value)
		}
		l = kernel.Limits{
			GroupSize: attribute(funcMaxThreads), GroupShape: d.details.GroupShape, Groups: d.details.Groups, Multiple: d.warp,
			Registers: attribute(funcRegisters), PrivateBytes: attribute(funcLocalBytes),
			LocalBytes: attribute(funcSharedBytes), MaxLocal: d.details.LocalBytes,
		}
		if cu.FuncSetAttribute(f.(function), funcMaxDynamicShared, int32(l.MaxLocal-l.LocalBytes)) != success {
			l.MaxLocal = d.limits.LocalBytes
		}
		return r
	})
	return l, err
}

// Details describes the GPU at a position in the list from Devices.
func Details(ordinal int) (backend.Details, error) {
	d, err := describe(ordinal)
	if err != nil {
		return backend.Details{}, err
	}
	var id [16]byte
	err = cu.DeviceGetUUID(&id, d.device).check("querying " + d.info.ID)
	details := d.details
	details.Platform, details.Version = "CUDA", fmt.Sprintf("compute capability %d.%d", d.arch/10, d.arch%10)
	details.Driver = "CUDA " + d.version.String()
	details.UUID = fmt.Sprintf("GPU-%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	details.LargestBytes, details.FP16, details.FP64 = d.info.MemoryBytes, d.arch >= 53, true
	if n, missing := d.compiler().choose(false); missing == nil {
		details.Compiler = n.library
	} else {
		details.Compiler = "none; " + errs.Hint(missing)
	}
	// Free memory takes a context, which a GPU that another process holds exclusively does not give.
	if cu.PrimaryCtxRetain(&d.context, d.device) == success {
		capacity, failure := d.Capacity()
		details.FreeBytes, err = capacity.Free, errors.Join(err, failure, d.Close())
	}
	return details, err
}
