package kernel

import (
	"maps"
	"slices"
	"strings"
)

// Member is a name in a C struct, with the number of subscripts that it takes.
type Member struct {
	Name       string
	Subscripts int
	TypeName   string // the last word of its type, such as "float" or "point"
}

// Members returns the members of the struct that a name in a C source seems to
// stand for. OpenCL has no way to ask for them, so they are guessed from the
// source, and a probe kernel then gets each one's type and offset from the compiler.
func Members(source, name string) []Member {
	tokens := scan(source)
	all, bodies := declarations(tokens), macros(tokens)
	for range 16 { // typedefs of typedefs
		name = name[strings.LastIndex(name, " ")+1:]
		defines := func(d *declaration) bool { return !d.function && slices.Contains(d.names, name) }
		i := slices.IndexFunc(all, func(d *declaration) bool { return defines(d) && at(d.tokens, d.rest) == "{" && has(d.head(), "struct") })
		if i >= 0 {
			open := len(all[i].head())
			return members(all[i].tokens[open+1 : max(closing(all[i].tokens, open), open+1)])
		}
		alias := words(bodies[name])
		i = slices.IndexFunc(all, func(d *declaration) bool { return defines(d) && d.tokens[0].text == "typedef" })
		if i >= 0 {
			alias = slices.DeleteFunc(words(all[i].tokens), func(word string) bool { return word == name })
		}
		if len(alias) == 0 {
			break
		}
		name = alias[len(alias)-1]
	}
	return nil
}

func members(body []token) []Member {
	var all []Member
	var m Member
	for i := 0; i < len(body); i++ {
		switch t := body[i]; {
		case t.text == "__attribute__" && i+1 < len(body):
			i = closing(body, i+1)
		case t.text == "[":
			m.Subscripts++
			i = closing(body, i)
		case t.text == ",":
			all, m = append(all, m), Member{TypeName: m.TypeName}
		case t.text == ";":
			all, m = append(all, m), Member{}
		case t.kind != tokenWord:
			return nil // a pointer, a bit field or a struct within
		case m.Name != "":
			m.TypeName, m.Name = m.Name, t.text
		default:
			m.Name = t.text
		}
	}
	return all
}

// Texel returns what Param.Texel says of a kernel's image: how the calls that name
// it treat it, or else how all calls outside other kernels treat theirs.
func Texel(source, kernel, image string) byte {
	var tokens []token
	for _, d := range declarations(scan(source)) {
		if head := d.head(); has(head, kernel) || !has(head, "kernel", "__kernel", "KERNEL") {
			tokens = append(tokens, d.tokens...)
		}
	}
	for _, body := range macros(scan(source)) {
		tokens = append(tokens, body...)
	}
	named, all := map[byte]bool{}, map[byte]bool{}
	for i := 2; i < len(tokens); i++ {
		if verb, suffix, _ := strings.Cut(tokens[i-2].text, "_image"); (verb == "read" || verb == "write") && suffix != "" {
			letter := strings.Replace(suffix, "h", "f", 1)[0]
			all[letter] = true
			if tokens[i].text == image {
				named[letter] = true
			}
		}
	}
	if len(named) == 0 {
		named = all
	}
	if len(named) != 1 {
		return 0
	}
	return slices.Collect(maps.Keys(named))[0]
}
