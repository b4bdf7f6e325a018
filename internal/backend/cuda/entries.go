package cuda

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"gpuarr/internal/kernel"
)

// inspect lists the kernels of PTX or of a cubin.
func inspect(p *kernel.Program) (b *kernel.Binary, err error) {
	b = &kernel.Binary{Code: []byte(p.Files[0].Text)}
	if p.Dialect == kernel.PTX {
		b.PTX = strings.TrimPrefix(p.Files[0].Text, "\ufeff")
		b.Code, b.Kernels = []byte(b.PTX), parsePTX(b.PTX).entries()
		return b, nil
	}
	b.Kernels, err = cubinEntries(b.Code)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole cubin: %w", p.Label(), err)
	}
	return b, nil
}

func signatureOf(symbol string) kernel.Signature {
	name := demangle.Filter(symbol, demangle.NoParams)
	return kernel.Signature{Name: strings.ReplaceAll(name, "(anonymous namespace)::", ""), Symbol: symbol}
}

// cubinEntries does the same for a cubin. The driver is given no length with
// an image, so this is also where one that was cut short is stopped.
func cubinEntries(cubin []byte) (kernels []kernel.Signature, err error) {
	const isEntry = 0x10
	// CUDA puts its own version where package elf insists on ELF's.
	const versionAt = 20
	cubin = bytes.Clone(cubin)
	if len(cubin) > versionAt+4 {
		binary.LittleEndian.PutUint32(cubin[versionAt:], uint32(elf.EV_CURRENT))
	}
	f, err := elf.NewFile(bytes.NewReader(cubin))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Off+p.Filesz > uint64(len(cubin)) }) {
		return nil, errors.New("it is cut short")
	}
	symbols, err := f.Symbols()
	if err != nil {
		return nil, err
	}
	for _, symbol := range symbols {
		info := f.Section(".nv.info." + symbol.Name)
		if elf.ST_TYPE(symbol.Info) != elf.STT_FUNC || symbol.Other&isEntry == 0 || info == nil {
			continue
		}
		attributes, err := info.Data()
		if err != nil {
			return nil, err
		}
		s := signatureOf(symbol.Name)
		s.Sizes = parameterSizes(attributes)
		kernels = append(kernels, s)
	}
	return kernels, nil
}

// parameterSizes reads a kernel's attributes. Each is a format, a name and two
// bytes, which in one format are the length of a value that follows.
func parameterSizes(attributes []byte) (sizes []int) {
	const (
		formatSized  = 4
		parameter    = 0x17 // an index, an ordinal, an offset, and the size in the top 14 bits of a word
		bigParameter = 0x45 // the same, for a kernel with over 4 KiB of them, with the size at the bottom
	)
	for len(attributes) >= 4 {
		format, name, length := attributes[0], attributes[1], int(binary.LittleEndian.Uint16(attributes[2:]))
		attributes = attributes[4:]
		if format != formatSized || length > len(attributes) {
			continue
		}
		if (name == parameter || name == bigParameter) && length == 12 {
			ordinal, word := int(binary.LittleEndian.Uint16(attributes[4:])), binary.LittleEndian.Uint32(attributes[8:])
			sizes = append(sizes, make([]int, max(ordinal+1-len(sizes), 0))...)
			sizes[ordinal] = int(word >> 18)
			if name == bigParameter {
				sizes[ordinal] = int(word & 0xffff)
			}
		}
		attributes = attributes[length:]
	}
	return sizes
}

// plainName is the same for a symbol in every compilation, which one that is static or in an anonymous namespace is not.
func plainName(symbol string) string {
	name := demangle.Filter(symbol)
	if strings.HasPrefix(name, "_INTERNAL_") {
		name = regexp.MustCompile(`^\w+::`).ReplaceAllString(name, "")
	}
	return name
}
