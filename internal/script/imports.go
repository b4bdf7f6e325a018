package script

import (
	"path/filepath"
	"strings"

	"gpuarr/internal/syntax"
)

func (c *compiler) importing(n *syntax.Node) action {
	u, what, store, optional := c.unit, n.Value.(syntax.Imported), c.target(n), c.optionalImports
	return func(in *interpreter) flow {
		in.at = n.Position
		name, err := absoluteModule(what.Module, u.module, u.name)
		checkAs(importError, err)
		v := in.imported(name, what)
		l, isLacking := v.(lacking)
		switch {
		case isLacking && optional:
			raise(moduleNotFoundError, "No module named '%s'", name)
		case isLacking && what.Member == "*":
			l.refuse()
		case what.Member == "*":
			u.importAll(in, v)
		default:
			u.imported = u.imported || v == Value(numpyModule) || !strings.HasPrefix(name, "numpy")
			store(in, v)
		}
		return flowNext
	}
}

// imported returns what an import gives a name to, which may be lacking.
func (in *interpreter) imported(name string, what syntax.Imported) Value {
	m := in.importModule(name)
	root, _, _ := strings.Cut(name, ".")
	switch {
	case what.Root && name != root:
		return in.importModule(root) // a part that it lacks is refused where that is used
	case what.Member == "" || what.Member == "*":
		return m
	}
	if _, isLacking := m.(lacking); isLacking {
		return m
	}
	if member := in.findAttribute(m, what.Member); member != nil {
		return member
	}
	if _, isNeighbour := m.(*unit); !isNeighbour {
		return lacking(name + "." + what.Member)
	}
	inner, isFound := in.importModule(name + "." + what.Member).(*unit)
	if !isFound {
		raise(importError, "cannot import name '%s' from '%s'", what.Member, name)
	}
	return inner
}

// importModule returns a neighbour, which it runs the first time, or a built-in module, or one that is lacking.
func (in *interpreter) importModule(name string) Value {
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		in.importModule(name[:dot])
	}
	if u := in.unitNamed(name); u != nil {
		return u
	}
	s := must(in.finder.find(name, in.importFolders()))
	switch {
	case s != nil:
		u := in.newUnit(s)
		u.module, u.imported = name, true
		u.run(in)
		in.leave()
		return u
	case module(name).exists():
		return module(name)
	}
	return lacking("the module " + name)
}

// importFolders returns the script's own folder, and then those that it has added to sys.path.
func (in *interpreter) importFolders() []string {
	folders := []string{filepath.Dir(in.units[0].name)}
	if added := stateOf[process](in).path; added != nil {
		for _, folder := range added.items {
			folders = append(folders, text(folder))
		}
	}
	return folders
}

// importAll is "from module import *". It leaves the names that the command line binds.
func (u *unit) importAll(in *interpreter, from Value) {
	for slot, name := range u.globals.Names {
		if v := in.exported(from, name); v != nil && !u.bound[name] {
			u.scope.values[slot] = v
		}
	}
	if from != Value(u) {
		u.stars = append(u.stars, from)
	}
}
