package infer

import (
	"errors"
	"slices"
	"strings"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

// The sizes that are asked for where the code leaves them open.
const (
	trialInputs  = 4
	trialOutputs = 3
)

// reading is a confirmed way to understand the file.
type reading struct {
	network
	right bool
	bugs  []string
	// box and report are set where the forward pass is no nn network.
	box    *box
	report oracle.Report

	remarks []string
}

// stage is how far an attempt got.
type stage int

const (
	unbuilt stage = iota + 1
	built
	ran
	matched
)

// progress is the furthest that any attempt got, and what stopped it.
type progress struct {
	stage
	network
	params []item
	why    error
}

// inference is the state of one search for a reading.
type inference struct {
	prober
	*facts
	furthest progress
	// held is a failing reading, kept while others may yet pass.
	held *reading
	// opaque holds the settings whose step ran but was not understood.
	opaque []progress
	// deep says that some routine has several layers of weights.
	deep bool
}

func (in *inference) note(p progress) {
	// An error inside the file's own code says more than one in calling it.
	inside := func(err error) bool {
		s, ok := errors.AsType[*setback](err)
		return !ok || s.Line > 0
	}
	if p.stage > in.furthest.stage || len(p.layers) > len(in.furthest.layers) || p.stage == in.furthest.stage && inside(p.why) && !inside(in.furthest.why) {
		in.furthest = p
	}
}

// explore returns the reading of a routine, or nil. Whatever passes is right in
// that use, so a failure stands only if the uses that pass are not the author's.
func (in *inference) explore(r routine) *reading {
	in.held, in.opaque = nil, nil
	for _, alone := range []bool{false, true} {
		if alone && in.held != nil && (in.batched(r) || in.held.rows == 1) {
			break
		}
		for s := range in.settings(r, alone) {
			if in.held != nil && in.held.setting.outputs != s.outputs && slices.Contains(in.held.op.Activations, nn.Softmax) {
				continue
			}
			found, lasting := in.attempt(s)
			switch {
			case lasting || in.spent():
				return in.held
			case found != nil && found.right:
				return found.despite(in.held)
			case found != nil && in.held == nil:
				in.held = found
			}
		}
	}
	if in.held == nil {
		return in.openBoxes()
	}
	return in.held
}

// openBoxes tries as black boxes the first steps of each batch size that were not understood.
func (in *inference) openBoxes() (failing *reading) {
	const most = 3
	tried := map[bool]int{}
	for _, p := range in.opaque {
		if tried[p.rows == 1]++; tried[p.rows == 1] > most || failing != nil && p.rows < failing.rows && in.batched(p.routine) {
			continue
		}
		found, err := in.blackBox(p.setting, p.params)
		switch {
		case err != nil && in.furthest.stage <= ran:
			p.why, in.furthest.stage = err, built
			in.note(p)
		case err != nil:
		case found.right:
			return found
		case failing == nil:
			failing = found
		}
	}
	return failing
}

// settings yields the forms and sizes of data to try, for batches or for one sample.
func (in *inference) settings(r routine, alone bool) func(func(setting) bool) {
	wanted := []int{trialOutputs, 1}
	if r.authorsOutputs > 0 {
		wanted = wanted[min(1/r.authorsOutputs, 1):][:1]
	}
	return func(yield func(setting) bool) {
		type key struct {
			form
			sizes [2]int
		}
		done, surveys := map[key]bool{}, map[key][][2]int{}
		takesData := slices.ContainsFunc(r.build, usesData)
		for _, outputs := range wanted {
			for i, f := range forms(outputs) {
				k := key{sizes: [2]int{trialInputs, outputs}}
				if takesData {
					k.form = f
				}
				if f.alone && !alone {
					continue
				}
				if _, known := surveys[k]; !known {
					var lasting bool
					if surveys[k], lasting = in.survey(newSetting(r, f, k.sizes, alone)); lasting {
						return
					}
				}
				for _, sizes := range surveys[k] {
					if fs := forms(sizes[1]); i < len(fs) && !done[key{fs[i], sizes}] {
						if done[key{fs[i], sizes}] = true; !yield(newSetting(r, fs[i], sizes, alone)) {
							return
						}
					}
				}
			}
		}
	}
}

func newSetting(r routine, f form, sizes [2]int, alone bool) setting {
	s := setting{routine: r, form: f, inputs: sizes[0], outputs: sizes[1], rows: batchRows(sizes[1])}
	if alone {
		s.rows = 1
	}
	return s
}

// survey builds the network, and returns the widths of input and output that it may have.
func (in *inference) survey(s setting) (sizes [][2]int, lasting bool) {
	c := s.sample(0, nil)
	r, failed := in.probe(s.unrun(), c, nil, request{Survey: true})
	if failed != nil {
		in.note(progress{stage: unbuilt, network: network{setting: s}, why: failed})
		return nil, failed.lasting
	}
	params := candidates(r.Before, nil, c)
	const widest, mostOutputs = 1 << 14, 128
	sizes = slices.DeleteFunc(ends(params), func(pair [2]int) bool { return pair[0] > widest || pair[1] > mostOutputs })
	if len(sizes) == 0 && len(params) > 0 { // its weights are lone numbers
		sizes = [][2]int{{2, 1}, {3, 1}, {s.inputs, s.outputs}}
	}
	if len(params) == 0 {
		in.note(progress{stage: unbuilt, network: network{setting: s}, why: errors.New("no weights were found")})
	}
	if slices.ContainsFunc(params, func(it item) bool { return len(it.Shape) == 1 && weightsName(it.Path) }) {
		sizes = append(sizes, [2]int{s.inputs, s.outputs}) // they may be kept unit by unit
	}
	return sizes, false
}

// attempt tries one setting as far as it goes.
func (in *inference) attempt(s setting) (_ *reading, lasting bool) {
	c := s.sample(0, nil)
	first, failed := in.probe(s, c, nil, request{Survey: true})
	if failed != nil && failed.lasting { // what makes it endless may be a setting that it keeps
		if held, unbuilt := in.probe(s.unrun(), c, nil, request{Survey: true}); unbuilt == nil && knobsFor(held.Before) != nil {
			s.knobs = knobsFor(held.Before)
			first, failed = in.probe(s, c, nil, request{Survey: true})
		}
	}
	if failed != nil {
		in.note(progress{stage: built, network: network{setting: s}, why: failed})
		return nil, failed.lasting
	}
	if s.knobs == nil {
		s.knobs = knobsFor(first.Before)
	}
	params := candidates(first.Before, first.After, c)
	a, after, c, failed := in.watch(s, params)
	if failed != nil {
		in.note(progress{stage: built, network: network{setting: s}, why: failed})
		return nil, failed.lasting
	}
	p := progress{stage: ran, network: network{setting: s}, params: params, why: errors.New("its forward pass is no network that nabla knows")}
	if a.layers != nil {
		in.deep = in.deep || len(a.layers) > 1
		var found *reading
		p.stage, p.network = matched, newNetwork(s, a)
		if found, p.why = in.read(p.network, after, c); p.why == nil {
			return found, false
		}
	}
	if errors.Is(p.why, errNoGradient) {
		in.note(p)
		return nil, s.rows == 1 && len(a.layers) > 1
	}
	in.note(p)
	p.params = slices.DeleteFunc(slices.Clone(params), func(it item) bool {
		later, _ := find(after, it.Path)
		return later.data == nil || slices.Equal(later.data, it.data)
	})
	untrained := func(it item) bool {
		return weightsName(it.Path) && len(it.Shape) == 2 && !slices.ContainsFunc(p.params, func(p item) bool { return p.Path == it.Path })
	}
	if p.stage = ran; len(p.params) > 0 && !slices.ContainsFunc(params, untrained) {
		in.opaque = append(in.opaque, p)
	}
	return nil, false
}

// watch gives the parameters random values, which it leaves in params, and matches what the code makes of them.
func (in *inference) watch(s setting, params []item) (a architecture, after []item, c nn.Case, failed *setback) {
	const tries, mostNumbers = 8, 1_200_000
	total := 0.0
	for _, it := range params {
		total += float64(it.count())
	}
	if total > mostNumbers {
		failed = &setback{lasting: true}
		failed.Message = "it has more than 1,200,000 parameters; make its layers narrower while it is checked"
		return a, nil, c, failed
	}
	for seed := range uint64(tries) {
		c = s.sample(seed, params)
		r, failed := in.probe(s, c, fill(params), request{Survey: true, Data: true, Watch: true})
		if failed != nil {
			return a, nil, c, failed
		}
		seen := floatsOf(r.Seen)
		for _, it := range r.After {
			if _, isParam := find(params, it.Path); !isParam && !gradsName(it.Path) && it.count() <= 1<<13 {
				seen = append(seen, it.data...)
			}
		}
		for i := range params {
			params[i].data = c.Inputs[i].Data
		}
		// With one sample, a layer of dead units hides all that comes after it.
		if a, after = match(params, c.Given[0], seen, s.outputs), r.After; !a.vague && (a.layers != nil || s.rows > 1 || seed > 1) {
			break
		}
	}
	return a, after, c, nil
}

var errNoGradient = errors.New("it neither changes its weights nor leaves arrays that are named like their gradients")

// read looks for the gradient: in the step if there is one, and else in what the backward pass leaves.
func (in *inference) read(n network, after []item, c nn.Case) (*reading, error) {
	var stepped *reading
	why := errNoGradient
	if n, ok := n.fromStep(after); ok {
		if stepped, why = in.confirm(n); why == nil && (stepped.right || stepped.bugs != nil) {
			return stepped, nil
		}
	}
	if n, ok := n.fromArrays(after, c.Given[0], c.Given[1]); ok {
		// Only the arrays of a plain step could lack what the update goes on to do.
		found, err := in.confirm(n)
		if err == nil && (found.right || stepped == nil && (found.bugs != nil || !slices.ContainsFunc(found.grads, func(g string) bool { return strings.Contains(g, "delta") }))) {
			return found, nil
		}
	}
	return stepped, why
}
