package expr

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/dtype"
)

// The most that one program may have, so that it fits the arguments of any device's kernel.
const (
	MaxInputs     = 16
	MaxParameters = 40
)

// Instruction computes one register, whose number is its index in the program.
type Instruction struct {
	Op   Op
	Type Type
	Args [3]int // earlier registers; as many as Op.Arity says
	// Bits are those of a Literal or a Parameter. For a Load they are twice the
	// input's number, plus one for an imaginary part.
	Bits   uint64
	serial uint64 // tells a Parameter from others of the same value
}

// Input returns what a Load reads: part 0 is real and 1 imaginary.
func (in Instruction) Input() (number, part int) { return int(in.Bits / 2), int(in.Bits % 2) }

// Program computes an output element from one element of each input. It has no repeated or unused instruction.
type Program struct {
	Inputs       []dtype.DType
	Output       dtype.DType
	Instructions []Instruction
	Results      []int // the output's register, or those of its real and imaginary parts
	// Key is equal for programs that differ only in the values of their parameters.
	Key string
	// IsCast is set if the program is astype of its one input.
	IsCast bool
}

// No cast takes more instructions than this.
const maxCastLength = 12

// Compile returns the program for a value. The program has only the inputs that it
// needs, and used gives the number that each of those had among the given ones.
func Compile(v Value, inputs []dtype.DType) (p *Program, used []int) {
	p, used = compile(v, inputs, nil)
	if len(used) == 1 && len(p.Instructions) <= maxCastLength {
		p.IsCast = Casting(p.Inputs[0], p.Output).Key == p.Key
	}
	return p, used
}

// castings holds what Casting has compiled, by the kinds and sizes of the two dtypes.
var castings sync.Map

// Casting returns the program of astype between two native numeric dtypes. It must not be changed.
func Casting(from, to dtype.DType) *Program {
	key := [4]byte{byte(from.Kind), byte(from.Size), byte(to.Kind), byte(to.Size)}
	if p, ok := castings.Load(key); ok {
		return p.(*Program)
	}
	p, _ := compile(Input(0, from).Cast(to), []dtype.DType{from}, nil)
	p.IsCast = true
	castings.Store(key, p)
	return p
}

// registers are those of a program that is being compiled. A loop compiles one for each operation of each turn, so the maps are used again.
type registers struct {
	byTerm    map[*Term]int
	byContent map[Instruction]int
}

var registerPool = sync.Pool{New: func() any { return &registers{map[*Term]int{}, map[Instruction]int{}} }}

// release keeps no large maps, which would take long to clear each time.
func (r *registers) release() {
	const most = 200
	if len(r.byTerm) <= most {
		clear(r.byTerm)
		clear(r.byContent)
		registerPool.Put(r)
	}
}

// compile keeps the inputs that used already lists, in that order, whether or not they are needed.
func compile(v Value, inputs []dtype.DType, used []int) (*Program, []int) {
	p := &Program{Output: v.DType(), Instructions: make([]Instruction, 0, 8)}
	known := registerPool.Get().(*registers)
	defer known.release()
	byTerm, byContent := known.byTerm, known.byContent
	var register func(t *Term) int
	register = func(t *Term) int {
		if r, done := byTerm[t]; done {
			return r
		}
		in := Instruction{Op: t.op, Type: t.Type, Bits: t.bits, serial: t.serial}
		for i := range t.op.Arity() {
			in.Args[i] = register(t.args[i])
		}
		if number, part := in.Input(); t.op == Load {
			if !slices.Contains(used, number) {
				used = append(used, number)
			}
			in.Bits = uint64(2*slices.Index(used, number) + part)
		}
		r, done := byContent[in]
		if !done {
			r, p.Instructions = len(p.Instructions), append(p.Instructions, in)
		}
		byTerm[t], byContent[in] = r, r
		return r
	}
	p.Results = []int{register(v.Re)}
	if v.Im != nil {
		p.Results = append(p.Results, register(v.Im))
	}
	for _, number := range used {
		p.Inputs = append(p.Inputs, inputs[number])
	}
	p.Key = p.key()
	return p, used
}

func (p *Program) key() string {
	key := append(make([]byte, 0, 256), byte(len(p.Inputs)), byte(len(p.Results)))
	for _, t := range p.Inputs {
		key = append(key, byte(t.Kind), byte(t.Size))
	}
	for _, r := range p.Results {
		key = binary.AppendUvarint(key, uint64(r))
	}
	for _, in := range p.Instructions {
		key = append(key, byte(in.Op), byte(in.Type))
		for _, arg := range in.Args[:in.Op.Arity()] {
			key = binary.AppendUvarint(key, uint64(arg))
		}
		if in.Op != Parameter {
			key = binary.AppendUvarint(key, in.Bits)
		}
	}
	return string(key)
}

// On returns the program's output for some values of its inputs. That is how programs are fused.
func (p *Program) On(inputs ...Value) Value {
	terms := make([]*Term, len(p.Instructions))
	for i, in := range p.Instructions {
		t := &Term{op: in.Op, Type: in.Type, bits: in.Bits, serial: in.serial}
		for j, arg := range in.Args[:in.Op.Arity()] {
			t.args[j] = terms[arg]
		}
		switch number, part := in.Input(); {
		case in.Op == Load:
			t = [2]*Term{inputs[number].Re, inputs[number].Im}[part].As(in.Type)
		case in.Op == Reinterpret:
			t = t.args[0].As(in.Type)
		case in.Op == NotEqual && t.args[0].op == Reinterpret && t.args[0].args[0].Type == Bool && t.args[1].op == Literal && t.args[1].bits == 0:
			t = t.args[0].args[0] // a computed Bool is already 0 or 1
		}
		terms[i] = t
	}
	if len(p.Results) == 1 {
		return Real(terms[p.Results[0]])
	}
	return Value{terms[p.Results[0]], terms[p.Results[1]]}
}

// Parameters returns the bits of each Parameter, in order.
func (p *Program) Parameters() (all []uint64) {
	for _, in := range p.Instructions {
		if in.Op == Parameter {
			all = append(all, in.Bits)
		}
	}
	return all
}

// Cost returns the rough price of one element, in additions.
func (p *Program) Cost() (cost int) {
	for _, in := range p.Instructions {
		cost += operations[in.Op].cost
	}
	return cost
}

// String lists the operations that the program applies.
func (p *Program) String() string {
	const most = 12
	var steps []string
	for _, in := range p.Instructions {
		if in.Op == Cast {
			steps = append(steps, "cast to "+in.Type.DType().String())
		} else if operations[in.Op].cost > 0 {
			steps = append(steps, in.Op.String())
		}
	}
	if len(steps) > most {
		steps = append(steps[:most], fmt.Sprintf("and %d more", len(steps)-most))
	}
	return cmp.Or(strings.Join(steps, ", "), "copy")
}

// ArgumentType returns the type that an instruction works on, which for a comparison or a cast is not that of its result.
func (p *Program) ArgumentType(in Instruction) Type {
	if in.Op.Arity() == 0 || in.Op == Select {
		return in.Type
	}
	return p.Instructions[in.Args[0]].Type
}

// Evaluate runs the portable loops over dense inputs of one length. With no input it gives one element.
func (p *Program) Evaluate(inputs ...[]byte) (output []byte) {
	count := 1
	if len(inputs) > 0 {
		count = len(inputs[0]) / p.Inputs[0].Size
	}
	registers := make([][]byte, len(p.Instructions))
	for i, in := range p.Instructions {
		width := in.Type.Size()
		registers[i] = slices.Repeat(binary.LittleEndian.AppendUint64(nil, in.Bits)[:width], count)
		if number, part := in.Input(); in.Op == Load {
			for j := range count {
				copy(registers[i][j*width:][:width], inputs[number][j*p.Inputs[number].Size+part*width:])
			}
		} else if in.Op.Arity() > 0 {
			PortableLoop(in.Op, in.Type, p.ArgumentType(in))(registers[i], registers[in.Args[0]], registers[in.Args[1]], registers[in.Args[2]])
		}
	}
	width := p.Output.Component().Size
	for j := range count {
		for _, r := range p.Results {
			output = append(output, registers[r][j*width:][:width]...)
		}
	}
	return output
}
