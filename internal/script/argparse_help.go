package script

import (
	"fmt"
	"slices"
	"strings"
)

// The help of an argumentParser, laid out as by Python 3.12 for 80 columns.

const helpWidth, helpColumn = 78, 24

type helpSection struct{ title, description string }

// wrap fills lines of some width with words.
func wrap(words []string, width int) (lines []string) {
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && len([]rune(lines[last]+" "+word)) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// placeholders returns how an argument's words are shown.
func (a *argument) placeholders(in *interpreter) string {
	name := func(i int) string {
		switch names, several := sequence(a.metavar); {
		case several:
			return text(names[min(i, len(names)-1)])
		case !isNone(a.metavar):
			return text(a.metavar)
		case !isNone(a.choices):
			return "{" + in.joinedText(a.choices, ",") + "}"
		case a.flags != nil:
			return strings.ToUpper(a.dest)
		}
		return a.dest
	}
	switch a.nargs {
	case "?":
		return "[" + name(0) + "]"
	case "*":
		return "[" + name(0) + " ...]"
	case "+":
		return name(0) + " [" + name(1) + " ...]"
	}
	count, _ := a.counts()
	names := make([]string, checkLength(count))
	for i := range names {
		names[i] = name(i)
	}
	return strings.Join(names, " ")
}

func (p *argumentParser) shown() []*argument {
	return slices.DeleteFunc(slices.Clone(p.arguments), func(a *argument) bool { return a.help == suppress })
}

func (p *argumentParser) usageText(in *interpreter) string {
	if !isNone(p.usage) {
		return "usage: " + strings.ReplaceAll(text(p.usage), "%(prog)s", p.prog) + "\n"
	}
	var options, positionals []string
	var last *exclusiveGroup
	for _, a := range p.shown() {
		if a.flags == nil {
			positionals = append(positionals, a.placeholders(in))
			continue
		}
		part := strings.TrimSpace(a.flags[0] + " " + a.placeholders(in))
		if a.action == booleanOptional {
			part = strings.Join(a.flags, " | ")
		}
		switch {
		case a.exclusive != nil && a.exclusive == last:
			group := options[len(options)-1]
			options, part = options[:len(options)-1], group[:len(group)-1]+" | "+part+group[len(group)-1:]
		case a.exclusive != nil && a.exclusive.required:
			part = "(" + part + ")"
		case !a.required:
			part = "[" + part + "]"
		}
		options, last = append(options, part), a.exclusive
	}
	start := "usage: " + p.prog + " "
	lines := wrap(slices.Concat(options, positionals), helpWidth-len(start))
	if len(lines) > 1 {
		lines = slices.Concat(wrap(options, helpWidth-len(start)), wrap(positionals, helpWidth-len(start)))
	}
	return strings.TrimSpace(start+strings.Join(lines, "\n"+strings.Repeat(" ", len(start)))) + "\n"
}

func (a *argument) invocation(in *interpreter) string {
	if a.flags == nil {
		return (&argument{dest: a.dest, nargs: none{}, metavar: a.metavar, choices: a.choices}).placeholders(in)
	}
	var forms []string
	for _, flag := range a.flags {
		forms = append(forms, strings.TrimSpace(flag+" "+a.placeholders(in)))
	}
	return strings.Join(forms, ", ")
}

func (p *argumentParser) helpOf(in *interpreter, a *argument) string {
	help := text(orElse(a.help, ""))
	omitted, _ := a.omitted.(string)
	if p.formatter == "ArgumentDefaults" && help != "" && !strings.Contains(help, "%(default)") && omitted != suppress && (a.flags != nil || !a.required) {
		help += " (default: %(default)s)"
	}
	fields := tuple{keyword{"default", a.omitted}, keyword{"prog", p.prog}, keyword{"choices", in.joinedText(orElse(a.choices, ""), ", ")}}
	return text(in.percent(help, in.fillDict(&dict{}, absent{}, fields)))
}

func (p *argumentParser) helpText(in *interpreter) string {
	paragraph := func(v Value, indent string) string {
		s := strings.ReplaceAll(text(orElse(v, "")), "%(prog)s", p.prog)
		if strings.HasPrefix(string(p.formatter), "Raw") || s == "" {
			return strings.Trim(s, "\n")
		}
		return indent + strings.Join(wrap(strings.Fields(s), helpWidth-len(indent)), "\n"+indent)
	}
	column := 0
	for _, a := range p.shown() {
		column = min(max(column, len(a.invocation(in))+4), helpColumn)
	}
	blocks := []string{strings.TrimSpace(p.usageText(in)), paragraph(p.description, "")}
	for _, section := range p.sections {
		var lines []string
		if section.description != "" {
			lines = []string{paragraph(section.description, "  "), ""}
		}
		for _, a := range p.shown() {
			if a.section == section {
				lines = append(lines, p.helpLines(in, a, column)...)
			}
		}
		if lines != nil {
			blocks = append(blocks, section.title+":\n"+strings.Join(lines, "\n"))
		}
	}
	blocks = slices.DeleteFunc(append(blocks, paragraph(p.epilog, "")), func(block string) bool { return block == "" })
	return strings.Join(blocks, "\n\n") + "\n"
}

// helpLines returns an argument's entry, with its help from some column on.
func (p *argumentParser) helpLines(in *interpreter, a *argument, column int) (lines []string) {
	help, head := p.helpOf(in, a), "  "+a.invocation(in)
	body := wrap(strings.Fields(help), helpWidth-column)
	if p.formatter == "RawText" && help != "" {
		body = strings.Split(help, "\n")
	}
	if len(head)+2 > column || body == nil {
		lines, head = []string{head}, ""
	}
	for _, line := range body {
		lines, head = append(lines, fmt.Sprintf("%-*s%s", column, head, line)), ""
	}
	return lines
}
