package backend

import (
	"fmt"
	"slices"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
	"gpuarr/internal/layout"
	"gpuarr/internal/units"
)

// Orderer is the part of a Backend that sorts, searches, compacts and counts. Every
// view is dense and, outside host memory, Aligned. dst and scratch overlap nothing else.
type Orderer interface {
	// Sort puts each row of a matrix in NumPy's order: a NaN comes last, and the two zeros are equal. Equal elements
	// keep their order and their bits. A row has up to MaxSorted elements, and scratch has the Sorting's ScratchBytes.
	Sort(dst, src View, s Sorting, scratch View) error

	// Search sets each int64 of dst to the number of a table's elements that are less than the
	// key at that index, or with orEqual not greater. The table ascends. Both hold unsigned integers of one width.
	Search(dst, table, keys View, orEqual bool) error

	// Compact takes the elements of src where the byte at that index of mask is not zero, passes over the first skip
	// of them, and puts as many of the others as fit into dst. It returns how many it passed over or put there. The views
	// have one axis and up to MaxSorted elements, of 1, 2, 4, 8 or 16 bytes. src may be Counting. scratch has CompactScratch bytes.
	Compact(dst, src, mask View, skip int, scratch View) (int, error)

	// Count adds one to dst[row, bin-first], an int64, for each element of a matrix of bins, which are
	// unsigned integers. A bin that lies outside dst is left out. A row has up to MaxSorted of them.
	Count(dst, bins View, first int) error

	// Claim numbers some int64 places from number on, and raises dst[place-first], a uint32, to the number of each. A place that lies
	// outside dst is left out. Both have one axis, and dst holds nothing above the first number.
	Claim(dst, places View, first int, number uint32) error

	// Accumulate sets dst[bin-first] to r's combination of that and a value, for each bin and value in turn. The views have one axis, and
	// the bins are as in Count. As the order is fixed, every device gives the same bits. scratch has AccumulateScratch bytes.
	Accumulate(dst, bins, values View, first int, r *expr.Reduction, scratch View) error
}

// HostOrderer has the short cuts of an Orderer that works in host memory. Equal elements keep their order.
type HostOrderer interface {
	// Group puts each row of a matrix in the order of that of some uint8 keys. Its elements have 1, 2, 4, 8 or 16 bytes.
	Group(dst, src, keys View) error

	// SortByKeys gives the int64 indices that put each row in the order of two or more matrices of uint64 keys. The first counts most. scratch is like dst.
	SortByKeys(dst View, keys []View, scratch View) error
}

// MaxSorted is the most elements in a row of any of those, which a kernel counts in 31 bits.
const MaxSorted = 1 << 30

// Sorting says what a Sort is to do.
type Sorting struct {
	// Type is that of the elements: real, numeric and native.
	Type dtype.DType
	// Indices asks for the int64 index that each element had in its row, in place of the element.
	Indices bool
	// Wanted, unless it is nil, lists in order the only places of each row that must be right, and there any NaN and
	// either zero will do. A device may then select instead of sorting. It is not for Indices.
	Wanted []int
}

// ResultType returns the dtype of what is written.
func (s Sorting) ResultType() dtype.DType {
	if s.Indices {
		return dtype.Int64
	}
	return s.Type
}

// ScratchBytes returns what sorting some elements needs: a second copy of all that
// moves, which on a GPU is both copies where the result is indices, and the counts of digits.
func (s Sorting) ScratchBytes(elements int, discrete bool) int {
	each := s.Type.Size
	switch {
	case !discrete:
		return elements * s.ResultType().Size
	case s.Indices:
		each = 2*s.Type.Size + 4
	}
	return elements*(each+1) + 2*units.KiB
}

// CompactScratch returns the scratch that Compact needs for a mask of some length.
func CompactScratch(length int) int { return length/8 + 64 }

// AccumulateScratch returns the scratch that Accumulate needs for some bins of a width. A GPU sorts them.
func AccumulateScratch(count, width int, discrete bool) int {
	if !discrete {
		return 0
	}
	return layout.RoundUp(8*count, 16) + Sorting{Type: Unsigned(width), Indices: true}.ScratchBytes(count, true)
}

// Unsigned returns the unsigned integer of a width.
func Unsigned(width int) dtype.DType { return dtype.DType{Kind: dtype.KindUint, Size: width} }

// CheckDense returns an error unless each view is dense and lies inside its buffer.
func CheckDense(views ...View) error {
	for _, v := range views {
		if err := CheckViews(v); err != nil {
			return err
		}
		if v.Bytes() > 0 && !v.IsDense() {
			return fmt.Errorf("internal error: strides %v are not dense for shape %v", v.Strides, v.Shape)
		}
	}
	return nil
}

// Reshaped returns a dense view with another shape, of no more elements.
func (v View) Reshaped(shape ...int) View { return v.Carved(0, v.Width, shape...) }

// Carved returns a dense array that starts some bytes into a view.
func (v View) Carved(offset, width int, shape ...int) View {
	return View{v.Buffer, layout.Dense(slices.Clone(shape), width).Shifted(v.Offset + offset)}
}
