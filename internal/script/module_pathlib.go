package script

import (
	"slices"
	"strings"

	"gpuarr/internal/literal"
)

// filePath is pathlib.Path, as its text with no empty parts and no "." among them.
type filePath string

func pathlibModule() []entry {
	construct := func(_ *interpreter, a []Value) Value { return newFilePath(joinValues("", a[0].(tuple))) }
	return []entry{
		{"Path", "*parts", 0, construct},
		{"PosixPath", "*parts", 0, construct},
		{"Path.cwd", "", 0, func(*interpreter, []Value) Value { return newFilePath(workingFolder()) }},
		{"Path.home", "", 0, func(in *interpreter, _ []Value) Value { return newFilePath(in.expandUser("~")) }},
	}
}

func newFilePath(name string) filePath { return pathOfParts(filePath(name).split()) }

func pathOfParts(parts []string) filePath {
	if len(parts) == 0 {
		return "."
	} else if parts[0] == "/" {
		return filePath("/" + strings.Join(parts[1:], "/"))
	}
	return filePath(strings.Join(parts, "/"))
}

// split returns the parts, of which the first is "/" if the path is absolute.
func (p filePath) split() []string {
	parts := strings.Split(string(p), "/")
	if strings.HasPrefix(string(p), "/") {
		parts[0] = "/"
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" || part == "." })
}

func (filePath) typeName() string { return "pathlib.PosixPath" }

func (p filePath) fsPath() string { return string(p) }

func (p filePath) hashKey() any { return p }

func (p filePath) text(_ *interpreter, repr bool) string {
	if repr {
		return "PosixPath(" + literal.Repr(string(p)) + ")"
	}
	return string(p)
}

func (p filePath) binary(_ *interpreter, op string, other Value, reflected bool) Value {
	name, isText := toText(other)
	q, isPath := other.(filePath)
	switch {
	case op == "/" && isText && reflected:
		return newFilePath(joinPaths(name, string(p)))
	case op == "/" && isText:
		return newFilePath(joinPaths(string(p), name))
	case isPath && operatorOf(op) >= opLess && operatorOf(op) <= opNotEqual:
		return compareBy(operatorOf(op), slices.Compare(strings.Split(string(p), "/"), strings.Split(string(q), "/")), 0)
	case op == "==" || op == "!=":
		return op == "!="
	}
	return nil
}

func (p filePath) name() string {
	if p == "." {
		return ""
	}
	_, name := splitPath(string(p))
	return name
}

func (p filePath) parent() filePath {
	folder, _ := splitPath(string(p))
	return newFilePath(folder)
}

func (p filePath) suffix() string {
	name := p.name()
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && dot < len(name)-1 {
		return name[dot:]
	}
	return ""
}

func (p filePath) stem() string { return strings.TrimSuffix(p.name(), p.suffix()) }

func (p filePath) withName(name string) Value {
	if p.name() == "" || name == "" || name == "." || strings.Contains(name, "/") {
		raise(valueError, "Invalid name %s", literal.Repr(name))
	}
	return newFilePath(joinPaths(string(p.parent()), name))
}

func (p filePath) attribute(in *interpreter, name string) Value {
	switch name {
	case "name":
		return p.name()
	case "stem":
		return p.stem()
	case "suffix":
		return p.suffix()
	case "suffixes":
		return in.textList(p.suffixes())
	case "parts":
		return tuple(in.textList(p.split()).items)
	case "parent":
		return p.parent()
	case "parents":
		var all tuple
		for ; p.parent() != p; p = p.parent() {
			all = append(all, p.parent())
		}
		return all
	}
	return nil
}

func (p filePath) suffixes() (all []string) {
	for _, part := range strings.Split(strings.TrimLeft(p.name(), "."), ".")[1:] {
		if p.suffix() != "" {
			all = append(all, "."+part)
		}
	}
	return all
}

func (filePath) methods() []entry { return slices.Concat(purePathMethods(), pathSystemMethods()) }

func purePathMethods() []entry {
	return []entry{
		methodOf("as_posix", "", func(_ *interpreter, p filePath, _ []Value) Value { return string(p) }),
		methodOf("is_absolute", "", func(_ *interpreter, p filePath, _ []Value) Value { return p[0] == '/' }),
		methodOf("joinpath", "*parts", func(_ *interpreter, p filePath, a []Value) Value {
			return newFilePath(joinValues(string(p), a[0].(tuple)))
		}),
		methodOf("with_name", "name", func(_ *interpreter, p filePath, a []Value) Value { return p.withName(text(a[0])) }),
		methodOf("with_stem", "stem", func(_ *interpreter, p filePath, a []Value) Value { return p.withName(text(a[0]) + p.suffix()) }),
		methodOf("with_suffix", "suffix", func(_ *interpreter, p filePath, a []Value) Value {
			suffix := text(a[0])
			if suffix != "" && (suffix[0] != '.' || suffix == ".") {
				raise(valueError, "Invalid suffix %s", literal.Repr(suffix))
			}
			return p.withName(p.stem() + suffix)
		}),
		methodOf("relative_to", "other", func(_ *interpreter, p filePath, a []Value) Value {
			own, start := p.split(), filePath(text(a[0])).split()
			if len(own) < len(start) || !slices.Equal(own[:len(start)], start) || len(start) == 0 && p[0] == '/' {
				raise(valueError, "%s is not in the subpath of %s", literal.Repr(string(p)), literal.Repr(text(a[0])))
			}
			return pathOfParts(own[len(start):])
		}),
	}
}

func pathSystemMethods() []entry {
	simple := func(name string, f func(in *interpreter, path string) Value) entry {
		return methodOf(name, "", func(in *interpreter, p filePath, _ []Value) Value { return f(in, string(p)) })
	}
	glob := func(name, prefix string) entry {
		return methodOf(name, "pattern", func(in *interpreter, p filePath, a []Value) Value {
			g := globber{in: in, root: string(p), recursive: true, hidden: true, onlyFolders: true}
			return in.pathsIn(string(p), g.find(prefix+text(a[0])))
		})
	}
	return []entry{
		glob("glob", ""), glob("rglob", "**/"),
		simple("exists", func(in *interpreter, p string) Value { return in.stat(p) != nil }),
		simple("is_dir", func(in *interpreter, p string) Value { return in.isFolder(p) }),
		simple("is_file", func(in *interpreter, p string) Value { return in.isRegularFile(p) }),
		simple("is_symlink", func(_ *interpreter, p string) Value { return isLink(p) }),
		simple("iterdir", func(in *interpreter, p string) Value { return in.pathsIn(p, in.listFolder(p)) }),
		simple("absolute", func(_ *interpreter, p string) Value { return newFilePath(joinPaths(workingFolder(), p)) }),
		simple("resolve", func(_ *interpreter, p string) Value { return newFilePath(realPath(p)) }),
		simple("expanduser", func(in *interpreter, p string) Value { return newFilePath(in.expandUser(p)) }),
		simple("stat", func(in *interpreter, p string) Value { return in.statusOf(p) }),
		simple("read_bytes", func(in *interpreter, p string) Value {
			return in.callValue(in.attribute(in.openBinary(p, false), "read"))
		}),
		methodOf("write_bytes", "data", func(in *interpreter, p filePath, a []Value) Value {
			f := in.openBinary(string(p), true)
			count := in.callValue(in.attribute(f, "write"), a[0])
			f.exit(in)
			return count
		}),
		methodOf("mkdir", "* parents=False exist_ok=False", func(in *interpreter, p filePath, a []Value) Value {
			return in.makeFolder(string(p), in.truth(a[0]), in.truth(a[1]))
		}),
		methodOf("open", strings.TrimPrefix(openParams, "file "), func(in *interpreter, p filePath, a []Value) Value { return in.openFile(string(p), a) }),
		methodOf("read_text", "encoding?", func(in *interpreter, p filePath, a []Value) Value {
			return in.openText(string(p), "r", a[0], none{}).read(in, -1)
		}),
		methodOf("write_text", "data encoding?", func(in *interpreter, p filePath, a []Value) Value {
			return in.callValue(in.attribute(in.openText(string(p), "w", a[1], none{}), "write"), a[0])
		}),
	}
}

func (in *interpreter) pathsIn(folder string, names []string) *iterator {
	paths := &list{}
	for _, name := range names {
		in.allocate(1, len(folder)+len(name))
		in.push(paths, newFilePath(joinPaths(folder, name)))
	}
	return in.iterator(paths)
}
