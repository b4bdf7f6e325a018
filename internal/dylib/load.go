//go:build linux && !cpuonly

package dylib

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"

	"github.com/ebitengine/purego"
)

// Supported reports whether this build can load libraries at all.
const Supported = true

// Load opens the first of names that the loader accepts, and sets each field of
// the struct that table points to. The fields are functions, each tagged with
// its symbol: `sym:"cuInit"`. One that is also tagged `optional:"true"` stays
// nil if the library lacks it. A field that is a uintptr gets the symbol's address.
func Load(table any, names ...string) error {
	ownHandlers()
	// The loader keeps the cause of a failure for each thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var first error
	for _, name := range names {
		library, err := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
		if err == nil {
			return bind(table, library, name)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func bind(table any, library uintptr, name string) error {
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		symbol := field.Tag.Get("sym")
		address, err := purego.Dlsym(library, symbol)
		switch {
		case err == nil && value.Kind() == reflect.Uintptr:
			value.SetUint(uint64(address))
		case err == nil:
			purego.RegisterFunc(value.Addr().Interface(), address)
		case field.Tag.Get("optional") == "":
			return fmt.Errorf("%s is too old: it lacks %s", name, symbol)
		}
	}
	return nil
}
