package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpuarr/internal/cli"
)

// writeManPages writes gpuarr.1, and a page such as gpuarr-copy.1 for each command. cobra/doc is not used:
// it reads help as Markdown, which loses brackets and stars, and names a flag's value by its default.
func writeManPages(root *cobra.Command, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, command := range append(root.Commands(), root) {
		if err := os.WriteFile(filepath.Join(dir, pageName(command)+".1"), []byte(manPage(command)), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

func manPage(command *cobra.Command) string {
	var page strings.Builder
	item := func(term, meaning string) { fmt.Fprintf(&page, ".TP\n\\fB%s\\fR\n%s\n", roff(term), roff(meaning)) }
	options := func(title string, flags *pflag.FlagSet) {
		if flags.HasFlags() {
			fmt.Fprintln(&page, ".SH", title)
			eachFlag(flags, item)
		}
	}
	name := pageName(command)
	fmt.Fprintf(&page, ".TH %s 1 \"\" gpuarr \"gpuarr manual\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", roff(strings.ToUpper(name)), roff(name), roff(command.Short))
	fmt.Fprintf(&page, ".SH SYNOPSIS\n%s\n.SH EXAMPLES\n.EX\n%s\n.EE\n", roff(command.UseLine()), roff(examples(command)))
	if details := cli.Details(command); details != "" {
		fmt.Fprintf(&page, ".SH DESCRIPTION\n%s\n", strings.ReplaceAll(roff(details), "\n\n", "\n.PP\n"))
	}
	if command.HasSubCommands() {
		page.WriteString(".SH COMMANDS\n")
	}
	for _, group := range command.Groups() {
		fmt.Fprintln(&page, ".SS", roff(group.Title))
		for _, child := range command.Commands() {
			if child.GroupID == group.ID {
				item(pageName(child)+"(1)", child.Short)
			}
		}
	}
	own, common := cli.Flags(command)
	options("OPTIONS", own)
	options("COMMON OPTIONS", common)
	if command.HasParent() {
		page.WriteString(".SH SEE ALSO\n.BR gpuarr (1)\n")
	}
	return page.String()
}

// roff quotes text so that it is shown, and can be copied, as it stands.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "^", `\(ha`, "~", `\(ti`, "\n.", "\n\\&.").Replace("\n" + text)
	return text[1:]
}
