// Package syntax parses the subset of Python that shapes, keys, expressions and scripts are written in.
// What is Python but lies outside the subset becomes a node that names it, so that all of that can be reported at once.
package syntax

import (
	"fmt"
	"iter"
	"strings"
)

// Limits on a text, so that a bad one is refused quickly.
const (
	MaxDepth = 200  // of brackets, blocks and unary operators
	MaxChain = 2000 // of operations that each take the result of the last
)

// Position is a place in a text, counted from 1 and in characters.
type Position struct{ Line, Column int }

// Error is a fault at some place in a text.
type Error struct {
	Position
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("column %d: %v", e.Column, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// Excerpt returns the line of a text that a position is in, with a caret under it. A long line is cut to fit.
func (p Position) Excerpt(text string) string {
	const reach = 60
	// The text may be long, so neither its lines nor its characters are listed.
	text = normalized(text)
	for range min(p.Line-1, strings.Count(text, "\n")) {
		_, text, _ = strings.Cut(text, "\n")
	}
	line, _, _ := strings.Cut(text, "\n")
	start, at, end := offset(line, p.Column-1-reach), offset(line, p.Column-1), offset(line, p.Column-1+reach)
	shown := func(part string) string { return strings.ReplaceAll(string([]rune(part)), "\t", " ") }
	before, after := strings.TrimLeft(shown(line[start:at]), " "), shown(line[at:end])
	if start > 0 {
		before = "..." + before
	}
	if end < len(line) {
		after += "..."
	}
	return fmt.Sprintf("  %s%s\n  %*s", before, after, len([]rune(before))+1, "^")
}

// offset returns the bytes that some characters at the start of a text take.
func offset(text string, characters int) int {
	for i := range text {
		if characters <= 0 {
			return i
		}
		characters--
	}
	return len(text)
}

// The values of the literals None and "...". The others are int, *big.Int, float64, complex128, bool and string.
type (
	// None is Python's None.
	None struct{}
	// Ellipsis is Python's "...".
	Ellipsis struct{}
)

// Node is an expression or a statement.
type Node struct {
	Kind Kind
	Position
	Text       string
	Value      any
	Args       []*Node
	Body, Else []*Node
	// Scope is set if Body has variables of its own. Args are still in the scope around the node.
	Scope *Scope
	// Variable is that of a Name or an Import. Resolve sets it.
	Variable

	height int
}

// Kind says what a Node is, and which of its fields are set.
type Kind int

// The expressions.
const (
	Literal       Kind = iota // Value
	Name                      // Text
	Unary                     // Text Args[0], with "not" among the operators
	Binary                    // Args[0] Text Args[1]
	Logical                   // the same for "and" and "or"
	Compare                   // a chain: Args[0], and then a Link for each comparison
	Link                      // Text Args[0]
	Condition                 // Args[1] if Args[0] else Args[2]
	Tuple                     // Args
	List                      // Args
	Set                       // Args
	Dict                      // Args are Pairs and SpreadDicts
	Pair                      // Args[0]: Args[1]
	Slice                     // three Args, nil where omitted
	Attribute                 // Args[0].Text
	Subscript                 // Args[0][Args[1]]
	Call                      // Args[0](Args[1:])
	Keyword                   // Text=Args[0], in a call
	Spread                    // *Args[0]
	SpreadDict                // **Args[0]
	Bytes                     // a literal with the prefix b: Text is its bytes
	Format                    // an f-string: Args are Literals and Fields
	Field                     // {Args[0]!Text:Args[1]}
	Named                     // Args[0] := Args[1]
	Function                  // its name is Text and its Value a *Header; Args are the defaults, nil where there is none
	Comprehension             // makes a Value, which is List, Set, Dict or Generator; Body is a For over Args[0], with an Item innermost
	Generator                 // only as the Value of a Comprehension
	Item                      // adds Args[0], which is a Pair for a dict, to the result of a Comprehension
	Unsupported               // Python that cannot be run, as Text says; it may hold other nodes
	Refused                   // the same, but it stops a script even if it is never reached
)

// The statements, apart from a lone expression. A def is an Assign of a Function.
const (
	Assign    Kind = iota + Refused + 1 // the last of Args, to each of the others
	Augmented                           // Args[0] Text= Args[1]
	For                                 // Args[0] in Args[1]: Body, Else
	While                               // Args[0]: Body, Else
	If                                  // Args[0]: Body, Else
	Break                               // no fields
	Continue                            // no fields
	Pass                                // no fields
	Return                              // Args[0], which may be nil
	Raise                               // Args[0] from Args[1], which may be nil
	Try                                 // Body, the Handlers in Args, Else
	Handler                             // except Args[0] as Args[1]: Body, where either of Args may be nil
	Finally                             // Body, and then Else whatever happens
	With                                // Args[0] as Args[1], which may be nil: Body
	Assert                              // Args[0], and perhaps a message
	Delete                              // Args
	Global                              // Args are Names
	Nonlocal                            // Args are Names
	Import                              // Value, an Imported, under the name Text
)

// Imported is a Member of a Module, the module itself if that is "", or all of its members for "*".
type Imported struct {
	Module, Member string
	// Root is set for "import a.b", which gives a name to a alone.
	Root bool
}

// Header is the parameters of a Function, which are its first variables.
type Header struct {
	Names []string
	// The first Positional of them can be given by position, and the first PositionalOnly in no other way.
	Positional, PositionalOnly int
	// Rest is the index of *args, and Keywords that of **kwargs; each is -1 if there is none.
	Rest, Keywords int
}

// Docstring returns the string that some statements start with, or None.
func Docstring(statements []*Node) any {
	if len(statements) > 0 && statements[0].Kind == Literal {
		if text, ok := statements[0].Value.(string); ok {
			return text
		}
	}
	return None{}
}

// Walk yields some nodes and all that are within them.
func Walk(nodes []*Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { walk(nodes, yield) }
}

func walk(nodes []*Node, yield func(*Node) bool) bool {
	for _, n := range nodes {
		if n != nil && (!yield(n) || !walk(n.Args, yield) || !walk(n.Body, yield) || !walk(n.Else, yield)) {
			return false
		}
	}
	return true
}
