package cpu

import (
	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/jit"
	"gpuarr/internal/layout"
)

// Rows of up to maxNetwork elements are sorted side by side, one in each lane of a vector, if there are enough to pay for compiling that.
const maxNetwork, minAbreast = 16, 256

// sortAbreast is Sort for such rows. It turns a block of them into columns, and back.
func (d *Device) sortAbreast(dst, src backend.View, s backend.Sorting) {
	const height = 512
	var memory scratch
	defer memory.release()
	rows, length := src.Shape[0], src.Shape[1]
	routine, frame := network(d.simd.compiler(), expr.TypeOf(s.Type), length, s.Indices), memory.takeFrame()
	frame.Prepare(routine)
	columns := func(width, first int) backend.View {
		// The pitch is no power of two, so that the columns do not share their sets in the cache.
		pitch := height*width + cacheLine
		data := make([]byte, length*pitch)
		for i := range length {
			frame.Set(first+i, data[i*pitch:])
		}
		return backend.View{Buffer: backend.Host(data), Layout: layout.Layout{Shape: layout.Shape{height, length}, Strides: []int{width, pitch}, Width: width}}
	}
	in, out := columns(src.Width, 0), columns(dst.Width, length)
	for first := 0; first < rows; first += height {
		shape := layout.Shape{min(height, rows-first), length}
		own, all := layout.Box([]int{first, 0}, shape), layout.Box([]int{0, 0}, shape)
		d.simd.copy(bytesOf(in), bytesOf(src), layout.Collapse(in.View(all), src.View(own)))
		routine.Run(frame, max(shape[0], lanes))
		d.simd.copy(bytesOf(dst), bytesOf(out), layout.Collapse(dst.View(own), out.View(all)))
	}
}

// network returns the routine that sorts some numbers, or their indices. It only ever exchanges neighbours, so equal ones keep their order.
func network(c *jit.Compiler, t expr.Type, length int, indices bool) *jit.Routine {
	name := []byte{4, byte(t), byte(length), byte(oneIf(indices))}
	if r := c.Find(name); r != nil {
		return r
	}
	var code []expr.Instruction
	do := func(op expr.Op, t expr.Type, args ...int) int {
		in := expr.Instruction{Op: op, Type: t}
		copy(in.Args[:], args)
		code = append(code, in)
		return len(code) - 1
	}
	literal := func(t expr.Type, n int) int {
		code = append(code, expr.Instruction{Op: expr.Literal, Type: t, Bits: uint64(n)})
		return len(code) - 1
	}
	keys, items := make([]int, length), make([]int, length)
	for i := range keys {
		if t == expr.Bool { // a file may hold any byte for true
			items[i] = do(expr.Minimum, expr.U8, do(expr.Load, expr.U8), literal(expr.U8, 1))
		} else {
			items[i] = do(expr.Load, t)
		}
		if keys[i] = items[i]; t == expr.F16 {
			keys[i] = do(expr.Cast, expr.F32, keys[i])
		}
		if indices {
			items[i] = literal(expr.I64, i)
		}
	}
	for round := range length {
		for i := round % 2; i+1 < length; i += 2 {
			earlier, later := keys[i], keys[i+1]
			stays := do(expr.LessEqual, expr.Bool, earlier, later)
			if t.IsFloat() { // a NaN goes last
				stays = do(expr.Or, expr.Bool, stays, do(expr.NotEqual, expr.Bool, later, later))
			}
			for _, own := range [][]int{keys, items} {
				x, y := own[i], own[i+1]
				own[i], own[i+1] = do(expr.Select, code[x].Type, stays, x, y), do(expr.Select, code[x].Type, stays, y, x)
			}
		}
	}
	return c.Compile(name, code, items)
}
