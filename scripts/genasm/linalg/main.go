// Linalg writes the CPU backend's amd64 routines for the matrix product and the FFT. What each one
// does is defined by its portable twin, in product.go, butterflies.go or cells.go of internal/backend/cpu.
package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // avo is written as a language
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

// element is the instructions for one type.
type element struct {
	name                        string
	size                        int
	broadcast, add, sub, mul    func(...Op)
	addProduct, subtractProduct func(...Op) // nil for integers
}

var (
	f32 = element{"F32", 4, VBROADCASTSS, VADDPS, VSUBPS, VMULPS, VFMADD231PS, VFNMADD231PS}
	f64 = element{"F64", 8, VBROADCASTSD, VADDPD, VSUBPD, VMULPD, VFMADD231PD, VFNMADD231PD}
	u32 = element{name: "U32", size: 4, broadcast: VPBROADCASTD, add: VPADDD, mul: VPMULLD}
	u64 = element{name: "U64", size: 8, broadcast: VPBROADCASTQ, add: VPADDQ, mul: VPMULLQ}
)

func main() {
	microKernels()
	for _, e := range []element{f32, f64} {
		fourierKernels(e)
		cellKernels(e)
	}
	Generate()
}

// function starts a routine that takes a pointer to a struct of words, and returns a way to reach each by its name.
// The declarations are in linalg_amd64.go, as avo would have to compile the package to learn of its types.
func function(name string, fields ...string) map[string]Mem {
	TEXT(name, 0, "func(args *byte)")
	args, byName := Load(Param("args"), GP64()), map[string]Mem{}
	for i, field := range fields {
		byName[field] = Mem{Base: args, Disp: 8 * i}
	}
	return byName
}

// word returns a new register with a copy of an operand.
func word(from Op) reg.GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

// vectors hands out the vector registers in turn. Left to choose, avo would take some that only AVX-512 has.
type vectors struct {
	bytes, used int
}

func (v *vectors) next() reg.VecPhysical {
	v.used++
	spec := map[int]reg.Spec{32: reg.S256, 64: reg.S512}[v.bytes]
	return reg.Vector.Lookup(reg.Index(v.used-1), spec).(reg.VecPhysical)
}
