package gpu

import (
	"encoding/binary"
	"fmt"
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
)

const (
	// Loading the vendor's library takes a fifth of a second, which a smaller product would have to be repeated thousands of times to save.
	// It gains most on float64, so products of those qualify at a quarter of this.
	libraryProduct = 1 << 34
	// A smaller one is not worth compiling a tiled kernel for.
	tiledProduct = 1 << 15
	// productGroup is the work items in a group, and productBatchAxes the axes of a batch that one launch covers.
	productGroup, productBatchAxes = 256, 3
)

// MatMul implements backend.Backend.
func (d *Device) MatMul(dst, a, b backend.View, p backend.Product) error {
	f, err := backend.Factorise(dst, a, b)
	if err != nil || dst.Bytes() == 0 {
		return err
	}
	if err := d.checkType(p.Type); err != nil {
		return err
	}
	memories := [3]Memory{memoryOf(dst), memoryOf(a), memoryOf(b)}
	if queued, err := d.libraryMatMul(memories, f, p); queued || err != nil {
		return err
	}
	if f.M < f.N && f.M <= 16 {
		f, memories[1], memories[2] = f.Transposed(), memories[2], memories[1]
	}
	tiling := d.tileProduct(f, p.Type)
	k, err := d.specialised("product.cl", typeDefines(p.Type)+tiling.defines(f, p.Type), "product")
	if err == nil && tiling.depth > 0 && (k.limits.Items < productGroup || k.limits.LocalBytes < 0) {
		tiling = productTiling{}
		k, err = d.specialised("product.cl", typeDefines(p.Type), "product")
	}
	if err != nil {
		return err
	}
	group := min(productGroup, k.limits.Items)
	return eachBatch(f, productBatchAxes, func(f backend.Factors) error {
		count := f.Batch[0].Shape.Size()
		grid := Grid{Groups: layout.CeilDiv(count*f.M*f.N, group), GroupSize: group}
		if tiling.depth > 0 {
			grid.Groups = count * tiling.tiles(f)
		}
		params := productParams(f, p)
		return d.run(func(s *stream) error {
			return s.queue.Launch(k.function, grid, memories[0], memories[1], memories[2], params)
		})
	})
}

// checkType returns an error if the device cannot compute in a type.
func (d *Device) checkType(t expr.Type) error {
	if t == expr.F64 && d.driver.Limits().NoDoubles {
		return errs.WithHint(fmt.Errorf("%s has no float64, %w", d.Info().ID, backend.ErrInexact), "use another device, such as cpu")
	}
	return nil
}

func typeDefines(t expr.Type) string {
	return map[expr.Type]string{
		expr.F32: "#define T float\n#define FLOATS\n", expr.F64: "#define T double\n#define FLOATS\n#define DOUBLES\n",
		expr.U32: "#define T u32\n", expr.U64: "#define T u64\n",
	}[t]
}

// libraryMatMul gives a product to the vendor's library, if that is worth while and it takes it.
func (d *Device) libraryMatMul(m [3]Memory, f backend.Factors, p backend.Product) (queued bool, err error) {
	vendor, ok := d.driver.(Vendor)
	least := float64(libraryProduct)
	if p.Type == expr.F64 {
		least /= 4
	}
	// The library gains nothing where memory is the limit, and takes a batch along one axis only.
	if !ok || !p.Type.IsFloat() || p.Whole < least || min(f.M, f.N, f.K) < 16 || len(f.Batch[0].Shape) > 1 {
		return false, nil
	}
	stop := d.profile.Start(backend.PhaseStart)
	blas := vendor.BLAS()
	stop()
	if blas == nil {
		return false, nil
	}
	err = d.run(func(s *stream) (err error) {
		queued, err = blas.MatMul(s.queue, m[0], m[1], m[2], f, p)
		return err
	})
	return queued, err
}

// eachBatch calls launch with parts of a product whose batches have just some number of axes.
func eachBatch(f backend.Factors, axes int, launch func(backend.Factors) error) error {
	shape := f.Batch[0].Shape
	outer := max(len(shape)-axes, 0)
	grid := layout.Grid{Shape: shape, Tile: slices.Concat(slices.Repeat(layout.Shape{1}, outer), shape[outer:])}
	for i := range grid.Count() {
		box, part := grid.At(i), f
		box.Axes = slices.Concat(slices.Repeat([]layout.Axis{{From: layout.NewAxis, Len: 1}}, max(axes-len(shape), 0)), box.Axes[outer:])
		part.Batch = []layout.Layout{f.Batch[0].View(box), f.Batch[1].View(box), f.Batch[2].View(box)}
		if err := launch(part); err != nil {
			return err
		}
	}
	return nil
}

// productParams encodes the Params of kernels/product.cl.
func productParams(f backend.Factors, p backend.Product) []byte {
	var words []int
	for i, m := range []backend.Matrix{f.C, f.A, f.B.T()} {
		for _, bytes := range slices.Concat([]int{f.Batch[i].Offset, m.RowStride, m.ColumnStride}, f.Batch[i].Strides) {
			words = append(words, bytes/p.Type.Size())
		}
	}
	batch := f.Batch[0].Shape
	return encodeWords(append(words, f.M, f.N, f.K, batch[1], batch[2], batch.Size(), oneIf(p.Accumulate))...)
}

func encodeWords(words ...int) (b []byte) {
	for _, word := range words {
		b = binary.LittleEndian.AppendUint64(b, uint64(word))
	}
	return b
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// productTiling is the shape of the tiled kernel's work, as kernels/product.cl describes it. The zero value stands for the plain kernel.
type productTiling struct{ itemsM, itemsN, ownM, ownN, depth int }

func (t productTiling) tiles(f backend.Factors) int {
	return layout.CeilDiv(f.M, t.itemsM*t.ownM) * layout.CeilDiv(f.N, t.itemsN*t.ownN)
}

// tileProduct chooses the largest tile that the matrices fill and that leaves work for every compute unit. Only N may be narrow.
func (d *Device) tileProduct(f backend.Factors, t expr.Type) productTiling {
	count, words, limits := f.Batch[0].Shape.Size(), t.Size()/4, d.driver.Limits()
	tiling := productTiling{16, 16, 8, 8 / words, 8}
	switch {
	case count*f.M*f.N*f.K < tiledProduct || f.K < 8 || f.M*f.N <= 64 && f.K <= 256 || limits.GroupSize < productGroup:
		return productTiling{}
	case f.N <= 4:
		tiling = productTiling{64, 4, 1, 1, 32 / words}
	case f.N <= 16:
		tiling = productTiling{16, 16, 4, 1, 32 / words}
	case min(f.M, f.N) <= 64 || count*tiling.tiles(f) < d.Info().ComputeUnits*3/4:
		tiling = productTiling{16, 16, 4, 4, 16 / words}
	}
	lines := tiling.itemsM*tiling.ownM + tiling.itemsN*tiling.ownN
	if 2*tiling.depth*(lines*t.Size()+2*vector) > limits.LocalBytes {
		return productTiling{}
	}
	return tiling
}

func (t productTiling) defines(f backend.Factors, typ expr.Type) string {
	if t.depth == 0 {
		return ""
	}
	text := fmt.Sprintf("#define ITEMS_M %d\n#define ITEMS_N %d\n#define OWN_M %d\n#define OWN_N %d\n#define DEPTH %d\n", t.itemsM, t.itemsN, t.ownM, t.ownN, t.depth)
	operand := func(name string, m backend.Matrix, lines int, batch layout.Layout) {
		alongK := layout.Abs(m.ColumnStride) <= layout.Abs(m.RowStride) || lines == 1
		length, run := f.K, 1
		if !alongK {
			m, length = m.T(), lines
		}
		if m.ColumnStride == typ.Size() && m.RowStride%vector == 0 && length*typ.Size()%vector == 0 && batch.Alignment(vector) == vector {
			run = vector / typ.Size()
		}
		text += fmt.Sprintf("#define %s_ALONG_K %d\n#define %[1]s_RUN %[3]d\n", name, oneIf(alongK), run)
	}
	operand("A", f.A, f.M, f.Batch[1])
	operand("B", f.B.T(), f.N, f.Batch[2])
	return text
}
