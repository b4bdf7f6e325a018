package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// outline writes nodes as nested lists.
func outline(nodes ...*Node) string {
	var parts []string
	for _, n := range nodes {
		switch {
		case n == nil:
			parts = append(parts, "_")
		case n.Kind == Literal:
			parts = append(parts, fmt.Sprintf("%v", n.Value))
		case n.Kind == Name || n.Kind == Break:
			parts = append(parts, n.Text)
		default:
			head := map[Kind]string{Tuple: "tuple", List: "list", Slice: "slice", Call: "call", Compare: "compare", Format: "f", Field: "field"}[n.Kind]
			if head == "" {
				head = n.Text
			}
			parts = append(parts, "("+strings.Join(strings.Fields(head+" "+outline(n.Args...)+" "+outline(n.Body...)+" "+outline(n.Else...)), " ")+")")
		}
	}
	return strings.Join(parts, " ")
}

func TestScriptsAreGroupedAsInPython(t *testing.T) {
	for text, want := range map[string]string{
		"-a ** -b ** c":                    "(- (** a (- (** b c))))",
		"a | b ^ c & d << e + f * g":       "(| a (^ b (& c (<< d (+ e (* f g))))))",
		`'\x41\1011\u00e9\d\\\'' r'\n'`:    `AA1é\d\'\n`,
		"a - b - c":                        "(- (- a b) c)",
		"not a < b <= c or d and e":        "(or (not (compare a (< b) (<= c))) (and d e))",
		"a & b == c":                       "(compare (& a b) (== c))",
		"a if b else c if d else e":        "(if b a (if d c e))",
		"a.b(c, d=1)[::2, e]":              "([ (call (b a) c (d 1)) (tuple (slice _ _ 2) e))",
		"a, b = c = 1,":                    "(= (tuple a b) c (tuple 1))",
		"x = f'{a:{w}}b' 'c'":              "(= x (f (field a (f (field w _))) b c))",
		"if a: b; c\nelif d: e\nelse: f":   "(if a b c (elif d e f))",
		"while a:\n  if b:\n    break\nc":  "(while a (if b break)) c",
		"a = (1,\n\n  # why\n 2) \\\n + b": "(= a (+ (tuple 1 2) b))",
		"\ufefffor i in a:\r\n\tb\r\n\r\n\t# c\r\n\tif d:\r\n\t\te\r\n": "(for i a b (if d e))",
	} {
		if nodes, err := Script(text, nil); err != nil || outline(nodes...) != want {
			t.Errorf("%q is %s, %v; want %s", text, outline(nodes...), err, want)
		}
	}
}

func TestWhatIsOutsideTheSubsetIsRefusedByName(t *testing.T) {
	for text, want := range map[string]string{
		"a\nclass A: pass":               "2:1 defining a class is not supported",
		"@f\ndef g(): pass":              "1:1 a decorator is not",
		"def f(): yield 1":               "1:10 yield is not",
		"async def f(): pass":            "1:1 async is not",
		"match a:\n  case 1: pass":       "1:1 match is not",
		"def f(a=1, b): pass":            "1:12 a parameter without a default",
		"def f(a, a): pass":              "1:10 two parameters are called a",
		"return":                         "1:1 return is outside any function",
		"try: a":                         "1:1 try needs except or finally",
		"a + 1 = 2":                      "1:3 this cannot be assigned to",
		"if a: break":                    "1:7 break is outside any loop",
		"x = t'1'":                       "1:5 a string with the prefix t",
		`load("C:\Users\a.npy")`:         `1:9 this \U escape`,
		`a = 'b\ud800'`:                  `1:7 this \u escape`,
		`a = '\x4'`:                      `1:6 this \x escape`,
		`a = '\N{DASH}'`:                 `1:6 \N{...} is not`,
		"é = f'{a b}'":                   `1:10 unexpected "b"`,
		"f(a=1, b)":                      "1:8 an argument without a name",
		"a = [1,\nb = 2":                 `1:5 this "[" is never closed`,
		"a = 'b\n'":                      "1:5 the string is not closed",
		"a\n b":                          "2:2 unexpected indentation",
		"if a:\nb":                       "2:1 an indented block",
		"if a:\n\tb\n        c":          "3:9 the indentation matches",
		"a = 010":                        `1:5 "010" is not a number`,
		"a\n\xff":                        "2:1 this is not text",
		strings.Repeat("(", 1e6):         "1:201 nested more than 200 deep",
		strings.Repeat("-", 1e5) + "a":   "1:200 nested more than 200 deep",
		strings.Repeat("a**", 1e5) + "a": "1:599 nested more than 200 deep",
		strings.Repeat("a+", 1e5) + "a":  "1:4002 more than 2000 operations",
	} {
		var fault *Error
		nodes, err := Script(text, nil)
		for n := range Walk(nodes) {
			if n.Kind == Unsupported || n.Kind == Refused {
				err = &Error{n.Position, errors.New(n.Text)}
			}
		}
		if !errors.As(err, &fault) {
			t.Errorf("%.40q gave %v", text, err)
		} else if got := fmt.Sprintf("%d:%d %v", fault.Line, fault.Column, fault.Err); !strings.HasPrefix(got, want) {
			t.Errorf("%.40q gave %s; want %s", text, got, want)
		}
	}
}

func TestTheCaretIsUnderThePlace(t *testing.T) {
	if got := (Position{2, 7}).Excerpt("a\r\n\té = b + c\r\n"); got != "  é = b + c\n       ^" {
		t.Errorf("got\n%s", got)
	}
	lines := strings.Split(Position{1, 501}.Excerpt(strings.Repeat("a", 500)+"b"+strings.Repeat("a", 500)), "\n")
	if len(lines[0]) > 132 || lines[0][len(lines[1])-1] != 'b' {
		t.Errorf("got %q", lines)
	}
}

// A text is refused at a place within it, or else it means the same with Windows' line ends and a comment at the end.
func FuzzScript(f *testing.F) {
	for _, seed := range []string{
		"for i, (a, b) in zip(x, y):\n\tif a: continue\n\tz[i, ::2] += f'{a!r:>{b}}'\n", "while not a < b:\n a = [c for c in d if c]; del e",
		"from numpy import (a as b,)\nassert a, '''x\n'''", "a = -1e-3j ** ~b(*c, d=0x_f) \\\n if e else r'\\'", "f'{'", "((\n", "\\",
		"def f(a, /, b: int = 1, *c, d, **e) -> g:\n nonlocal h\n return lambda *i, j=2: {k: l for k in m if (n := k)}, {*o}, (p for p in q)",
		"try:\n raise a from b\nexcept (c, d) as e:\n pass\nelse: f\nfinally: g\nwith (a as b, c): *d, e = f(**g)\nfrom ..a import *",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		nodes, err := Script(text, nil)
		var fault *Error
		if errors.As(err, &fault) {
			if fault.Line < 1 || fault.Column < 1 || fault.Line > 1+strings.Count(normalized(text), "\n") || fault.Excerpt(text) == "" {
				t.Errorf("%q is refused at %v", text, fault.Position)
			}
			return
		}
		again, err := Script(strings.ReplaceAll(normalized(text), "\n", "\r\n")+"\n# end", nil)
		Resolve(nodes...)
		Resolve(again...)
		if err != nil || outline(again...) != outline(nodes...) {
			t.Errorf("%q is %s, and then %s, %v", text, outline(nodes...), outline(again...), err)
		}
	})
}
