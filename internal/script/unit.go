package script

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/syntax"
)

// source is a parsed text: a script, a neighbour that it imports, or an expression.
type source struct {
	name, text string
	nodes      []*syntax.Node
	globals    *syntax.Scope
}

// unit is a source that is running or has run. As a value it is that module.
type unit struct {
	*source
	module string // its __name__
	scope  *scope
	// imported is set once it has imported a module, which shows that it was written for Python.
	imported bool
	stars    []Value         // the modules whose names it has imported all at once
	bound    map[string]bool // by the command line
	imports  map[string]bool // the names that an import may assign to
}

func (in *interpreter) newUnit(s *source) *unit {
	u := &unit{source: s, module: "__main__", imports: map[string]bool{}}
	u.scope = (&routine{name: "the import", unit: u, names: s.globals.Names, captured: true}).newScope(nil)
	for n := range syntax.Walk(s.nodes) {
		if n.Kind == syntax.Import {
			u.imports[n.Text] = true
		}
	}
	in.units = append(in.units, u)
	return u
}

func (u *unit) mayImport(name string) bool { return u.imports[name] }

// set assigns to a global, if the text has it.
func (u *unit) set(name string, v Value) bool {
	slot, found := u.globals.Slot(name)
	if found {
		u.scope.values[slot] = v
	}
	return found
}

func (u *unit) evaluate(in *interpreter, n *syntax.Node) Value {
	value := (&compiler{routine: u.scope.routine}).expression(n)
	in.enter(u.scope)
	return in.keep(value(in))
}

func (u *unit) run(in *interpreter) {
	u.set("__name__", u.module)
	u.set("__doc__", syntax.Docstring(u.nodes))
	u.set("__file__", must(filepath.Abs(u.name)))
	body := (&compiler{routine: u.scope.routine}).block(u.nodes)
	in.enter(u.scope)
	body.run(in)
}

func (*unit) typeName() string { return "module" }

func (u *unit) attribute(in *interpreter, name string) Value {
	if slot, found := u.globals.Slot(name); found && u.scope.values[slot] != nil {
		return u.scope.values[slot]
	}
	for _, from := range slices.Backward(u.stars) {
		if v := in.exported(from, name); v != nil {
			return v
		}
	}
	if name == "__name__" {
		return u.module
	}
	if inner := in.unitNamed(u.module + "." + name); inner != nil {
		return inner
	}
	return nil
}

func (u *unit) setAttribute(in *interpreter, name string, v Value) bool {
	return u.set(name, in.named(v))
}

// exported returns what "import *" takes from a module under a name, or nil.
func (in *interpreter) exported(from Value, name string) Value {
	if u, isNeighbour := from.(*unit); isNeighbour {
		if slot, found := u.globals.Slot("__all__"); found && u.scope.values[slot] != nil {
			if !in.contains(u.scope.values[slot], name) {
				return nil
			}
			return u.attribute(in, name)
		}
	}
	if strings.HasPrefix(name, "_") {
		return nil
	}
	return in.findAttribute(from, name)
}

func (in *interpreter) unitNamed(module string) *unit {
	for _, u := range in.units {
		if u.module == module {
			return u
		}
	}
	return nil
}

// neighbours finds and parses the .py files that a script imports.
type neighbours struct {
	host   Host
	parsed map[string]*source // by path
	bytes  int                // that all the texts keep
}

// parse reads statements. Errors call the text by a name.
func (all *neighbours) parse(name, text string) (*source, error) {
	before := all.bytes
	nodes, err := syntax.Script(text, func(bytes int) error {
		all.bytes = before + bytes
		return all.host.ReserveText(all.bytes)
	})
	s := &source{name, text, nodes, syntax.Resolve(nodes...)}
	return s, s.locate(err)
}

// find returns the source of a module in some folders, or nil. A folder with no __init__.py is a module with no text.
func (all *neighbours) find(module string, folders []string) (*source, error) {
	root, _, _ := strings.Cut(module, ".")
	if slices.Contains([]string{"numpy", "sys", "time", "os", "math", "itertools"}, root) { // Python has these before it looks
		return nil, nil
	}
	for _, folder := range folders {
		stem := filepath.Join(folder, strings.ReplaceAll(module, ".", "/"))
		for _, path := range []string{filepath.Join(stem, "__init__.py"), stem + ".py"} {
			if IsFile(path) {
				return all.read(path)
			}
		}
		if found, _ := fs.Glob(os.DirFS(stem), "*.py"); found != nil && len(libraryOf(root).functions) == 0 {
			return all.parse(filepath.Join(stem, "__init__.py"), "")
		}
	}
	return nil, nil
}

func (all *neighbours) read(path string) (*source, error) {
	if s := all.parsed[path]; s != nil {
		return s, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errs.File(path, err)
	}
	defer file.Close()
	text, err := ReadText(file)
	if err != nil {
		return nil, errs.File(path, err)
	}
	all.parsed[path], err = all.parse(path, text)
	return all.parsed[path], err
}

// absoluteModule returns the full name of a module that may start with dots, as one of some name and file imports it.
func absoluteModule(name, importer, file string) (string, error) {
	rest := strings.TrimLeft(name, ".")
	if rest == name {
		return name, nil
	}
	parts := strings.Split(importer, ".")
	up := len(name) - len(rest)
	if filepath.Base(file) == "__init__.py" {
		up--
	}
	if up >= len(parts) {
		return "", errors.New("attempted relative import with no known parent package")
	}
	return strings.TrimSuffix(strings.Join(append(parts[:len(parts)-up], rest), "."), "."), nil
}
