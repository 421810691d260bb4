package locate

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/nabla/nabla/nn"
)

// kind says how an event came by its value. The order is the harness's.
type kind int

const (
	computed kind = iota
	literal       // a constant, a size or a loop's counter
	outside       // made by the adapter or a library
	loaded        // from a variable
	picked        // an item or an attribute
	bound         // to a variable
	stored        // in an item or an attribute
	returned
	received // by the caller
	crashed  // its inputs are the operands of the expression that raised
)

// event is one evaluation that gave numbers.
type event struct {
	kind
	Place
	// variable tells apart the variables that events bind. It is 0 for none.
	variable int
	// site tells apart the expressions of a line.
	site  int
	frame int
	*value
	// inputs gave the numbers, and steering chose among them: an index, or the test of an if.
	inputs, steering []*event
	consumers        []*event
	time             int
	// carried holds the inputs whose numbers the event only hands on, rearranged or not.
	carried []*event
	// constant says that the numbers do not depend on the case's.
	constant bool
}

// value is an array that events share. Of a large one, Data holds a sample.
type value struct {
	nn.Array
	size int
	// sum is the same for the same numbers in any order.
	sum uint64
}

// frame is one call of a function.
type frame struct {
	// caller is the zero Place for a call by the adapter or a supplied module.
	caller Place
	parent int
}

// trace is all that one call computed, in order.
type trace struct {
	events []*event
	frames []frame
	// latest holds for each number the last event that had it.
	latest map[float64]*event
}

// What a trace may hold. The harness stops well short of these.
const (
	maxEvents = 50_000
	maxSize   = 1 << 30
)

var errGarbled = errors.New("the trace is garbled")

// parse reads a trace. It comes from the student's process, so nothing in it is trusted.
func parse(text []byte) (*trace, error) {
	var wire struct {
		Events, Shapes, Numbers, Sites []byte
		Callers, Parents               []int
		Files                          []string
	}
	if err := json.Unmarshal(text, &wire); err != nil {
		return nil, err
	}
	events, shapes := &reader{bytes: wire.Events}, &reader{bytes: wire.Shapes}
	site := func(i int) (Place, int) {
		const size = 16
		if i < 0 || i >= len(wire.Sites)/size {
			return Place{}, 0
		}
		r := reader{bytes: wire.Sites[size*i:]}
		if file := r.below(len(wire.Files)); !r.garbled {
			return Place{wire.Files[file], r.next(), r.next()}, r.next()
		}
		return Place{}, 0
	}
	t := &trace{latest: map[float64]*event{}}
	for i, caller := range wire.Callers {
		if i >= len(wire.Parents) || wire.Parents[i] >= i {
			return nil, errGarbled
		}
		place, _ := site(caller)
		t.frames = append(t.frames, frame{place, max(wire.Parents[i], 0)})
	}
	values := shapes.values(wire.Numbers)
	for len(events.bytes) > 0 && !shapes.garbled {
		e := &event{kind: kind(events.below(int(crashed) + 1)), time: len(t.events)}
		e.site = events.next()
		e.Place, e.variable = site(e.site)
		e.frame = events.below(len(t.frames))
		v, inputs, steering := events.below(len(values)), events.next(), events.next()
		e.inputs, e.steering = events.earlier(inputs, t.events), events.earlier(steering, t.events)
		if events.garbled || len(t.events) == maxEvents {
			return nil, errGarbled
		}
		e.value = values[v]
		t.link(e)
	}
	if shapes.garbled {
		return nil, errGarbled
	}
	return t, nil
}

// reader yields 32-bit integers. After a fault it yields zeros.
type reader struct {
	bytes   []byte
	garbled bool
}

func (r *reader) next() int {
	if r.garbled = r.garbled || len(r.bytes) < 4; r.garbled {
		return 0
	}
	n := int32(binary.LittleEndian.Uint32(r.bytes))
	r.bytes = r.bytes[4:]
	return int(n)
}

func (r *reader) below(limit int) int {
	n := r.next()
	if r.garbled = r.garbled || n < 0 || n >= limit; r.garbled {
		return 0
	}
	return n
}

func (r *reader) earlier(count int, events []*event) (named []*event) {
	for range count {
		i := r.below(len(events))
		if r.garbled {
			return nil
		}
		named = append(named, events[i])
	}
	return named
}

func (r *reader) values(numbers []byte) (values []*value) {
	for len(r.bytes) > 0 && !r.garbled {
		v := &value{size: 1}
		v.Data = make([]float64, r.below(len(numbers)/8+1))
		for range r.below(33) {
			n := r.below(maxSize/max(v.size, 1) + 1)
			v.Shape, v.size = append(v.Shape, n), v.size*n
		}
		for i := range v.Data {
			v.Data[i] = math.Float64frombits(binary.LittleEndian.Uint64(numbers[8*i:]))
		}
		v.sum = sumOf(v.Data)
		r.garbled = r.garbled || len(v.Data) > v.size || len(v.Data) == 0 && v.size > 0
		numbers, values = numbers[8*len(v.Data):], append(values, v)
	}
	return values
}

func sumOf(numbers []float64) (sum uint64) {
	for _, v := range numbers {
		if v != 0 {
			high, low := bits.Mul64(math.Float64bits(v), 0x9e3779b97f4a7c15) // or two signs would cancel
			sum += high ^ low
		}
	}
	return sum
}

// link works out where an event's numbers came from, and adds it.
func (t *trace) link(e *event) {
	switch {
	case t.seenAfresh(e):
		e.kind, e.inputs = outside, nil
	case e.kind == outside:
		t.adopt(e)
	case e.kind == computed && e.size > 1 && e.flat() && e.Data[0] == 0:
		e.inputs = nil // zeros_like(a) owes nothing to a
	case e.kind == computed && e.faint() && slices.ContainsFunc(e.inputs, (*event).faint):
		// A product with a term that cancels out vouches for no other factor.
		e.inputs = slices.DeleteFunc(e.inputs, func(in *event) bool { return !in.faint() })
	case e.kind == computed:
		e.carried = rearranged(e)
	case e.kind != crashed:
		e.carried = e.inputs
	}
	e.constant = e.kind != outside && !slices.ContainsFunc(e.inputs, func(in *event) bool { return !in.constant })
	for _, in := range e.inputs {
		in.consumers = append(in.consumers, e)
	}
	if len(e.carried) != 1 || e.carried[0].value != e.value || e.kind != loaded {
		for _, v := range e.Data {
			if !whole(v) {
				t.latest[v] = e
			}
		}
	}
	t.events = append(t.events, e)
}

// seenAfresh reports whether an event reads an argument of the adapter's, which owes nothing to the line that read it first.
func (t *trace) seenAfresh(e *event) bool {
	if e.kind != loaded && e.kind != picked || len(e.inputs) != 1 {
		return false
	}
	first := e.inputs[0]
	passed := first.frame == t.frames[e.frame].parent || e.kind == picked && first.frame != e.frame
	return first.kind == outside && first.variable == 0 && !first.moves() && first.value == e.value && first.Place != e.Place && !passed
}

// adopt links a value of unknown origin, such as a copy that a library made,
// to the events that had its numbers.
func (t *trace) adopt(e *event) {
	for _, v := range e.Data {
		if from := t.latest[v]; from == nil && !whole(v) {
			e.inputs = nil
			return
		} else if from != nil && !slices.Contains(e.inputs, from) {
			e.inputs = append(e.inputs, from)
		}
	}
	e.carried = e.inputs
}

// rearranged returns the inputs of a computation that only moves their numbers, as reshape and stack do.
func rearranged(e *event) []*event {
	var sum uint64
	var arrays []*event
	numbers := 0
	for _, in := range e.inputs {
		if in.size == e.size && in.sum == e.sum {
			return []*event{in}
		}
		if !in.constant {
			sum, numbers, arrays = sum+in.sum, numbers+in.size, append(arrays, in)
		}
	}
	if sum != e.sum || numbers > e.size || e.flat() {
		return nil
	}
	return arrays
}

// flat reports whether a value is one whole number throughout, which says nothing of how it was made.
func (v *value) flat() bool {
	return len(v.Data) == 0 || whole(v.Data[0]) && !slices.ContainsFunc(v.Data, func(x float64) bool { return x != v.Data[0] })
}

// faint reports whether an event's numbers are zero but for rounding, and not exactly.
func (e *event) faint() bool {
	return !e.flat() && !slices.ContainsFunc(e.Data, func(v float64) bool { return !(math.Abs(v) < noise) })
}

func (v *value) sampled() bool { return len(v.Data) < v.size }

func whole(v float64) bool { return v == math.Trunc(v) }

// moves reports whether an event makes no numbers of its own.
func (e *event) moves() bool { return len(e.carried) > 0 }

// patch returns the store of a constant into an array that e has read, as in dz[z <= 0] = 0.
func (e *event) patch() *event {
	if len(e.carried) == 2 && e.carried[0].size == e.size && !e.carried[0].flat() && e.carried[1].kind == stored && e.carried[1].constant {
		return e.carried[1]
	}
	return nil
}

// chooses reports whether an event picked a tuple, a list or a dict out of another. Its value is the index.
func (e *event) chooses() bool { return e.kind == picked && len(e.inputs) == 0 }

// slices reports whether an event took a part of an array.
func (e *event) slices() bool { return e.kind == picked && e.moves() && e.size < e.carried[0].size }

// reshapes reports whether an event only gave an array another shape, or transposed it.
func (e *event) reshapes() bool {
	return len(e.carried) == 1 && e.size == e.carried[0].size && e.value != e.carried[0].value
}

// kept reports whether an event's value went into a list, a tuple or a dict, or came from one.
func (e *event) kept() bool {
	return e.kind == stored || e.kind == picked || e.kind == outside ||
		e.kind != bound && (len(e.consumers) == 0 || slices.ContainsFunc(e.consumers, func(next *event) bool { return next.kind == picked && next.value == e.value }))
}

// leaves reports whether an event's value is returned to the adapter with no more ado.
func (e *event) leaves() bool {
	return slices.ContainsFunc(e.consumers, func(next *event) bool { return next.kind == received && next.frame == e.frame })
}

// events is a set of events, by their time.
type events []bool

func (s events) has(e *event) bool { return s[e.time] }

// behind returns the given events with all that they were computed from or steered by.
func (t *trace) behind(last ...*event) events {
	set := make(events, len(t.events))
	for _, e := range last {
		set[e.time] = true
	}
	for _, e := range slices.Backward(t.events) {
		if set.has(e) {
			for _, in := range e.inputs {
				set[in.time] = true
			}
			for _, in := range e.steering {
				set[in.time] = true
			}
		}
	}
	return set
}

// where lists in order the events that pass a test.
func (t *trace) where(test func(*event) bool) (found []*event) {
	for _, e := range t.events {
		if test(e) {
			found = append(found, e)
		}
	}
	return found
}
