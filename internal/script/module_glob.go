package script

import (
	"regexp"
	"strings"
)

func globModule() []entry {
	const params = "pathname * root_dir? recursive=False include_hidden=False"
	glob := func(in *interpreter, a []Value) Value {
		g := globber{in: in, root: text(orElse(a[1], "")), recursive: in.truth(a[2]), hidden: in.truth(a[3])}
		return in.textList(g.find(text(a[0])))
	}
	return []entry{
		{"glob", params, 0, glob},
		{"iglob", params, 0, func(in *interpreter, a []Value) Value { return in.iterator(glob(in, a)) }},
		{"escape", "pathname", 0, func(_ *interpreter, a []Value) Value {
			return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(text(a[0]))
		}},
	}
}

// globber finds the paths that match a pattern, in the order of their names. Python's come in the file system's order.
type globber struct {
	in                *interpreter
	root              string // that the paths are relative to
	recursive, hidden bool
	// onlyFolders is set if a last ** gives no files, as in pathlib.
	onlyFolders bool
}

func (g globber) find(pattern string) []string {
	if pattern == "" {
		return nil
	}
	found, parts := []string{""}, strings.Split(pattern, "/")
	if parts[0] == "" {
		found, parts = []string{"/"}, parts[1:]
	}
	for i, part := range parts {
		var next []string
		for _, folder := range found {
			next = append(next, g.within(folder, part, i < len(parts)-1)...)
			checkLength(len(next))
		}
		found = next
	}
	if len(found) > 0 && found[0] == "" && !g.onlyFolders {
		return found[1:]
	}
	return found
}

// within returns the paths in one folder that match one part of a pattern.
func (g globber) within(folder, part string, leadsOn bool) (found []string) {
	switch {
	case part == "**" && g.recursive:
		return g.descend(folder, leadsOn || g.onlyFolders, []string{joinPaths(folder, "")})
	case !strings.ContainsAny(part, "*?["):
		if path := joinPaths(folder, part); g.in.stat(joinPaths(g.root, path)) != nil || isLink(joinPaths(g.root, path)) {
			return []string{path}
		}
		return nil
	}
	matches := wildcard(part).MatchString
	for _, name := range g.names(folder, strings.HasPrefix(part, ".")) {
		if path := joinPaths(folder, name); matches(name) && (!leadsOn || g.in.isFolder(joinPaths(g.root, path))) {
			found = append(found, path)
		}
	}
	return found
}

func (g globber) names(folder string, hidden bool) (names []string) {
	all, _ := g.in.readFolder(joinPaths(joinPaths(g.root, folder), ".")) // as in Python, a folder that cannot be read has nothing
	for _, name := range all {
		if hidden || g.hidden || name[0] != '.' {
			names = append(names, name)
		}
	}
	return names
}

func (g globber) descend(folder string, onlyFolders bool, found []string) []string {
	for _, name := range g.names(folder, false) {
		path := joinPaths(folder, name)
		whole := joinPaths(g.root, path)
		isFolder := g.in.isFolder(whole) && (!g.onlyFolders || !isLink(whole))
		if isFolder || !onlyFolders {
			checkLength(len(found))
			found = append(found, path)
		}
		if isFolder {
			found = g.descend(path, onlyFolders, found)
		}
	}
	return found
}

// wildcard compiles a pattern of the shell's for one name.
func wildcard(pattern string) *regexp.Regexp {
	pieces := regexp.MustCompile(`(?s)\[!\]?[^\]]*\]|\[\]?[^\]]*\]|.`)
	expression := pieces.ReplaceAllStringFunc(pattern, func(piece string) string {
		switch {
		case piece == "*":
			return ".*"
		case piece == "?":
			return "."
		case len(piece) < 3 || piece[0] != '[' || piece == "[!]":
			return regexp.QuoteMeta(piece)
		}
		members, negated := strings.CutPrefix(piece[1:len(piece)-1], "!")
		return map[bool]string{false: "[", true: "[^"}[negated] + regexp.QuoteMeta(members) + "]"
	})
	return must(regexp.Compile("(?s)^" + expression + "$"))
}
