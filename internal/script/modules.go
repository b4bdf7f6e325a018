package script

import (
	"fmt"
	"strings"
	"sync"
)

// module is a built-in module or a part of one, by its full name, such as "numpy.linalg".
type module string

const numpyModule module = "numpy"

func (module) typeName() string { return "module" }

// lacking is a module that gpuarr does not have, or a name that was imported from one. It is refused where it is used.
type lacking string

func (l lacking) refuse() {
	failWithHint("docs/scripts.md lists what is", "%s is not supported", string(l))
}

// library holds the names of a top-level module, with dots for those of its parts.
type library struct {
	functions map[string]*function
	parts     map[string]bool
}

func newLibrary(functions map[string]*function) *library {
	l := &library{functions, map[string]bool{}}
	for name := range functions {
		for i, c := range name {
			if c == '.' {
				l.parts[name[:i]] = true
			}
		}
	}
	return l
}

// libraries maps the name of a top-level module to its *library, once that has been asked for.
var libraries sync.Map

// libraryOf returns the names of a top-level module; there are none if it is lacking.
func libraryOf(root string) *library {
	if found, ok := libraries.Load(root); ok {
		return found.(*library)
	}
	var entries []entry
	for _, g := range moduleGroups() {
		if first, rest, _ := strings.Cut(g.title+".", "."); first == root {
			for _, e := range g.entries() {
				e.name = rest + e.name
				entries = append(entries, e)
			}
		}
	}
	functions := table(entries)
	if module(root) == numpyModule {
		functions = tables().numpy
	}
	l := newLibrary(functions)
	libraries.Store(root, l)
	return l
}

// library returns that of the module's top level, and what the module's names start with there.
func (m module) library() (l *library, prefix string) {
	root, prefix, _ := strings.Cut(string(m)+".", ".")
	return libraryOf(root), prefix
}

func (m module) exists() bool {
	l, prefix := m.library()
	return prefix == "" && len(l.functions) > 0 || l.parts[strings.TrimSuffix(prefix, ".")]
}

// find returns a member of a module, or nil. A property is returned as its function.
func (m module) find(name string) Value {
	l, prefix := m.library()
	switch f := l.functions[prefix+name]; {
	case f != nil:
		return f
	case l.parts[prefix+name]:
		return m + "." + module(name)
	case name == "__name__":
		return string(m)
	case m == numpyModule:
		return numpyConstant(name)
	}
	return nil
}

func (m module) names() (names []string) {
	if m == numpyModule {
		return numpyNames()
	}
	l, prefix := m.library()
	for _, name := range keys(l.functions) {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			names = append(names, rest)
		}
	}
	return names
}

// spelt returns a member's name as scripts write it.
func (m module) spelt(name string) string {
	if rest, ok := strings.CutPrefix(string(m)+".", "numpy."); ok {
		return "np." + rest + name
	}
	return string(m) + "." + name
}

// refuse fails for a member that a module lacks.
func (m module) refuse(name string) {
	section := string(m)
	if m == numpyModule {
		section = "NumPy"
	}
	refuseUnsupported(m.spelt(name), name, section)
	failUnknown(fmt.Sprintf("%s is unknown, or not supported", m.spelt(name)), name, m.names())
}

// resolved returns the value of a module's property, and any other member as it is.
func (in *interpreter) resolved(member Value) Value {
	if f, ok := member.(*function); ok && f.kind&property != 0 {
		return f.body(in, nil)
	}
	return member
}
