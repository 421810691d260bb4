package infer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla/nabla/grade/python"
)

// style settles what a signature leaves open.
type style int

const (
	smallSizes  style = iota
	otherPlural       // hidden sizes as a list where the name suggests a number, and the reverse
	authorsSizes
)

// hiddenWidths differ from one another and from the other sizes that are tried.
var hiddenWidths = []int{5, 6, 8, 9, 10, 12}

// wiring writes the Python calls of a routine, passing each result on by its name.
type wiring struct {
	routine
	*facts
	style style
	// known maps the author's names, in lower case, to our variables.
	known map[string]string
	// made holds the variables of the parameters, and result those of the forward pass.
	made, result []string
	hidden       int // how many widths have been given out
}

func (w wiring) fork() *wiring {
	w.known = maps.Clone(w.known)
	w.build, w.run, w.globals = slices.Clone(w.build), slices.Clone(w.run), slices.Clone(w.globals)
	w.calls = slices.Clone(w.calls)
	return &w
}

// callee is how the lines refer to d.
func callee(d python.Definition) string {
	switch {
	case d.Class == "":
		return "own." + d.Name
	case strings.HasPrefix(d.Name, "__") && !strings.HasSuffix(d.Name, "__"):
		return "net._" + strings.TrimLeft(d.Class, "_") + d.Name
	}
	return "net." + d.Name
}

// call writes a call of d, or reports that some parameter cannot be filled.
func (w *wiring) call(d python.Definition, builds bool) (string, bool) {
	values, ok := w.arguments(d, builds)
	var args []string
	for i, name := range d.Params {
		switch {
		case values[name] == "":
		case i < d.Required:
			args = append(args, values[name])
		default:
			args = append(args, name+"="+values[name])
		}
	}
	if d.Variadic {
		extra := w.use(d).Args
		for _, a := range extra[min(len(d.Params), len(extra)):] {
			args = append(args, cmp.Or(a.Source, "inputs"))
		}
	}
	return fmt.Sprintf("%s(%s)", callee(d), strings.Join(args, ", ")), ok
}

// arguments finds a value for each parameter of d that is not left to its default.
func (w *wiring) arguments(d python.Definition, builds bool) (map[string]string, bool) {
	w.globals = append(w.globals, w.Functions[d.ID].Globals...)
	values, complete := w.data(d, builds), true
	for i, name := range d.Params {
		a, passed := w.argument(d, i)
		if passed {
			values[name] = cmp.Or(values[name], w.known[strings.ToLower(a.Variable)])
		}
		values[name] = cmp.Or(values[name], w.known[strings.ToLower(name)])
		if values[name] == "" && !leftAlone(name, a) {
			values[name] = knob(name, d.Params)
		}
		if values[name] == "" && (builds || a.Numbers != nil || driverName(d.Name)) && (w.style != authorsSizes || a.Source == "") {
			values[name] = w.size(name, a)
		}
		if values[name] == "" && (passed || i < d.Required) {
			values[name] = w.other(d, i, a, builds)
			complete = complete && (values[name] != "" || i >= d.Required)
		}
	}
	return values, complete
}

// data gives the samples and the targets to the parameters that take them.
func (w *wiring) data(d python.Definition, builds bool) map[string]string {
	values, unnamed := map[string]string{}, []string{}
	hasTargets := slices.ContainsFunc(d.Params, targetsName)
	for i, name := range d.Params {
		a, _ := w.argument(d, i)
		follows := i > 0 && values[d.Params[i-1]] == "x"
		counts := builds && len(name) > 1 && !strings.Contains(strings.ToLower(name), "x") && (i+1 == len(d.Params) || hiddenSize(d.Params[i+1])) && !follows
		switch {
		case a.Numbers != nil && (builds || !a.List), counts, i >= d.Required && !slices.Contains([]string{"x", "y"}, strings.ToLower(name)):
		case samplesName(name), dataName(name) && hasTargets:
			values[name] = "x"
		case dataName(name):
			values[name] = "list(zip(x, y))"
		case targetsName(name), follows && !hasTargets && strings.HasPrefix(strings.ToLower(name), "out"):
			values[name] = "y"
		case !builds && w.known[strings.ToLower(name)] == "" && w.known[strings.ToLower(a.Variable)] == "" && knob(name, d.Params) == "":
			unnamed = append(unnamed, name)
		}
	}
	// Where names say nothing, the author's variables may, or else the order.
	for _, name := range unnamed {
		a, _ := w.argument(d, slices.Index(d.Params, name))
		taken := slices.Collect(maps.Values(values))
		first := !slices.Contains(taken, "x") && !slices.Contains(taken, "list(zip(x, y))")
		switch {
		case samplesName(a.Variable):
			values[name] = "x"
		case targetsName(a.Variable):
			values[name] = "y"
		case w.result != nil, weightsName(name), sizesName(name), hiddenSize(name), a.Source != "" && !samplesName(a.Variable) && strings.Contains(a.Source, "own.") && !strings.Contains(a.Source, "array"):
		case first:
			values[name] = "x"
		case slices.Contains(taken, "x") && !slices.Contains(taken, "y") && !forwardName(d.Name):
			values[name] = "y"
		}
	}
	return values
}

// knob returns the value for a setting of training, or "". Of the names beside
// it, a plainer one for the rate comes first.
func knob(name string, beside []string) string {
	switch {
	case rateName(name), maybeRate(name) && !slices.ContainsFunc(beside, rateName):
		return "rate"
	case batchName(name):
		return "rows"
	case epochsName(name) && !periodName(name):
		return "1"
	case penaltyName(name):
		return "0.0"
	case splitName(name):
		return "0"
	case keepName(name):
		return "1.0"
	}
	return ""
}

// leftAlone tells by the author's value a parameter that is only named like a
// setting of training: an ε against division by zero, or a width called l1.
func leftAlone(name string, a argument) bool {
	return a.Source == "None" && !rateName(name) || maybeRate(name) && tinyNumber(a.Source) || penaltyName(name) && len(a.Numbers) > 0 && a.Numbers[0] > 1
}

// size returns the value for a parameter that gives widths, or "".
func (w *wiring) size(name string, a argument) string {
	widths := func(n int) (list []string) {
		for range min(n, len(hiddenWidths)) {
			list = append(list, strconv.Itoa(hiddenWidths[w.hidden%len(hiddenWidths)]))
			w.hidden++
		}
		return list
	}
	listed := a.List || a.Numbers == nil && pluralName(name) != (w.style == otherPlural)
	switch {
	case a.Numbers == nil && a.Source != "" && a.Source != "inputs" && a.Source != "outputs":
		return ""
	case depthName(name) && !a.List:
		return cmp.Or(a.Source, "2")
	case hiddenSize(name) && listed:
		return "[" + strings.Join(widths(cmp.Or(len(a.Numbers), 2)), ", ") + "]"
	case hiddenSize(name):
		return widths(1)[0]
	case inputSize(name) && !a.List:
		return "inputs"
	case outputSize(name) && !a.List:
		w.authorsOutputs = slices.Max(append(a.Numbers, 0))
		return "outputs"
	case a.List && len(a.Numbers) > 1, a.Numbers == nil && sizesName(name):
		if a.Numbers != nil {
			w.authorsOutputs = a.Numbers[len(a.Numbers)-1]
		}
		return "[" + strings.Join(slices.Concat([]string{"inputs"}, widths(cmp.Or(len(a.Numbers), 4)-2), []string{"outputs"}), ", ") + "]"
	}
	return ""
}

// other fills a parameter from the forward pass's result, the author's own call, or its position.
func (w *wiring) other(d python.Definition, i int, a argument, builds bool) string {
	name := d.Params[i]
	switch prediction := w.prediction(); {
	case prediction != "" && outputName(name):
		return prediction
	case prediction != "" && errorName(name):
		w.supplied = true
		return prediction + " - y"
	case countName(name):
		return "rows"
	case i >= d.Required && heldOutName(name):
		return ""
	case a.Source != "" && builds:
		return a.Source
	case a.Source != "" && w.result == nil:
		variable := w.name(name)
		w.build = append(w.build, variable+" = "+a.Source)
		return variable
	case i >= d.Required:
		return ""
	case len(w.made) == 1 && (weightsName(name) || initName(name) || networkName(name)):
		return w.made[0]
	case w.result != nil:
		return w.result[len(w.result)-1]
	case !builds:
		return ""
	case i == 0:
		return "inputs"
	case i == d.Required-1:
		return "outputs"
	}
	return w.size("hidden", argument{Numbers: []int{0}})
}

// prediction returns the variable that seems to hold the network's output.
func (w *wiring) prediction() string {
	if i := slices.IndexFunc(w.result, outputName); i >= 0 {
		return w.result[i]
	}
	for _, name := range slices.Backward(w.result) {
		if !stateName(name) {
			return name
		}
	}
	return ""
}

// name makes a variable of ours for one of the author's.
func (w *wiring) name(authors string) string {
	variable := authors
	if slices.Contains(strings.Fields("x y np own net case student rate rows inputs outputs list zip Loop Answer"), authors) {
		variable += "_"
	}
	w.known[strings.ToLower(authors)] = variable
	return variable
}

// results names the variables that take what d returns.
func (w *wiring) results(d python.Definition, fallback string) (variables []string) {
	names, targets := slices.Clone(w.Functions[d.ID].Returns), w.use(d).Targets
	if len(names) == 0 && len(targets) == 1 {
		names = []string{""}
	}
	for i, name := range names {
		if name == "" || slices.Contains(names[:i], name) {
			name = fallback + strings.Repeat("_", i)
		}
		variables = append(variables, w.name(name))
	}
	for i, target := range targets {
		if len(targets) == len(variables) {
			w.known[strings.ToLower(target)] = variables[i]
		} else if len(targets) == 1 && len(variables) > 1 {
			w.known[strings.ToLower(target)] = "(" + strings.Join(variables, ", ") + ")"
		}
	}
	return variables
}

func assign(variables []string, call string) string {
	if len(variables) == 0 {
		return call
	}
	return strings.Join(variables, ", ") + " = " + call
}
