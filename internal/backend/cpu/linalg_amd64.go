package cpu

import (
	"golang.org/x/sys/cpu"

	"gpuarr/internal/expr"
	"gpuarr/internal/units"
)

//go:generate go run -C ../../../scripts/genasm ./linalg -pkg cpu -out ../../internal/backend/cpu/linalg_amd64.s

// linearSets returns those that the processor can run, the best first.
func linearSets() []linearKernels {
	sets := []linearKernels{{productAVX512, fourierAVX2}, {productAVX2, fourierAVX2}, portableLinear}
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return sets[2:]
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ:
		return sets[1:]
	}
	return sets
}

func productAVX2(t expr.Type) productKernels {
	k := productKernels{vector: 32, blockBytes: 192 * units.KiB}
	switch t {
	case expr.F32:
		k.row, k.strip = rowF32AVX2, []func(*microTile){stripF32AVX2x1, stripF32AVX2x2}
	case expr.F64:
		k.row, k.strip = rowF64AVX2, []func(*microTile){stripF64AVX2x1, stripF64AVX2x2}
	case expr.U32:
		k.row, k.strip = rowU32AVX2, []func(*microTile){stripU32AVX2x1, stripU32AVX2x2}
	default:
		return portableProduct(t)
	}
	return k
}

func productAVX512(t expr.Type) productKernels {
	k := productKernels{vector: 64, blockBytes: maxBlockBytes}
	switch t {
	case expr.F32:
		k.row, k.strip = rowF32AVX512, []func(*microTile){stripF32AVX512x1, stripF32AVX512x2, stripF32AVX512x3, stripF32AVX512x4}
	case expr.F64:
		k.row, k.strip = rowF64AVX512, []func(*microTile){stripF64AVX512x1, stripF64AVX512x2, stripF64AVX512x3, stripF64AVX512x4}
	case expr.U32:
		k.row, k.strip = rowU32AVX512, []func(*microTile){stripU32AVX512x1, stripU32AVX512x2, stripU32AVX512x3, stripU32AVX512x4}
	case expr.U64:
		k.row, k.strip = rowU64AVX512, []func(*microTile){stripU64AVX512x1, stripU64AVX512x2, stripU64AVX512x3, stripU64AVX512x4}
	}
	return k
}

func fourierAVX2(t expr.Type) fourierKernels {
	if t == expr.F32 {
		return fourierKernels{
			radix2F32AVX2, radix4F32AVX2, oddRadixF32AVX2, untangleF32AVX2,
			cellLoops{loadRowsF32AVX2, loadColumnsF32AVX2}, cellLoops{storeRowsF32AVX2, storeColumnsF32AVX2},
		}
	}
	return fourierKernels{
		radix2F64AVX2, radix4F64AVX2, oddRadixF64AVX2, untangleF64AVX2,
		cellLoops{loadRowsF64AVX2, loadColumnsF64AVX2}, cellLoops{storeRowsF64AVX2, storeColumnsF64AVX2},
	}
}

func rowF32AVX2(args *microTile)
func stripF32AVX2x1(args *microTile)
func stripF32AVX2x2(args *microTile)

func rowF64AVX2(args *microTile)
func stripF64AVX2x1(args *microTile)
func stripF64AVX2x2(args *microTile)

func rowU32AVX2(args *microTile)
func stripU32AVX2x1(args *microTile)
func stripU32AVX2x2(args *microTile)

func rowF32AVX512(args *microTile)
func stripF32AVX512x1(args *microTile)
func stripF32AVX512x2(args *microTile)
func stripF32AVX512x3(args *microTile)
func stripF32AVX512x4(args *microTile)

func rowF64AVX512(args *microTile)
func stripF64AVX512x1(args *microTile)
func stripF64AVX512x2(args *microTile)
func stripF64AVX512x3(args *microTile)
func stripF64AVX512x4(args *microTile)

func rowU32AVX512(args *microTile)
func stripU32AVX512x1(args *microTile)
func stripU32AVX512x2(args *microTile)
func stripU32AVX512x3(args *microTile)
func stripU32AVX512x4(args *microTile)

func rowU64AVX512(args *microTile)
func stripU64AVX512x1(args *microTile)
func stripU64AVX512x2(args *microTile)
func stripU64AVX512x3(args *microTile)
func stripU64AVX512x4(args *microTile)

func radix2F32AVX2(args *butterflies)
func radix4F32AVX2(args *butterflies)
func oddRadixF32AVX2(args *butterflies)
func untangleF32AVX2(args *untangling)
func loadRowsF32AVX2(args *moving)
func loadColumnsF32AVX2(args *moving)
func storeRowsF32AVX2(args *moving)
func storeColumnsF32AVX2(args *moving)

func radix2F64AVX2(args *butterflies)
func radix4F64AVX2(args *butterflies)
func oddRadixF64AVX2(args *butterflies)
func untangleF64AVX2(args *untangling)
func loadRowsF64AVX2(args *moving)
func loadColumnsF64AVX2(args *moving)
func storeRowsF64AVX2(args *moving)
func storeColumnsF64AVX2(args *moving)
