package csv

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"gpuarr/internal/dtype"
	"gpuarr/internal/errs"
	"gpuarr/internal/npy"
)

// memory takes elements as a file would.
type memory struct {
	mutex sync.Mutex
	bytes []byte
}

func (m *memory) WriteAt(p []byte, offset int64) (int, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.bytes = append(m.bytes, make([]byte, max(int(offset)+len(p)-len(m.bytes), 0))...)
	return copy(m.bytes[offset:], p), nil
}

func (*memory) CheckRoom(bytes float64) error {
	if bytes > 1<<26 {
		return fmt.Errorf("no room for %.0f bytes", bytes)
	}
	return nil
}

func textOf(content string) Text {
	return Text{ReaderAt: strings.NewReader(content), End: len(content), Threads: 3, Memory: 1 << 30}
}

// inBlocksOf runs a function while texts are cut into blocks of some size.
func inBlocksOf(size int, run func()) {
	defer func(usual int) { blockSize = usual }(blockSize)
	blockSize = size
	run()
}

// describe returns an array as its dtype, its shape and its rows with semicolons between.
func describe(h npy.Header, elements []byte) string {
	var text bytes.Buffer
	w := Style{Delimiter: ' '}.NewWriter(&text, h.DType, h.Shape, 1)
	_, _ = w.Write(elements[:h.Bytes()])
	_ = w.Close()
	return fmt.Sprintf("%v %v %s", h.DType, h.Shape, strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", "; "))
}

// outcome returns the array in a text with any warnings, or else the error with its hint.
func outcome(content, columns string, o Options) (result string) {
	var (
		elements memory
		warnings string
	)
	h, err := Read(textOf(content), o, columns, true, &elements, func(message string) { warnings += " WARNING " + message })
	if err != nil {
		return fmt.Sprintf("ERROR %v; %s", err, errs.Hint(err))
	}
	return describe(h, elements.bytes) + warnings
}

type tableCase struct {
	text, columns string
	options       Options
	want          string
}

// check reads each case with all three ends of a line, and in blocks that cut its rows. A message need only contain what is wanted.
func check(t *testing.T, cases []tableCase) {
	t.Helper()
	for _, c := range cases {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			for _, size := range []int{5, blockSize} {
				inBlocksOf(size, func() {
					got := outcome(strings.ReplaceAll(c.text, "\n", ending), c.columns, c.options)
					isMessage := strings.Contains(c.want, "ERROR") || strings.Contains(c.want, "WARNING")
					if got != c.want && (!isMessage || !strings.HasPrefix(got, c.want)) {
						t.Errorf("%q:%s with %q in blocks of %d\n got %s\nwant %s", c.text, c.columns, ending, size, got, c.want)
					}
				})
			}
		}
	}
}

func TestTablesAsTheyAreSaved(t *testing.T) {
	var cases []tableCase
	for _, text := range []string{
		"1.5,-2\n1000,0.25", "x,y\n1.5,-2\n1e3,.25\n", "A title, long\n\nx,y\nm,kg\n1.5,-2\n1000,0.25\n\n\n",
		"# x y\n1.5 -2\n# more\n1000\t0.25 # note\n", "x;y\n1,5;-2\n1000;0,25\n", "x\ty\n1,5\t-2\n1000\t0,25\n", "1.5|-2\n1000|0.25\n",
		"sep=;\nx;y\n1.5;-2\n1000;0.25\n", "x,y,\n1.5,-2,\n1000,0.25,\n,,\n", "Title,\n,\nx,y\n1.5,-2\n1000,0.25\n",
		"\"a,\"\"b\"\"\",\"c\nd\"\n \"1.5\" , \"-2\"\n+1000.,25E-2\n", "x,y\n\"1,5\",\"-2\"\n\"1000\",\"0,25\"\n",
		"x;y\n1,5;−2\n1.000,0;0,25\n", "x,y\n1.5,-2\n\"1,000.0\",0.25\n", "x;y\n1,5;-2\n1\u00a0000;0,25\n",
		" 1.5D0  -2.0d+00\n 1.0D3   2.5D-1\n", "Operator,Bob\nGain,5\n\nx,y\n1.5,-2\n1000,0.25\n", "t [\xb5s],T [\xb0C]\n1.5,-2\n1000,0.25\n",
		"Mean temperature  Total load\n1.5  -2\n1000  0.25\n",
	} {
		cases = append(cases, tableCase{text: text, want: "float64 (2, 2) 1.5 -2.0; 1000.0 0.25"})
	}
	check(t, cases)
}

func TestTypesAndColumns(t *testing.T) {
	const shop = "id,Name,\"price, net\",day,at\n9007199254740993,fig,2.5,2024-02-29,2024-02-29 01:02:03.5\n7,\"pé\"\"ar\",NA,,1970-01-01T01:00+01:00\n"
	check(t, []tableCase{
		{text: "1\n2\n", want: "int64 (2,) 1; 2"},
		{text: "1,2,3", want: "int64 (1, 3) 1 2 3"},
		{text: "-9223372036854775808,9223372036854775807\n", want: "int64 (1, 2) -9223372036854775808 9223372036854775807"},
		{text: "1,,3\nNA,nan,-inf\n", want: "float64 (2, 3) 1.0 nan 3.0; nan nan -inf"},
		{text: ",0,1\n0,5,6\n1,7,8\n", want: "int64 (2, 3) 0 5 6; 1 7 8"},
		{text: ",a,b\n0,5,6\n1,7,8\n", columns: "b", want: "int64 (2,) 6; 8"},
		{text: "city,2020,2021\nRome,5,6\nOslo,7,8\n", columns: "2021", want: "int64 (2,) 6; 8"},
		{text: "name\nfig\npear\n", want: `<U4 (2,) "fig"; "pear"`},
		{text: "# a b\n1 2\n3 4\n", columns: "B,0", want: "int64 (2, 2) 2 1; 4 3"},
		{text: shop, columns: "id", want: "int64 (2,) 9007199254740993; 7"},
		{text: shop, columns: "name", want: `<U5 (2,) "fig"; "pé""ar"`},
		{text: shop, columns: "price, net", want: "float64 (2,) 2.5; nan"},
		{text: shop, columns: "3", want: "datetime64[D] (2,) 2024-02-29; NaT"},
		{text: shop, columns: "at", want: "datetime64[ms] (2,) 2024-02-29T01:02:03.500; 1970-01-01T00:00:00.000"},
		{text: "a,b\n1,2.0\n3e2,4\n", options: Options{DType: dtype.Uint16}, want: "uint16 (2, 2) 1 2; 300 4"},
		{text: "(1+2j),3j\n4,-5-6j\n", options: Options{DType: dtype.Complex64}, want: "complex64 (2, 2) (1.0+2.0j) (0.0+3.0j); (4.0+0.0j) (-5.0-6.0j)"},
		{text: "True\nFALSE\n", options: Options{DType: dtype.Bool}, want: "bool (2,) 1; 0"},
		{text: "place\nRoom 1\nRoom 2\n", columns: "place", want: `<U6 (2,) "Room 1"; "Room 2"`},
		{text: "v\n1 234\n2 345\n", options: Options{Delimiter: ";", Decimal: ','}, want: "int64 (2,) 1234; 2345"},
		{text: "zip\n00123\n", options: Options{DType: dtype.DType{Kind: dtype.KindUnicode}}, want: `<U5 (1,) "00123"`},
		{text: "a,b\n1,?\n3,4\n", options: Options{Missing: []string{"?"}}, want: "float64 (2, 2) 1.0 nan; 3.0 4.0"},
		{text: "9,9\n1:2\n3:4\n", options: Options{Skip: 1, Delimiter: ":"}, want: "int64 (2, 2) 1 2; 3 4"},
		{text: "1.234;5\n2.000;6\n", options: Options{Decimal: ','}, want: "int64 (2, 2) 1234 5; 2000 6"},
		{text: "1,5\n2,25\n", options: Options{Decimal: ','}, want: "float64 (2,) 1.5; 2.25"},
		{text: "\n1\n\n2\n\n", options: Options{KeepEmpty: true}, want: "float64 (3,) 1.0; nan; 2.0"},
		{text: strings.Repeat("1\n", 1100) + "0.5\n", want: "float64 (1101,) " + strings.Repeat("1.0; ", 1100) + "0.5"},
	})
}

func TestWhatIsAmbiguousIsNamed(t *testing.T) {
	check(t, []tableCase{
		{text: "1,2\n3,4\n5\n6,7\n", want: "ERROR line 3: 1 cell, where the rows above have 2"},
		{text: "1,2\n3,4\n5,6,7\n8,9\n", want: "ERROR line 3: 3 cells, where the rows above have 2"},
		{text: "a,b\n1,2\n3,x\n5,6\n", want: `ERROR line 3: column b has "x", among numbers`},
		{text: "a,b\n1,oops\n3,4\n5,6\n", want: `ERROR line 2: column b has "oops", among numbers`},
		{text: "1,#DIV/0!\n3,4\n5,6\n", want: `ERROR line 1: column 1 has "#DIV/0!", among numbers`},
		{text: "a\n1\n#N/A\n3\n", want: `ERROR line 3: column a has "#N/A", among numbers`},
		{text: "n\n\"1,234\"\n\"5,678\"\n", want: `ERROR line 2: column n has "1,234", which could have a decimal mark`},
		{text: "a;b\n1.234;2\n5.678;3\n", want: `ERROR line 2: column a has "1.234", which could have a decimal mark`},
		{text: "a\tb\n1.5\t2,5\n", want: `ERROR line 2: column b has "2,5", though there is also "1.5"`},
		{text: "n\n1,5\n2,25\n", want: `ERROR line 2: "1,5" could be one number or two`},
		{text: "1\n9223372036854775808\n", want: `ERROR line 2: column 0 has "9223372036854775808", which is beyond int64`},
		{text: "1,2\n3,\"4\n5,6\n", want: "ERROR line 2: a quote is never closed"},
		{text: "a,A\n1,2\n", columns: "b", want: `ERROR there is no column "b"; the columns are a, A`},
		{text: "a,a\n1,2\n", columns: "a", want: `ERROR several columns are called "a"`},
		{text: "1 2\n3;4\n5;6\n", want: `ERROR line 1: "1 2" is numbers with another delimiter`},
		{text: strings.Repeat("1\n", 1100) + "9223372036854775808\n", want: "ERROR line 1101: column 0 has"},
		{text: "v\n1 234\n2 345\n", want: `ERROR line 2: "1 234" could be one number or several`},
		{text: "tag,id\n#a,1\nb,2\nc,3\n", columns: "id", want: `int64 (2,) 2; 3 WARNING "#a,1", above line 3, is taken for a comment`},
		{text: "a,b\n", want: "ERROR there is a header"},
		{text: "1\n300\n", options: Options{DType: dtype.Uint8}, want: `ERROR line 2: column 0 has "300", which is no uint8`},
		{text: "a,b\n1,2\n3,4\n\na,b\n5,6\n", want: `ERROR line 5: column a has "a", among numbers`},
		{text: "1,2\n,\n3,4\n", want: "int64 (2, 2) 1 2; 3 4 WARNING line 2 is empty"},
		{text: "0.5\n9007199254740993\n", want: "float64 (2,) 0.5; 9007199254740992.0 WARNING line 2: column 0 has 9007199254740993, which is rounded"},
		{text: "nm,400\n1,2\n3,4\n", want: "int64 (2, 2) 1 2; 3 4 WARNING line 1 is taken for the header"},
	})
	wide := "a,b\n" + strings.Repeat("x", 1<<16) + ",y\n" + strings.Repeat("x,y\n", 1000)
	if got := outcome(wide, "", Options{}); !strings.HasPrefix(got, "ERROR no room") {
		t.Errorf("a long cell gives %.100s", got)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, h := range []npy.Header{{DType: dtype.Float64, Shape: []int{3000, 7}}, {DType: dtype.Int64, Shape: []int{999}}} {
		for _, delimiter := range []byte(",\t") {
			var (
				text bytes.Buffer
				back memory
			)
			elements := make([]byte, h.Bytes())
			_, _ = random.Read(elements)
			w := Style{Delimiter: delimiter}.NewWriter(&text, h.DType, h.Shape, 3)
			_, _ = w.Write(elements[:1001])
			_, _ = w.Write(elements[1001:])
			_ = w.Close()
			inBlocksOf(4000, func() {
				got, err := Read(textOf(text.String()), Options{}, "", true, &back, func(message string) { t.Error(message) })
				if err != nil || describe(got, back.bytes) != describe(h, elements) {
					t.Errorf("%v with %q comes back as %v: %v", h, delimiter, got, err)
				}
			})
		}
	}
}

// Any text gives an array or an error, and the same one however it is cut into blocks.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"x,y\n1.5,-2\n1e3,.25\n", "a;b\r\n1,5;\"2\n\"\r\n", "# c\n1 2\n\n3 4", ",0,1\n0,2024-02-29,NA\n", "sep=|\n1|\"1,234.5\"\n",
		strings.Repeat("-12.5,0.25,1234567.1234567\n", 3),
	} {
		f.Add(seed, "", byte(0))
		f.Add(seed, "1,x", byte(7))
	}
	f.Fuzz(func(t *testing.T, content, columns string, flags byte) {
		o := Options{KeepEmpty: flags&1 != 0, Decimal: "\x00\x00.,"[flags>>1&3], Skip: int(flags >> 3 & 1)}
		want := outcome(content, columns, o)
		inBlocksOf(3+int(flags>>4), func() {
			if got := outcome(content, columns, o); got != want {
				t.Errorf("in small blocks %s, and in one %s", got, want)
			}
		})
	})
}
