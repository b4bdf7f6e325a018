package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gpuarr/internal/errs"
)

// Pattern names a series of numbered outputs.
type Pattern struct {
	dir, before, after string // after may go on into further folders
	width              int    // zero to fit the last number
}

// ParsePattern reads a path with one {} or {:05} in it.
func ParsePattern(text string) (Pattern, error) {
	places := regexp.MustCompile(`\{(?::0?(\d\d?)d?)?\}`).FindAllStringSubmatchIndex(text, -1)
	if len(places) != 1 {
		return Pattern{}, errors.New("the pattern needs exactly one {} for the number of each piece")
	}
	at := places[0]
	p := Pattern{after: text[at[1]:]}
	p.dir, p.before = filepath.Split(text[:at[0]])
	if at[2] >= 0 {
		p.width, _ = strconv.Atoi(text[at[2]:at[3]]) // the expression matched digits
	}
	return p, nil
}

// Names returns the first count names. It refuses if other files fit the
// pattern, since whoever collects the series later would take them in too.
func (p Pattern) Names(count int) ([]string, error) {
	width := p.width
	if width == 0 {
		width = len(strconv.Itoa(count - 1))
	}
	names, ours := make([]string, count), make(map[string]bool, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s%s%0*d%s", p.dir, p.before, width, i, p.after)
		ours[names[i]] = true
	}
	for _, name := range p.existing(names[0]) {
		if !ours[name] {
			return nil, errs.WithHint(fmt.Errorf("%s fits the pattern but would not be replaced, so it would pass for a piece", name),
				"remove the old pieces, or choose another pattern")
		}
	}
	return names, nil
}

// existing returns the files, or the members of an archive, that fit the pattern, given one name that does.
func (p Pattern) existing(sample string) (names []string) {
	number := func(name, before, after string) (string, bool) {
		rest, starts := strings.CutPrefix(name, before)
		digits, ends := strings.CutSuffix(rest, after)
		return digits, starts && ends && digits != "" && strings.Trim(digits, "0123456789") == ""
	}
	n, _ := OutputName(sample)
	if n.HasMember && len(n.Path) < len(p.dir+p.before) {
		if !contentFormat(n.Path).IsArchive() {
			return nil
		}
		var inputs Inputs
		defer inputs.Close()
		listing, _ := inputs.List(n.Path) // a bad archive is reported when a piece is added
		for _, m := range listing.Members {
			if _, fits := number(m.Name(), p.dir+p.before, p.after); fits {
				names = append(names, m.Name())
			}
		}
		return names
	}
	entries, _ := os.ReadDir(p.dir + ".") // a missing folder is reported when a piece is added
	path := strings.TrimSuffix(p.after, sample[len(n.Path):])
	suffix, _, _ := strings.Cut(path, "/")
	for _, entry := range entries {
		if digits, fits := number(entry.Name(), p.before, suffix); fits && exists(p.dir+p.before+digits+path) {
			names = append(names, p.dir+p.before+digits+p.after)
		}
	}
	return names
}
