package script

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gpuarr/internal/errs"
)

// What a script sees of the file system is what that will be if the script succeeds.

// stat returns nil for a name that leads nowhere.
func (in *interpreter) stat(name string) fs.FileInfo {
	in.saveMapped(name)
	info, err := in.needHost().Outputs().Stat(name)
	if err != nil {
		return nil
	}
	return info
}

func (in *interpreter) isFolder(name string) bool {
	info := in.stat(name)
	return info != nil && info.IsDir()
}

func (in *interpreter) isRegularFile(name string) bool {
	info := in.stat(name)
	return info != nil && info.Mode().IsRegular()
}

func (in *interpreter) readFolder(name string) ([]string, error) {
	in.announceMapped()
	return in.needHost().Outputs().ReadDir(name)
}

func (in *interpreter) listFolder(name string) []string {
	names, err := in.readFolder(name)
	checkFile(err)
	return names
}

// fileStatus is os.stat_result, with a size and the time of the last change.
type fileStatus struct {
	name string
	info fs.FileInfo
}

func (in *interpreter) statusOf(name string) *fileStatus {
	info := in.stat(name)
	if info == nil {
		checkFile(errs.File(name, fs.ErrNotExist))
	}
	return &fileStatus{name, info}
}

func (*fileStatus) typeName() string { return "os.stat_result" }

func (s *fileStatus) attribute(_ *interpreter, name string) Value {
	switch {
	case name == "st_size" && s.info.Size() < 0:
		fail("the size of %s is not known until the script has ended", s.name)
	case name == "st_size":
		return int(s.info.Size())
	case name == "st_mtime" && s.info.Sys() == nil:
		fail("%s has no time of change until the script has ended", s.name)
	case name == "st_mtime":
		return float64(s.info.ModTime().Unix()) + float64(1e-9*float64(s.info.ModTime().Nanosecond()))
	}
	return nil
}

func (in *interpreter) fileSize(name string) int {
	return in.statusOf(name).attribute(in, "st_size").(int)
}

// makeFolder is os.mkdir, or os.makedirs if it is to make the parents too.
func (in *interpreter) makeFolder(name string, parents, mayExist bool) Value {
	if !in.isScript {
		fail("only a script can make a folder")
	}
	parent, _ := splitPath(strings.TrimRight(name, "/"))
	if parents && parent != "" && in.stat(parent) == nil {
		in.makeFolder(parent, true, true)
	}
	if !mayExist || !in.isFolder(name) {
		checkFile(in.host.Mkdir(name))
	}
	return none{}
}

func osModule() []entry {
	return []entry{
		constant("sep", "/"), constant("linesep", "\n"), constant("curdir", "."), constant("pardir", ".."), constant("name", "posix"),
		{"environ", "", property, func(in *interpreter, _ []Value) Value { return in.environ() }},
		{"getenv", "key default?", 0, func(in *interpreter, a []Value) Value { return valueOr(in.environ().get(in, a[0]), a[1]) }},
		{"getcwd", "", 0, func(*interpreter, []Value) Value { return workingFolder() }},
		{"cpu_count", "", 0, func(*interpreter, []Value) Value { return runtime.NumCPU() }},
		{"fspath", "path", 0, func(_ *interpreter, a []Value) Value { return text(a[0]) }},
		{"listdir", "path='.'", 0, func(in *interpreter, a []Value) Value { return in.textList(in.listFolder(text(a[0]))) }},
		{"mkdir", "path", 0, func(in *interpreter, a []Value) Value { return in.makeFolder(text(a[0]), false, false) }},
		{"makedirs", "name * exist_ok=False", 0, func(in *interpreter, a []Value) Value { return in.makeFolder(text(a[0]), true, in.truth(a[1])) }},
		{"stat", "path", 0, func(in *interpreter, a []Value) Value { return in.statusOf(text(a[0])) }},
		{"walk", "top", 0, func(in *interpreter, a []Value) Value { return in.walkFolder(text(a[0])) }},
	}
}

func (in *interpreter) environ() *dict {
	p := stateOf[process](in)
	if p.environ == nil {
		p.environ = &dict{}
		for _, variable := range os.Environ() {
			name, value, _ := strings.Cut(variable, "=")
			p.environ.setItem(in, name, value)
		}
	}
	return p.environ
}

// walkFolder goes from the top down. As in Python, it enters only the folders that are still in the list that it gave.
func (in *interpreter) walkFolder(top string) *iterator {
	waiting, last, folders := []string{top}, "", &list{}
	return &iterator{captured: folders, next: func() (Value, bool) {
		for _, name := range slices.Backward(folders.items) {
			if inner := joinPaths(last, text(name)); !isLink(inner) {
				waiting = append(waiting, inner)
			}
		}
		for folders = (&list{}); len(waiting) > 0; {
			last, waiting = waiting[len(waiting)-1], waiting[:len(waiting)-1]
			names, err := in.readFolder(last)
			if err != nil {
				continue
			}
			files := &list{}
			for _, name := range names {
				in.push(map[bool]*list{true: folders, false: files}[in.isFolder(joinPaths(last, name))], name)
			}
			return tuple{last, folders, files}, true
		}
		return nil, false
	}}
}

func isLink(name string) bool {
	_, err := os.Readlink(name)
	return err == nil
}

func osPathModule() []entry {
	ofText := func(name string, f func(in *interpreter, path string) Value) entry {
		return entry{name, "path", 0, func(in *interpreter, a []Value) Value { return f(in, text(a[0])) }}
	}
	pair := func(first, second string) Value { return tuple{first, second} }
	return []entry{
		constant("sep", "/"),
		{"join", "path *paths", 0, func(in *interpreter, a []Value) Value { return in.newString(joinValues(text(a[0]), a[1].(tuple))) }},
		{"relpath", "path start='.'", 0, func(_ *interpreter, a []Value) Value {
			return must(filepath.Rel(absolutePath(text(a[1])), absolutePath(text(a[0]))))
		}},
		ofText("split", func(_ *interpreter, p string) Value { return pair(splitPath(p)) }),
		ofText("splitext", func(_ *interpreter, p string) Value { return pair(splitExtension(p)) }),
		ofText("dirname", func(_ *interpreter, p string) Value { return pair(splitPath(p)).(tuple)[0] }),
		ofText("basename", func(_ *interpreter, p string) Value { return pair(splitPath(p)).(tuple)[1] }),
		ofText("normpath", func(_ *interpreter, p string) Value { return filepath.Clean(p) }),
		ofText("abspath", func(_ *interpreter, p string) Value { return absolutePath(p) }),
		ofText("realpath", func(_ *interpreter, p string) Value { return realPath(p) }),
		ofText("expanduser", func(in *interpreter, p string) Value { return in.expandUser(p) }),
		ofText("expandvars", func(in *interpreter, p string) Value { return in.expandVariables(p) }),
		ofText("isabs", func(_ *interpreter, p string) Value { return strings.HasPrefix(p, "/") }),
		ofText("islink", func(_ *interpreter, p string) Value { return isLink(p) }),
		ofText("exists", func(in *interpreter, p string) Value { return in.stat(p) != nil }),
		ofText("isdir", func(in *interpreter, p string) Value { return in.isFolder(p) }),
		ofText("isfile", func(in *interpreter, p string) Value { return in.isRegularFile(p) }),
		ofText("getmtime", func(in *interpreter, p string) Value { return in.statusOf(p).attribute(in, "st_mtime") }),
		ofText("getsize", func(in *interpreter, p string) Value { return in.fileSize(p) }),
	}
}

// joinPaths is os.path.join, which unlike Go's leaves its parts as they are.
func joinPaths(first, second string) string {
	switch {
	case strings.HasPrefix(second, "/"):
		return second
	case first == "" || strings.HasSuffix(first, "/"):
		return first + second
	}
	checkLength(len(first) + len(second))
	return first + "/" + second
}

func joinValues(first string, others []Value) string {
	for _, v := range others {
		first = joinPaths(first, text(v))
	}
	return first
}

func splitPath(p string) (folder, name string) {
	folder, name = filepath.Split(p)
	if trimmed := strings.TrimRight(folder, "/"); trimmed != "" {
		folder = trimmed
	}
	return folder, name
}

func splitExtension(p string) (root, extension string) {
	_, name := filepath.Split(p)
	extension = filepath.Ext(strings.TrimLeft(name, "."))
	return strings.TrimSuffix(p, extension), extension
}

func workingFolder() string { return must(filepath.EvalSymlinks(must(os.Getwd()))) }

func absolutePath(p string) string { return filepath.Clean(joinPaths(workingFolder(), p)) }

// realPath follows the links in as much of a path as exists.
func realPath(p string) string {
	p = joinPaths(workingFolder(), p)
	resolved, err := filepath.EvalSymlinks(p)
	if folder, name := splitPath(p); err != nil && folder != p {
		return filepath.Join(realPath(folder), name)
	}
	return resolved
}

func (in *interpreter) expandUser(p string) string {
	first, _, _ := strings.Cut(p, "/")
	if !strings.HasPrefix(first, "~") {
		return p
	}
	home, _ := in.environ().get(in, "HOME").(string)
	if first != "~" || home == "" {
		who, err := user.Current()
		if first != "~" {
			who, err = user.Lookup(first[1:])
		}
		if errors.As(err, new(user.UnknownUserError)) {
			return p
		}
		home = must(who, err).HomeDir
	}
	return strings.TrimRight(home, "/") + p[len(first):]
}

var variablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(\w+|\{[^}]*\})`) })

// expandVariables is os.path.expandvars, which unlike Go's leaves a variable that is not set as it was written.
func (in *interpreter) expandVariables(p string) string {
	return variablePattern().ReplaceAllStringFunc(p, func(written string) string {
		name := strings.TrimSuffix(strings.TrimPrefix(written[1:], "{"), "}")
		value, isSet := in.environ().get(in, name).(string)
		if !isSet {
			return written
		}
		in.allocate(len(value), 1)
		return value
	})
}
