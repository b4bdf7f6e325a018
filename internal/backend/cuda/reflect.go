package cuda

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"gpuarr/internal/dtype"
	"gpuarr/internal/kernel"
)

// reflect gives kernels their parameters, from the DWARF in the PTX of a debug build, and returns the variables by plainName.
// That is the compiler's own account, after macros, typedefs, namespaces and templates.
func reflect(kernels []kernel.Signature, ptx string) (map[string]kernel.Variable, error) {
	data, err := dwarf.New(section(ptx, ".debug_abbrev"), nil, nil, section(ptx, ".debug_info"), nil, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	d := debugInfo{entries: map[dwarf.Offset]*entry{}, functions: map[string]*entry{}, variables: map[string]*entry{}}
	if err := d.read(data.Reader(), &entry{}); err != nil {
		return nil, err
	}
	for i, k := range kernels {
		params, err := d.params(d.functions[plainName(k.Symbol)])
		if err == nil {
			kernels[i], err = k.With(params)
		}
		if err != nil {
			kernels[i].Unusable = err.Error()
		}
	}
	variables := map[string]kernel.Variable{}
	for name, e := range d.variables {
		if v, settable := d.variable(e); settable {
			variables[name] = v
		}
	}
	return variables, nil
}

// section assembles a section that PTX spells as lines like ".b8 1,2". A label is an address, which no type needs.
func section(ptx, name string) (data []byte) {
	inside := false
	for line := range strings.Lines(ptx) {
		fields := strings.Fields(strings.ReplaceAll(line, ",", " "))
		switch {
		case len(fields) < 2:
		case fields[0] == ".section":
			inside = fields[1] == name
		case inside && strings.HasPrefix(fields[0], ".b"):
			bits, _ := strconv.Atoi(fields[0][2:])
			for _, field := range fields[1:] {
				if strings.HasPrefix(field, "//") {
					break
				}
				value, _ := strconv.ParseInt(field, 0, 64)
				data = append(data, binary.LittleEndian.AppendUint64(nil, uint64(value))[:min(bits/8, 8)]...)
			}
		}
	}
	return data
}

type entry struct {
	*dwarf.Entry
	children []*entry
}

func (e *entry) name() string {
	name, _ := e.Val(dwarf.AttrName).(string)
	// NVRTC 12 mangles the name of a template or of a type in a namespace.
	return demangle.Filter(name)
}

func (e *entry) number(attribute dwarf.Attr) int {
	n, _ := e.Val(attribute).(int64)
	return int(n)
}

type debugInfo struct {
	entries map[dwarf.Offset]*entry
	// These are by plainName.
	functions, variables map[string]*entry
	indirections         int // the pointers that led to the type being converted
}

func (d debugInfo) read(r *dwarf.Reader, parent *entry) error {
	const mipsLinkageName = 0x2007
	for {
		next, err := r.Next()
		if err != nil || next == nil || next.Tag == 0 {
			return err
		}
		e := &entry{Entry: next}
		d.entries[e.Offset], parent.children = e, append(parent.children, e)
		symbol, _ := cmp.Or(e.Val(mipsLinkageName), e.Val(dwarf.AttrLinkageName), e.Val(dwarf.AttrName)).(string)
		switch {
		case e.Tag == dwarf.TagSubprogram && e.Val(dwarf.AttrLowpc) != nil:
			d.functions[plainName(symbol)] = e
		case e.Tag == dwarf.TagVariable && parent.Entry != nil && (parent.Tag == dwarf.TagCompileUnit || parent.Tag == dwarf.TagNamespace):
			d.variables[plainName(symbol)] = e
		}
		if e.Children {
			if err := d.read(r, e); err != nil {
				return err
			}
		}
	}
}

// typeOf returns nil for void.
func (d debugInfo) typeOf(e *entry) *entry {
	if offset, ok := e.Val(dwarf.AttrType).(dwarf.Offset); ok {
		return d.entries[offset]
	}
	return nil
}

// bare looks through qualifiers and typedefs. It returns the names on the way, the outermost first.
func (d debugInfo) bare(t *entry) (bare *entry, names []string, constant bool) {
	for ; t != nil; t = d.typeOf(t) {
		if name := t.name(); name != "" && t.Tag != dwarf.TagPointerType {
			names = append(names, name)
		}
		constant = constant || t.Tag == dwarf.TagConstType
		if !slices.Contains([]dwarf.Tag{dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType}, t.Tag) {
			break
		}
	}
	return t, names, constant
}

func (d debugInfo) params(function *entry) (params []kernel.Param, err error) {
	if function == nil {
		return nil, errors.New("the compiler did not describe its parameters")
	}
	for _, e := range function.children {
		if e.Tag != dwarf.TagFormalParameter {
			continue
		}
		p := d.param(e)
		if _, taken := (kernel.Signature{Params: params}).Param(p.Name); p.Name == "" || taken {
			p.Name = fmt.Sprint(cmp.Or(p.Name, "arg"), len(params))
		}
		params = append(params, p)
	}
	return params, nil
}

func (d debugInfo) param(e *entry) kernel.Param {
	p, t := kernel.Param{Name: e.name(), Kind: kernel.KindValue}, d.typeOf(e)
	if bare, _, _ := d.bare(t); bare != nil && (bare.Tag == dwarf.TagPointerType || bare.Tag == dwarf.TagReferenceType) {
		p.Kind, t = kernel.KindPointer, d.typeOf(bare)
		if name, shared := strings.CutPrefix(p.Name, "ga_shared_"); shared {
			p.Kind, p.Name = kernel.KindLocal, name
		}
	}
	p.Type, p.ReadOnly = d.whole(t)
	if p.Kind == kernel.KindPointer && p.Type.Target != nil {
		p.ReadOnly = p.Type.ConstTarget
	}
	return p.WithHandle()
}

// whole returns a type, with an array as a struct of one member.
func (d debugInfo) whole(e *entry) (t kernel.Type, constant bool) {
	t, count, constant := d.elements(e)
	if count > 1 { // as in a pointer to rows: float x[][16]
		t = kernel.Struct(fmt.Sprintf("%s[%d]", t.Name, count), count*t.Size, []kernel.Field{{Name: "row", Count: count, Type: t}})
	}
	return t, constant
}

// variable reports false for one that is const, as the compiler may have used its value already.
func (d debugInfo) variable(e *entry) (v kernel.Variable, settable bool) {
	element, _, constant := d.elements(d.typeOf(e))
	v.Param = d.param(e)
	v.Name = kernel.BaseName(v.Name)
	if element.Pointers {
		return v, !constant
	}
	v.Kind, v.Type = kernel.KindVariable, element
	for t, _, _ := d.bare(d.typeOf(e)); t != nil && t.Tag == dwarf.TagArrayType; t, _, _ = d.bare(d.typeOf(t)) {
		for _, axis := range t.children {
			v.Shape = append(v.Shape, axis.length())
		}
	}
	return v, !constant && element.Size > 0
}

// length returns that of an array's axis.
func (e *entry) length() int {
	return cmp.Or(e.number(dwarf.AttrCount), e.number(dwarf.AttrUpperBound)+1)
}

// elements returns the type of an array's elements and their number, or any other type and one.
func (d debugInfo) elements(t *entry) (element kernel.Type, count int, constant bool) {
	bare, names, constant := d.bare(t)
	if bare == nil || bare.Tag != dwarf.TagArrayType {
		return d.convert(bare, names), 1, constant
	}
	element, count, inner := d.elements(d.typeOf(bare))
	for _, axis := range bare.children {
		count *= axis.length()
	}
	return element, count, constant || inner
}

func (d debugInfo) convert(t *entry, names []string) kernel.Type {
	if t == nil || t.name() == "void" {
		return kernel.Type{Name: "void"}
	}
	name, size := cmp.Or(append(names, "struct")...), t.number(dwarf.AttrByteSize)
	if t.Tag == dwarf.TagPointerType {
		// A struct may point to its own kind.
		if d.indirections++; d.indirections > 2 {
			return kernel.Type{Name: "void*", Size: 8, Pointers: true}
		}
		return kernel.Pointer(d.whole(d.typeOf(t)))
	}
	if strings.Contains(t.name(), "TextureReference<") {
		names = []string{"cudaTextureObject_t"}
	}
	for _, alias := range names {
		// A user's own typedef may take a well-known name for something else, so only the libraries' count.
		ours := strings.HasPrefix(alias, "ga_") || strings.HasPrefix(strings.ToLower(alias), "cu") || alias == t.name() && t.Tag != dwarf.TagBaseType
		if known, ok := kernel.Named(alias[strings.LastIndex(alias, ":")+1:], kernel.CUDA); ok && ours && (known.Size == size || size == 0) {
			known.Name = name
			return known
		}
	}
	switch {
	case t.Tag == dwarf.TagBaseType:
		kinds := map[int]dtype.Kind{2: dtype.KindBool, 4: dtype.KindFloat, 5: dtype.KindInt, 6: dtype.KindInt, 7: dtype.KindUint, 8: dtype.KindUint}
		if scalar := (dtype.DType{Kind: kinds[t.number(dwarf.AttrEncoding)], Size: size}); scalar.IsNumeric() {
			return kernel.Number(name, scalar)
		}
	case t.Tag == dwarf.TagEnumerationType:
		if under, _, _ := d.elements(d.typeOf(t)); under.Size == size {
			return kernel.Number(name, under.Scalar)
		}
		// Without its underlying type, an enum is an int unless it was made narrower, and so at least holds its own values.
		if size < 4 && !slices.ContainsFunc(t.children, func(e *entry) bool { return e.number(dwarf.AttrConstValue) < 0 }) {
			return kernel.Number(name, dtype.DType{Kind: dtype.KindUint, Size: size})
		}
		return kernel.Number(name, dtype.DType{Kind: dtype.KindInt, Size: size})
	case !strings.HasPrefix(t.name(), "__nv_"): // the toolkit's small floats are not the integers that they are kept in
		return kernel.Struct(name, size, d.fields(t, 0))
	}
	return kernel.Type{Name: name, Size: size}
}

// fields returns nil for a struct with bit fields.
func (d debugInfo) fields(t *entry, start int) (fields []kernel.Field) {
	const plusConstant = 0x23
	for _, member := range t.children {
		if member.Tag != dwarf.TagMember && member.Tag != dwarf.TagInheritance || member.Val(dwarf.AttrDeclaration) != nil {
			continue
		}
		if member.Val(dwarf.AttrBitSize) != nil {
			return nil
		}
		f := kernel.Field{Name: member.name(), Offset: start + member.number(dwarf.AttrDataMemberLoc)}
		if code, ok := member.Val(dwarf.AttrDataMemberLoc).([]byte); ok && len(code) > 1 && code[0] == plusConstant {
			offset, _ := binary.Uvarint(code[1:])
			f.Offset += int(offset)
		}
		// A base class and an anonymous struct bring their own members.
		if base, _, _ := d.bare(d.typeOf(member)); base != nil && (f.Name == "" || strings.HasPrefix(f.Name, "__b_")) {
			fields = append(fields, d.fields(base, f.Offset)...)
			continue
		}
		f.Type, f.Count, _ = d.elements(d.typeOf(member))
		fields = append(fields, f)
	}
	return fields
}
