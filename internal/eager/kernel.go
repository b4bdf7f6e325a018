package eager

import (
	"slices"
	"sync/atomic"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Kernel is an elementwise program for operands of fixed dtypes.
type Kernel struct {
	Output *Type

	program    *expr.Program
	used       []int // the operand that each of the program's inputs is
	parameters []uint64
	cost       int
}

// NewKernel compiles a function of elements of some native numeric types.
func NewKernel(f func(x []expr.Value) expr.Value, types ...*Type) *Kernel {
	values, dtypes := make([]expr.Value, len(types)), make([]dtype.DType, len(types))
	for i, t := range types {
		values[i], dtypes[i] = expr.Input(i, t.DType), t.DType
	}
	return kernelOf(expr.Compile(f(values), dtypes))
}

// placeholder is the Storage of an operand while a function is traced.
type placeholder int

func (placeholder) Name() string { return "an operand" }
func (placeholder) Size() int    { return layout.MaxBytes }

// Trace returns the kernel of a function of lazy arrays of some types, or nil if that is no single elementwise program.
func Trace(f func(x []graph.Array) graph.Array, types ...*Type) *Kernel {
	operands := make([]graph.Array, len(types))
	for i, t := range types {
		operands[i] = graph.Dense(placeholder(i), t.DType, layout.Shape{2})
	}
	m := graph.AsMap(graph.Fuse([]graph.Array{f(operands)}, nil, nil).Roots[0])
	used := make([]int, len(m.Inputs))
	for i, input := range m.Inputs {
		s, isSource := input.(*graph.Source)
		if !isSource {
			return nil
		}
		number, isOperand := s.Data.(placeholder)
		if !isOperand {
			return nil
		}
		used[i] = int(number)
	}
	return kernelOf(m.Program, used)
}

func kernelOf(p *expr.Program, used []int) *Kernel {
	return &Kernel{Output: TypeOf(p.Output), program: p, used: used, parameters: p.Parameters(), cost: p.Cost()}
}

var casts [Codes][Codes]atomic.Pointer[Kernel]

// Cast returns the kernel of astype, between two native numeric types.
func Cast(from, to *Type) *Kernel {
	k := casts[from.Code][to.Code].Load()
	if k == nil {
		k = NewKernel(func(x []expr.Value) expr.Value { return x[0].Cast(to.DType) }, from)
		casts[from.Code][to.Code].Store(k)
	}
	return k
}

// Expr is a kernel and its operands, which broadcast together.
type Expr struct {
	kernel   *Kernel
	operands []Array
	// Nodes counts the kernels of the whole tree, and cost is its price for an element, in additions.
	Nodes, cost int32
	writes      uint32 // the sum of the operands' Writes, when the Expr was made
}

// Apply returns the array that a kernel makes of some operands. It has a form of the kernel's output type.
func Apply(k *Kernel, form *Form, operands ...Array) Array {
	var e *Expr
	if len(operands) <= 2 {
		made := new(struct {
			Expr
			room [2]Array
		})
		e = &made.Expr
		e.operands = made.room[:copy(made.room[:], operands)]
	} else {
		e = &Expr{operands: append([]Array(nil), operands...)}
	}
	e.kernel, e.Nodes, e.cost, e.writes = k, 1, int32(k.cost), writesOf(operands)
	for i := range operands {
		if inner := operands[i].Expr; inner != nil {
			e.Nodes += inner.Nodes
			e.cost += inner.cost
		} else if operands[i].Buffer != nil {
			e.cost++
		}
	}
	return Array{Form: form, Expr: e}
}

func writesOf(operands []Array) (sum uint32) {
	for i := range operands {
		if b := operands[i].Buffer; b != nil {
			sum += b.Writes
		}
	}
	return sum
}

// checkFresh turns what would be a wrong result into an internal error.
func (e *Expr) checkFresh() {
	if writesOf(e.operands) != e.writes {
		panic("an array changed before an expression over it was computed")
	}
}

// As returns an array cast to a type. Both are native and numeric, unless they are the same.
func (a *Array) As(t *Type) Array {
	if a.Type == t || a.Type.Code == 0 {
		return *a
	}
	return Apply(Cast(a.Type, t), DenseForm(t, a.Shape), *a)
}

// Lazy returns an array as a graph. leaf does that for the arrays in it that are no Expr.
func (a *Array) Lazy(leaf func(*Array) graph.Array) graph.Array {
	e := a.Expr
	if e == nil {
		result := leaf(&Array{Form: a.Form, Buffer: a.Buffer, Offset: a.Offset})
		for axis := 0; a.shifts != nil && axis < len(a.Shape); axis++ {
			result = ops.Roll(result, a.shifts[MaxAxes-len(a.Shape)+axis], axis)
		}
		return result
	}
	e.checkFresh()
	inputs := make([]graph.Array, len(e.kernel.used))
	for i, number := range e.kernel.used {
		inputs[i] = e.operands[number].Lazy(leaf)
	}
	result := ops.Elementwise(func(x []expr.Value) expr.Value { return e.kernel.program.On(x...) }, inputs...)
	if slices.Equal(result.Shape(), a.Shape) {
		return result
	}
	return result.View(layout.Broadcast(result.Shape(), a.Shape))
}
