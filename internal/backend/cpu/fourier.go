package cpu

import (
	"sync"
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// The FFT is Stockham's, which needs no reordering, and is vectorised across signals: a cell is one vector of real parts
// and one of imaginary parts, with a signal in each lane. So no butterfly shuffles, and every length and axis is equally quick.

const (
	cellBytes = 2 * cellVector
	// cellVector is the same for every instruction set, as the portable loops take any.
	cellVector = 32
	// Short signals are transformed many cells abreast, up to about this many bytes.
	signalBlockBytes = 32 * units.KiB
)

// butterflies is the arguments of one pass. For each p below count and q below run, it takes the DFT of the radix cells
// src[(p+j*count)*run+q], multiplies term k by twiddles[p*(radix-1)+k-1], and puts it at dst[(p*radix+k)*run+q].
// The assembly routines know this layout.
type butterflies struct {
	dst, src unsafe.Pointer
	// twiddles and roots are pairs of floats. The roots are the powers of the DFT's own factor.
	twiddles, roots   unsafe.Pointer
	count, run, radix int
}

// untangling is the arguments of the step between the transform of a real signal and that of its pairs. For each k below count and
// q below run, with z = src[k*run+q] and w the conjugate of mirror[q-k*run], dst[k*run+q] is (z+w)*scale[0] + (z-w)*twiddles[k].
type untangling struct {
	dst, src, mirror, twiddles, scale unsafe.Pointer
	count, run                        int
}

// fourierKernels are the inner loops of one instruction set for one type.
type fourierKernels struct {
	radix2, radix4, odd func(*butterflies)
	untangle            func(*untangling)
	load, store         cellLoops
}

// FFT implements backend.Backend.
func (d *Device) FFT(dst, src, _ backend.View, t backend.Transform) error {
	if err := t.Check(dst, src); err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	f := transform{fourierPlan: planFourier(t), fourierKernels: d.linear.fourier(t.Type), simd: d.simd}
	memory := fourierScratches.Get().(*fourierScratch)
	defer fourierScratches.Put(memory)

	signals := func(v backend.View) layout.Layout {
		last := len(v.Shape) - 1
		return layout.Layout{Shape: v.Shape[:last], Strides: v.Strides[:last], Offset: v.Offset, Width: v.Width}
	}
	outer := layout.Merge([]layout.Layout{signals(dst), signals(src)})
	last := len(outer[0].Shape) - 1
	count := outer[0].Shape[last]
	to, from := f.signalsOf(dst, outer[0].Strides[last]), f.signalsOf(src, outer[1].Strides[last])
	for i := range outer {
		outer[i].Shape = outer[i].Shape[:last]
	}
	most := max(signalBlockBytes/(cellBytes*(t.Points()+1)), 1) * f.lanes()
	eachBlock(layout.Merge(outer), 1, func(_ layout.Shape, offsets []int) {
		for first := 0; first < count; first += most {
			to.offset, from.offset = offsets[0]+first*to.stride, offsets[1]+first*from.stride
			f.run(to, from, min(most, count-first), memory)
		}
	})
	return nil
}

// fourierScratch has a few cells to spare, so that its two halves do not compete for the same sets of the cache.
type fourierScratch [2][(backend.MaxTransformLength + 8) * cellBytes]byte

var fourierScratches = sync.Pool{New: func() any { return new(fourierScratch) }}

// transform is one call of FFT.
type transform struct {
	*fourierPlan
	fourierKernels
	simd simd
	// The arguments of the loops live here, as they would otherwise be allocated for each call.
	moving moving
	pass   butterflies
}

func (f *transform) lanes() int { return cellVector / f.Type.Size() }

// run transforms some signals.
func (f *transform) run(to, from signals, count int, memory *fourierScratch) {
	run, points := layout.CeilDiv(count, f.lanes()), f.Points()
	pointBytes := run * cellBytes
	data, spare := memory[0][:(points+1)*pointBytes], memory[1][:(points+1)*pointBytes]
	if count%f.lanes() != 0 {
		clear(data) // what an idle lane holds could be subnormal, and slow
	}
	f.move(data, from, count, true)
	untangle := func(terms int) {
		f.untangle(&untangling{
			dst: unsafe.Pointer(&spare[0]), src: unsafe.Pointer(&data[0]), mirror: unsafe.Pointer(&data[points*pointBytes]),
			twiddles: f.halves, scale: f.scale, count: terms, run: run,
		})
		data, spare = spare, data
	}
	if f.Real && f.Inverse {
		for at := cellVector; at < pointBytes; at += cellBytes {
			clear(data[at:][:cellVector])
			clear(data[points*pointBytes+at:][:cellVector])
		}
		untangle(points)
	}
	for _, f.pass = range f.passes {
		pass := &f.pass
		pass.dst, pass.src, pass.run = unsafe.Pointer(&spare[0]), unsafe.Pointer(&data[0]), pass.run*run
		switch pass.radix {
		case 2:
			f.radix2(pass)
		case 4:
			f.radix4(pass)
		default:
			f.odd(pass)
		}
		data, spare = spare, data
	}
	if f.Real && !f.Inverse {
		copy(data[points*pointBytes:], data[:pointBytes])
		untangle(points + 1)
	}
	f.move(data, to, count, false)
}

// fourierPlan is the passes of a transform, with their tables.
type fourierPlan struct {
	backend.Transform
	passes        []butterflies  // for one cell abreast
	halves, scale unsafe.Pointer // for untangling
}

// fourierPlans keeps the latest plans, since each tile of an array needs the same one.
var fourierPlans struct {
	sync.Mutex
	latest [8]*fourierPlan
}

func planFourier(t backend.Transform) *fourierPlan {
	fourierPlans.Lock()
	defer fourierPlans.Unlock()
	latest := fourierPlans.latest[:]
	for _, p := range latest {
		if p != nil && p.Transform == t {
			return p
		}
	}
	copy(latest[1:], latest)
	latest[0] = newFourierPlan(t)
	return latest[0]
}

func newFourierPlan(t backend.Transform) *fourierPlan {
	root := func(k, n int) complex128 {
		if t.Inverse {
			k = n - k%n
		}
		return backend.Root(k, n)
	}
	p := &fourierPlan{Transform: t}
	length, run := t.Points(), 1
	for _, radix := range backend.Radices(length, 4) {
		count := length / radix
		twiddles := pairs(t.Type, count*(radix-1), func(i int) complex128 { return root(i/(radix-1)*(i%(radix-1)+1), length) })
		roots := pairs(t.Type, radix, func(k int) complex128 { return root(k, radix) })
		p.passes = append(p.passes, butterflies{twiddles: twiddles, roots: roots, count: count, run: run, radix: radix})
		length, run = count, run*radix
	}
	if t.Real {
		scale, turn := 0.5+0i, -0.5i
		if t.Inverse {
			scale, turn = 1, 1i
		}
		p.scale = pairs(t.Type, 1, func(int) complex128 { return scale })
		p.halves = pairs(t.Type, t.Points()+1, func(k int) complex128 { return turn * root(k, t.Length) })
	}
	return p
}

// pairs returns a table of complex numbers whose parts have some type.
func pairs(t expr.Type, count int, at func(int) complex128) unsafe.Pointer {
	if t == expr.F32 {
		return table[complex64](count, at)
	}
	return table[complex128](count, at)
}

func table[T complex64 | complex128](count int, at func(int) complex128) unsafe.Pointer {
	all := make([]T, count)
	for i := range all {
		all[i] = T(at(i))
	}
	return unsafe.Pointer(&all[0])
}
