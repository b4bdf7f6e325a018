package script

import (
	"slices"

	"gpuarr/internal/eager"
	"gpuarr/internal/expr"
	"gpuarr/internal/syntax"
)

// A masked update such as z[m] = z[m]**2 + c[m] would pick elements twice and put them back. As z[...] = where(m, z**2 + c, z)
// it is one fused pass, on any device. That is the same if the right side is elementwise and cannot fail for an element, which
// follows in part from its text and in part from the values of its names.

// maskedUpdate is such a statement.
type maskedUpdate struct {
	key                 *syntax.Node
	base                code // the name that the target is a view of
	target, mask, value code
	augments            bool
	guards              []guard
}

// guard is a condition on the value of a name, or of a view of one.
type guard struct {
	value code
	holds func(v Value, target *array) bool
}

// orMasked returns the action of an assignment or an augmented one, given its usual action.
func (c *compiler) orMasked(n *syntax.Node, usual action) action {
	target, value := n.Args[0], n.Args[1]
	if len(n.Args) != 2 || target.Kind != syntax.Subscript || viewedName(target.Args[0]) == nil || !mayBeMask(target.Args[1]) {
		return usual
	}
	u := &maskedUpdate{key: target.Args[1], augments: n.Kind != syntax.Assign}
	if u.augments {
		value = &syntax.Node{Kind: syntax.Binary, Position: n.Position, Text: n.Text, Args: []*syntax.Node{target, value}}
	}
	mask, whole := u.unmasked(c, u.key, true), u.unmasked(c, value, false)
	if mask == nil || whole == nil {
		return usual
	}
	u.base, u.target = c.expression(viewedName(target.Args[0])), c.expression(target.Args[0])
	u.mask, u.value = c.expression(mask), c.expression(whole)
	return func(in *interpreter) flow {
		if u.run(in) {
			return flowNext
		}
		return usual(in)
	}
}

func mayBeMask(n *syntax.Node) bool {
	isLogic := slices.Contains([]string{"~", "&", "|"}, n.Text)
	return n.Kind == syntax.Name || n.Kind == syntax.Compare || n.Kind == syntax.Call || isLogic
}

// viewedName returns x for x, x.T, x[1:-1, 0] and other views of x that the text alone settles, or else nil. If x is an array, taking them has no effect.
func viewedName(n *syntax.Node) *syntax.Node {
	switch {
	case n.Kind == syntax.Name:
		return n
	case n.Kind == syntax.Attribute && slices.Contains([]string{"T", "real", "imag"}, n.Text), n.Kind == syntax.Subscript && isFixedKey(n.Args[1]):
		return viewedName(n.Args[0])
	}
	return nil
}

func isFixedKey(n *syntax.Node) bool {
	if n == nil || n.Kind == syntax.Literal {
		return true
	}
	hasParts := n.Kind == syntax.Slice || n.Kind == syntax.Tuple || n.Kind == syntax.Unary
	return hasParts && !slices.ContainsFunc(n.Args, func(part *syntax.Node) bool { return !isFixedKey(part) })
}

// unmasked returns an expression with x for each x[key], or nil if it is not elementwise. Within the key, names may be whole arrays.
func (u *maskedUpdate) unmasked(c *compiler, n *syntax.Node, inKey bool) *syntax.Node {
	guarded := func(operand *syntax.Node, holds func(Value, *array) bool) *syntax.Node {
		switch name := viewedName(operand); {
		case name == operand, operand.Kind == syntax.Attribute && operand.Args[0].Kind == syntax.Name && operand.Args[0].Text == "np":
		case name == nil:
			return nil
		default:
			u.guards = append(u.guards, guard{c.expression(name), func(v Value, _ *array) bool { return numericArray(v) != nil }})
		}
		u.guards = append(u.guards, guard{c.expression(operand), holds})
		return operand
	}
	operands := n.Args
	switch {
	case n.Kind == syntax.Literal && kindOf(n.Value) != 0:
		return n
	case n.Kind == syntax.Attribute || viewedName(n) != nil:
		return guarded(n, func(v Value, target *array) bool {
			return kindOf(v) != 0 && (!isArray(v) || isScalar(v) || inKey && isLike(v, target))
		})
	case n.Kind == syntax.Subscript && !inKey && isSameText(n.Args[1], u.key):
		return guarded(n.Args[0], isLike)
	case n.Kind == syntax.Call:
		operands = n.Args[1:]
		if guarded(n.Args[0], func(v Value, _ *array) bool { return isTotal(v, len(operands)) }) == nil {
			return nil
		}
	case !isTotalOperator(n):
		return nil
	}
	whole := *n
	whole.Args = slices.Clone(n.Args)
	for i, operand := range operands {
		own := &whole.Args[len(n.Args)-len(operands)+i]
		*own = u.unmasked(c, operand, inKey)
		if *own == nil {
			return nil
		}
	}
	return &whole
}

func isLike(v Value, target *array) bool {
	return numericArray(v) != nil && slices.Equal(v.(*array).shape(), target.shape())
}

// isTotal reports whether a value is an elementwise function of so many arguments that fails for no element.
func isTotal(v Value, arguments int) bool {
	f, ok := v.(*function)
	if !ok || f.closure != nil || f.receiver != nil || f.name == "power" || tables().numpy[f.name] != f && f != tables().builtins["abs"] {
		return false
	}
	own := expr.Named(f.name)
	return own != nil && own.Arity == arguments
}

// isTotalOperator is isTotal for an operator. An integer has no negative power.
func isTotalOperator(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.Unary:
		return n.Text != "not"
	case syntax.Compare:
		return len(n.Args) == 2
	case syntax.Link:
		return expr.Operator(n.Text, 2) != nil
	case syntax.Binary:
		exponent := n.Args[1]
		if exponent.Kind == syntax.Unary && exponent.Text == "-" && kindOf(exponent.Args[0].Value) == weakFloat {
			exponent = exponent.Args[0]
		}
		return n.Text != "@" && (n.Text != "**" || exponent.Kind == syntax.Literal)
	}
	return false
}

// isSameText reports whether an expression is the same as a key that is elementwise.
func isSameText(n, key *syntax.Node) bool {
	if n == nil || key == nil {
		return n == key
	}
	return n.Kind == key.Kind && n.Text == key.Text &&
		(n.Kind != syntax.Literal || n.Value == key.Value) && slices.EqualFunc(n.Args, key.Args, isSameText)
}

// run reports false, having changed nothing, if the statement is no masked update after all.
func (u *maskedUpdate) run(in *interpreter) bool {
	const least = 1024 // fewer elements are picked as soon
	if u.key.Kind == syntax.Name && numericArray(u.mask(in)) == nil || numericArray(u.base(in)) == nil {
		return false
	}
	target := numericArray(in.keep(u.target(in)))
	if target == nil || target.form.Size < least || slices.ContainsFunc(u.guards, func(g guard) bool { return !g.holds(g.value(in), target) }) {
		return false
	}
	mask := numericArray(in.keep(u.mask(in)))
	if mask == nil || mask.form.Type != eager.Bool || isSparse(mask) && target.memory.buffer != nil {
		return false
	}
	value := in.keep(u.value(in))
	in.at = u.key.Position
	switch own := numericArray(value); {
	case own == nil:
		value = in.newArray(in.assigned(value, target.dtype()))
	case own.form.Type == target.form.Type:
	case u.augments || own.form.Type.IsComplex():
		return false
	default:
		value = in.np("astype", own, target.dtype())
	}
	in.assignArray(target, in.np("where", mask, value, target))
	return true
}

// isSparse reports whether a mask is known to pick so few elements that it is quicker to visit just those.
func isSparse(mask *array) bool {
	const share = 16
	return mask.isReadable() && mask.form.Dense && eager.CountTrue(mask.memory.buffer.Data[mask.offset:][:mask.form.Size]) < mask.form.Size/share
}
