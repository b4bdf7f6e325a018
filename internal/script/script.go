package script

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/kernel"
	"gpuarr/internal/ops"
	"gpuarr/internal/plan"
	"gpuarr/internal/syntax"
	"gpuarr/internal/units"
)

// Program is a script or an expression that has been parsed.
type Program struct {
	*source
	neighbours *neighbours
}

// ReadText returns that of a script.
func ReadText(r io.Reader) (string, error) {
	const most = 16 * units.MiB
	data, err := io.ReadAll(io.LimitReader(r, most+1))
	switch {
	case len(data) > 6 && string(data[1:6]) == "NUMPY":
		return "", errs.WithHint(errors.New("this is an array, not a script"), "name it for a script: NAME=FILE")
	case len(data) > most:
		return "", fmt.Errorf("a script may hold at most %s", units.Format(most))
	}
	return kernel.Text(data), err
}

// ParseScript parses statements. Errors call the text by a name. The host must be the one that runs them.
func ParseScript(name, text string, host Host) (*Program, error) {
	all := &neighbours{host: host, parsed: map[string]*source{}}
	s, err := all.parse(name, text)
	return &Program{s, all}, err
}

// ParseExpression parses one expression.
func ParseExpression(text string) (*Program, error) {
	n, err := syntax.Expression(text)
	s := &source{"expression", text, []*syntax.Node{n}, syntax.Resolve(n)}
	return &Program{source: s}, s.locate(err)
}

// locate gives an error of the parser its file and its line.
func (s *source) locate(err error) error {
	var fault *syntax.Error
	if errors.As(err, &fault) {
		return &traced{err: fault.Err, places: []location{{s, fault.Position}}}
	}
	return err
}

// sources returns the script, and the neighbours that have been found so far.
func (p *Program) sources() []*source {
	all := []*source{p.source}
	for _, path := range keys(p.neighbours.parsed) {
		all = append(all, p.neighbours.parsed[path])
	}
	return all
}

// Texts returns those of the script and of the neighbours that Check has found.
func (p *Program) Texts() (texts []string) {
	for _, s := range p.sources() {
		texts = append(texts, s.text)
	}
	return texts
}

// Kernels reports whether a script loads kernels, and returns those of their files that are plain to see.
func (p *Program) Kernels() (files []string, found bool) {
	var nodes []*syntax.Node
	for _, s := range p.sources() {
		if !s.assigns("kernel") { // which is a common name for a script's own function
			nodes = append(nodes, s.nodes...)
		}
	}
	for n := range syntax.Walk(nodes) {
		if n.Kind == syntax.Call && n.Args[0].Kind == syntax.Name && n.Args[0].IsGlobal && n.Args[0].Text == "kernel" {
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

// assigns reports whether a source defines a function of some name, or imports that.
func (s *source) assigns(name string) bool {
	for n := range syntax.Walk(s.nodes) {
		if n.Text == name && (n.Kind == syntax.Function || n.Kind == syntax.Import) {
			return true
		}
	}
	return false
}

// lastLoad returns the last line after which a file may still be loaded, or 0.
func (p *Program) lastLoad() (line int) {
	for _, statement := range p.nodes {
		last, loads, called, deferred := 0, 0, 0, false
		for n := range syntax.Walk([]*syntax.Node{statement}) {
			last, deferred = max(last, n.Line), deferred || n.Scope != nil && n.Value != syntax.List
			if namesLoad(n) {
				loads++
			} else if n.Kind == syntax.Call && namesLoad(n.Args[0]) {
				called++
			}
		}
		if loads > called || loads > 0 && deferred || len(p.neighbours.parsed) > 0 { // it may be called from any line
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
	return slices.Contains([]string{"load", "fromfile", "memmap", "open_memmap", "read"}, name)
}

// Arguments are the names that a command line binds.
type Arguments struct {
	// Values are numbers if they read as such, and else paths. Texts are strings, whatever they read as.
	Values, Texts []Binding
	// Argv is sys.argv.
	Argv []string
}

func (args Arguments) names() map[string]bool {
	names := map[string]bool{}
	for _, b := range slices.Concat(args.Values, args.Texts) {
		names[b.Name] = true
	}
	return names
}

// interpreter returns one whose globals are the arguments.
func (p *Program) interpreter(args Arguments, host Host) (*interpreter, *unit) {
	in := &interpreter{pending: pending{host: host, saved: map[string]*savedFile{}}, finder: p.neighbours}
	for _, b := range slices.Concat(args.Values, args.Texts) {
		p.globals.Declare(b.Name) // one that the text lacks can still be offered for a misspelt name
	}
	u := in.newUnit(p.source)
	u.bound = args.names()
	for _, b := range args.Values {
		v, ok := readNumber(b.Text)
		if !ok {
			v = &path{name: b.Name, text: b.Text}
			in.paths = append(in.paths, v.(*path))
		}
		u.set(b.Name, v)
	}
	for _, b := range args.Texts {
		u.set(b.Name, b.Text)
	}
	stateOf[process](in).given = args.Argv
	return in, u
}

// guard is protect for a whole run.
func (in *interpreter) guard(f func()) error {
	var work workError
	err := in.protect(f)
	if errors.As(err, &work) {
		return work.error
	}
	return err
}

// Evaluate returns the array that an expression gives.
func (p *Program) Evaluate(args Arguments, host Host) (a graph.Array, err error) {
	in, u := p.interpreter(args, host)
	err = in.guard(func() { a = in.content(u.value(in)) })
	return a, err
}

// Print prints what an expression gives, as print does. It saves that too, unless output is "".
func (p *Program) Print(args Arguments, host Host, output string) error {
	in, u := p.interpreter(args, host)
	return in.guard(func() {
		v := u.value(in)
		if file, ok := v.(*path); ok && in.standsForArray(file) {
			v = in.loaded(file)
		}
		if output != "" {
			check(host.Save(output, engine.AsNPY, ops.Named{Array: in.content(v)}))
		}
		in.mayPrint = true
		in.python("print", v)
		in.perform(host.Finish, plan.Work{})
	})
}

func (u *unit) value(in *interpreter) Value {
	v := u.evaluate(in, u.nodes[0])
	in.at = u.nodes[0].Position
	return v
}

// Exit is the error of a script that has ended itself with a status other than zero, and has said why.
type Exit int

func (e Exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// Run runs a script, and has the host write all that it saves.
func (p *Program) Run(args Arguments, host Host) error {
	in, u := p.interpreter(args, host)
	in.isScript, in.mayPrint, in.lastLoad = true, true, p.lastLoad()
	err := in.guard(func() {
		in.askLimits()
		in.host.Foresee(in.foresee)
		u.run(in)
	})
	if e := exceptionIn(err); e != nil && e.kind == systemExit {
		err = in.guard(func() { in.exitWith(e.code()) })
	}
	if err == nil {
		err = in.guard(func() {
			in.closeFiles()
			in.perform(host.Finish, plan.Work{Calls: in.calls})
		})
	}
	if len(in.lines) > 0 && !host.Describes() {
		// What was printed before a fault helps to find it.
		host.Discard()
		_ = attempt(func() { in.perform(host.Read, plan.Work{Calls: in.calls}) })
	}
	return err
}

// exitWith fails unless what sys.exit was given means success.
func (in *interpreter) exitWith(code Value) {
	status, isNumber := toInt(in.plain(orElse(code, 0)))
	if !isNumber {
		standardError{}.write(in, in.str(code)+"\n")
		status = 1
	}
	if status&0xff != 0 {
		check(Exit(status & 0xff))
	}
}
