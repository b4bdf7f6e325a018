package gpu

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/kernel"
	"gpuarr/internal/layout"
)

// work is a variant of a generated kernel, with the arrays to run it on. A unit is what a work item loads at once: an element or a vector.
type work struct {
	variant
	views      []backend.View
	layouts    []layout.Layout // of the operands' units, merged
	steps      []int           // of the inputs, along a folded axis
	count      int             // of that axis
	targetStep int             // along a scanned axis
	// perGroup is how many units a group deals with.
	perGroup int
}

const (
	// Every OpenCL device takes this many bytes of arguments.
	argumentBytes = 1024
	// A kernel counts units in 31 bits.
	maxUnits = 1 << 30
)

// Generated kernels are written for groups of a power of two, up to this.
const maxGeneratedGroup = 256

// perform launches the work that forGroup returns for the largest size of group that suits it.
func (d *Device) perform(forGroup func(size int) *work) error {
	var w *work
	k, _, err := d.fitted(func(items int) (loadedKernel, error) {
		w = forGroup(items)
		w.chooseAxes()
		return d.kernel(w.key(), "run", func() (Module, error) { return d.compile(&w.variant) })
	})
	if err != nil {
		return err
	}
	return d.launch(k.function, w)
}

// chooseAxes gives a kernel as many inner axes as it can take.
func (w *work) chooseAxes() {
	shape, operands := w.layouts[0].Shape, len(w.layouts)
	maxAxes := (argumentBytes - 24*operands - 8*w.Parameters() - 40) / (8*operands + 12)
	for w.Axes = 1; w.Axes < min(len(shape), maxAxes) && shape[len(shape)-w.Axes:].Size() <= maxUnits; {
		w.Axes++
	}
}

// launch runs a kernel over its inner axes, once for each index of the others.
func (d *Device) launch(f Function, w *work) error {
	shape := w.layouts[0].Shape
	var args []any
	for i, v := range w.views {
		if !w.Operands[i].Counts {
			args = append(args, memoryOf(v))
		}
	}
	outer := len(shape) - w.Axes
	grid := layout.Grid{Shape: shape, Tile: slices.Concat(slices.Repeat(layout.Shape{1}, outer), shape[outer:])}
	grid.Tile[outer] = min(shape[outer], maxUnits/shape[outer+1:].Size())
	launches := make([]layout.View, grid.Count())
	params := make([][]byte, len(launches))
	for i := range launches {
		launches[i] = grid.At(i)
		params[i] = w.params(launches[i])
	}
	return d.run(func(s *stream) (err error) {
		for i := 0; i < len(launches) && err == nil; i++ {
			groups := Grid{Groups: layout.CeilDiv(launches[i].Shape().Size(), w.perGroup), GroupSize: w.Group}
			err = s.queue.Launch(f, groups, append(args, params[i])...)
		}
		return err
	})
}

// params encodes the struct of that name in templates/kernels.tmpl, for a box of units.
func (w *work) params(box layout.View) (b []byte) {
	long := func(n int) { b = binary.LittleEndian.AppendUint64(b, uint64(n)) }
	short := func(n int) { b = binary.LittleEndian.AppendUint32(b, uint32(n)) }
	shape := box.Shape().Reversed()[:w.Axes]
	for _, l := range w.layouts {
		long(l.View(box).Offset)
	}
	for _, step := range slices.Concat([]int{w.targetStep}, w.steps, make([]int, len(w.layouts)-1-len(w.steps))) {
		long(step)
	}
	for axis := range shape {
		for _, l := range w.layouts {
			long(l.Strides[len(l.Strides)-1-axis])
		}
	}
	for _, parameter := range w.program.Parameters() {
		long(int(parameter))
	}
	long(0) // C has no empty arrays
	shift := func(n int) int { return max(bits.Len(uint(n-1))-1, 0) }
	for _, field := range []func(int) int{func(n int) int { return n }, func(n int) int { return layout.CeilDiv(1<<(32+shift(n)), n) }, shift} {
		for _, n := range shape {
			short(field(n))
		}
	}
	short(shape.Size())
	short(w.count)
	return append(b, make([]byte, 8-len(b)%8)...)
}

// compile returns a variant's module, from the cache on disk or else from the compiler.
func (d *Device) compile(v *variant) (module Module, err error) {
	if lack := v.missingFeature(d.driver.Limits()); lack != "" {
		return nil, errs.WithHint(fmt.Errorf("%s has no %s, %w", d.Info().ID, lack, backend.ErrInexact), "use another device, such as cpu")
	}
	source, err := v.source()
	if err != nil {
		return nil, err
	}
	c := d.driver.Compiler()
	p := &kernel.Program{Dialect: c.Language(), Files: []kernel.File{{Name: "an expression's " + v.Template, Text: source}}, Strict: true, Generated: true}
	if v.Scan != nil && v.Scan.Source != "" {
		p.Files[0].Name = "the operator"
	}
	_, err = Compile(c, p, func(binary *kernel.Binary) (err error) {
		module, err = d.driver.Load(binary)
		return err
	})
	if err == nil {
		d.programs = append(d.programs, module)
	}
	return module, err
}

// missingFeature names what a device would need to give exact results, or returns "".
func (v *variant) missingFeature(l Limits) string {
	switch {
	case l.NoReductions && v.Fold.reduction != nil:
		return "working compiler for reductions"
	case l.NoDoubles && v.uses(isDouble):
		return "float64"
	case l.NoSubnormals && v.uses(func(p *expr.Program, in expr.Instruction) bool {
		return (in.Op.IsArithmetic() || in.Op.IsComparison()) && p.ArgumentType(in) == expr.F32
	}):
		return "subnormal float32 numbers"
	case l.RoughDivision && v.uses(func(_ *expr.Program, in expr.Instruction) bool {
		return in.Type == expr.F32 && (in.Op == expr.Divide || in.Op == expr.Sqrt)
	}):
		return "correctly rounded float32 division and square root"
	}
	return ""
}
