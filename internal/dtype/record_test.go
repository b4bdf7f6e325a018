package dtype

import (
	"testing"

	"gpuarr/internal/literal"
)

// descrs holds what np.save writes for each spelling.
var descrs = map[string]string{
	"i4, (2,3)>f8,2S3": "[('f0', '<i4'), ('f1', '>f8', (2, 3)), ('f2', '|S3', (2,))]",
	"u1,":              "[('f0', '|u1')]",
	"[['a', 'half', 2], ('', 'V1'), ('', 'V2'), (('t', 'b'), [('c', '?')], [])]": "[('a', '<f2', (2,)), ('', '|V3'), (('t', 'b'), [('c', '|b1')])]",
	"M8[1μs]": "'<M8[us]'", "timedelta64[generic]": "'<m8'", "c": "'|S1'", "str": "'<U0'",
	"BFloat16": "'<V2'", "float8_e4m3fn": "'<V1'", "float8_e5m2": "'<f1'",
}

func TestSpellingsOfRecordsAndRareTypes(t *testing.T) {
	for text, want := range descrs {
		if got, err := Parse(text); err != nil || got.Descr() != want {
			t.Errorf("%s gave %s, %v; want %s", text, got.Descr(), err, want)
		}
	}
	for _, text := range []string{"3f4", "[('a', 'u1'), ('a', 'u1')]", "[('a', 'u1', -1)]", "M8[0s]", "M8[s][s]", "f4[s]", ">bfloat16", ",", "(2f4,"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%s gave %v", text, got)
		}
	}
}

// Whatever is accepted must be saved in a form that reads back the same, with its fields inside it.
func FuzzParse(f *testing.F) {
	for text := range descrs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err != nil {
			return
		}
		descr, err := literal.Parse(parsed.Descr())
		if err != nil {
			t.Fatal(err)
		}
		if again, err := FromDescr(descr); err != nil || again != parsed.AsLoaded() {
			t.Errorf("%#v came back as %#v, %v", parsed, again, err)
		}
		for _, field := range parsed.RecordFields() {
			if field.Offset+field.Size() > parsed.Size {
				t.Errorf("%+v reaches past the end of %v", field, parsed)
			}
		}
	})
}
