package script

import (
	"bufio"
	"cmp"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
)

// process is what the modules sys and os keep for a run.
type process struct {
	given      []string // on the command line
	argv, path *list
	environ    *dict
	stdin      *textFile
}

func (p *process) parts() (all []Value) {
	for _, l := range []*list{p.argv, p.path} {
		if l != nil {
			all = append(all, l)
		}
	}
	if p.environ != nil {
		all = append(all, p.environ)
	}
	return all
}

// argv is sys.argv, which a script may change.
func (in *interpreter) argv() *list {
	p := stateOf[process](in)
	if p.argv == nil {
		p.argv = in.textList(p.given)
	}
	return p.argv
}

// textList returns a list of strings.
func (in *interpreter) textList(texts []string) *list {
	l := &list{}
	for _, s := range texts {
		in.allocate(1, len(s))
		in.extend(l, s)
	}
	return l
}

// constant is the entry of a module's attribute that has one value.
func constant(name string, v Value) entry {
	return entry{name, "", property, func(*interpreter, []Value) Value { return v }}
}

// doNothing is the body of a function that has no effect in gpuarr.
func doNothing(*interpreter, []Value) Value { return none{} }

func sysModule() []entry {
	return []entry{
		{"argv", "", property, func(in *interpreter, _ []Value) Value { return in.argv() }},
		{"exit", "status?", 0, exit},
		// Neighbours are looked for in the script's own folder, and then in these.
		{"path", "", property, func(in *interpreter, _ []Value) Value {
			p := stateOf[process](in)
			if p.path == nil {
				p.path = &list{}
			}
			return p.path
		}},
		{"setrecursionlimit", "limit", 0, func(in *interpreter, a []Value) Value {
			in.recursionLimit = max(in.int(a[0]), 1)
			return none{}
		}},
		{"getrecursionlimit", "", 0, func(in *interpreter, _ []Value) Value { return cmp.Or(in.recursionLimit, defaultRecursionLimit) }},
		{"stdin", "", property, func(in *interpreter, _ []Value) Value { return in.standardInput() }},
		constant("stdout", standardOutput{}),
		constant("stderr", standardError{}),
		constant("maxsize", math.MaxInt64),
		constant("byteorder", "little"),
		constant("platform", runtime.GOOS),
		constant("version_info", newNamedTuple("version_info", "major minor micro releaselevel serial", 3, 12, 0, "final", 0)),
		constant("float_info.epsilon", 0x1p-52),
		constant("float_info.max", math.MaxFloat64),
		constant("float_info.min", 0x1p-1022),
	}
}

// standardInput is sys.stdin.
func (in *interpreter) standardInput() *textFile {
	p := stateOf[process](in)
	if !in.isScript {
		fail("only a script can read standard input as text")
	} else if p.stdin == nil {
		p.stdin = &textFile{name: "<stdin>", mode: "r", keepsEnds: true, reader: bufio.NewReader(os.Stdin), source: io.NopCloser(os.Stdin)}
	}
	return p.stdin
}

func input(in *interpreter, args []Value) Value {
	in.python("print", args[0], keyword{"end", ""}, keyword{"flush", true})
	line := in.standardInput().readUntil(in, -1, true)
	if line == "" {
		raise("EOFError", "EOF when reading a line")
	}
	return strings.TrimSuffix(line, "\n")
}

// standardOutput is sys.stdout, and standardError sys.stderr.
type (
	standardOutput struct{}
	standardError  struct{}
)

func (standardOutput) typeName() string { return "TextIOWrapper" }
func (standardError) typeName() string  { return "TextIOWrapper" }

func (standardOutput) methods() []entry { return streamMethods() }
func (standardError) methods() []entry  { return streamMethods() }

func (standardOutput) write(in *interpreter, s string) {
	in.callValue(tables().builtins["print"], s, keyword{"end", ""})
}

func (standardError) write(in *interpreter, s string) {
	in.flushLines()
	check(in.needHost().PrintError(s))
}

// textWriter is a file that is open for writing.
type textWriter interface {
	write(in *interpreter, s string)
}

// flushLines prints what waits for the values of arrays.
func (in *interpreter) flushLines() {
	in.callValue(tables().builtins["print"], keyword{"end", ""}, keyword{"flush", true})
}

// writerMethods are those of any textWriter.
func writerMethods() []entry {
	return []entry{
		{"write", "self text", 0, func(in *interpreter, a []Value) Value {
			a[0].(textWriter).write(in, in.strictText(a[1]))
			return in.length(in.strictText(a[1]))
		}},
		{"writelines", "self lines", 0, func(in *interpreter, a []Value) Value {
			for line := range in.iterator(a[1]).all {
				a[0].(textWriter).write(in, in.strictText(line))
			}
			return none{}
		}},
	}
}

func streamMethods() []entry {
	return append(writerMethods(),
		entry{"flush", "self", 0, func(in *interpreter, _ []Value) Value {
			in.flushLines()
			return none{}
		}},
		entry{"reconfigure", "self * line_buffering? encoding?", 0, doNothing},
	)
}

// strictText returns a value that is a string to Python, as a Path is not.
func (in *interpreter) strictText(v Value) string {
	_, isPath := v.(pathLike)
	s, ok := toText(in.plainString(v))
	if !ok || isPath {
		raise(typeError, "%s is not a string", describe(v))
	}
	return s
}
