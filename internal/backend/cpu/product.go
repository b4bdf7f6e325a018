package cpu

import (
	"sync"
	"unsafe"

	"gpuarr/internal/backend"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// The product is blocked as in GotoBLAS. A block of B is packed into panels that stay in the second-level cache.
// A strip of stripHeight rows of A stays in the first, and a micro-kernel multiplies it by one panel after
// another, with its part of C in registers. A is read where it lies unless its rows have gaps.
// However it is blocked, an element is summed in chains of backend.ChainLength, so its bits do not depend on the tile that it is in.

const (
	stripHeight = 6
	// panelVectors is the most vectors across a panel, in any instruction set.
	panelVectors = 4
	// sumsStride is the bytes of a row of stripSums. The assembly routines know it.
	sumsStride = panelVectors * 64
	// A block of B is so deep, and some times deeper where it is narrow.
	blockDepth, maxBlockDepth = backend.ChainLength, 1024
	maxBlockBytes             = 512 * units.KiB
	// So many rows of A are packed at once, if they must be.
	packedRows = 8 * stripHeight
	// B is not worth packing for one strip. It is read so many rows at a time, as the prefetcher follows only a few streams.
	unpackedDepth, unpackedPanels = 16, 64
	// Up to so many multiplications, plain loops finish before a panel is packed.
	tinyProduct = 200
)

// stripSums has room for the sums of one micro-kernel.
type stripSums [stripHeight * sumsStride]byte

var zeroSums stripSums

// microTile is the arguments of a micro-kernel. That adds a strip of a times a panel of b to start, term by term, and sets or adds to the first rows of c.
// The strides are in bytes, and each row of a, b and c is contiguous. The assembly routines know this layout.
type microTile struct {
	a, b, c                   unsafe.Pointer
	start                     *stripSums
	aStride, bStride, cStride int
	depth, rows               int
	accumulate                int // 0 or 1
}

// productKernels are the micro-kernels of one instruction set for one type.
type productKernels struct {
	vector     int // bytes
	blockBytes int // about half of the second-level cache
	// strip[v-1] takes a panel of v vectors, and row takes one of the full width for just one row.
	strip []func(*microTile)
	row   func(*microTile)
}

type number interface {
	float32 | float64 | uint32 | uint64
}

func portableProduct(t expr.Type) productKernels {
	kernel := map[expr.Type]func(*microTile){
		expr.F32: microKernel[float32], expr.F64: microKernel[float64], expr.U32: microKernel[uint32], expr.U64: microKernel[uint64],
	}[t]
	return productKernels{vector: 4 * t.Size(), blockBytes: 128 * units.KiB, strip: []func(*microTile){kernel}, row: kernel}
}

// microKernel defines the micro-kernels, for a vector of four elements.
func microKernel[T number](t *microTile) {
	for i := range t.rows {
		start := (*[4]T)(unsafe.Pointer(&t.start[i*sumsStride]))
		sum0, sum1, sum2, sum3 := start[0], start[1], start[2], start[3]
		for k, x := range unsafe.Slice((*T)(unsafe.Add(t.a, i*t.aStride)), t.depth) {
			y := (*[4]T)(unsafe.Add(t.b, k*t.bStride))
			sum0, sum1, sum2, sum3 = sum0+x*y[0], sum1+x*y[1], sum2+x*y[2], sum3+x*y[3]
		}
		c := (*[4]T)(unsafe.Add(t.c, i*t.cStride))
		if t.accumulate != 0 {
			sum0, sum1, sum2, sum3 = sum0+c[0], sum1+c[1], sum2+c[2], sum3+c[3]
		}
		*c = [4]T{sum0, sum1, sum2, sum3}
	}
}

// MatMul implements backend.Backend.
func (d *Device) MatMul(dst, a, b backend.View, p backend.Product) error {
	f, err := backend.Factorise(dst, a, b)
	if err != nil || dst.Bytes() == 0 {
		return err
	}
	defer d.profile.Start(backend.PhaseKernel)()
	g := product{Factors: f, Product: p, simd: d.simd, kernels: d.linear.product, size: p.Type.Size(), c: bytesOf(dst), a: bytesOf(a), b: bytesOf(b)}
	if g.prefersTransposed() {
		g.Factors, g.a, g.b = f.Transposed(), g.b, g.a
	}
	switch p.Type {
	case expr.F32:
		multiplyAll[float32](&g)
	case expr.F64:
		multiplyAll[float64](&g)
	case expr.U32:
		multiplyAll[uint32](&g)
	default:
		multiplyAll[uint64](&g)
	}
	return nil
}

// product is one call of MatMul.
type product struct {
	backend.Factors
	backend.Product
	simd    simd
	kernels func(expr.Type) productKernels
	size    int // of an element
	c, a, b []byte

	productKernels
	*productScratch
	tile microTile
}

type productScratch struct {
	panels [maxBlockBytes + cacheLine]byte
	strips [packedRows * (8*maxBlockDepth + cacheLine)]byte
	edge   stripSums                 // for a part of C that a micro-kernel cannot write itself
	chains [unpackedPanels]stripSums // that are unfinished
}

var productScratches = sync.Pool{New: func() any { return new(productScratch) }}

// prefersTransposed reports whether exchanging the factors lets the larger one be read where it lies, or C be written by rows.
func (g *product) prefersTransposed() bool {
	const narrow = 16
	switch {
	case g.N <= narrow && g.M > g.N:
		return g.A.ColumnStride != g.size && g.A.RowStride == g.size
	case g.M <= narrow && g.N > g.M:
		return g.B.ColumnStride != g.size && g.B.RowStride == g.size
	}
	return g.C.ColumnStride != g.size && g.C.RowStride == g.size
}

func multiplyAll[T number](g *product) {
	multiply := multiplyTiny[T]
	if g.M*g.N*g.K > tinyProduct || g.Each > tinyProduct {
		multiply, g.productKernels = multiplyBlocks[T], g.kernels(g.Type)
		g.productScratch = productScratches.Get().(*productScratch)
		defer productScratches.Put(g.productScratch)
	}
	eachBlock(g.Batch, 1, func(_ layout.Shape, offsets []int) {
		g.C.Offset, g.A.Offset, g.B.Offset = offsets[0], offsets[1], offsets[2]
		multiply(g)
	})
}

// multiplyTiny relies on backend.Factorise for its bounds.
func multiplyTiny[T number](g *product) {
	for i := range g.M {
		row := unsafe.Pointer(&g.a[g.A.At(i, 0).Offset])
		for j := range g.N {
			column, c := unsafe.Pointer(&g.b[g.B.At(0, j).Offset]), wordAt[T](g.c, g.C.At(i, j).Offset)
			var sum T
			for k := range g.K {
				sum += *(*T)(unsafe.Add(row, k*g.A.ColumnStride)) * *(*T)(unsafe.Add(column, k*g.B.RowStride))
			}
			if g.Accumulate {
				sum += *c
			}
			*c = sum
		}
	}
}

// panelBlock is a block of B, as panels.
type panelBlock struct {
	data                   []byte
	rowStride, panelStride int
	row, column            int // of B, where it starts
	depth, columns         int
}

func (g *product) panelColumns() int { return len(g.strip) * g.vector / g.size }

func multiplyBlocks[T number](g *product) {
	first, panel := 0, g.panelColumns()
	if g.M <= stripHeight && g.B.ColumnStride == g.size && g.B.RowStride > 0 {
		// The whole panels are used where they lie. Rows that overlap, as those of a convolution do, are all one stream.
		first = g.N / panel * panel
		depth, width := unpackedDepth, unpackedPanels*panel
		if g.B.RowStride <= 4*cacheLine {
			depth = blockDepth
		}
		for column := 0; column < first; column += width {
			for row := 0; row < g.K; row += depth {
				data := g.b[g.B.At(row, column).Offset:]
				multiplyBlock[T](g, panelBlock{data, g.B.RowStride, panel * g.size, row, column, min(depth, g.K-row), min(width, first-column)})
			}
		}
	}
	width := g.blockBytes / (blockDepth * g.size) / panel * panel
	depth := min(width/layout.RoundUp(min(width, g.N), panel)*blockDepth, maxBlockDepth)
	for column := first; column < g.N; column += width {
		for row := 0; row < g.K; row += depth {
			multiplyBlock[T](g, g.packPanels(row, column, min(depth, g.K-row), min(width, g.N-column)))
		}
	}
}

// packPanels copies a block of B so that each panel is contiguous. The last is padded with zeros to whole vectors.
func (g *product) packPanels(row, column, depth, columns int) panelBlock {
	panelBytes, rowBytes := g.panelColumns()*g.size, columns*g.size
	block := panelBlock{data: g.panels[:], row: row, column: column, depth: depth, columns: columns}
	block.data = block.data[-uintptr(unsafe.Pointer(&block.data[0]))%cacheLine:]
	block.rowStride = min(panelBytes, layout.RoundUp(rowBytes, g.vector))
	block.panelStride = depth * block.rowStride
	if rowBytes%g.vector != 0 {
		clear(block.data[rowBytes/panelBytes*block.panelStride:][:block.panelStride])
	}
	from := g.B.At(row, column)
	if from.ColumnStride == g.size {
		for k := range depth {
			source, to := g.b[from.At(k, 0).Offset:][:rowBytes], k*block.rowStride
			for at := 0; at < rowBytes; at, to = at+panelBytes, to+block.panelStride {
				copy(block.data[to:to+block.rowStride], source[at:])
			}
		}
		return block
	}
	for j, to := 0, 0; j < columns; j, to = j+g.panelColumns(), to+block.panelStride {
		g.copyMatrix(block.data[to:], block.rowStride, g.b, from.At(0, j), depth, min(g.panelColumns(), columns-j))
	}
	return block
}

// copyMatrix copies a matrix into rows that are contiguous.
func (g *product) copyMatrix(dst []byte, dstStride int, src []byte, from backend.Matrix, rows, columns int) {
	const planned = 1024 // fewer elements are copied sooner than a transposition is planned
	if rows*columns < planned {
		for i := range rows {
			copyLine(dst, src, i*dstStride, from.At(i, 0).Offset, g.size, layout.Dim{N: columns, Dst: g.size, Src: from.ColumnStride})
		}
		return
	}
	shape := layout.Shape{rows, columns}
	g.simd.copy(dst, src, layout.Collapse(
		layout.Layout{Shape: shape, Strides: []int{dstStride, g.size}, Width: g.size},
		layout.Layout{Shape: shape, Strides: []int{from.RowStride, from.ColumnStride}, Offset: from.Offset, Width: g.size}))
}

// multiplyBlock multiplies every strip of A by a block of B.
func multiplyBlock[T number](g *product, block panelBlock) {
	t := &g.tile
	t.bStride = block.rowStride
	var strip unsafe.Pointer
	inPlace := g.A.ColumnStride == g.size
	for i := 0; i < g.M; i += stripHeight {
		t.rows = min(stripHeight, g.M-i)
		if inPlace {
			strip, t.aStride = unsafe.Pointer(&g.a[g.A.At(i, block.row).Offset]), g.A.RowStride
		} else {
			t.aStride = layout.RoundUp(block.depth*g.size, cacheLine) + cacheLine
			if i%packedRows == 0 {
				g.copyMatrix(g.strips[:], t.aStride, g.a, g.A.At(i, block.row), min(packedRows, g.M-i), block.depth)
			}
			strip = unsafe.Pointer(&g.strips[i%packedRows*t.aStride])
		}
		ahead := i + stripHeight
		for p, j := 0, 0; j < block.columns; p, j = p+1, j+g.panelColumns() {
			// A row of the next strip is fetched behind each panel's work.
			if inPlace && j > 0 && ahead < min(g.M, i+2*stripHeight) && g.simd.prefetch != nil {
				g.simd.prefetch(g.a[g.A.At(ahead, block.row).Offset:][:block.depth*g.size])
				ahead++
			}
			for k := 0; k < block.depth; k += backend.ChainLength {
				t.a, t.b = unsafe.Add(strip, k*g.size), unsafe.Pointer(&block.data[p*block.panelStride+k*block.rowStride])
				t.depth = min(backend.ChainLength, block.depth-k)
				multiplyPanel[T](g, g.C.At(i, block.column+j), min(g.panelColumns(), block.columns-j), block.row+k, &g.chains[p%unpackedPanels])
			}
		}
	}
}

// multiplyPanel runs a micro-kernel for some columns of C, from some term on. A chain that it does not finish is left in some sums.
func multiplyPanel[T number](g *product, c backend.Matrix, columns, term int, unfinished *stripSums) {
	t, vectors := &g.tile, layout.CeilDiv(columns*g.size, g.vector)
	kernel := g.strip[vectors-1]
	if t.rows == 1 && vectors == len(g.strip) {
		kernel = g.row
	}
	t.start, t.accumulate = &zeroSums, 0
	if term%backend.ChainLength != 0 {
		t.start = unfinished
	}
	if end := term + t.depth; end%backend.ChainLength != 0 && end < g.K {
		t.c, t.cStride = unsafe.Pointer(unfinished), sumsStride
		kernel(t)
		return
	}
	if g.Accumulate || term >= backend.ChainLength {
		t.accumulate = 1
	}
	if columns*g.size == vectors*g.vector && c.ColumnStride == g.size {
		t.c, t.cStride = unsafe.Pointer(&g.c[c.Offset]), c.RowStride
		kernel(t)
		return
	}
	accumulate := t.accumulate
	t.c, t.cStride, t.accumulate = unsafe.Pointer(&g.edge), sumsStride, 0
	kernel(t)
	for i := range t.rows {
		row := unsafe.Pointer(&g.c[c.At(i, 0).Offset])
		for j, sum := range unsafe.Slice(wordAt[T](g.edge[:], i*t.cStride), columns) {
			element := (*T)(unsafe.Add(row, j*c.ColumnStride))
			if accumulate != 0 {
				sum += *element
			}
			*element = sum
		}
	}
}
