package cuda

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"gpuarr/internal/kernel"
)

const reportSpills = "--ptxas-options=--verbose"

// readLog takes from a compiler's log what gpuarr asked for, and drops the messages that a user can do nothing about.
func (out *output) readLog(log string) {
	if log == "" {
		return
	}
	out.spills = map[string]int{}
	for _, m := range regexp.MustCompile(`Function properties for (\S+)\n.* (\d+) bytes spill stores`).FindAllStringSubmatch(log, -1) {
		out.spills[m[1]], _ = strconv.Atoi(m[2])
	}
	log = regexp.MustCompile(`(?m)^(ptxas +(info|\.) .*|.* bytes spill loads)\n?`).ReplaceAllString(log, "")
	messages := slices.DeleteFunc(strings.Split(log, "\n\n"), func(message string) bool {
		_, rest, isSkipped := strings.Cut(message, kernel.SkippedMark)
		if header, _, _ := strings.Cut(rest, "\n"); isSkipped && !slices.Contains(out.skipped, header) {
			out.skipped = append(out.skipped, header)
		}
		isStandIns := strings.Contains(message, "<host ") && !strings.Contains(message, "error")
		return isSkipped || isStandIns || strings.HasPrefix(message, "Remark:")
	})
	out.log = strings.TrimSpace(strings.Join(messages, "\n\n"))
}

// errors returns those in the log.
func (out *output) errors() (all []kernel.Message) {
	var (
		start      = regexp.MustCompile(`^(.*)\((\d+)\): (?:catastrophic )?error`)
		context    = regexp.MustCompile(`(?m)^(.*)\((\d+)\): here|at line (\d+)(?: of (.*))?$`)
		unresolved = regexp.MustCompile(`Unresolved extern function '(\S+)'`)
	)
	for text := range strings.SplitSeq(out.log, "\n\n") {
		m := kernel.Message{Text: text}
		add := func(file, line string) {
			if file == "" {
				file = m.Places[0].File
			}
			number, _ := strconv.Atoi(line)
			m.Places = append(m.Places, kernel.Place{File: file, Line: number})
		}
		if found := unresolved.FindStringSubmatch(text); found != nil {
			name := demangle.Filter(found[1], demangle.NoParams, demangle.NoTemplateParams)
			m.Unresolved = kernel.BaseName(name)
			if strings.Contains(name, "operator") {
				m.Unresolved = "operator"
			}
		} else if found := start.FindStringSubmatch(text); found != nil && found[1] != "" {
			add(found[1], found[2])
			for _, found := range context.FindAllStringSubmatch(text, -1) {
				add(found[1]+found[4], found[2]+found[3])
			}
		} else if !strings.Contains(text, "error") && !strings.Contains(text, "fatal") || strings.Contains(text, "detected in the compilation") {
			continue
		}
		all = append(all, m)
	}
	return all
}
