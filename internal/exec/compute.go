package exec

import (
	"slices"

	"gpuarr/internal/backend"
	"gpuarr/internal/layout"
	"gpuarr/internal/ops"
)

func (w worker) fillMap(dst backend.View, m *ops.Map) error {
	dense := w.plan.WantsDense(m)
	inputs, err := w.inputs(m, dense)
	if err != nil {
		return err
	}
	if !dense || dst.IsDense() {
		return w.device.Map(dst, m.Program, inputs)
	}
	result, err := w.space.dense(dst.Shape, dst.Width)
	if err == nil {
		err = w.device.Map(result, m.Program, inputs)
	}
	if err != nil {
		return err
	}
	return w.device.Copy(dst, result)
}

// inputs puts a Map's inputs on the device, in layouts that a loop over their elements reads well.
func (w worker) inputs(m *ops.Map, dense bool) (views []backend.View, err error) {
	views = make([]backend.View, len(m.Inputs))
	for i, in := range m.Inputs {
		s, isSource := in.(*ops.Source)
		switch {
		case isSource && s.Data == (ops.Counter{}):
			views[i] = backend.View{Buffer: backend.Counting{}, Layout: s.Layout}
		case !isSource || dense:
			views[i], err = w.dense(in)
		default:
			if views[i], err = w.value(s); err == nil && (views[i].Crosswise() || w.plan.Discrete && !views[i].Aligned()) {
				views[i], err = w.straighten(views[i])
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return views, nil
}

// straighten copies an array into C order, and leaves it broadcast where it was.
func (w worker) straighten(v backend.View) (backend.View, error) {
	distinct := v.Part(v.Distinct())
	straight, err := w.space.dense(distinct.Shape, v.Width)
	if err != nil {
		return v, err
	}
	return straight.Part(layout.Broadcast(distinct.Shape, v.Shape)), w.device.Copy(straight, distinct)
}

// The graph and the backends must agree on the length of a fold.
var _ = [1]int{}[ops.FoldLength-backend.MaxFold]

// fillFold folds the stretches that have the full length, and then the one that is left.
func (w worker) fillFold(dst backend.View, f *ops.Fold) error {
	m := ops.AsMap(f.Of)
	inputs, err := w.inputs(m, false)
	length := m.Shape()[f.Axis]
	full := length / ops.FoldLength
	for _, part := range [][3]int{{0, full, ops.FoldLength}, {full, 1, length % ops.FoldLength}} {
		first, results, count := part[0], part[1], part[2]
		if err != nil || results*count == 0 {
			continue
		}
		stretches := make([]backend.View, len(inputs))
		for i, in := range inputs {
			view := ops.Band(in.Shape, f.Axis, first*ops.FoldLength, results)
			view.Axes[f.Axis].Step = ops.FoldLength
			stretches[i] = in.Part(view)
			stretches[i].Shape, stretches[i].Strides = append(view.Shape(), count), append(slices.Clip(stretches[i].Strides), in.Strides[f.Axis])
		}
		err = w.device.Reduce(dst.Part(ops.Band(dst.Shape, f.Axis, first, results)), f.Reduction, count, m.Program, stretches)
	}
	return err
}
