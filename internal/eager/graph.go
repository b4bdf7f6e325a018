package eager

import (
	"errors"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
	"gpuarr/internal/tile"
	"gpuarr/internal/units"
)

// Lazy arrays that are made of constants alone are computed here too, whichever functions built them.

const (
	// A primitive runs here as one tile on one thread, if it reads and writes no more than this. A plan shares out larger ones.
	maxPrimitiveBytes = 512 * units.KiB
	// A machine computes an input of up to this size for it, as a tile takes longer to start.
	maxApart       = 16 * units.KiB
	workspaceBytes = 4 * units.MiB
)

var oneTile = graph.Room{Workers: 1, Share: workspaceBytes / 2, Largest: func() int { return workspaceBytes / 2 }}

// errNeedsPlan is why a graph is left to the planner.
var errNeedsPlan = errors.New("the work needs a plan")

// Compute sets a dense array in a Buffer to a lazy one of its type and shape, which reads only Generators that are no files.
// It reports false if the work is better planned, or if it fails: the plan will then say why.
func (e *Engine) Compute(dst *Array, a graph.Array) bool {
	c := &computation{Engine: e, room: e.MaxTemporary}
	if _, isSource := a.(*graph.Source); !isSource || hasContent(a) {
		c.fusion = graph.FuseWithin(oneTile, []graph.Array{a}, nil, nil)
		a = c.fusion.Roots[0]
		if !c.suits(a) {
			return false
		}
	}
	return c.fill(dst, a) == nil
}

// operand is a Buffer as the Storage of a graph. Nothing can look into it while the graph is built.
type operand struct{ buffer *Buffer }

func (operand) Name() string { return "an operand" }
func (o operand) Size() int  { return len(o.buffer.Data) }

func hasContent(a graph.Array) bool {
	_, isTemp := a.(*graph.Source).Data.(*graph.Temp)
	return isTemp
}

// computation is one call of Compute.
type computation struct {
	*Engine
	fusion *graph.Fusion
	temps  map[graph.Storage]*Buffer // nil for one that has been looked at but not filled
	room   int                       // that is left for those
	// recording takes note of each step, if it is set.
	recording *Recording
}

// suits reports whether all the primitives behind an array that is fused are small.
func (c *computation) suits(a graph.Array) bool {
	for node := range graph.Nodes(a) {
		switch node := node.(type) {
		case *graph.Op:
			bytes := graph.Bytes(node)
			for _, input := range node.Inputs {
				bytes += graph.Bytes(input)
			}
			if bytes > maxPrimitiveBytes {
				return false
			}
		case *graph.Source:
			content := c.fusion.Content(node.Data)
			if _, seen := c.temps[node.Data]; seen || content == nil {
				continue
			}
			if c.temps == nil {
				c.temps = map[graph.Storage]*Buffer{}
			}
			c.temps[node.Data] = nil
			if !c.suits(content) {
				return false
			}
		}
	}
	return true
}

func (c *computation) allocate(size int, allocate func(int) []byte) (*Buffer, error) {
	c.room -= size
	if c.room < 0 {
		return nil, errNeedsPlan
	}
	return &Buffer{Data: allocate(size)}, nil
}

// fill computes an array that is fused into one in a Buffer.
func (c *computation) fill(dst *Array, a graph.Array) error {
	switch node := a.(type) {
	case *graph.Source, *graph.Map:
		if len(a.Shape()) > MaxAxes {
			break
		}
		src, err := c.value(a)
		if err != nil {
			return err
		}
		to := *dst
		return c.do(func() error {
			c.Fill(&to, &src)
			return nil
		}, dst.Buffer, src.buffers()...)
	case *graph.Concat:
		for i, part := range node.Parts {
			length := part.Shape()[node.Axis]
			band := dst.Band(node.Axis, node.Ends[i]-length, length)
			if err := c.fill(&band, part); err != nil {
				return err
			}
		}
		return nil
	case *graph.Op:
		if done, err := c.fold(dst, node); done || err != nil {
			return err
		}
		inputs := slices.Clone(node.Inputs)
		for i, input := range inputs {
			if _, isMap := input.(*graph.Map); !isMap || graph.Bytes(input) > maxApart || len(input.Shape()) > MaxAxes {
				continue
			}
			elements, err := c.stored(input)
			if err != nil {
				return err
			}
			inputs[i] = graph.Dense(operand{elements.Buffer}, input.DType(), input.Shape())
		}
		a = node.WithOperands(inputs)
	}
	return c.asTile(dst, a)
}

// fold computes the last level of a reduction, and those below it along the same axis, if there is a Reducer for it.
func (c *computation) fold(dst *Array, level *graph.Op) (done bool, err error) {
	if !ops.IsFold(level) || !dst.Dense || len(dst.Shape) > MaxAxes {
		return false, nil
	}
	axis, reduction := ops.FoldOf(level)
	r, input := c.reducerNamed(reduction.Name, dst.Type), level.Inputs[0]
	if r == nil || dst.Shape[axis] != 1 {
		return false, nil
	}
	if below := c.levelIn(input); below != nil {
		if own, same := ops.FoldOf(below); own == axis && same == reduction {
			input = below.Inputs[0]
		}
	}
	src, err := c.value(input)
	if err != nil {
		return false, err
	}
	to := *dst
	return true, c.do(func() error {
		if !c.Reduce(r, &to, &src, axis, axis+1) {
			return errNeedsPlan
		}
		return nil
	}, dst.Buffer, src.buffers()...)
}

// levelIn returns the level of a reduction of which an array is all the results, or nil.
func (c *computation) levelIn(a graph.Array) *graph.Op {
	s, _ := a.(*graph.Source)
	if s == nil || !s.Layout.IsDense() || graph.HostFillOf(s.Data) != nil {
		return nil
	}
	level, _ := c.fusion.Content(s.Data).(*graph.Op)
	if level == nil || !ops.IsFold(level) || !slices.Equal(level.Shape(), s.Shape()) || level.DType() != s.DType() {
		return nil
	}
	return level
}

// value returns an array that is fused as one of this package's.
func (c *computation) value(a graph.Array) (Array, error) {
	t := TypeOf(a.DType())
	if len(a.Shape()) > MaxAxes || graph.Bytes(a) == 0 {
		return Array{}, errNeedsPlan
	}
	switch node := a.(type) {
	case *graph.Source:
		buffer, start, err := c.buffer(node)
		return Array{Form: new(MakeForm(t, node.Layout.Shape, node.Layout.Strides)), Buffer: buffer, Offset: node.Layout.Offset - start}, err
	case *graph.Map:
		operands := make([]Array, len(node.Inputs))
		for i, input := range node.Inputs {
			var err error
			operands[i], err = c.value(input)
			if err != nil {
				return Array{}, err
			}
		}
		return Apply(kernelOf(node.Program, ops.AllAxes(make([]int, len(operands)))), DenseForm(t, a.Shape()), operands...), nil
	}
	return c.stored(a)
}

// stored computes an array that is fused into a new Buffer.
func (c *computation) stored(a graph.Array) (Array, error) {
	buffer, err := c.allocate(graph.Bytes(a), Bytes)
	if err != nil {
		return Array{}, err
	}
	dst := Array{Form: DenseForm(TypeOf(a.DType()), a.Shape()), Buffer: buffer}
	if graph.Bytes(a) == 0 {
		return dst, nil
	}
	return dst, c.fill(&dst, a)
}

// buffer returns the bytes of a Storage, from some start on, that hold the elements of a Source.
func (c *computation) buffer(s *graph.Source) (b *Buffer, start int, err error) {
	switch data := s.Data.(type) {
	case *graph.Constant:
		return &Buffer{Data: data.Data}, 0, nil
	case operand:
		return data.buffer, 0, nil
	case *graph.Temp:
		b, err = c.temp(data)
		return b, 0, err
	case graph.Generator:
		low, high := s.Layout.Extent()
		b, err = c.allocate(high-low, Bytes)
		if err != nil {
			return nil, 0, err
		}
		if data != (graph.Counter{}) || low%8 != 0 || high%8 != 0 {
			c.Generate(b.Data, data, low)
			return b, low, nil
		}
		numbers := expr.Elements[int](b.Data)
		for i := range numbers {
			numbers[i] = low/8 + i
		}
		return b, low, nil
	}
	return nil, 0, errNeedsPlan
}

// Generate reads some bytes of a Generator, on as many threads as pay.
func (e *Engine) Generate(dst []byte, g graph.Generator, offset int) {
	const piece = 128 * units.KiB
	e.spread(len(dst), layout.CeilDiv(len(dst), piece), func(first, end int) {
		_ = g.ReadAt(dst[first*piece:min(end*piece, len(dst))], offset+first*piece) // never fails
	})
}

// temp fills a Temp, the first time that it is asked for.
func (c *computation) temp(temp *graph.Temp) (*Buffer, error) {
	if b := c.temps[temp]; b != nil {
		return b, nil
	}
	content := c.fusion.Content(temp)
	if content == nil {
		return nil, errNeedsPlan
	}
	elements, err := c.stored(content)
	b := elements.Buffer
	if err == nil && temp.Host != nil {
		b, err = c.allocate(temp.Host.Size, Zeros)
		if err == nil && elements.Size > 0 {
			err = c.do(func() error {
				clear(b.Data)
				return temp.Host.Start(func(p []byte, offset int) error {
					copy(b.Data[offset:], p)
					return nil
				})(elements.Buffer.Data, 0)
			}, b, elements.Buffer)
		}
	}
	c.temps[temp] = b
	return b, err
}

// do takes a step that fills one buffer from others. A recording keeps it, unless it would give the same again.
func (c *computation) do(step func() error, dst *Buffer, sources ...*Buffer) error {
	if r := c.recording; r != nil && slices.ContainsFunc(sources, func(b *Buffer) bool { return r.varying[b] }) {
		r.steps, r.varying[dst] = append(r.steps, step), true
	}
	return step()
}

// asTile has a node compute itself, as one tile.
func (c *computation) asTile(dst *Array, a graph.Array) error {
	places := map[graph.Storage]*tile.Place{}
	var sources []*Buffer
	for s := range graph.Sources(a) {
		place := new(tile.Place)
		switch data := s.Data.(type) {
		case *graph.Constant, *graph.Temp, operand:
			b, _, err := c.buffer(s)
			if err != nil {
				return err
			}
			sources = append(sources, b)
			place.Buffer = backend.Host(b.Data)
			place.Read = (&graph.Constant{Data: b.Data}).ReadAt
		case graph.Generator:
			place.Read = data.ReadAt
		default:
			return errNeedsPlan
		}
		places[s.Data] = place
	}
	locate := func(s *graph.Source) tile.Location {
		inMemory := places[s.Data].Buffer != nil
		return tile.Location{Layout: s.Layout, Addressable: inMemory, Resident: inMemory}
	}
	evaluator := tile.Evaluator{
		Settings: tile.Settings{Locate: locate, Share: workspaceBytes / 2}, Device: c.device, Workspace: &c.workspace,
		PlaceOf: func(s graph.Storage) *tile.Place { return places[s] },
	}
	target, whole := viewOf(*dst), a.View(layout.Whole(a.Shape()))
	return c.do(func() error {
		c.workspace.Reset(workspaceBytes)
		return evaluator.Fill(target, whole)
	}, dst.Buffer, sources...)
}
