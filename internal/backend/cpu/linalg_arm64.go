package cpu

import (
	"gpuarr/internal/expr"
	"gpuarr/internal/units"
)

func linearSets() []linearKernels {
	return []linearKernels{{productNEON, portableFourier}, portableLinear}
}

// productNEON takes two registers as one vector.
func productNEON(t expr.Type) productKernels {
	k := productKernels{vector: 32, blockBytes: 256 * units.KiB}
	switch t {
	case expr.F32:
		k.row, k.strip = stripF32NEONx2, []func(*microTile){stripF32NEONx1, stripF32NEONx2}
	case expr.F64:
		k.row, k.strip = stripF64NEONx2, []func(*microTile){stripF64NEONx1, stripF64NEONx2}
	default:
		return portableProduct(t)
	}
	return k
}

func stripF32NEONx1(args *microTile)
func stripF32NEONx2(args *microTile)
func stripF64NEONx1(args *microTile)
func stripF64NEONx2(args *microTile)
