package script

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/store"
	"gpuarr/internal/syntax"
)

// Program is a script or an expression that has been parsed.
type Program struct {
	name, text string
	nodes      []*syntax.Node
}

// ParseScript parses statements. Errors call the text by a name.
func ParseScript(name, text string) (p *Program, err error) {
	p = &Program{name: name, text: text}
	p.nodes, err = syntax.Script(text)
	return p, p.locate(err)
}

// ParseExpression parses one expression.
func ParseExpression(text string) (*Program, error) {
	n, err := syntax.Expression(text)
	p := &Program{name: "expression", text: text, nodes: []*syntax.Node{n}}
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
			if found = true; len(n.Args) > 1 {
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
			if last = max(last, n.Line); namesLoad(n) {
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
		name = n.Value.(string)
	}
	return name == "load" || name == "fromfile"
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func looksLikeArray(name string) bool {
	return name == store.StandardStream || strings.Contains(name, ".np") || isFile(store.InputName(name).Path)
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}

// newInterpreter binds each value as a number if it reads as one, and else as a path.
func newInterpreter(bindings []Binding, host Host) *interpreter {
	in := &interpreter{variables: map[string]Value{}, session: session{host: host, saved: map[string]*savedFile{}}}
	for _, b := range bindings {
		v, ok := readNumber(b.Text)
		if !ok {
			v = &path{text: b.Text}
			in.paths = append(in.paths, v.(*path))
		}
		in.variables[b.Name] = v
	}
	return in
}

// Evaluate returns the array that an expression gives.
func (p *Program) Evaluate(bindings []Binding, host Host) (a ops.Array, err error) {
	in := newInterpreter(bindings, host)
	err = in.guard(func() {
		v := in.eval(p.nodes[0])
		in.at = p.nodes[0].Position
		a = in.content(v)
	})
	return a, p.locate(err)
}

// Run runs a script, and has the host write all that it saves.
func (p *Program) Run(bindings []Binding, host Host) error {
	in := newInterpreter(bindings, host)
	in.isScript, in.lastLoad = true, p.lastLoad()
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
