package npy

import (
	"fmt"

	"gpuarr/internal/dtype"
	"gpuarr/internal/layout"
)

// parseDescr reads a header's descr: a type's name or a list of fields. It also
// returns the descr as np.save would spell it.
func parseDescr(descr any) (dtype.DType, any, error) {
	switch descr := descr.(type) {
	case string:
		t, err := dtype.Parse(descr)
		return t, t.Code(), err
	case list:
		record := dtype.DType{Kind: dtype.KindVoid}
		fields := make(list, len(descr))
		for i, item := range descr {
			size, field, err := parseField(item)
			if err != nil {
				return record, nil, err
			}
			if record.Size += size; record.Size > dtype.MaxSize {
				return record, nil, fmt.Errorf("a record may hold at most %d bytes", dtype.MaxSize)
			}
			fields[i] = field
		}
		record.Fields = repr(fields)
		return record, fields, nil
	}
	return dtype.DType{}, nil, fmt.Errorf("descr %.40s is neither a dtype nor a list of fields", repr(descr))
}

// parseField reads (name, descr) or (name, descr, shape), and returns its size and canonical form.
func parseField(item any) (int, tuple, error) {
	field, ok := item.(tuple)
	if !ok || len(field) < 2 || len(field) > 3 || !isFieldName(field[0]) {
		return 0, nil, fmt.Errorf("%.40s is not a record field", repr(item))
	}
	t, descr, err := parseDescr(field[1])
	if err != nil || len(field) == 2 {
		return t.Size, tuple{field[0], descr}, err
	}
	lengths := field[2]
	if n, ok := lengths.(int); ok {
		lengths = tuple{n}
	}
	shape, err := parseShape(lengths, t.Size)
	if len(shape) == 0 {
		return t.Size, tuple{field[0], descr}, err
	}
	return t.Size * shape.Size(), tuple{field[0], descr, lengths}, err
}

// isFieldName accepts a name, or a pair of a title and a name.
func isFieldName(v any) bool {
	if pair, ok := v.(tuple); ok && len(pair) == 2 {
		_, titled := pair[0].(string)
		_, named := pair[1].(string)
		return titled && named
	}
	_, named := v.(string)
	return named
}

func parseShape(v any, width int) (layout.Shape, error) {
	lengths, ok := v.(tuple)
	shape := make(layout.Shape, len(lengths))
	for i := 0; ok && i < len(lengths); i++ {
		shape[i], ok = lengths[i].(int)
	}
	if !ok {
		return nil, fmt.Errorf("shape %.40s is not a tuple of integers", repr(v))
	}
	return shape, shape.Check(width)
}
