package script

// subscript is v[index].
func (in *interpreter) subscript(v, index Value) Value {
	switch v := in.loaded(v).(type) {
	case *array:
		if v.scalar && v.dtype().IsString() {
			return in.subscript(in.elements(v)[0], index)
		}
		return in.index(v, index)
	case indexable:
		return v.item(in, index)
	case *archive:
		return in.member(v, text(index))
	}
	return in.sequenceItem(v, index)
}

// setItem is target[index] = value.
func (in *interpreter) setItem(target, index, value Value) {
	switch own := in.loaded(target).(type) {
	case *array:
		in.setArrayItem(own, index, value)
	case itemSetter:
		own.setItem(in, index, value)
	default:
		mistyped(target, "'%s' object does not support item assignment", typeName(target))
	}
}
