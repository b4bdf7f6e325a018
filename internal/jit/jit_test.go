package jit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
)

var (
	integerTypes = []expr.Type{expr.I8, expr.U8, expr.I16, expr.U16, expr.I32, expr.U32, expr.I64, expr.U64}
	floatTypes   = []expr.Type{expr.F32, expr.F64}
	allTypes     = slices.Concat(integerTypes, floatTypes, []expr.Type{expr.Bool, expr.F16})
)

func onCompilers(t *testing.T, test func(t *testing.T, c *Compiler, r *rand.Rand)) {
	for _, c := range Available() {
		t.Run(c.Name, func(t *testing.T) { test(t, c, rand.New(rand.NewPCG(1, 2))) })
	}
}

// elements returns some of a type: edges, small numbers, and any bits.
func elements(r *rand.Rand, t expr.Type) (data []byte) {
	edges := []float64{0, math.Copysign(0, -1), 1, -1, 0.5, -0.5, 2, 3, 10, 1000, 65504, 65520, 0x1p-14, 0x1p-25, 0x1p31, 0x1p63, 0x1p64, -0x1p63, 88.7, 709.7, 710.4, math.Inf(1), math.Inf(-1), math.NaN()}
	for range MaxCount {
		bits := r.Uint64()
		x := []float64{edges[r.IntN(len(edges))], 2*r.Float64() - 1, 20 * r.NormFloat64(), math.Ldexp(r.NormFloat64(), r.IntN(60)-30)}[r.IntN(4)]
		switch {
		case r.IntN(5) == 0:
		case t == expr.F32:
			bits = uint64(math.Float32bits(float32(x)))
		case t == expr.F64:
			bits = math.Float64bits(x)
		default:
			bits = uint64(int64(bits) >> (r.IntN(8)*8 + r.IntN(8)))
		}
		data = append(data, binary.LittleEndian.AppendUint64(nil, bits)[:t.Size()]...)
	}
	return data
}

// run returns what a compiler's routine and the portable loops make of some inputs.
func run(c *Compiler, v expr.Value, types []expr.Type, inputs [][]byte) (p *expr.Program, got, want []byte) {
	dtypes := make([]dtype.DType, len(types))
	for i, t := range types {
		dtypes[i] = t.DType()
	}
	p, used := expr.Compile(v, dtypes)
	routine, f := c.Of(p), &Frame{Parameters: p.Parameters()}
	f.Prepare(routine)
	loads, ordered := 0, make([][]byte, len(used))
	for _, in := range p.Instructions {
		if number, _ := in.Input(); in.Op == expr.Load {
			ordered[number] = inputs[used[number]]
			f.Set(loads, ordered[number])
			loads++
		}
	}
	got, want = make([]byte, MaxCount*p.Output.Size), p.Evaluate(ordered...)
	f.Set(loads, got)
	routine.Run(f, MaxCount)
	// Any count gives the same elements, and no more.
	count := Lanes + len(p.Key)*37%(MaxCount-Lanes)
	fewer := make([]byte, len(got))
	f.Set(loads, fewer)
	routine.Run(f, count)
	if size := count * p.Output.Size; !bytes.Equal(fewer, append(got[:size:size], make([]byte, len(got)-size)...)) {
		panic(fmt.Sprintf("%v gives something else for %d elements", p, count))
	}
	return p, got, bytes.Repeat(want, len(got)/len(want))
}

// distance counts the floats between two elements, or is 1 for integers that differ. Any NaN is as good as another.
func distance(t dtype.DType, a, b []byte) uint64 {
	if bytes.Equal(a, b) || t.Kind == dtype.KindFloat && math.IsNaN(t.Float(a)) && math.IsNaN(t.Float(b)) {
		return 0
	}
	x, y := t.Uint(a), t.Uint(b)
	if t.Kind != dtype.KindFloat || (x^y)&signBit(t.Size) != 0 {
		return math.MaxUint64
	}
	return max(x, y) - min(x, y)
}

func check(t *testing.T, c *Compiler, v expr.Value, types []expr.Type, inputs [][]byte, bound uint64) {
	t.Helper()
	p, got, want := run(c, v, types, inputs)
	size := p.Output.Size
	for i := range MaxCount {
		if distance(p.Output, got[i*size:][:size], want[i*size:][:size]) <= bound {
			continue
		}
		var args []string
		for j, own := range types {
			element := inputs[j][i*own.Size():][:own.Size()]
			args = append(args, fmt.Sprintf("%v %#x", own, own.DType().Uint(element)))
		}
		t.Errorf("%v of %v: got %#x, want %#x", p, args, p.Output.Uint(got[i*size:][:size]), p.Output.Uint(want[i*size:][:size]))
		return
	}
}

func input(number int, t expr.Type) *expr.Term { return expr.Input(number, t.DType()).Re }

func exactOperations(t expr.Type) []expr.Op {
	ops := []expr.Op{expr.Equal, expr.NotEqual, expr.Less, expr.LessEqual}
	numeric := []expr.Op{expr.Add, expr.Subtract, expr.Multiply, expr.Minimum, expr.Maximum}
	switch {
	case t == expr.F16:
		return nil
	case t == expr.Bool:
		return append(ops, expr.And, expr.Or, expr.Xor)
	case t.IsFloat():
		return slices.Concat(ops, numeric, []expr.Op{expr.Divide, expr.Fmod, expr.Sqrt, expr.Floor, expr.Ceil, expr.Rint, expr.Trunc})
	}
	return slices.Concat(ops, numeric, []expr.Op{expr.And, expr.Or, expr.Xor, expr.ShiftLeft, expr.ShiftRight, expr.FloorDivide, expr.Remainder, expr.Power})
}

// Random programs seldom meet the operands that are hard for these: quotients at the edge of an estimate, and large common factors.
func TestIntegerAlgorithmsHaveThePortableBits(t *testing.T) {
	onCompilers(t, func(t *testing.T, c *Compiler, r *rand.Rand) {
		for _, own := range slices.Repeat(integerTypes, 20) {
			x, y, z := input(0, own), input(1, own), input(2, own)
			types, inputs := []expr.Type{own, own, own}, [][]byte{elements(r, own), elements(r, own), elements(r, own)}
			near := func(y *expr.Term) *expr.Term { return x.Mul(y).Add(z.And(z.Like(3))).Sub(z.Like(1)) }
			least, constant := expr.Bits(own, signBit(own.Size())), expr.Number(own.DType(), elements(r, own)).Re
			for _, pair := range [][2]*expr.Term{
				{x, y}, {near(y), y}, {x, constant}, {near(constant), constant},
				{x.Mul(z), y.Mul(z)}, {x.Do(expr.ShiftLeft, z), y.Do(expr.ShiftLeft, z)}, {least, y}, {x, least},
			} {
				for _, name := range []string{"floor_divide", "remainder", "power", "gcd"} {
					check(t, c, expr.Call(name, expr.Real(pair[0]), expr.Real(pair[1])), types, inputs, 0)
				}
			}
		}
	})
}

func TestEveryCastHasThePortableBits(t *testing.T) {
	onCompilers(t, func(t *testing.T, c *Compiler, r *rand.Rand) {
		for _, from := range allTypes {
			for _, to := range allTypes {
				inputs := [][]byte{elements(r, from)}
				p, got, want := run(c, expr.Real(input(0, from).Cast(to)), []expr.Type{from}, inputs)
				if !bytes.Equal(got, want) {
					t.Errorf("%v of %v differs", p, from)
					check(t, c, expr.Real(input(0, from).Cast(to)), []expr.Type{from}, inputs, 0)
				}
			}
		}
	})
}

// Trees mix the widths, so that each operation is met in lanes wider than its own, and are large enough to spill.
func TestRandomProgramsHaveThePortableBits(t *testing.T) {
	onCompilers(t, func(t *testing.T, c *Compiler, r *rand.Rand) {
		for trial := range 1500 {
			var types []expr.Type
			var inputs [][]byte
			var terms []*expr.Term
			for i := range 1 + r.IntN(1+trial%12) {
				own := allTypes[r.IntN(len(allTypes))]
				types, inputs, terms = append(types, own), append(inputs, elements(r, own)), append(terms, input(i, own))
			}
			for range 1 + r.IntN(1+trial%40) {
				terms = append(terms, randomTerm(r, terms))
			}
			result := terms[len(terms)-1]
			for _, term := range terms[:trial%2*len(terms)] {
				result = term.Cast(expr.U8).Add(result.Cast(expr.U8))
			}
			check(t, c, expr.Real(result), types, inputs, 0)
		}
	})
}

func randomTerm(r *rand.Rand, terms []*expr.Term) *expr.Term {
	x := terms[len(terms)-1-r.IntN(min(len(terms), 3))]
	y := terms[r.IntN(len(terms))].Cast(x.Type)
	switch r.IntN(6) {
	case 0:
		y = x.Like(float64(r.IntN(2) * r.IntN(9)))
		if x.Type == expr.Bool {
			y = expr.Bits(expr.Bool, r.Uint64N(2))
		}
	case 1:
		y = expr.Number(x.Type.DType(), elements(r, x.Type)).Re
	}
	ops := exactOperations(x.Type)
	switch pick := r.IntN(8); {
	case pick == 0:
		return terms[r.IntN(len(terms))].Cast(expr.Bool).Choose(x, y)
	case pick == 1 || ops == nil:
		return x.Cast(allTypes[r.IntN(len(allTypes))])
	}
	op := ops[r.IntN(len(ops))]
	return x.Do(op, []*expr.Term{y}[:op.Arity()-1]...)
}

// The portable functions err a little too, so this is looser than the bounds that the differential test holds both to.
func TestFunctionsAreNearThePortableOnes(t *testing.T) {
	ops := []expr.Op{
		expr.Exp, expr.Exp2, expr.Expm1, expr.Log, expr.Log2, expr.Log10, expr.Log1p, expr.Sin, expr.Cos, expr.Tan, expr.Asin, expr.Acos,
		expr.Atan, expr.Sinh, expr.Cosh, expr.Tanh, expr.Atan2, expr.Hypot, expr.Cbrt, expr.Power,
	}
	onCompilers(t, func(t *testing.T, c *Compiler, r *rand.Rand) {
		for _, own := range floatTypes {
			for _, op := range slices.Repeat(ops, 8) {
				v := input(0, own).Do(op, []*expr.Term{input(1, own)}[:op.Arity()-1]...)
				types, inputs := []expr.Type{own, own, expr.U64}, [][]byte{elements(r, own), elements(r, own), bytes.Repeat([]byte{1}, 8*MaxCount)}
				check(t, c, expr.Real(v), types, inputs, 4)
				// Beside a wider type the bits are the same.
				_, alone, _ := run(c, expr.Real(v), types, inputs)
				_, beside, _ := run(c, expr.Real(input(2, expr.U64).Cast(expr.Bool).Choose(v, v.Like(0))), types, inputs)
				if !bytes.Equal(alone, beside) {
					t.Errorf("%v of %v depends on the width of the lanes", op, own)
				}
			}
		}
	})
}

func TestSpecialFunctionsAreNearThePortableOnes(t *testing.T) {
	onCompilers(t, func(t *testing.T, c *Compiler, r *rand.Rand) {
		for _, own := range slices.Repeat(floatTypes, 20) {
			x, types, inputs := input(0, own), []expr.Type{own}, [][]byte{elements(r, own)}
			for _, v := range []*expr.Term{x.Do(expr.Erf), x.Do(expr.Erfc), x.Do(expr.Gamma), x.Mul(x.Like(5)).Do(expr.Gamma)} {
				check(t, c, expr.Real(v), types, inputs, 12)
			}
			// Near its zeros the bound is in the last place of 1, and it holds from -2 up.
			check(t, c, expr.Real(x.Do(expr.Maximum, x.Like(-2)).Do(expr.LogGamma).Add(x.Like(4))), types, inputs, 4)
		}
	})
}

func TestResultsThatAFloatCanHoldAreExact(t *testing.T) {
	onCompilers(t, func(t *testing.T, c *Compiler, _ *rand.Rand) {
		for _, own := range floatTypes {
			holds := func(op expr.Op, want float64, args ...float64) {
				zero := input(0, own)
				v := zero.Add(zero.Like(args[0])).Do(op, []*expr.Term{zero.Like(args[len(args)-1])}[:op.Arity()-1]...)
				_, got, _ := run(c, expr.Real(v), []expr.Type{own}, [][]byte{make([]byte, 8*MaxCount)})
				if x := own.DType().Float(got[:own.Size()]); x != want {
					t.Errorf("%v%v in %v is %v", op, args, own, x)
				}
			}
			for n, product := 1.0, 1.0; n < 15 || own == expr.F64 && n < 24; n, product = n+1, product*n {
				holds(expr.Gamma, product, n)
			}
			holds(expr.LogGamma, 0, 1)
			holds(expr.LogGamma, 0, 2)
			for base := 2.0; base < 14; base++ {
				for n, power := 1.0, base; power < 1<<24 || own == expr.F64 && power < 1<<53; n, power = n+1, power*base {
					holds(expr.Power, power, base, n)
				}
				holds(expr.Cbrt, base, base*base*base)
				holds(expr.Hypot, 5*base, 3*base, 4*base)
				holds(expr.Log2, base, math.Exp2(base))
				holds(expr.Exp2, math.Exp2(base), base)
				holds(expr.Log10, base-4, math.Pow(10, base-4))
			}
		}
	})
}

// nearestExp sums Taylor's series in many digits.
func nearestExp(x float64) float64 {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(200) }
	sum, term := number(0), number(1)
	for n := 1.0; n < 120; n++ {
		sum.Add(sum, term)
		term.Quo(term.Mul(term, number(x)), number(n))
	}
	nearest, _ := sum.Float64()
	return nearest
}

func TestExpNearlyAlwaysGivesTheNearestFloat64(t *testing.T) {
	onCompilers(t, func(t *testing.T, c *Compiler, r *rand.Rand) {
		if c.Name == "portable" {
			t.Skip("it has Go's exp")
		}
		data := make([]byte, 8*MaxCount)
		xs := expr.Elements[float64](data)
		for i := range xs {
			xs[i] = 20*r.Float64() - 10
		}
		xs[0] = 1
		_, got, _ := run(c, expr.Real(input(0, expr.F64).Do(expr.Exp)), []expr.Type{expr.F64}, [][]byte{data})
		results, off := expr.Elements[float64](got), 0
		for i, y := range results {
			if y != nearestExp(xs[i]) {
				off++
			}
		}
		if results[0] != math.E || off > len(results)/30 {
			t.Errorf("exp(1) is %v, and %d of %d results are not the nearest", results[0], off, len(results))
		}
	})
}
