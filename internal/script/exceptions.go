package script

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"syscall"

	"gpuarr/internal/errs"
	"gpuarr/internal/literal"
)

// A fault is of one of two kinds. What Python itself would raise is an exception, which a script may catch: see raise.
// All else is a refusal, which ends the script whatever handlers it has, as it could go on to a wrong answer: see fail.

// exceptionKind is the name of one of Python's classes of exception.
type exceptionKind string

const (
	argumentTypeError   exceptionKind = "ArgumentTypeError"
	assertionError      exceptionKind = "AssertionError"
	attributeError      exceptionKind = "AttributeError"
	axisError           exceptionKind = "AxisError"
	fileExistsError     exceptionKind = "FileExistsError"
	fileNotFoundError   exceptionKind = "FileNotFoundError"
	importError         exceptionKind = "ImportError"
	indexError          exceptionKind = "IndexError"
	isADirectoryError   exceptionKind = "IsADirectoryError"
	keyError            exceptionKind = "KeyError"
	linAlgError         exceptionKind = "LinAlgError"
	moduleNotFoundError exceptionKind = "ModuleNotFoundError"
	nameError           exceptionKind = "NameError"
	notADirectoryError  exceptionKind = "NotADirectoryError"
	osError             exceptionKind = "OSError"
	overflowError       exceptionKind = "OverflowError"
	permissionError     exceptionKind = "PermissionError"
	recursionError      exceptionKind = "RecursionError"
	runtimeError        exceptionKind = "RuntimeError"
	stopIteration       exceptionKind = "StopIteration"
	systemExit          exceptionKind = "SystemExit"
	typeError           exceptionKind = "TypeError"
	unboundLocalError   exceptionKind = "UnboundLocalError"
	valueError          exceptionKind = "ValueError"
	zeroDivisionError   exceptionKind = "ZeroDivisionError"
)

// subclasses lists the built-in classes under each class. One that is in no list is under Exception.
var subclasses = [][2]string{
	{"BaseException", "Exception SystemExit KeyboardInterrupt"},
	{"Exception", "ArithmeticError AssertionError AttributeError EOFError ImportError LookupError MemoryError NameError OSError"},
	{"Exception", "RuntimeError StopIteration SyntaxError SystemError TypeError ValueError Warning"},
	{"ArithmeticError", "FloatingPointError OverflowError ZeroDivisionError"},
	{"ImportError", "ModuleNotFoundError"},
	{"LookupError", "IndexError KeyError"},
	{"NameError", "UnboundLocalError"},
	{"OSError", "BrokenPipeError FileExistsError FileNotFoundError IsADirectoryError NotADirectoryError PermissionError TimeoutError"},
	{"RuntimeError", "NotImplementedError RecursionError"},
	{"ValueError", "UnicodeError"},
	{"UnicodeError", "UnicodeDecodeError UnicodeEncodeError"},
	{"Warning", "DeprecationWarning FutureWarning RuntimeWarning UserWarning"},
}

var superclasses = sync.OnceValue(func() map[exceptionKind]exceptionKind {
	all := map[exceptionKind]exceptionKind{"BaseException": ""}
	for _, row := range subclasses {
		for name := range strings.FieldsSeq(row[1]) {
			all[exceptionKind(name)] = exceptionKind(row[0])
		}
	}
	return all
})

// exceptionNamed returns the built-in class of some name, or nil.
func exceptionNamed(name string) Value {
	if name == "IOError" || name == "EnvironmentError" {
		return osError
	}
	if _, found := superclasses()[exceptionKind(name)]; found {
		return exceptionKind(name)
	}
	return nil
}

// numpyExceptions are those of np.exceptions.
func numpyExceptions() (all []entry) {
	for name := range strings.FieldsSeq("AxisError ComplexWarning RankWarning VisibleDeprecationWarning") {
		all = append(all, constant("exceptions."+name, exceptionKind(name)))
	}
	return all
}

func (k exceptionKind) isUnder(other exceptionKind) bool {
	above, builtIn := superclasses()[k]
	switch {
	case k == other:
		return true
	case builtIn:
		return above != "" && above.isUnder(other)
	case k == axisError:
		return valueError.isUnder(other) || indexError.isUnder(other)
	case k == linAlgError || k == "JSONDecodeError":
		return valueError.isUnder(other)
	}
	return exceptionKind("Exception").isUnder(other)
}

func (exceptionKind) typeName() string { return "type" }

func (k exceptionKind) hasInstance(_ *interpreter, v Value) bool {
	e, ok := v.(*exception)
	return ok && e.kind.isUnder(k)
}

func (k exceptionKind) function() *function {
	return entry{string(k), "*args", 0, func(_ *interpreter, a []Value) Value { return &exception{kind: k, args: a[0].(tuple)} }}.function()
}

// exception is an instance of one of those classes: a value, and an error.
type exception struct {
	kind exceptionKind
	args tuple
	err  error // what is reported if nothing catches it
	// raised is the error that it was last caught as, with its traceback.
	raised error
}

func (e *exception) Error() string { return e.err.Error() }

func (e *exception) Unwrap() error { return e.err }

func (e *exception) parts() []Value { return []Value{e.args} }

func (e *exception) typeName() string { return string(e.kind) }

func (e *exception) attribute(_ *interpreter, name string) Value {
	switch {
	case name == "args":
		return e.args
	case name == "code" && e.kind == systemExit:
		return e.code()
	}
	return nil
}

// code is what sys.exit was given.
func (e *exception) code() Value {
	if len(e.args) == 0 {
		return none{}
	}
	return e.args[0]
}

func (e *exception) render(in *interpreter, l *line, depth int) {
	switch {
	case depth > 0:
		in.renderItems(l, e.args, string(e.kind)+"(", ")", depth)
	case len(e.args) > 1:
		in.render(l, e.args, 1)
	case len(e.args) == 1 && e.kind == keyError:
		in.render(l, e.args[0], 1)
	case len(e.args) == 1:
		in.render(l, e.innermost(), 0)
	}
}

// innermost returns the one argument of an exception, or that of the exception which that is.
func (e *exception) innermost() Value {
	for {
		inner, ok := e.args[0].(*exception)
		if !ok || len(inner.args) != 1 || inner.kind == keyError {
			return e.args[0]
		}
		e = inner
	}
}

// summary is the last line of Python's traceback.
func (e *exception) summary(in *interpreter) string {
	return strings.TrimSuffix(string(e.kind)+": "+in.str(e), ": ")
}

// exceptionIn returns the exception that an error is, or nil for a refusal.
func exceptionIn(err error) (e *exception) {
	if errors.As(err, new(workError)) {
		return nil
	} else if errors.As(err, &e) {
		return e
	}
	return numpyException(err)
}

// numpyException returns the exception that an error is noted to be in NumPy, or nil.
func numpyException(err error) *exception {
	if noted := new(errs.Exception); errors.As(err, &noted) {
		return &exception{kind: exceptionKind(noted.Class), args: tuple{noted.Words}, err: err}
	}
	return nil
}

// raiseAs is raise where Python's words, which a script may print, would tell a user less than gpuarr's own.
func raiseAs(kind exceptionKind, words string, own error) {
	checkAs(kind, errs.Raising(own, string(kind), "%s", words))
}

// raise fails with an exception. A script may print the message, so it should be in Python's words.
func raise(kind exceptionKind, format string, args ...any) {
	checkAs(kind, fmt.Errorf(format, args...))
}

func raiseWithHint(hint string, kind exceptionKind, format string, args ...any) {
	checkAs(kind, errs.WithHint(fmt.Errorf(format, args...), "%s", hint))
}

func (in *interpreter) raiseKeyError(key Value) {
	e := &exception{kind: keyError, args: tuple{key}}
	e.err = errors.New(e.summary(in))
	panic(fault{e})
}

// mistyped raises TypeError for a value that cannot do what is asked. If gpuarr has only a part of its type, Python's might, so it refuses.
func mistyped(v Value, format string, args ...any) {
	if isComplete(v) {
		raise(typeError, format, args...)
	}
	fail(format+", or that is not supported", args...)
}

// checkAs is check for an error that is an exception in Python.
func checkAs(kind exceptionKind, err error) {
	if err == nil {
		return
	} else if e := numpyException(err); e != nil && e.kind == kind {
		panic(fault{e})
	}
	panic(fault{&exception{kind: kind, args: tuple{err.Error()}, err: err}})
}

// checkFile is check for an error from opening or making a file. Those that the script's own paths can cause are exceptions.
func checkFile(err error) {
	if err == nil {
		return
	}
	for _, known := range []struct {
		cause error
		kind  exceptionKind
		words string // Python's
	}{
		{fs.ErrNotExist, fileNotFoundError, "[Errno 2] No such file or directory"},
		{fs.ErrExist, fileExistsError, "[Errno 17] File exists"},
		{fs.ErrPermission, permissionError, "[Errno 13] Permission denied"},
		{syscall.EISDIR, isADirectoryError, "[Errno 21] Is a directory"},
		{syscall.ENOTDIR, notADirectoryError, "[Errno 20] Not a directory"},
	} {
		if file := new(errs.FileError); errors.Is(err, known.cause) && errors.As(err, &file) {
			panic(fault{&exception{kind: known.kind, args: tuple{known.words + ": " + literal.Repr(file.Name)}, err: err}})
		} else if errors.Is(err, known.cause) {
			checkAs(known.kind, err)
		}
	}
	check(err)
}

// exitWith is sys.exit(code).
func exitWith(code Value) {
	panic(fault{&exception{kind: systemExit, args: tuple{code}, err: errors.New("the script exited")}})
}
