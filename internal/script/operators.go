package script

import "gpuarr/internal/expr"

func (in *interpreter) unary(op string, v Value) Value {
	v = in.loaded(v)
	switch own := v.(type) {
	case *array:
		return in.arrayUnary(op, own)
	case hasUnary:
		if result := own.unary(in, op); result != nil {
			return result
		}
	}
	return pythonUnary(op, v)
}

// binary applies an arithmetic operator or a comparison.
func (in *interpreter) binary(op string, left, right Value) Value {
	if (isArray(left) || isArray(right)) && kindOf(left) != 0 && kindOf(right) != 0 && op != "@" {
		return in.arrayBinary(op, left, right)
	}
	if format, ok := left.(string); ok && op == "%" {
		return in.percent(format, right)
	}
	if own, ok := left.(hasOperators); ok {
		if result := own.binary(in, op, right, false); result != nil {
			return result
		}
	}
	if own, ok := right.(hasOperators); ok {
		if result := own.binary(in, op, left, true); result != nil {
			return result
		}
	}
	if op == "@" {
		if result := in.dotAtOnce(shortArgs{left, right}); result != nil {
			return result
		}
		return in.callValue(tables().numpy["matmul"], left, right)
	}
	left, right = in.operands(op, in.likeArray(left, right), in.likeArray(right, left))
	switch {
	case op == "+" && isString(in.plainString(left)) && isString(in.plainString(right)):
		return in.pythonBinary(op, in.plainString(left), in.plainString(right))
	case op == "*" && (isString(left) && isScalar(right) || isScalar(left) && isString(right)):
		return in.pythonBinary(op, in.plain(left), in.plain(right))
	case isArray(left) || isArray(right):
		return in.arrayBinary(op, left, right)
	case expr.Operator(op, 2).IsComparison():
		return in.pythonCompare(op, left, right)
	}
	return in.pythonBinary(op, left, right)
}

// likeArray returns the array that an operand passes for, and any other value as it is. Bytes do so only beside an array.
func (in *interpreter) likeArray(v, other Value) Value {
	if _, isBytes := v.(*byteString); isBytes && !isArray(other) {
		return v
	}
	if like, ok := v.(arrayLike); ok {
		return like.asArray(in)
	}
	return v
}
