package kernel

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// A declaration that does not compile is cut down, in a way that can only cause another error, and never another result:
// a function or a class keeps its forward declaration, so the compiler itself says if a kernel needs the rest.

// Message is one of a compiler's errors.
type Message struct {
	Text   string
	Places []Place // where it is, and then what led there
	// Unresolved names the function that has no definition, if that is the error.
	Unresolved string
}

// Place is a line of a user's file.
type Place struct {
	File string
	Line int
}

type repairer struct {
	lines   map[Place][]*declaration // those on each, a class before its members
	history [][]blamed               // the errors of each round
	broken  []Signature
}

// blamed is an error, and a declaration that it may be in.
type blamed struct {
	Message
	*declaration
}

// Repair cuts down what a compiler's errors are in, and reports whether there is anything new to compile.
// Unless it is tolerant, it only takes away gpuarr's own stand-ins.
func (s *Slice) Repair(messages []Message, tolerant bool) bool {
	var round []blamed
	for _, m := range messages {
		for _, d := range s.blame(m) {
			round = append(round, blamed{m, d})
		}
	}
	s.repairer.history = append(s.repairer.history, round)
	changed, seen := false, map[*declaration]bool{}
	for _, b := range round {
		if b.declaration != nil && !seen[b.declaration] && !s.isKernel(b.declaration) {
			seen[b.declaration] = true
			changed = s.dropStandIns(b) || tolerant && s.cutDown(b.declaration, b.Text, seen) || changed
		}
	}
	// An error in a kernel may follow from another, so kernels go last.
	return changed || tolerant && !s.chosen && s.dropKernels(round)
}

// blame returns the declarations that an error may be in, or one nil.
func (s *Slice) blame(m Message) (found []*declaration) {
	if s.repairer.lines == nil {
		s.indexLines()
	}
	for _, d := range s.wanted {
		if m.Unresolved != "" && s.state[d] != gone && s.needs(d)[m.Unresolved] {
			found = append(found, d)
		}
	}
	for i := 0; i < len(m.Places) && found == nil; i++ {
		for _, d := range s.repairer.lines[m.Places[i]] {
			if s.state[d] != gone {
				found = append(slices.DeleteFunc(found, func(other *declaration) bool { return other == d.container }), d)
			}
		}
	}
	if found == nil {
		return []*declaration{nil}
	}
	return found
}

// needs returns the words that some declarations lead to.
func (s *Slice) needs(roots ...*declaration) wordSet {
	kept := s.used
	defer func() { s.used = kept }()
	s.reach(roots, nil)
	return s.used
}

func (s *Slice) indexLines() {
	mark := regexp.MustCompile(`^#line (\d+) "(.*)"\n`)
	var (
		starts []int
		places []Place
		next   Place
		offset int
	)
	for line := range strings.Lines(string(s.text)) {
		starts, places = append(starts, offset), append(places, next)
		offset, next.Line = offset+len(line), next.Line+1
		if m := mark.FindStringSubmatch(line); m != nil {
			next.File = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(m[2])
			next.Line, _ = strconv.Atoi(m[1])
		}
	}
	s.repairer.lines = map[Place][]*declaration{}
	var index func([]*declaration)
	index = func(all []*declaration) {
		for _, d := range all {
			first, last := sort.SearchInts(starts, d.tokens[0].at+1)-1, sort.SearchInts(starts, d.tokens[len(d.tokens)-1].end())-1
			for _, place := range places[first : last+1] {
				s.repairer.lines[place] = append(s.repairer.lines[place], d)
			}
			index(d.members)
		}
	}
	index(s.all)
}

func (s *Slice) isStandIn(d *declaration) bool { return d.tokens[0].at < s.ownEnd }

// dropStandIns takes away a stand-in that fails, or those whose names a user's declaration wants for itself.
func (s *Slice) dropStandIns(b blamed) (changed bool) {
	rivals := []*declaration{b.declaration}
	if containsAny(b.Text, "redeclaration", "already been", "incompatible with", "conflicts with") {
		for _, name := range b.names {
			rivals = append(rivals, s.named[name]...)
		}
	}
	for _, d := range rivals {
		if s.isStandIn(d) && d.container == nil && s.state[d] != gone {
			s.drop(d)
			changed = true
		}
	}
	return changed
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// cutDown takes one step from a whole declaration to none, if that is safe. seen are those that had their step in this round.
func (s *Slice) cutDown(d *declaration, message string, seen map[*declaration]bool) bool {
	// No kernel can use a declaration for a type that is not there, or for the host alone.
	unusable := containsAny(message, "is undefined", "has no member", "namespace name", "not a template", "incomplete type", "__host__")
	isClass := d.rest > 0 && !d.function && d.tokens[len(d.tokens)-2].text == "}" && !has(d.head(), "enum", "typedef")
	switch {
	case s.state[d] == whole && d.rest > 0 && (d.function || isClass):
		s.keepForward(d)
		return true
	case d.container != nil && (!d.function && !has(d.tokens, "static", "using", "typedef", "static_assert") || has(d.head(), "virtual")):
		// The class would be laid out differently without it.
		if seen[d.container] {
			return false
		}
		seen[d.container] = true
		return s.cutDown(d.container, message, seen)
	case d.macro && s.marks.in(d.tokens):
		// It may bring overloads for other types too, unless the missing type is its own argument.
		unusable = unusable && slices.ContainsFunc(d.tokens, func(t token) bool { return t.text == ":" || strings.Contains(message, `"`+t.text+`"`) })
	case d.function && (s.marks.in(d.tokens) || d.container != nil), isSpecialization(d):
	case d.container != nil:
		unusable = true
	default:
		unusable = d.function || !s.hidesAnother(d)
	}
	if unusable {
		s.drop(d)
	}
	return unusable
}

// hidesAnother reports whether a name would mean something else without a declaration.
func (s *Slice) hidesAnother(d *declaration) bool {
	return slices.ContainsFunc(d.names, func(name string) bool {
		return slices.ContainsFunc(s.named[name], func(other *declaration) bool {
			return s.state[other] != gone && !s.isStandIn(other) && !other.function && other.scope != d.scope
		})
	})
}

// keepForward leaves a forward declaration.
func (s *Slice) keepForward(d *declaration) {
	s.state[d] = forward
	last := d.tokens[len(d.tokens)-1]
	s.blank(d.tokens[d.rest], last)
	s.text[last.at] = ';'
	var forget func([]*declaration)
	forget = func(members []*declaration) {
		for _, m := range members {
			s.state[m] = gone
			forget(m.members)
		}
	}
	forget(d.members)
	// A function of internal linkage needs a definition even if only dead code calls it.
	for _, t := range d.head() {
		if t.text == "static" && d.container == nil || has([]token{t}, "inline", "__inline__", "__forceinline__", "final") {
			blank(s.text, t)
		}
	}
	// A member that is defined outside its class cannot be declared there.
	name := slices.IndexFunc(d.head(), func(t token) bool { return t.text == d.name() })
	if d.function && (at(d.tokens, name-1) == ":" || at(d.tokens, name-1) == "~" && d.container == nil) && !isSpecialization(d) {
		s.drop(d)
	}
}

// dropKernels takes away the kernels with errors, unless none would be left.
func (s *Slice) dropKernels(round []blamed) bool {
	failing := map[*declaration]bool{}
	for _, b := range round {
		failing[b.declaration] = true
	}
	left := slices.DeleteFunc(slices.Clone(s.wanted), func(d *declaration) bool { return s.state[d] == gone })
	sound := func(d *declaration) bool { return !failing[d] && (d.rest > 0 || d.macro) }
	if !slices.ContainsFunc(left, sound) {
		return false
	}
	changed := false
	for _, d := range left {
		if !failing[d] {
			continue
		}
		reason, _, _ := strings.Cut(s.causes(d), "\n")
		if d.rest > 0 || d.macro {
			name := cmp.Or(d.name(), d.tokens[0].text)
			s.repairer.broken = append(s.repairer.broken, Signature{Name: name, Unusable: "it does not compile: " + reason})
		}
		s.drop(d)
		changed = true
	}
	return changed
}

// Broken returns the kernels that were left out, each with its reason.
func (s *Slice) Broken() []Signature { return s.repairer.broken }

// Causes returns the errors that kept the wanted kernels from compiling, as a log.
func (s *Slice) Causes() string { return s.causes(s.wanted...) }

// causes returns the first errors in some kernels and in what they name, or else the last errors.
func (s *Slice) causes(kernels ...*declaration) string {
	needed := s.needs(kernels...)
	matters := func(b blamed) bool {
		d := b.declaration
		if d == nil || s.isKernel(d) {
			return d == nil || slices.Contains(kernels, d)
		}
		isNamed := slices.ContainsFunc(d.names, func(name string) bool { return needed[name] || name == "operator" })
		return isNamed && !s.isStandIn(d) && s.isBlamedLast(d)
	}
	var texts []string
	for i, round := range s.repairer.history {
		for _, b := range round {
			isLast := i == len(s.repairer.history)-1
			if (matters(b) || isLast && texts == nil && !slices.ContainsFunc(round, matters)) && !slices.Contains(texts, b.Text) {
				texts = append(texts, b.Text)
			}
		}
	}
	const most = 20
	return strings.Join(texts[:min(len(texts), most)], "\n\n")
}

// isBlamedLast reports whether the latest errors are in a declaration, or mention it, or something else that was cut down and names it.
func (s *Slice) isBlamedLast(d *declaration) bool {
	for _, b := range s.repairer.history[len(s.repairer.history)-1] {
		if b.declaration == d || b.Unresolved == "" && s.state[d] != whole && !d.function || slices.ContainsFunc(d.names, func(name string) bool {
			return b.Unresolved == name || strings.Contains(b.Text, name)
		}) {
			return true
		}
	}
	return false
}
