package script

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/syntax"
)

// A script's text shows most of what it lacks: statements, modules, their members and their parameters, and unknown names.
// It does not show the type of a value, so a method that is lacking is found only when it is called.

// lack is something that would be refused if it were reached.
type lack struct {
	location
	err error
}

// checker finds what one source lacks.
type checker struct {
	*source
	*survey
	module string
	bound  map[string]bool // by the command line
	// assignments has the statements that give each variable a value, and starred is set if an import may give one to any.
	assignments map[variableKey][]*syntax.Node
	starred     bool
	stars       []module
	found       map[*syntax.Node]error
	entered     map[*syntax.Node]bool // the functions that are sure to be called
}

type variableKey struct {
	home *syntax.Scope
	slot int
}

// survey is what the checkers of a script and its neighbours share.
type survey struct {
	*neighbours
	folder   string
	checkers map[*source]*checker
	lacks    []lack
	sure     bool // the script cannot succeed
	failure  error
}

// Check returns all that a script lacks as one error. Unless strict is set, that is only if the script is sure to meet some of it.
func (p *Program) Check(args Arguments, strict bool) error {
	s := &survey{neighbours: p.neighbours, folder: filepath.Dir(p.name), checkers: map[*source]*checker{}}
	s.check(p.source, "__main__", args.names()).follow(p.nodes)
	switch {
	case s.failure != nil && (strict || s.sure):
		return s.failure
	case len(s.lacks) == 0 || !strict && !s.sure:
		return nil
	}
	lines := []string{s.lacks[0].show(s.lacks[0].err.Error())}
	for _, l := range s.lacks[1:] {
		lines = append(lines, fmt.Sprintf("%s:%d:%d: %v", l.name, l.Line, l.Column, l.err))
	}
	err := errors.New(strings.Join(lines, "\n"))
	if hint := errs.Hint(s.lacks[0].err); hint != "" {
		return errs.WithHint(err, "%s", hint)
	}
	return err
}

func (s *survey) check(text *source, name string, bound map[string]bool) *checker {
	if c := s.checkers[text]; c != nil {
		return c
	}
	c := &checker{source: text, survey: s, module: name, bound: bound}
	c.assignments, c.found, c.entered = map[variableKey][]*syntax.Node{}, map[*syntax.Node]error{}, map[*syntax.Node]bool{}
	s.checkers[text] = c
	for n := range syntax.Walk(text.nodes) {
		c.noteAssignments(n)
	}
	c.inspect(text.nodes)
	return c
}

func (c *checker) noteAssignments(n *syntax.Node) {
	for name := range n.Assigned() {
		key := variableKey{name.Home, name.Slot}
		c.assignments[key] = append(c.assignments[key], n)
	}
	if n.Kind == syntax.Function {
		for slot := range n.Value.(*syntax.Header).Names {
			c.assignments[variableKey{n.Scope, slot}] = []*syntax.Node{n}
		}
	}
	if what, ok := n.Value.(syntax.Imported); ok && what.Member == "*" {
		c.starred = c.starred || c.neighbour(what.Module) != nil || !module(what.Module).exists()
		c.stars = append(c.stars, module(what.Module))
	}
}

// neighbour returns the checker of the neighbour that a module is, or nil.
func (c *checker) neighbour(name string) *checker {
	name, err := absoluteModule(name, c.module, c.name)
	if err != nil {
		return nil
	}
	s, err := c.find(name, []string{c.folder})
	if err != nil {
		c.failure = err
		s = &source{globals: syntax.Resolve()}
	}
	if s == nil {
		return nil
	}
	return c.check(s, name, nil)
}

// inspect notes what some nodes lack.
func (c *checker) inspect(nodes []*syntax.Node) {
	const most = 100
	for n := range syntax.Walk(nodes) {
		err := attempt(func() { c.inspectNode(n) })
		if err == nil {
			continue
		}
		c.found[n], c.sure = err, c.sure || n.Kind == syntax.Refused
		isKnown := slices.ContainsFunc(c.lacks, func(l lack) bool { return l.err.Error() == err.Error() })
		if !isKnown && len(c.lacks) < most {
			c.lacks = append(c.lacks, lack{location{c.source, n.Position}, err})
		}
	}
}

// inspectNode fails as the interpreter would at a node.
func (c *checker) inspectNode(n *syntax.Node) {
	switch n.Kind {
	case syntax.Unsupported, syntax.Refused:
		fail("%s", n.Text)
	case syntax.Import:
		what := n.Value.(syntax.Imported)
		c.neighbour(what.Module + "." + what.Member)
		if l, isLacking := c.importedBy(n).(lacking); isLacking && what.Member == "*" {
			l.refuse()
		}
	case syntax.Name:
		c.inspectName(n)
	case syntax.Attribute:
		if m, isModule := c.known(n.Args[0]).(module); isModule && m.find(n.Text) == nil {
			m.refuse(n.Text)
		}
	case syntax.Call:
		if f, isBuiltIn := c.known(n.Args[0]).(*function); isBuiltIn && f.kind&property == 0 {
			inspectKeywords(f, n.Args[1:])
		}
	}
}

func (c *checker) inspectName(n *syntax.Node) {
	v := c.known(n)
	if l, isLacking := v.(lacking); isLacking {
		l.refuse()
	}
	hasValue := c.assignments[variableKey{n.Home, n.Slot}] != nil || c.bound[n.Text] || c.starred
	if v != nil || hasValue || !n.IsGlobal || slices.Contains([]string{"__name__", "__file__", "__doc__"}, n.Text) {
		return
	}
	var variables []string
	for slot, name := range c.globals.Names {
		if c.assignments[variableKey{c.globals, slot}] != nil || c.bound[name] {
			variables = append(variables, name)
		}
	}
	raiseUnknownName(n.Text, variables)
}

func inspectKeywords(f *function, args []*syntax.Node) {
	for _, arg := range args {
		if arg.Kind == syntax.Keyword && f.keywords < 0 && f.find(arg.Text) < 0 {
			check(errs.File(f.name, attempt(func() { f.refuseKeyword(arg.Text) })))
		}
	}
}

// known returns the module, the built-in function or the lacking thing that a node surely stands for, or else nil.
func (c *checker) known(n *syntax.Node) Value {
	if n.Kind == syntax.Attribute {
		if m, isModule := c.known(n.Args[0]).(module); isModule {
			return m.find(n.Text)
		}
	}
	if n.Kind != syntax.Name || n.IsGlobal && (c.bound[n.Text] || c.starred) {
		return nil
	}
	statements := c.assignments[variableKey{n.Home, n.Slot}]
	if statements == nil && n.IsGlobal {
		return c.builtIn(n.Text)
	}
	var v Value
	for i, s := range statements {
		if s.Kind != syntax.Import || i > 0 && c.importedBy(s) != v {
			return nil
		}
		v = c.importedBy(s)
	}
	return v
}

// builtIn returns the value of a global that is never assigned to, or nil. For a name that several modules have it is absent.
func (c *checker) builtIn(name string) Value {
	v := builtinNamed(name, true, true)
	for _, m := range c.stars {
		if member := m.find(name); member != nil && member != v {
			return absent{}
		}
	}
	if v != builtinNamed(name, true, false) {
		return absent{}
	}
	return v
}

// importedBy returns what an import gives, or nil for a neighbour and what is in one.
func (c *checker) importedBy(n *syntax.Node) Value {
	what := n.Value.(syntax.Imported)
	if what.Root {
		what.Module = n.Text
	}
	switch m := module(what.Module); {
	case c.neighbour(what.Module) != nil:
		return nil
	case !m.exists() && strings.Contains(c.text, "sys.path"):
		return nil // it may be in a folder that is added
	case !m.exists():
		return lacking("the module " + what.Module)
	case what.Member == "" || what.Member == "*":
		return m
	case m.find(what.Member) == nil:
		return lacking(what.Module + "." + what.Member)
	default:
		return m.find(what.Member)
	}
}

// follow goes through the nodes that are sure to run unless the script fails, and reports whether those after them are too.
func (c *checker) follow(nodes []*syntax.Node) (goesOn bool) {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		c.sure = c.sure || c.found[n] != nil
		if !c.followWithin(n) {
			return false
		}
	}
	return true
}

func (c *checker) followWithin(n *syntax.Node) (goesOn bool) {
	switch n.Kind {
	case syntax.Function:
		return c.follow(n.Args)
	case syntax.With:
		return c.follow(n.Args) && c.follow(n.Body)
	case syntax.Logical, syntax.Condition, syntax.Assert:
		return c.follow(n.Args[:1]) && !c.mayLeave(n.Args[1:], 0)
	case syntax.Compare:
		return c.follow(n.Args[:2])
	case syntax.Try, syntax.Finally:
		return !c.mayLeave([]*syntax.Node{n}, 0)
	case syntax.Import:
		if other := c.neighbour(n.Value.(syntax.Imported).Module); other != nil && !c.entered[n] {
			c.entered[n], c.sure = true, c.sure || c.failure != nil
			return other.follow(other.nodes)
		}
	case syntax.Call:
		return c.follow(n.Args) && c.followCall(n)
	case syntax.If:
		if isMainGuard(n.Args[0]) && c.module == "__main__" {
			return c.follow(n.Body)
		}
	}
	return c.follow(n.Args) && n.Kind != syntax.Return && !c.mayLeave(slices.Concat(n.Body, n.Else), 0)
}

func (c *checker) followCall(n *syntax.Node) (goesOn bool) {
	f := c.defined(n.Args[0])
	if f != nil && !c.entered[f] {
		c.entered[f] = true
		c.follow(f.Body)
	}
	return !c.mayLeave([]*syntax.Node{n}, 0)
}

// defined returns the function that a name surely stands for, or nil.
func (c *checker) defined(n *syntax.Node) *syntax.Node {
	statements := c.assignments[variableKey{n.Home, n.Slot}]
	if n.Kind == syntax.Name && len(statements) == 1 && statements[0].Kind == syntax.Assign {
		if last := statements[0].Args[len(statements[0].Args)-1]; last.Kind == syntax.Function {
			return last
		}
	}
	return nil
}

// mayLeave reports whether some nodes may return, or end the script with success. depth is that of the calls which led to them.
func (c *checker) mayLeave(nodes []*syntax.Node, depth int) bool {
	const deepest = 2
	for n := range syntax.Walk(nodes) {
		switch {
		case n.Kind == syntax.Return && depth == 0, n.Kind == syntax.Name && n.Text == string(systemExit):
			return true
		case n.Kind != syntax.Call:
		case n.Args[0].Text == "exit" || n.Args[0].Text == "quit":
			if len(n.Args) == 1 || n.Args[1].Kind != syntax.Format && (n.Args[1].Kind != syntax.Literal || n.Args[1].Value == 0) {
				return true
			}
		case c.defined(n.Args[0]) != nil && depth < deepest && strings.Contains(c.text, "exit"):
			if c.mayLeave(c.defined(n.Args[0]).Body, depth+1) {
				return true
			}
		}
	}
	return false
}

func isMainGuard(n *syntax.Node) bool {
	if n.Kind != syntax.Compare || len(n.Args) != 2 || n.Args[1].Text != "==" {
		return false
	}
	left, right := n.Args[0], n.Args[1].Args[0]
	return left.Text == "__name__" && right.Value == "__main__" || right.Text == "__name__" && left.Value == "__main__"
}
