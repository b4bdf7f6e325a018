package engine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/store"
)

// Selection says which members of an archive are converted, and under what names. The zero value keeps all as they are.
type Selection struct {
	// A member is kept if it matches any of Select, or there are none, and none of Exclude.
	Select, Exclude []Glob
	Renames         []Rename
}

// IsZero reports whether the selection changes nothing.
func (s Selection) IsZero() bool { return len(s.Select)+len(s.Exclude)+len(s.Renames) == 0 }

// Glob is a pattern for a whole name, as Python's fnmatch has them: * and ? match dots and slashes too.
type Glob struct {
	text    string
	pattern *regexp.Regexp
}

// ParseGlob reads a pattern.
func ParseGlob(text string) (Glob, error) {
	translated := regexp.MustCompile(`(?s)\[!?\]?[^\]]*\]|.`).ReplaceAllStringFunc(text, func(item string) string {
		switch {
		case item == "*":
			return ".*"
		case item == "?":
			return "."
		case len(item) < 3 || item[0] != '[':
			return regexp.QuoteMeta(item)
		}
		set, negated := strings.CutPrefix(item[1:len(item)-1], "!")
		if negated {
			return "[^" + regexp.QuoteMeta(set) + "]"
		}
		return "[" + regexp.QuoteMeta(set) + "]"
	})
	pattern, err := regexp.Compile("(?s)^" + translated + "$")
	if err != nil {
		return Glob{}, fmt.Errorf("%q is no pattern such as 'model.layers.[0-3].*'", text)
	}
	return Glob{text, pattern}, nil
}

// matches also takes the name that the pattern spells, as "w[0]" may be one.
func (g Glob) matches(name string) bool { return name == g.text || g.pattern.MatchString(name) }

// Rename replaces every match of a regular expression in a name.
type Rename struct {
	pattern     *regexp.Regexp
	replacement string
}

// ParseRename reads REGEXP=NEW. In NEW, \1 or $1 stands for what the first group has matched.
func ParseRename(text string) (Rename, error) {
	at := strings.LastIndexByte(text, '=')
	if at < 1 {
		return Rename{}, fmt.Errorf("%q is not of the form REGEXP=NEW", text)
	}
	pattern, err := regexp.Compile(text[:at])
	if err != nil {
		return Rename{}, err
	}
	// Go would take $1_x for a group called "1_x", and a group that is not there for nothing.
	reference := regexp.MustCompile(`[\\$](\d+)|\\g<(\w+)>|\$\{(\w+)\}|\$`)
	replacement := reference.ReplaceAllStringFunc(text[at+1:], func(item string) string {
		group := strings.Join(reference.FindStringSubmatch(item)[1:], "")
		if group == "" {
			return "$$"
		}
		var number int
		if _, isName := fmt.Sscan(group, &number); isName == nil && number > pattern.NumSubexp() || isName != nil && pattern.SubexpIndex(group) < 0 {
			err = fmt.Errorf("%q has no group %s", pattern, group)
		}
		return "${" + group + "}"
	})
	return Rename{pattern, replacement}, err
}

// pick returns the members that are kept.
func (s Selection) pick(members []*store.Member) ([]*store.Member, error) {
	for _, g := range slices.Concat(s.Select, s.Exclude) {
		if !slices.ContainsFunc(members, func(m *store.Member) bool { return g.matches(m.Key) }) {
			return nil, errs.WithHint(fmt.Errorf("no member matches %q", g.text), "a pattern must match the whole name; 'gpuarr info' lists the names")
		}
	}
	kept := slices.DeleteFunc(slices.Clone(members), func(m *store.Member) bool {
		matches := func(g Glob) bool { return g.matches(m.Key) }
		return len(s.Select) > 0 && !slices.ContainsFunc(s.Select, matches) || slices.ContainsFunc(s.Exclude, matches)
	})
	if len(kept) == 0 && len(members) > 0 {
		return nil, errors.New("--exclude leaves no member")
	}
	return kept, nil
}

// names returns the new name of each member.
func (s Selection) names(members []*store.Member) ([]string, error) {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Key
	}
	if len(s.Renames) == 0 {
		return names, nil
	}
	for _, r := range s.Renames {
		if !slices.ContainsFunc(names, r.pattern.MatchString) {
			return nil, fmt.Errorf("--rename: no member matches '%v'", r.pattern)
		}
		for i, name := range names {
			names[i] = r.pattern.ReplaceAllString(name, r.replacement)
		}
	}
	owners := make(map[string]string, len(names))
	for i, name := range names {
		if other, taken := owners[name]; taken {
			return nil, fmt.Errorf("--rename: %.100q and %.100q would both be called %.100q", other, members[i].Key, name)
		} else if name == "" && members[i].Key != "" {
			return nil, fmt.Errorf("--rename: %.100q would have no name", members[i].Key)
		}
		owners[name] = members[i].Key
	}
	return names, nil
}
