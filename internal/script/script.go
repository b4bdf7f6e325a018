package script

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gpuarr/internal/engine"
	"gpuarr/internal/graph"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/syntax"
)

// Program is a script or an expression that has been parsed.
type Program struct {
	name, text string
	nodes      []*syntax.Node
	globals    *syntax.Scope
}

// ParseScript parses statements. Errors call the text by a name. The host must be the one that runs them.
func ParseScript(name, text string, host Host) (*Program, error) {
	nodes, err := syntax.Script(text, host.ReserveText)
	p := &Program{name, text, nodes, syntax.Resolve(nodes...)}
	return p, p.locate(err)
}

// ParseExpression parses one expression.
func ParseExpression(text string) (*Program, error) {
	n, err := syntax.Expression(text)
	p := &Program{"expression", text, []*syntax.Node{n}, syntax.Resolve(n)}
	return p, p.locate(err)
}

// located is an error with its file, line and column, and the line itself.
type located struct {
	*Program
	fault *syntax.Error
}

func (e located) Error() string {
	return fmt.Sprintf("%s:%d:%d: %v\n%s", e.name, e.fault.Line, e.fault.Column, e.fault.Err, e.fault.Excerpt(e.text))
}

func (e located) Unwrap() error { return e.fault }

func (p *Program) locate(err error) error {
	var (
		work  workError
		fault *syntax.Error
	)
	if errors.As(err, &work) {
		return work.error
	} else if errors.As(err, &fault) {
		return located{p, fault}
	}
	return err
}

// Kernels reports whether a script loads kernels, and returns those of their files that are plain to see.
func (p *Program) Kernels() (files []string, found bool) {
	for n := range syntax.Walk(p.nodes) {
		if n.Kind == syntax.Call && n.Args[0].Kind == syntax.Name && n.Args[0].Text == "kernel" {
			found = true
			if len(n.Args) > 1 {
				if file, ok := n.Args[1].Value.(string); ok {
					files = append(files, file)
				}
			}
		}
	}
	return files, found
}

// lastLoad returns the last line after which a file may still be loaded, or 0.
func (p *Program) lastLoad() (line int) {
	for _, statement := range p.nodes {
		last, loads, called := 0, 0, 0
		for n := range syntax.Walk([]*syntax.Node{statement}) {
			last = max(last, n.Line)
			if namesLoad(n) {
				loads++
			} else if n.Kind == syntax.Call && namesLoad(n.Args[0]) {
				called++
			}
		}
		if loads > called { // it has been given another name
			return math.MaxInt
		} else if loads > 0 {
			line = last
		}
	}
	return line
}

func namesLoad(n *syntax.Node) bool {
	name := n.Text
	if n.Kind == syntax.Import {
		name = n.Value.(syntax.Imported).Member
	}
	return name == "load" || name == "fromfile"
}

// Arguments are the names that a command line binds.
type Arguments struct {
	// Values are numbers if they read as such, and else paths. Texts are strings, whatever they read as.
	Values, Texts []Binding
	// Argv is sys.argv.
	Argv []string
}

// interpreter returns one whose globals are the arguments.
func (p *Program) interpreter(args Arguments, host Host) *interpreter {
	in := &interpreter{pending: pending{host: host, saved: map[string]*savedFile{}}}
	for _, b := range slices.Concat(args.Values, args.Texts) {
		p.globals.Declare(b.Name) // one that the text lacks can still be offered for a misspelt name
	}
	globals := in.enter(p.globals, nil).values
	for _, b := range args.Values {
		v, ok := readNumber(b.Text)
		if !ok {
			v = &path{name: b.Name, text: b.Text}
			in.paths = append(in.paths, v.(*path))
		}
		globals[p.globals.Declare(b.Name)] = v
	}
	for _, b := range args.Texts {
		globals[p.globals.Declare(b.Name)] = b.Text
	}
	stateOf[process](in).given = args.Argv
	return in
}

// Evaluate returns the array that an expression gives.
func (p *Program) Evaluate(args Arguments, host Host) (a graph.Array, err error) {
	in := p.interpreter(args, host)
	err = in.guard(func() { a = in.content(p.value(in)) })
	return a, p.locate(err)
}

// Print prints what an expression gives, as print does. It saves that too, unless output is "".
func (p *Program) Print(args Arguments, host Host, output string) error {
	in := p.interpreter(args, host)
	return p.locate(in.guard(func() {
		v := p.value(in)
		if file, ok := v.(*path); ok && in.standsForArray(file) {
			v = in.loaded(file)
		}
		if output != "" {
			check(host.Save(output, engine.AsNPY, ops.Named{Array: in.content(v)}))
		}
		in.mayPrint = true
		printLine(in, []Value{tuple{v}, none{}, none{}, none{}})
		in.perform(host.Finish, plan.Work{})
	}))
}

func (p *Program) value(in *interpreter) Value {
	v := in.eval(p.nodes[0])
	in.at = p.nodes[0].Position
	return v
}

// Run runs a script, and has the host write all that it saves.
func (p *Program) Run(args Arguments, host Host) error {
	in := p.interpreter(args, host)
	in.isScript, in.mayPrint, in.lastLoad = true, true, p.lastLoad()
	err := in.guard(func() {
		in.run(p.nodes)
		in.perform(host.Finish, plan.Work{Calls: in.calls})
	})
	if len(in.lines) > 0 && !host.Describes() {
		// What was printed before a fault helps to find it.
		host.Discard()
		_ = attempt(func() { in.perform(host.Read, plan.Work{Calls: in.calls}) })
	}
	return p.locate(err)
}
