package script

// operator is one of Python's that take two operands, other than @.
type operator uint8

const (
	opAdd operator = iota
	opSubtract
	opMultiply
	opDivide
	opFloorDivide
	opModulo
	opPower
	opAnd
	opOr
	opXor
	opShiftLeft
	opShiftRight
	opLess // the comparisons come last
	opLessOrEqual
	opGreater
	opGreaterOrEqual
	opEqual
	opNotEqual
	operatorCount
)

var operatorSymbols = []string{"+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">=", "==", "!="}

// operatorOf returns operatorCount for a symbol that is none of them.
func operatorOf(symbol string) operator {
	for op, own := range operatorSymbols {
		if len(own) == len(symbol) && own[0] == symbol[0] && own[len(own)-1] == symbol[len(own)-1] {
			return operator(op)
		}
	}
	return operatorCount
}
