package kernel

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpuarr/internal/units"
)

//go:embed preludes
var preludes embed.FS

func prelude(name string) string {
	text, _ := preludes.ReadFile("preludes/" + name) // a missing file shows as an undefined name
	return string(text)
}

// Unit is one source as a compiler gets it: after its prelude and its defines,
// with the user's headers written into it. Its text is therefore all that a cache
// needs to look at, and no driver's own cache can miss an edited header.
type Unit struct {
	Name string
	Text string
	// Open is set if the compiler must find some of the user's headers itself.
	Open bool
}

// Units returns the sources for a compiler of CUDA or OpenCL.
func (p *Program) Units(language Dialect) []Unit {
	all := make([]Unit, len(p.Files))
	for i, f := range p.Files {
		all[i] = Unit{Name: f.Name, Text: f.Text}
		if !p.Generated {
			all[i] = p.unit(f, language)
		}
	}
	return all
}

// Folders returns where the compiler should look for the headers of an Open unit.
func (p *Program) Folders(u Unit) []string {
	return slices.Concat([]string{filepath.Dir(u.Name)}, p.Includes)
}

// WithoutLineMarks returns the unit's text for a compiler that ignores its #line
// marks, and a function that puts the user's files and lines into that compiler's log.
func (u Unit) WithoutLineMarks() (text string, locate func(log string) string) {
	mark := regexp.MustCompile(`^#line (\d+) "(.*)"$`)
	lines := strings.Split(u.Text, "\n")
	places := make([]string, len(lines))
	file, next := u.Name, 1
	for i, line := range lines {
		places[i] = fmt.Sprint(file, ":", next)
		next++
		if m := mark.FindStringSubmatch(line); m != nil {
			next, _ = strconv.Atoi(m[1])
			file, lines[i] = m[2], ""
		}
	}
	// The text goes by a name of the compiler's making, such as <kernel>; any other is a header.
	place := regexp.MustCompile(`(?m)(?:<[a-z ]+>|\S+\.cl|^):(\d+):`)
	return strings.Join(lines, "\n"), func(log string) string {
		return place.ReplaceAllStringFunc(log, func(found string) string {
			if n, _ := strconv.Atoi(place.FindStringSubmatch(found)[1]); n >= 1 && n <= len(places) {
				return places[n-1] + ":"
			}
			return found
		})
	}
}

// Past this size, headers that include one another are left to the compiler.
const maxUnit = 16 * units.MiB

type unitWriter struct {
	Unit
	strings.Builder
	program  *Program
	language Dialect
	stack    []string        // the files being written
	done     map[string]bool // headers that were certainly included, and have a guard against a second time
	once     map[string]int  // numbers for the guards that stand for #pragma once
}

func (p *Program) unit(f File, language Dialect) Unit {
	w := &unitWriter{Unit: Unit{Name: f.Name}, program: p, language: language, done: map[string]bool{}, once: map[string]int{}}
	w.Open = slices.ContainsFunc(p.Options, func(o string) bool { return strings.HasPrefix(o, "-I") || strings.Contains(o, "-include") })
	if p.Dialect == CLUDA {
		own := map[Dialect]string{CUDA: "cluda_cuda.h", OpenCL: "cluda_opencl.h"}[language]
		w.WriteString(lineMark(1, "cluda.h") + prelude(own) + prelude("cluda.h") + prelude("constants.h"))
	}
	w.WriteString(lineMark(1, "command line"))
	for _, define := range p.Defines {
		name, value, given := strings.Cut(define, "=")
		if !given {
			value = "1"
		}
		fmt.Fprintf(w, "#define %s %s\n", name, strings.ReplaceAll(value, "\n", " "))
	}
	w.file(f, true)
	w.Text = w.String()
	return w.Unit
}

func lineMark(line int, name string) string {
	return fmt.Sprintf("#line %d \"%s\"\n", line, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ").Replace(name))
}

// file writes a source or a header. certain says that no #if stands around it.
func (w *unitWriter) file(f File, certain bool) {
	id, _ := filepath.Abs(f.Name)
	if w.done[id] || slices.Contains(w.stack, id) {
		return
	}
	w.stack = append(w.stack, id)
	defer func() { w.stack = w.stack[:len(w.stack)-1] }()
	tokens := scan(f.Text)
	depth := 0
	if isGuarded(tokens) {
		depth, w.done[id] = -1, certain
	}
	if slices.ContainsFunc(tokens, isPragmaOnce) {
		if w.once[id] == 0 {
			w.once[id] = len(w.once) + 1
		}
		w.done[id] = certain
		fmt.Fprintf(w, "#ifndef GPUARR_ONCE_%d\n#define GPUARR_ONCE_%[1]d\n", w.once[id])
		defer w.WriteString("#endif\n")
	}
	w.WriteString(lineMark(1, f.Name))
	written, shifted := 0, false
	for _, t := range tokens {
		name, rest := t.directive()
		w.Open = w.Open || has(rest, "__has_include")
		switch name {
		case "if", "ifdef", "ifndef":
			depth++
		case "endif":
			depth--
		}
		// A line mark in a branch that is not taken is skipped, so each later branch needs its own.
		remark := shifted && (name == "else" || name == "elif" || name == "endif")
		if name != "include" && !remark && !isPragmaOnce(t) {
			continue
		}
		w.WriteString(f.Text[written:t.at])
		if remark || name == "include" && !w.include(f, rest, certain && depth <= 0) {
			w.WriteString(t.text)
		}
		written, shifted = min(t.end()+1, len(f.Text)), true
		w.WriteString("\n" + lineMark(strings.Count(f.Text[:t.end()], "\n")+2, f.Name))
	}
	w.WriteString(f.Text[written:] + "\n\n")
}

func isPragmaOnce(t token) bool {
	name, rest := t.directive()
	return name == "pragma" && len(rest) == 1 && rest[0].text == "once"
}

// isGuarded reports whether a whole file stands between #ifndef X, #define X and #endif.
func isGuarded(tokens []token) bool {
	if len(tokens) < 3 {
		return false
	}
	first, tested := tokens[0].directive()
	second, defined := tokens[1].directive()
	if first != "ifndef" || second != "define" || len(tested) == 0 || len(defined) == 0 || tested[0].text != defined[0].text {
		return false
	}
	depth := 0
	for i, t := range tokens {
		switch name, _ := t.directive(); {
		case strings.HasPrefix(name, "if"):
			depth++
		case depth == 1 && (name == "endif" || name == "else" || name == "elif"):
			return name == "endif" && i == len(tokens)-1
		case name == "endif":
			depth--
		}
	}
	return false
}

// include writes what an #include stands for, or reports false to leave that to the compiler.
func (w *unitWriter) include(from File, target []token, certain bool) bool {
	name, quoted := includedName(target)
	if name == "" || w.Len() > maxUnit {
		w.Open = true
		return false
	}
	if name == "cluda.h" && w.program.Dialect != CUDA && w.program.Dialect != OpenCL {
		return true
	}
	beside, folders := []string{filepath.Dir(from.Name)}, w.program.Includes
	isOthers := isSystemHeader(name) || startsWithAny(name, deviceHeaders) || startsWithAny(name, libraryHeaders)
	switch {
	case filepath.IsAbs(name):
		folders = []string{"/"}
	case quoted:
		folders = slices.Concat(beside, folders, []string{"."})
	case !isOthers:
		folders = slices.Concat(folders, beside) // as with the usual -I.
	}
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if isOthers && w.language == CUDA && isToolkit(folder) {
			w.Open = w.Open || startsWithAny(name, deviceHeaders)
			continue
		}
		if data, err := os.ReadFile(path); err == nil {
			w.file(File{path, Text(data)}, certain)
			return true
		}
	}
	return false
}

// isToolkit reports whether a folder holds CUDA's or the system's own headers, as one that a Makefile names often does.
func isToolkit(folder string) bool {
	return slices.ContainsFunc([]string{"cuda_runtime.h", "stdio.h", "cuda/std/version"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}
