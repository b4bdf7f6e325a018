package script

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"gpuarr/internal/dtype"
	"gpuarr/internal/engine"
	"gpuarr/internal/errs"
	"gpuarr/internal/graph"
	"gpuarr/internal/store"
)

const openParams = "file mode='r' buffering? encoding? * newline?"

// openFile is open, with the arguments that follow the name.
func (in *interpreter) openFile(name string, args []Value) Value {
	mode := strings.Replace(text(args[0]), "t", "", 1)
	switch mode {
	case "r", "w", "a", "x":
		return in.openText(name, mode, args[2], args[3])
	case "w+":
		return in.openText(name, "w", args[2], args[3])
	case "ab", "ba":
		f := in.openBinary(name, true)
		var earlier Value = in.newBytes(nil) // a piece even so, as np.save then adds pieces too
		if in.isRegularFile(name) {
			earlier = in.np("fromfile", name, dtype.Uint8)
		}
		f.append(in, in.bytesOf(earlier))
		return f
	case "rb", "wb", "br", "bw":
		return in.openBinary(name, strings.Contains(mode, "w"))
	}
	fail("the mode %q is not supported; r, w, a, x, rb, wb and ab are", text(args[0]))
	return nil
}

// textFile is one that is open for reading or for writing.
type textFile struct {
	name, mode string
	closed     bool
	encoding   encoding.Encoding
	keepsEnds  bool // of lines as they are in the file

	reader   *bufio.Reader
	source   io.Closer // nil once all has been read
	document *store.Document
}

// openFiles is what an interpreter has to finish when its script ends.
type openFiles struct {
	lastWritten *store.Document
	binary      list // of *binaryFile
	mapped      list // of *mappedFile
}

func (f *openFiles) parts() []Value { return []Value{&f.binary, &f.mapped} }

func (in *interpreter) closeFiles() {
	files := stateOf[openFiles](in)
	for len(files.binary.items) > 0 {
		files.binary.items[0].(*binaryFile).exit(in)
	}
	for _, f := range files.mapped.items {
		f.(*mappedFile).save(in)
	}
}

func encodingNamed(v Value) encoding.Encoding {
	switch name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(text(orElse(v, "utf8")))); name {
	case "utf8":
		return encoding.Nop
	case "utf8sig":
		return unicode.UTF8BOM
	case "latin1", "iso88591":
		return charmap.ISO8859_1
	}
	fail("the encoding %s is not supported; utf-8, utf-8-sig and latin-1 are", describe(v))
	return nil
}

func (in *interpreter) openText(name, mode string, encoding, newline Value) *textFile {
	f := &textFile{name: name, mode: mode, encoding: encodingNamed(encoding), keepsEnds: !isNone(newline)}
	if f.keepsEnds && text(newline) != "" && text(newline) != "\n" {
		fail("newline can be only None, '' or '\\n'")
	}
	if in.isFolder(name) {
		checkFile(errs.File(name, syscall.EISDIR))
	}
	if mode == "r" {
		file := in.openBytes(name)
		f.reader, f.source = bufio.NewReader(f.encoding.NewDecoder().Reader(file)), file
		return f
	}
	if !in.isScript {
		fail("only a script can write a file")
	} else if mode == "x" && in.stat(name) != nil {
		checkFile(errs.File(name, fs.ErrExist))
	}
	f.document, _ = in.host.Outputs().Document(name)
	if mode != "a" || f.document == nil {
		f.document = in.createDocument(name, mode == "a" && in.isRegularFile(name))
	}
	return f
}

// openBytes opens a file, or what the script has written to one.
func (in *interpreter) openBytes(name string) (file io.ReadCloser) {
	document, isOutput := in.needHost().Outputs().Document(name)
	var err error
	switch {
	case document != nil:
		file, err = document.Open()
	case in.saved[fileKey(name)] != nil && in.saved[fileKey(name)].how == engine.AsRaw:
		written := in.writtenBytes(name)
		in.allocate(graph.Bytes(written), 1)
		file = io.NopCloser(bytes.NewReader(in.read(written)[0]))
	case isOutput:
		fail("%s holds arrays that this script has saved, so it cannot be read as text", name)
	default:
		file, err = os.Open(name)
	}
	checkFile(errs.File(name, err))
	return file
}

// createDocument starts an output, which is empty unless it keeps what the file has now.
func (in *interpreter) createDocument(name string, keeps bool) *store.Document {
	old := io.NopCloser(strings.NewReader(""))
	if keeps {
		old = in.openBytes(name)
	}
	defer old.Close()
	delete(in.saved, fileKey(name))
	document, err := in.host.Create(name)
	checkFile(err)
	must(io.Copy(document, old))
	return document
}

func (*textFile) typeName() string { return "TextIOWrapper" }

func (f *textFile) enter(*interpreter) Value { return f }

func (f *textFile) exit(*interpreter) {
	f.closed = true
	f.release()
	if f.document != nil {
		check(f.document.Pause())
	}
}

func (f *textFile) release() {
	if f.source != nil {
		_ = f.source.Close() // it was only read
		f.source = nil
	}
}

func (f *textFile) checkOpen(ready bool, use string) {
	if f.closed {
		raise(valueError, "I/O operation on closed file.")
	} else if !ready {
		fail("%s is not open for %s", f.name, use)
	}
}

func (f *textFile) write(in *interpreter, s string) {
	f.checkOpen(f.document != nil, "writing")
	// A script may never close its files, so only the last that it wrote to keeps a descriptor.
	if files := stateOf[openFiles](in); files.lastWritten != f.document {
		if files.lastWritten != nil {
			check(files.lastWritten.Pause())
		}
		files.lastWritten = f.document
	}
	data, err := f.encoding.NewEncoder().String(s)
	checkAs("UnicodeEncodeError", errs.File(f.name, err))
	must(io.WriteString(f.document, data))
	if f.encoding == unicode.UTF8BOM {
		f.encoding = encoding.Nop // the mark has been written
	}
}

// readUntil returns up to some characters, or all for -1, and stops after the end of a line if it is to.
func (f *textFile) readUntil(in *interpreter, most int, oneLine bool) string {
	f.checkOpen(f.reader != nil, "reading")
	var b strings.Builder
	for count := 0; count != most && f.source != nil; {
		r, size, err := f.reader.ReadRune()
		if errors.Is(err, io.EOF) {
			f.release()
			break
		}
		check(errs.File(f.name, err))
		if r == utf8.RuneError && size == 1 {
			raiseWithHint("open takes encoding='latin-1'", "UnicodeDecodeError", "%s is not text in UTF-8", f.name)
		}
		ends := r == '\n'
		if r == '\r' {
			next, _ := f.reader.Peek(1) // an error comes again with the next read
			ends = string(next) != "\n"
			if !f.keepsEnds && !ends {
				continue
			} else if !f.keepsEnds {
				r = '\n'
			}
		}
		b.WriteRune(r)
		count++
		checkLength(b.Len())
		if oneLine && ends {
			break
		}
	}
	in.allocate(b.Len(), 1)
	return b.String()
}

func (f *textFile) read(in *interpreter, most int) string { return f.readUntil(in, most, false) }

func (f *textFile) iterate(in *interpreter) *iterator {
	return &iterator{captured: f, next: func() (Value, bool) {
		line := f.readUntil(in, -1, true)
		return line, line != ""
	}}
}

func (f *textFile) attribute(_ *interpreter, name string) Value {
	return map[string]Value{"name": f.name, "mode": f.mode, "closed": f.closed}[name]
}

func (*textFile) methods() []entry {
	return append(writerMethods(), closeMethod(),
		entry{"flush", "self", 0, doNothing},
		methodOf("read", "size?", func(in *interpreter, f *textFile, a []Value) Value { return f.read(in, in.intOr(a[0], -1)) }),
		methodOf("readline", "", func(in *interpreter, f *textFile, _ []Value) Value { return f.readUntil(in, -1, true) }),
		methodOf("readlines", "", func(in *interpreter, f *textFile, _ []Value) Value { return &list{items: in.items(f)} }),
	)
}

func closeMethod() entry {
	return methodOf("close", "", func(in *interpreter, f contextManager, _ []Value) Value {
		f.exit(in)
		return none{}
	})
}
