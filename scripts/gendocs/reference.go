package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpuarr/internal/cli"
)

const regenerate = "go generate ./internal/cli"

// reference returns docs/reference.md.
func reference(root *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# Command reference\n\nThis page is `gpuarr help`, gathered by `%s`. ", regenerate)
	page.WriteString("[Commands](commands.md) has the rules that all commands share.\n\n| Purpose | Commands |\n|---|---|\n")
	var sections strings.Builder
	for _, group := range root.Groups() {
		var links []string
		fmt.Fprintf(&sections, "\n## %s\n", group.Title)
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				links = append(links, fmt.Sprintf("[%s](#%[1]s)", command.Name()))
				sections.WriteString(section(command))
			}
		}
		fmt.Fprintf(&page, "| %s | %s |\n", group.Title, strings.Join(links, ", "))
	}
	return page.String() + "\n## Common flags\n" + flagTable(cli.CommonFlags()) + sections.String()
}

func section(command *cobra.Command) string {
	text := fmt.Sprintf("\n### %s\n\n%s.\n\n```sh\n%s\n```\n\nUsage: `%s`", command.Name(), escape(command.Short), examples(command), command.UseLine())
	for _, alias := range command.Aliases {
		text += fmt.Sprintf("; also called `%s`", alias)
	}
	if details := cli.Details(command); details != "" {
		text += "\n\n" + escape(details)
	}
	own, common := cli.Flags(command)
	text += "\n" + flagTable(own)
	var names []string
	common.VisitAll(func(f *pflag.Flag) { names = append(names, "`--"+f.Name+"`") })
	if common.FlagUsages() == cli.CommonFlags().FlagUsages() {
		text += "\nIt takes all the [common flags](#common-flags).\n"
	} else if len(names) > 0 {
		text += fmt.Sprintf("\nOf the [common flags](#common-flags) it takes %s.\n", strings.Join(names, ", "))
	}
	return text
}

func examples(command *cobra.Command) string {
	return strings.ReplaceAll(strings.TrimSpace(command.Example), "\n  ", "\n")
}

func flagTable(flags *pflag.FlagSet) string {
	if !flags.HasFlags() {
		return ""
	}
	table := "\n| Flag | Meaning |\n|---|---|\n"
	eachFlag(flags, func(spelling, meaning string) {
		table += fmt.Sprintf("| `%s` | %s |\n", spelling, strings.ReplaceAll(escape(meaning), "|", `\|`))
	})
	return table
}

// eachFlag gives the two columns that the help shows for each flag.
func eachFlag(flags *pflag.FlagSet, use func(spelling, meaning string)) {
	for line := range strings.Lines(flags.FlagUsages()) {
		spelling, meaning, _ := strings.Cut(strings.TrimSpace(line), "  ")
		use(spelling, strings.TrimSpace(meaning))
	}
}

// escape keeps plain text from being read as Markdown.
func escape(text string) string {
	return regexp.MustCompile("[\\\\*`<$]|\\b_|_\\b").ReplaceAllString(text, `\$0`)
}
