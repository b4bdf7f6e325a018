package gpu

import (
	_ "embed" // for the templates
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"gpuarr/internal/dtype"
	"gpuarr/internal/expr"
)

var (
	//go:embed templates/primitives.h
	primitivesHeader string
	//go:embed templates/kernels.tmpl
	kernelTemplates string
	//go:embed templates/scan.tmpl
	scanTemplates string

	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{"tree": tree}).Parse(kernelTemplates + scanTemplates))
	})
)

// variant is all that the text of a generated kernel depends on. Sizes, strides and the
// values of parameters are arguments, so the steps of a loop share one kernel.
type variant struct {
	Template string
	Operands []operand // the target first
	Axes     int
	Group    int
	Units    int // for each work item
	// A unit has this many elements of the last axis that is kept, or of the axis that is folded.
	Across, Along int
	Fold          fold
	Scan          *scan

	program *expr.Program // empty for a take
}

// fold is the part of a variant that only a reduction has.
type fold struct {
	Lanes, Rows int
	Lengthwise  bool // neighbouring work items take neighbouring runs of the folded axis
	Ragged      bool // there are fewer than Lanes * Rows elements

	reduction *expr.Reduction
}

// operand describes a unit of one array.
type operand struct {
	Type     expr.Type
	Parts    int
	Elements int  // 1 if the whole unit is the same element
	Counts   bool // it is backend.Counting
}

// operandOf describes one element of a dtype.
func operandOf(t dtype.DType) operand {
	return operand{Type: expr.TypeOf(t), Parts: t.Size / t.Component().Size, Elements: 1}
}

// Scalars returns how many real numbers are loaded.
func (o operand) Scalars() int { return o.Parts * o.Elements }

func (o operand) bytes() int { return o.Scalars() * o.Type.Size() }

// Word returns the type that memory is accessed by.
func (o operand) Word() string {
	return map[int]string{1: "u8", 2: "u16", 4: "u32", 8: "u64", vector: "uint4"}[min(o.bytes(), vector)]
}

// Words returns how many of those a unit has.
func (o operand) Words() int { return max(o.bytes()/vector, 1) }

// Raw declares them.
func (o operand) Raw() string { return fmt.Sprintf("%s raw[%d]", o.Word(), o.Words()) }

// key is made for each launch, so it does without package fmt.
func (v *variant) key() string {
	key := append(make([]byte, 0, 512), v.Template...)
	add := func(numbers ...int) {
		for _, n := range numbers {
			key = binary.AppendUvarint(key, uint64(n))
		}
	}
	add(0, v.Axes, v.Group, v.Units, v.Across, v.Along, v.Fold.Lanes, v.Fold.Rows, oneIf(v.Fold.Lengthwise), oneIf(v.Fold.Ragged), len(v.Operands))
	for _, o := range v.Operands {
		add(int(o.Type), o.Parts, o.Elements, oneIf(o.Counts))
	}
	for _, p := range v.programs() {
		add(len(p.Key))
		key = append(key, p.Key...)
	}
	return string(append(key, v.Scan.key()...))
}

func (v *variant) programs() []*expr.Program {
	if v.Scan != nil {
		return []*expr.Program{v.program, v.Scan.Combine, v.Scan.Result}
	}
	if v.Fold.reduction != nil {
		return []*expr.Program{v.program, v.Fold.reduction.Combine}
	}
	return []*expr.Program{v.program}
}

// uses reports whether any instruction passes a test.
func (v *variant) uses(test func(p *expr.Program, in expr.Instruction) bool) bool {
	return slices.ContainsFunc(v.programs(), func(p *expr.Program) bool {
		return slices.ContainsFunc(p.Instructions, func(in expr.Instruction) bool { return test(p, in) })
	})
}

func isDouble(_ *expr.Program, in expr.Instruction) bool { return in.Type == expr.F64 }

// source returns the kernel as text that is both OpenCL C and CUDA C++.
func (v *variant) source() (string, error) {
	var b strings.Builder
	if v.Scan != nil {
		b.WriteString(v.Scan.Source)
	}
	if v.uses(isDouble) || slices.ContainsFunc(v.Operands, func(o operand) bool { return o.Type == expr.F64 }) {
		b.WriteString("#define DOUBLES\n")
	}
	b.WriteString(kernelFile("portable.h") + primitivesHeader)
	err := templates().ExecuteTemplate(&b, v.Template, v)
	return b.String(), err
}

// Parameters returns how many the program has.
func (v *variant) Parameters() int { return len(v.program.Parameters()) }

// Results returns the registers of the output.
func (v *variant) Results() []int { return v.program.Results }

// Body returns the statements for element j of a unit.
func (v *variant) Body() string {
	return statements(v.program, func(input, part int) string {
		o := v.Operands[input+1]
		if o.Counts {
			return fmt.Sprintf("at%d / 8 + j %% %d", input+1, o.Elements)
		}
		return fmt.Sprintf("x%d.v[j %% %d * %d + %d]", input+1, o.Elements, o.Parts, part)
	})
}

// Results returns the registers of a combination.
func (f fold) Results() []int { return f.reduction.Combine.Results }

// Body returns the statements that combine x1 and x2.
func (f fold) Body() string {
	return statements(f.reduction.Combine, func(input, part int) string { return fmt.Sprintf("x%d.v[%d]", input+1, part) })
}

// Identity returns the parts of the reduction's identity.
func (f fold) Identity() (parts []string) {
	t := expr.TypeOf(f.reduction.Combine.Output)
	for part := range slices.Chunk(f.reduction.Identity, t.Size()) {
		part = slices.Clone(part)
		slices.Reverse(part)
		parts = append(parts, ofBits(t, fmt.Sprintf("0x%xul", part)))
	}
	return parts
}

// tree returns the expression that combines some items pair by pair, given a format for the item of a number.
func tree(item string, count int) string {
	var span func(first, count int) string
	span = func(first, count int) string {
		if count == 1 {
			return fmt.Sprintf(item, first)
		}
		return fmt.Sprintf("combine(%s, %s)", span(first, count/2), span(first+count/2, count/2))
	}
	return span(0, count)
}

// isNativeFloat is false for F16, which kernels keep as an integer of its bits.
func isNativeFloat(t expr.Type) bool { return t == expr.F32 || t == expr.F64 }

func ofBits(t expr.Type, bits string) string {
	if isNativeFloat(t) {
		return fmt.Sprintf("%v_OF_BITS(%s)", t, bits)
	}
	return fmt.Sprintf("(%v)%s", t, bits)
}

func statements(p *expr.Program, load func(input, part int) string) string {
	lines, parameters := make([]string, len(p.Instructions)), 0
	for i, in := range p.Instructions {
		var value string
		switch in.Op {
		case expr.Load:
			value = load(in.Input())
		case expr.Literal:
			value = ofBits(in.Type, fmt.Sprintf("%#xul", in.Bits))
		case expr.Parameter:
			value, parameters = ofBits(in.Type, fmt.Sprintf("p.parameter[%d]", parameters)), parameters+1
		default:
			names := strings.NewReplacer("$a", fmt.Sprint("r", in.Args[0]), "$b", fmt.Sprint("r", in.Args[1]), "$c", fmt.Sprint("r", in.Args[2]))
			value = names.Replace(operation(in.Op, in.Type, p.ArgumentType(in)))
		}
		lines[i] = fmt.Sprintf("%v r%d = %s;", in.Type, i, value)
	}
	return strings.Join(lines, "\n            ")
}

// operation returns an expression over $a, $b and $c.
func operation(op expr.Op, to, from expr.Type) string {
	symbol := map[expr.Op]string{
		expr.Equal: "==", expr.NotEqual: "!=", expr.Less: "<", expr.LessEqual: "<=", expr.And: "&", expr.Or: "|", expr.Xor: "^",
		expr.Add: "+", expr.Subtract: "-", expr.Multiply: "*", expr.Divide: "/",
	}[op]
	switch {
	case op == expr.Cast:
		return conversion(to, from)
	case op == expr.Reinterpret && isNativeFloat(from):
		return ofBits(to, fmt.Sprintf("BITS_OF_%v($a)", from))
	case op == expr.Reinterpret:
		return ofBits(to, "$a")
	case op == expr.Select:
		return "$a ? $b : $c"
	case op == expr.Minimum:
		return "$a < $b || $a != $a ? $a : $b"
	case op == expr.Maximum:
		return "$a > $b || $a != $a ? $a : $b"
	case symbol != "" && op.IsArithmetic() && !from.IsFloat():
		// Signed overflow is undefined in C, and narrower types would be promoted to a signed int.
		return fmt.Sprintf("(u%[1]d)$a %[2]s (u%[1]d)$b", max(8*from.Size(), 32), symbol)
	case symbol != "":
		return "$a " + symbol + " $b"
	}
	args := strings.Join([]string{"$a", "$b", "$c"}[:op.Arity()], ", ")
	if from.IsFloat() && op != expr.Gamma {
		return fmt.Sprintf("%v(%s)", op, args)
	}
	return fmt.Sprintf("%v_%v(%s)", op, from, args)
}

func conversion(to, from expr.Type) string {
	switch {
	case from == expr.F16:
		return "f32_of_half($a)"
	case to == expr.F16:
		return fmt.Sprintf("half_of_%v($a)", from)
	case from.IsFloat() && !to.IsFloat(), to == expr.F32 && (from == expr.I64 || from == expr.U64):
		return fmt.Sprintf("%v_of_%v($a)", to, from)
	}
	return fmt.Sprintf("(%v)$a", to)
}
