package script

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gpuarr/internal/expr"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/scripts.md")

func TestTheManualListsEveryFunction(t *testing.T) {
	const path, start, end = "../../docs/scripts.md", "<!-- functions -->\n", "\n<!-- end -->"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), start)
	_, after, _ := strings.Cut(rest, end)
	switch want := before + start + reference() + end + after; {
	case *update:
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	case want != string(page):
		t.Error("docs/scripts.md is stale: run go test ./internal/script -run Manual -update")
	}
}

// reference returns the manual's tables of functions, made from the tables that the interpreter uses.
func reference() string {
	var b strings.Builder
	b.WriteString("| Elementwise | Operator | Works in | Error |\n|---|---|---|---|\n")
	kinds := strings.NewReplacer("b", "bool, ", "iu", "integer, ", "f", "float, ", "c", "complex, ")
	for _, f := range expr.Functions() {
		operator, bound := "", "exact"
		if f.Operator != "" {
			operator = "`" + strings.ReplaceAll(f.Operator, "|", `\|`) + "`"
		}
		if f.ULP > 0 {
			bound = fmt.Sprint(f.ULP, " ulp")
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", spellings(f.Name, ""), operator, strings.TrimSuffix(kinds.Replace(f.Kinds), ", "), bound)
	}
	b.WriteString("\n| Kind | Functions |\n|---|---|\n")
	for _, group := range slices.Concat(numpyGroups(), builtinGroups(), moduleGroups()) {
		if group.title == seriesTitle {
			continue
		}
		var items []string
		for _, e := range group.entries() {
			if strings.HasPrefix(e.name, "strings.") { // these are np.char's
				continue
			}
			if e.kind&property != 0 {
				items = append(items, spellings(e.name, ""))
			} else if expr.Named(e.name) == nil || group.title != "Elementwise" {
				items = append(items, spellings(e.name, parseSignature(e.params).String()))
			}
		}
		slices.Sort(items)
		fmt.Fprintf(&b, "| %s | %s |\n", group.title, strings.Join(items, ", "))
	}
	fmt.Fprintf(&b, "| Methods | `%s` |\n| Attributes | `%s` |\n", strings.Join(keys(tables().methods), " "), strings.Join(arrayAttributes, " "))
	return b.String()
}

func spellings(name, params string) string {
	text := "`" + name + params + "`"
	for _, alias := range keys(aliases) {
		if aliases[alias] == name {
			text += " or `" + alias + "`"
		}
	}
	return text
}
