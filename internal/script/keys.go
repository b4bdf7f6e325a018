package script

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"gpuarr/internal/errs"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

// Ints reads a shape or a list of axes: 2,3 or (2, 3) or [2,3] or 2x3.
func Ints(text string) ([]int, error) { return scope{}.ints(text) }

func (s scope) ints(text string) ([]int, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("it is empty; () stands for no axes")
	}
	// In this form 0x3 is a shape, not a hexadecimal number.
	if strings.Trim(text, "0123456789-xX× ") == "" && (s.lookup == nil || isDigit(strings.TrimSpace(text)[0])) {
		text = strings.NewReplacer("x", ",", "X", ",", "×", ",").Replace(text)
	}
	v, err := s.evaluate(text, (*parser).expression)
	if err != nil {
		return nil, err
	}
	return toInts(v)
}

// Key reads what stands between the brackets of a[...].
func Key(text string) ([]ops.Selector, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("it is empty; ... selects everything")
	}
	v, err := evaluate(unbracketed(text), (*parser).selector)
	if err != nil {
		return nil, err
	}
	if _, isList := v.(List); isList {
		inner := strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "["), "]"))
		return nil, errs.WithHint(fmt.Errorf("ambiguous between a[%s] and a[[%[1]s]]", inner),
			"write %s for the first or [%[1]s], for the second", inner)
	}
	return toKey(v)
}

func toKey(v Value) (key []ops.Selector, err error) {
	items, isTuple := v.(Tuple)
	if !isTuple {
		items = Tuple{v}
	}
	key = make([]ops.Selector, len(items))
	for i, item := range items {
		if key[i], err = toSelector(item); err != nil {
			return nil, err
		}
	}
	return key, nil
}

// unbracketed blanks out brackets around a whole key that cannot be a list of
// integers, because it holds a slice, an ellipsis or None.
func unbracketed(text string) string {
	tokens, err := tokenize(text)
	if err != nil || tokens[0].text != "[" {
		return text
	}
	depth, notList := 0, false
	for i, t := range tokens {
		switch t.text {
		case "[":
			depth++
		case "]":
			depth--
		case ":", "...", "None", "newaxis":
			notList = true
		}
		if depth == 0 {
			if notList && tokens[i+1].kind == tokenEnd {
				return strings.Replace(text[:strings.LastIndex(text, "]")], "[", " ", 1)
			}
			break
		}
	}
	return text
}

func toSelector(v Value) (ops.Selector, error) {
	switch v := v.(type) {
	case None:
		return ops.NewAxis{}, nil
	case Ellipsis:
		return ops.Ellipsis{}, nil
	case *big.Int:
		i, err := toInt(v)
		return ops.At(i), err
	case Slice:
		var bounds [3]*int
		for i, part := range v {
			if _, omitted := part.(None); omitted {
				continue
			}
			// A slice may reach any distance past the end.
			if n, ok := part.(*big.Int); ok && n.CmpAbs(big.NewInt(layout.MaxBytes)) > 0 {
				part = big.NewInt(int64(n.Sign()) * layout.MaxBytes)
			}
			n, err := toInt(part)
			if err != nil {
				return nil, err
			}
			bounds[i] = &n
		}
		return ops.Slice{Start: bounds[0], Stop: bounds[1], Step: bounds[2]}, nil
	}
	return nil, fmt.Errorf("a key holds integers, slices, ... and None, not %s", describe(v))
}
