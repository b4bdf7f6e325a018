package script

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/graph"
	"gpuarr/internal/layout"
	"gpuarr/internal/npy"
	"gpuarr/internal/ops"
	"gpuarr/internal/store"
)

// archive is what np.load gives for a .npz.
type archive struct {
	path    string
	names   []string
	members map[string]Value // those that this script has saved
}

func (a *archive) parts() []Value { return sortedValues(a.members) }

func (a *archive) enter(*interpreter) Value { return a }

func (*archive) exit(*interpreter) {}

func (*archive) methods() []entry {
	member := func(in *interpreter, a *archive) *iterator { return in.mapped(in.attribute(a, "get"), a) }
	return []entry{
		closeMethod(),
		methodOf("keys", "", func(_ *interpreter, a *archive, _ []Value) Value { return &archiveKeys{a} }),
		methodOf("values", "", func(in *interpreter, a *archive, _ []Value) Value { return &list{items: in.items(member(in, a))} }),
		methodOf("items", "", func(in *interpreter, a *archive, _ []Value) Value {
			return &list{items: in.items(in.zip(a, member(in, a)))}
		}),
		methodOf("get", "key default?", func(in *interpreter, a *archive, args []Value) Value {
			if !in.contains(a, args[0]) {
				return args[1]
			}
			return in.member(a, text(args[0]))
		}),
	}
}

// archiveKeys is what keys gives, which differs from a list only in how it is printed.
type archiveKeys struct{ *archive }

func (k *archiveKeys) length(*interpreter) int { return len(k.names) }

func (k *archiveKeys) iterate(in *interpreter) *iterator { return in.iterator(k.archive) }

func (k *archiveKeys) text(in *interpreter, repr bool) string {
	return "KeysView(" + k.archive.text(in, repr) + ")"
}

func (a *archive) text(in *interpreter, _ bool) string {
	const most = 5
	names := strings.Join(a.names[:min(len(a.names), most)], ", ")
	if len(a.names) > most {
		names += "..."
	}
	return "NpzFile " + in.repr(a.path) + " with keys: " + names
}

// savedFile is an output that a later load may ask for. It is not on disk until the script has succeeded.
type savedFile struct {
	how     engine.Saving
	members []ops.Named
	// joins is set if the members are added to an archive on disk, and unordered if NumPy may have stored one in Fortran order.
	joins, unordered bool
}

func (f *savedFile) parts() (contents []Value) {
	for _, member := range f.members {
		contents = append(contents, member.Array)
	}
	return contents
}

func fileFunctions() []entry {
	savez := func(name string, how engine.Saving) entry {
		return entry{name, "file *args allow_pickle? **kwds", 0, func(in *interpreter, a []Value) Value {
			var members []ops.Named
			for _, k := range a[3].(tuple) {
				members = append(members, ops.Named{Array: in.content(k.(keyword).value), Name: k.(keyword).name})
			}
			for i, v := range a[1].(tuple) {
				members = append(members, ops.Named{Array: in.content(v), Name: fmt.Sprint("arr_", i)})
			}
			return in.save(outputName(a[0], ".npz"), how, true, members...)
		}}
	}
	return []entry{
		{"load", "file mmap_mode? allow_pickle?", 0, load},
		{"fromfile", "file dtype? count=-1 * offset=0", 0, fromfile},
		{"save", "file arr allow_pickle?", 0, func(in *interpreter, a []Value) Value {
			content := in.content(a[1])
			if f, isOpen := a[0].(*binaryFile); isOpen && f.appendArray(in, content) {
				return none{}
			}
			name := outputName(a[0], ".npy")
			return in.save(name, engine.AsNPY, isUnordered(a[1]), ops.Named{Array: content})
		}},
		savez("savez", engine.AsArchive),
		savez("savez_compressed", engine.AsDeflatedArchive),
	}
}

// outputName returns the name of a file to save, which gets an extension unless it is open already or names a member of an archive.
func outputName(file Value, extension string) string {
	name, isOpen := wholeFile(file, true)
	parsed, _ := store.OutputName(name)
	if isOpen || strings.HasSuffix(name, extension) || name == store.StandardStream || parsed.HasMember && extension == ".npy" {
		return name
	}
	return name + extension
}

func (in *interpreter) needHost() Host {
	if in.host == nil {
		fail("files cannot be used here")
	}
	return in.host
}

// fileKey is the same for two spellings of one path.
func fileKey(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
		name = filepath.Join(dir, filepath.Base(name))
	}
	key, _ := filepath.Abs(name) // without a working folder no relative name opens anyway
	return key
}

func (in *interpreter) save(name string, how engine.Saving, unordered bool, members ...ops.Named) Value {
	in.unmap(name)
	return in.addOutput(name, how, unordered, members...)
}

func (in *interpreter) addOutput(name string, how engine.Saving, unordered bool, members ...ops.Named) Value {
	if !in.isScript {
		failWithHint("use -o, or 'gpuarr run'", "only a script can save")
	}
	checkFile(in.host.Save(name, how, members...))
	in.saves++
	if slices.ContainsFunc(members, func(m ops.Named) bool { return graph.Height(m.Array) > 0 }) {
		in.computedSaves++
	}
	if !in.mayBeLoaded(name) {
		return none{}
	}
	file := &savedFile{how: how, members: members, unordered: unordered}
	if parsed, _ := store.OutputName(name); parsed.HasMember && how == engine.AsNPY {
		name, file = parsed.Path, &savedFile{how: engine.AsArchive, joins: true, unordered: true}
		if earlier := in.saved[fileKey(name)]; earlier != nil {
			file = earlier
		}
		file.members = append(file.members, ops.Named{Array: members[0].Array, Name: parsed.Member})
	}
	if earlier := in.saved[fileKey(name)]; earlier != nil {
		*earlier = *file
	} else {
		in.saved[fileKey(name)] = file
		in.extend(&in.savedAll, file)
	}
	return none{}
}

func tofile(in *interpreter, args []Value) Value {
	if f, isOpen := args[1].(*binaryFile); isOpen {
		f.append(in, in.content(args[0]))
		return none{}
	}
	return in.save(text(args[1]), engine.AsRaw, false, ops.Named{Array: in.content(args[0])})
}

// input returns an array that lies in a file.
func (in *interpreter) input(s *graph.Source) *array {
	if s.Data.(graph.File).Sequential() && !slices.ContainsFunc(in.pipes, func(v Value) bool { return v.(*graph.Source).Data == s.Data }) {
		in.pipes = append(in.pipes, s) // it may be loaded again
	}
	if flipped := ops.T(s).(*graph.Source); !s.Layout.IsDense() && flipped.Layout.IsDense() {
		return in.transpose(in.newArray(flipped))
	}
	a := in.newArray(s)
	a.memory.unordered = !s.Layout.IsDense()
	return a
}

// open returns the array of a name, as a command would read it, or as this script has saved it.
func (in *interpreter) open(name string) Value {
	if v := in.savedAs(name); v != nil {
		return v
	}
	s, err := in.needHost().Inputs().Open(name)
	checkFile(err)
	return in.input(s)
}

// savedAs returns the array or the archive that the script has saved under a name, or nil.
func (in *interpreter) savedAs(name string) Value {
	in.saveMapped(name)
	if len(in.saved) == 0 {
		return nil
	}
	if file := in.saved[fileKey(name)]; file != nil {
		return in.reload(name, file)
	}
	if parsed, _ := store.OutputName(name); parsed.HasMember && in.saved[fileKey(parsed.Path)] != nil {
		return in.subscript(in.savedAs(parsed.Path), parsed.Member)
	}
	return nil
}

// mayBeLoaded reports whether the script might read what it now saves under a name.
func (in *interpreter) mayBeLoaded(name string) bool {
	file := func(name string) string { parsed, _ := store.OutputName(name); return fileKey(parsed.Path) }
	return in.outermostLine() <= in.lastLoad || slices.ContainsFunc(in.paths, func(p *path) bool { return p.loaded == nil && file(p.text) == file(name) })
}

// outermostLine returns that of the script's own statement that is running.
func (in *interpreter) outermostLine() int {
	at := in.at
	for s := in.scope; s != nil && s.caller != nil; s = s.caller {
		at = s.from
	}
	return at.Line
}

func load(in *interpreter, args []Value) Value {
	if f, isOpen := args[0].(*binaryFile); isOpen && f.holdsSeveral(in) {
		return f.nextArray(in)
	}
	name, _ := wholeFile(args[0], false)
	mode := text(orElse(args[1], "c"))
	if !slices.Contains([]string{"r", "c", "r+"}, mode) {
		fail("mmap_mode can be r, c or r+; np.lib.format.open_memmap makes a new file")
	}
	if f := in.mappedAs(name); f != nil && mode == "r+" && f.how == engine.AsNPY {
		return f.array
	}
	result := in.savedAs(name)
	if result == nil {
		listing, err := in.needHost().Inputs().List(name)
		checkFile(err)
		if listing.Whole {
			return in.openArchive(name)
		}
		result = in.open(name)
	}
	a, isArray := result.(*array)
	if isArray && mode == "r+" {
		return in.mapTo(name, engine.AsNPY, a, false)
	} else if isArray {
		a.readOnly = mode == "r"
	}
	return result
}

func (in *interpreter) openArchive(name string) *archive {
	a := &archive{path: name}
	for _, m := range must(in.host.Inputs().List(name)).Members {
		a.names = append(a.names, m.Key)
	}
	return a
}

func (in *interpreter) reload(name string, file *savedFile) Value {
	loaded := func(content graph.Array) *array {
		a := in.newArray(content)
		a.memory.unordered = file.unordered && len(a.shape()) > 1
		return a
	}
	switch file.how {
	case engine.AsRaw:
		fail("%s was written by tofile, so it has no header", name)
	case engine.AsNPY:
		return loaded(file.members[0].Array)
	}
	a := &archive{path: name}
	if file.joins && IsFile(name) {
		a = in.openArchive(name)
	}
	a.members = map[string]Value{}
	for _, m := range file.members {
		a.members[m.Name] = loaded(m.Array)
		if !slices.Contains(a.names, m.Name) {
			a.names = append(a.names, m.Name)
		}
	}
	return a
}

// member reads an array anew each time, as NumPy does.
func (in *interpreter) member(a *archive, name string) Value {
	if !slices.Contains(a.names, name) {
		err := attempt(func() { failUnknown(fmt.Sprintf("%s has no member %q", a.path, name), name, a.names) })
		panic(fault{&exception{kind: keyError, args: tuple{name + " is not a file in the archive"}, err: err}})
	}
	if saved := a.members[name]; saved != nil {
		return in.like(in.content(saved), saved)
	}
	return in.input(must(in.host.Inputs().Open(a.path + ":" + name)))
}

// writtenBytes returns what this script has put in a file, as text or as raw bytes. It is nil if the script has not written that.
func (in *interpreter) writtenBytes(name string) graph.Array {
	if file := in.saved[fileKey(name)]; file != nil && file.how == engine.AsRaw {
		return must(ops.Reinterpret(ops.Ravel(file.members[0].Array), dtype.Uint8))
	} else if file != nil {
		fail("%s has been saved with a header; use load", name)
	}
	if document, _ := in.needHost().Outputs().Document(name); document != nil {
		in.allocate(in.fileSize(name), 2)
		file := in.openBytes(name)
		defer file.Close()
		return in.newBytes(must(io.ReadAll(file))).of.content()
	}
	return nil
}

func fromfile(in *interpreter, args []Value) Value {
	if f, isOpen := args[0].(*binaryFile); isOpen {
		f.checkReady(false)
		start := f.offset + in.int(args[3])
		left := max(in.fileSize(f.name)-start, 0) / max(in.dtype(args[1], dtype.Float64).Size, 1)
		if count := in.int(args[2]); count >= 0 {
			left = min(left, count)
		}
		a := fromfile(in, []Value{f.name, args[1], left, start}).(*array)
		f.offset = start + left*a.dtype().Size
		return a
	}
	in.saveMapped(text(args[0]))
	name, t, count, offset := text(args[0]), in.dtype(args[1], dtype.Float64), max(in.int(args[2]), -1), in.int(args[3])
	if offset < 0 || t.Size == 0 {
		fail("the offset cannot be negative, nor the elements empty")
	}
	bytes := in.writtenBytes(name)
	if bytes == nil {
		raw := store.Raw{Header: npy.Header{DType: t, Shape: layout.Shape{count}}, Offset: offset, Prefix: count >= 0}
		return in.input(must(in.needHost().Inputs().OpenRaw(name, raw)))
	}
	end := ops.Slice{Start: &offset}
	if count >= 0 {
		check(layout.Shape{count}.Check(t.Size))
		end.Stop = new(offset + count*t.Size)
	}
	bytes = must(ops.Index(bytes, []ops.Selector{end}))
	if bytes.Shape()[0]%t.Size != 0 {
		fail("%s: %d bytes are no whole number of %v", name, bytes.Shape()[0], t)
	}
	return in.newArray(must(ops.Reinterpret(bytes, t)))
}
