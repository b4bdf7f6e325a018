package main

import (
	"bytes"
	"flag"
	"fmt"
	"go/format"
	"log"
	"math"
	"os"
	"strings"

	. "github.com/mmcloughlin/avo/build" //nolint:revive // avo is written as a language
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand" //nolint:revive
	"github.com/mmcloughlin/avo/reg"
)

// kind is one of expr's types.
type kind struct {
	name  string
	width int
}

func (k kind) isSigned() bool { return k.name[0] == 'I' }

// letter ends the names of the instructions for integers of k's width.
func (k kind) letter() string { return map[int]string{1: "B", 2: "W", 4: "D", 8: "Q"}[k.width] }

// packed ends the names of the instructions for floats.
func (k kind) packed() string { return map[int]string{4: "PS", 8: "PD"}[k.width] }

var (
	boolean       = kind{"Bool", 1}
	f16, f32, f64 = kind{"F16", 2}, kind{"F32", 4}, kind{"F64", 8}
	i32, i64, u64 = kind{"I32", 4}, kind{"I64", 8}, kind{"U64", 8}
	integers      = []kind{{"I8", 1}, {"U8", 1}, {"I16", 2}, {"U16", 2}, i32, {"U32", 4}, i64, u64}
)

// do emits an instruction by name, with its operands in Intel's order, and returns the new register that it writes.
func do(name string, args ...Op) Op { return into(YMM(), name, args...) }

func into(result Op, name string, args ...Op) Op {
	operands := []Op{result}
	for _, arg := range args {
		operands = append([]Op{arg}, operands...)
	}
	// The result counts as an input where the instruction reads it.
	inputs := args
	if strings.HasPrefix(name, "VF") {
		inputs = operands
	}
	Instruction(&ir.Instruction{Opcode: name, Operands: operands, Inputs: inputs, Outputs: []Op{result}, ISA: []string{"AVX2"}})
	return result
}

func load(from Op) Op { return do("VMOVDQU", from) }

var constants = map[[4]uint64]Mem{}

// words returns a vector in memory.
func words(w [4]uint64) Mem {
	if _, made := constants[w]; !made {
		constants[w] = GLOBL(fmt.Sprint("vector", len(constants)), RODATA|NOPTR)
		for i, word := range w {
			DATA(8*i, U64(word))
		}
	}
	return constants[w]
}

// bits returns a vector in memory that has some bits in each element.
func (k kind) bits(bits uint64) Mem {
	for width := 8 * k.width; width < 64; width *= 2 {
		bits = bits&(1<<width-1) | bits<<width
	}
	return words([4]uint64{bits, bits, bits, bits})
}

func (k kind) bitsOf(x float64) uint64 {
	if k == f32 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

func (k kind) number(x float64) Mem { return k.bits(k.bitsOf(x)) }

func (k kind) signBit() uint64 { return 1 << (8*k.width - 1) }

// A routine's loop has an index, in elements, into its four arrays.
type arrays struct {
	dst, a, b, c reg.Register
	index        reg.Register
	trouble      Op // gathers the lanes that a partial routine did not get right
}

// at returns the memory some bytes on from the current element.
func (r arrays) at(base reg.Register, k kind, bytes int) Mem {
	return Mem{Base: base, Index: r.index, Scale: uint8(k.width), Disp: bytes}
}

func (r arrays) store(k kind, vectors ...Op) {
	for i, v := range vectors {
		VMOVDQU(v, r.at(r.dst, k, 32*i))
	}
}

func (r arrays) report(lanes Op) { into(r.trouble, "VPOR", r.trouble, lanes) }

// routine describes the loop for a primitive.
type routine struct {
	name     string
	when     string // the condition on op, to and from
	to       kind
	elements int // in one turn of the loop
	// partial routines tell whether they met a signalling NaN, or an argument beyond limit.
	partial bool
	limit   float64
}

func when(op string, to, from kind) string {
	return fmt.Sprintf("op == expr.%s && to == expr.%s && from == expr.%s", op, to.name, from.name)
}

var wholeCases, partialCases bytes.Buffer

func (t routine) emit(body func(r arrays)) {
	name, signature := strings.ToLower(t.name[:1])+t.name[1:]+"AVX2", "func(dst, a, b, c []byte)"
	if t.partial {
		signature += " bool"
		fmt.Fprintf(&partialCases, "case %s:\nreturn %s, %v\n", t.when, name, t.limit)
	} else {
		fmt.Fprintf(&wholeCases, "case %s:\nreturn %s\n", t.when, name)
	}
	function(name, signature)
	r := arrays{dst: base("dst"), a: base("a"), b: base("b"), c: base("c")}
	if t.partial {
		r.trouble = load(t.to.bits(0))
	}
	r.loop("dst", t.to, t.elements, body)
	if t.partial {
		met := GP8()
		VPTEST(r.trouble, r.trouble)
		SETNE(met)
		Store(met, ReturnIndex(0))
	}
	VZEROUPPER()
	RET()
}

func base(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

// loop repeats body over the elements of a parameter, which is not empty.
func (r arrays) loop(over string, k kind, elements int, body func(r arrays)) {
	count := Load(Param(over).Len(), GP64())
	SHRQ(Imm(map[int]uint64{1: 0, 2: 1, 4: 2, 8: 3}[k.width]), count)
	r.index = GP64()
	XORQ(r.index, r.index)
	Label("loop")
	body(r)
	ADDQ(Imm(uint64(elements)), r.index)
	CMPQ(r.index, count)
	JLT(LabelRef("loop"))
}

var tablePath = flag.String("table", "", "where to write the functions that find a primitive's routine")

func writeTable() {
	source, err := format.Source(fmt.Appendf(nil, `// Code generated by scripts/genasm. DO NOT EDIT.

package cpu

import "gpuarr/internal/expr"

func wholeLoopAVX2(op expr.Op, to, from expr.Type) expr.Loop {
switch {
%s}
return nil
}

func partialLoopAVX2(op expr.Op, to, from expr.Type) (loop func(dst, a, b, c []byte) bool, limit float64) {
switch {
%s}
return nil, 0
}
`, &wholeCases, &partialCases))
	if err == nil {
		err = os.WriteFile(*tablePath, source, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
