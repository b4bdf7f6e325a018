package gpu

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"gpuarr/internal/backend"
	"gpuarr/internal/errs"
	"gpuarr/internal/kernel"
)

// kernelSet is the kernels of one file in the folder kernels, compiled with some macros and for groups of one size.
type kernelSet struct {
	functions map[string]Function
	items     int
}

// loadSet loads some kernels of a file that builds on group.h. Each macro is its name and perhaps a value.
func (d *Device) loadSet(file string, macros []string, names ...string) (set kernelSet, err error) {
	if d.driver.Limits().Emulated {
		macros = append(macros, "EMULATED")
	}
	set.functions = map[string]Function{}
	_, set.items, err = d.fitted(func(items int) (tightest loadedKernel, err error) {
		head := fmt.Sprintf("#define ITEMS %d\n#define %s\n", items, strings.Join(macros, "\n#define ")) + kernelFile("group.h")
		tightest.limits.Items = items
		for _, name := range names {
			k, err := d.specialised(file, head, name)
			if err != nil {
				return k, err
			}
			set.functions[name] = k.function
			tightest.limits = GroupLimits{min(tightest.limits.Items, k.limits.Items), min(tightest.limits.LocalBytes, k.limits.LocalBytes)}
		}
		return tightest, nil
	})
	return set, err
}

// specialised returns a kernel of a file in the folder kernels, which is compiled after some lines, once for all of its kernels.
func (d *Device) specialised(file, head, name string) (loadedKernel, error) {
	key := Builtin(file + "\n" + head)
	return d.kernel(string(key)+name, name, func() (module Module, err error) {
		if d.builtins.modules[key] != nil {
			return d.builtins.modules[key], nil
		}
		c := d.driver.Compiler()
		source := fmt.Sprintf("%s%s#line 1 %q\n%s", kernelFile("portable.h"), head, file, kernelFile(file))
		p := &kernel.Program{Dialect: c.Language(), Files: []kernel.File{{Name: file, Text: source}}, Strict: true, Generated: true}
		_, err = Compile(c, p, func(binary *kernel.Binary) (err error) {
			module, err = d.driver.Load(binary)
			return err
		})
		if err == nil {
			d.builtins.modules[key], d.programs = module, append(d.programs, module)
		}
		return module, err
	})
}

// fitted returns the kernel that forGroup makes for the largest group that it can run in, and that group's size.
// A kernel's limits are known only after it is compiled, so if they are too low it is made again for a smaller group.
func (d *Device) fitted(forGroup func(items int) (loadedKernel, error)) (k loadedKernel, items int, err error) {
	for most := min(maxGeneratedGroup, d.driver.Limits().GroupSize); most > 0; most = min(k.limits.Items, items/2) {
		items = 1 << (bits.Len(uint(most)) - 1)
		k, err = forGroup(items)
		if err != nil || items <= k.limits.Items && k.limits.LocalBytes >= 0 {
			return k, items, err
		}
	}
	return k, 0, errs.WithHint(fmt.Errorf("%s has too few resources for one of gpuarr's kernels", d.Info().ID), "use another device, such as cpu")
}

// launch starts a kernel of the set; see arguments.
func (set kernelSet) launch(s *stream, name string, groups int, args ...any) error {
	return s.queue.Launch(set.functions[name], Grid{groups, set.items}, arguments(args...)...)
}

// arguments encodes a View as its memory and its offset, an int as an i64, and a uint32 as a u32.
func arguments(args ...any) (encoded []any) {
	long := func(n int) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n)) }
	for _, arg := range args {
		switch arg := arg.(type) {
		case backend.View:
			encoded = append(encoded, memoryOf(arg), long(arg.Offset))
		case int:
			encoded = append(encoded, long(arg))
		case uint32:
			encoded = append(encoded, binary.LittleEndian.AppendUint32(nil, arg))
		}
	}
	return encoded
}

// wordMacro defines WORD as an unsigned type of some width.
func wordMacro(width int) string {
	return "WORD " + map[int]string{1: "u8", 2: "u16", 4: "u32", 8: "u64", vector: "uint4"}[width]
}
