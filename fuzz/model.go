package fuzz

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

// Tensors fails the test unless grads holds the gradient of loss by each of
// params, under the same name. loss reads the parameters from where they live.
func Tensors(t TB, loss func() float64, params, grads Named) {
	t.Helper()
	settle(t, "Tensors", func() (oracle.Report, error) {
		if loss == nil {
			return oracle.Report{}, errNilFunc
		}
		m, err := newLiveModel(params)
		if err != nil {
			return oracle.Report{}, err
		}
		defer m.restore()
		return m.check(loss, grads)
	})
}

// Backward fails the test unless backward is the derivative of forward at x.
// It is given random upstream gradients, each straight after a forward pass,
// and must return the gradient of x. X and Y are tensors as in [Named].
//
// params are the layer's own, and grads are where backward leaves their
// gradients, which are zeroed before each pass. Both may be nil.
func Backward[X, Y any](t TB, forward func(x X) Y, backward func(upstream Y) X, x X, params, grads Named) {
	t.Helper()
	settle(t, "Backward", func() (r oracle.Report, err error) {
		if forward == nil || backward == nil {
			return r, errNilFunc
		}
		if _, taken := params[inputName]; taken {
			return r, fmt.Errorf("the name %q is kept for x; give the parameter another", inputName)
		}
		var dx X
		all, allGrads := Named{inputName: &x}, Named{inputName: &dx}
		maps.Copy(all, params)
		maps.Copy(allGrads, grads)
		m, err := newLiveModel(all)
		if err != nil {
			return r, err
		}
		defer m.restore()
		// The second pass shows state that the first one left behind.
		for pass := range uint64(2) {
			m.restore()
			y := forward(x)
			output, err := Named{"the output": &y}.read()
			if err != nil {
				return r, err
			}
			upstream := cloneTensor(reflect.ValueOf(&y)).Interface().(*Y)
			held := Named{"the upstream gradient": upstream}
			if err := held.write(randomWeights(pass, len(allNumbers(output)))); err != nil {
				return r, err
			}
			weights := held.numbers() // as rounded to the type of Y
			grads.zero()
			dx = backward(*upstream)
			r, err = m.check(func() float64 {
				y := forward(x)
				return floats.Dot(weights, Named{"": &y}.numbers())
			}, allGrads)
			if err != nil || r.Verdict != oracle.Pass {
				if pass > 0 && r.Verdict == oracle.Fail {
					r.Remark = "a first pass was right, so look for state that one pass leaves for the next"
				}
				return r, err
			}
		}
		return r, nil
	})
}

const inputName = "input"

// numbers returns the entries of tensors that are known to be readable.
func (n Named) numbers() []float64 {
	arrays, _ := n.read()
	return allNumbers(arrays)
}

// zero clears those of the tensors that exist already.
func (n Named) zero() {
	for name, tensor := range n {
		one := Named{name: tensor}
		_ = one.write(make([]float64, len(one.numbers()))) // one that is nil is for backward to make
	}
}

// liveModel is a user's parameters seen as one vector.
type liveModel struct {
	params   Named
	arrays   []nn.Array
	point    []float64
	settings oracle.Settings
}

func newLiveModel(params Named) (*liveModel, error) {
	arrays, err := params.read()
	if err != nil {
		return nil, err
	}
	m := &liveModel{params: params, arrays: arrays, point: allNumbers(arrays)}
	if len(m.point) == 0 {
		return nil, errors.New("there are no parameters to check")
	}
	defer m.restore()
	for _, a := range arrays {
		m.settings.Tensors = append(m.settings.Tensors, oracle.Tensor{Name: a.Name, Shape: a.Shape})
	}
	// Reading back distinct numbers shows how they are stored, and that no two share a place.
	marks := make([]float64, len(m.point))
	for i := range marks {
		marks[i] = float64(i%(1<<22)) + 0.1
	}
	if err := params.write(marks); err != nil {
		return nil, err
	}
	stored, _ := params.read()
	for _, a := range stored {
		for i, v := range a.Data {
			if float32(v) != float32(marks[i]) {
				return nil, fmt.Errorf("%s shares its memory with another parameter; list it once", a.Entry(i))
			}
			if v != marks[i] {
				m.settings.Precision = oracle.Float32
			}
		}
		marks = marks[len(a.Data):]
	}
	return m, nil
}

func (m *liveModel) restore() {
	_ = m.params.write(m.point) // if this can fail, an earlier write has said why
}

// check judges the gradients that grads holds now.
func (m *liveModel) check(loss func() float64, grads Named) (oracle.Report, error) {
	if want, got := slices.Sorted(maps.Keys(m.params)), slices.Sorted(maps.Keys(grads)); !slices.Equal(want, got) {
		return oracle.Report{}, fmt.Errorf("the parameters are named %q but the gradients %q; use the same names", want, got)
	}
	arrays, err := grads.read()
	if err != nil {
		return oracle.Report{}, fmt.Errorf("the gradient of %w", err)
	}
	for i, a := range m.arrays {
		if i >= len(arrays) || arrays[i].Name != a.Name || !slices.Equal(arrays[i].Shape, a.Shape) {
			return misshapen(a, arrays[min(i, len(arrays)):]), nil
		}
	}
	return m.judge(loss, allNumbers(arrays))
}

func misshapen(param nn.Array, grads []nn.Array) oracle.Report {
	found := "is missing"
	if len(grads) > 0 {
		found = fmt.Sprintf("has %s of shape %v", grads[0].Name, grads[0].Shape)
	}
	return oracle.Report{Verdict: oracle.Fail, Reason: fmt.Sprintf("%s has shape %v, but the gradient %s", param.Name, param.Shape, found)}
}

func (m *liveModel) judge(loss func() float64, grad []float64) (oracle.Report, error) {
	var failed error
	r, err := oracle.Check(func(x []float64) float64 {
		if failed == nil {
			failed = m.params.write(x)
		}
		return loss()
	}, m.point, grad, &m.settings)
	return r, errors.Join(failed, err)
}
