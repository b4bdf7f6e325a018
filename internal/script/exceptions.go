package script

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// A fault is of one of two kinds. What Python itself would raise is an exception, which a script may catch: see raise.
// All else is a refusal, which ends the script whatever handlers it has, as it could go on to a wrong answer: see fail.

// exceptionKind is the name of one of Python's classes of exception.
type exceptionKind string

const (
	argumentTypeError  exceptionKind = "ArgumentTypeError"
	assertionError     exceptionKind = "AssertionError"
	attributeError     exceptionKind = "AttributeError"
	axisError          exceptionKind = "AxisError"
	fileExistsError    exceptionKind = "FileExistsError"
	fileNotFoundError  exceptionKind = "FileNotFoundError"
	indexError         exceptionKind = "IndexError"
	isADirectoryError  exceptionKind = "IsADirectoryError"
	keyError           exceptionKind = "KeyError"
	linAlgError        exceptionKind = "LinAlgError"
	notADirectoryError exceptionKind = "NotADirectoryError"
	osError            exceptionKind = "OSError"
	overflowError      exceptionKind = "OverflowError"
	permissionError    exceptionKind = "PermissionError"
	runtimeError       exceptionKind = "RuntimeError"
	stopIteration      exceptionKind = "StopIteration"
	systemExit         exceptionKind = "SystemExit"
	typeError          exceptionKind = "TypeError"
	valueError         exceptionKind = "ValueError"
	zeroDivisionError  exceptionKind = "ZeroDivisionError"
)

// exception is an instance of one of those classes: a value, and an error.
type exception struct {
	kind exceptionKind
	args tuple
	err  error // what is reported if nothing catches it
}

func (e *exception) Error() string { return e.err.Error() }

func (e *exception) Unwrap() error { return e.err }

func (e *exception) parts() []Value { return e.args }

// raise fails with an exception. A script may print the message, so it should be in Python's words.
func raise(kind exceptionKind, format string, args ...any) {
	checkAs(kind, fmt.Errorf(format, args...))
}

// checkAs is check for an error that is an exception in Python.
func checkAs(kind exceptionKind, err error) {
	if err != nil {
		panic(fault{&exception{kind: kind, args: tuple{err.Error()}, err: err}})
	}
}

// checkFile is check for an error from opening or making a file. Those that the script's own paths can cause are exceptions.
func checkFile(err error) {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		checkAs(fileNotFoundError, err)
	case errors.Is(err, fs.ErrExist):
		checkAs(fileExistsError, err)
	case errors.Is(err, fs.ErrPermission):
		checkAs(permissionError, err)
	case errors.Is(err, syscall.EISDIR):
		checkAs(isADirectoryError, err)
	case errors.Is(err, syscall.ENOTDIR):
		checkAs(notADirectoryError, err)
	}
	check(err)
}

// exitWith is sys.exit(code).
func exitWith(code Value) {
	panic(fault{&exception{kind: systemExit, args: tuple{code}, err: errors.New("the script exited")}})
}
