package csv

import "testing"

func TestCellsCannotBecomeFormulas(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": `"'=1+1"`, "+1": `"'+1"`, "-1": `"'-1"`, "@a": `"'@a"`, "\t1": "\"'\t1\"", "\n =1": "\"'\n =1\"", "＝1": `"'＝1"`,
		"'a": `"''a"`, `a";=1`: `"a"";=1"`, "a-b": `"a-b"`, "": `""`,
	} {
		if got := string(appendCell(nil, cell, false)); got != want {
			t.Errorf("%q became %s, want %s", cell, got, want)
		}
	}
}
