package grade

import (
	"context"
	"regexp"
	"slices"

	"github.com/nabla/nabla/grade/assignment"
	"github.com/nabla/nabla/grade/python"
)

// choice is the definition that answers a part.
type choice struct {
	part assignment.Part
	trial
	// rivals holds the candidates, if several were equally good.
	rivals []trial
	// broken is a definition of the usual name that could not be parsed.
	broken *python.Problem
	// allowed says what was allowed for in working out the file's own network,
	// and judged is the outcome if that could only be judged as a black box.
	allowed []string
	judged  *Part
}

func (c choice) absent() bool { return c.fit == absent && c.broken == nil }

// What a name suggests. Behaviour decides; these only order the candidates.
var (
	backwardName = regexp.MustCompile(`(?i)back|grad|bwd|зворот|обрат|град|retro|rück|反向|逆伝|역전|梯度|勾配`)
	decoyName    = regexp.MustCompile(`(?i)bug|wrong|broken|bad|incorrect|mistake|numeric|check|test|помилк|ошиб|чисел|числен|перевір|провер`)
	engineName   = regexp.MustCompile(`(?i)^back_?(wards?|prop|propagate|propagation|pass)$`)
	drivingName  = regexp.MustCompile(`(?i)train|fit|main|plot|descen|sgd|load|навч|обуч|трен`)
)

// choose finds the definition for each part of an assignment.
//
// Where one notebook defines a name once for each part, a part takes the last
// definition that computes its network and that no later part has taken. Only
// then do the parts that are left take what is left, however poor the fit.
func (r *run) choose(ctx context.Context, a *assignment.Assignment) ([]choice, error) {
	if err := r.use(ctx, a); err != nil {
		return nil, err
	}
	choices := make([]choice, len(a.Parts))
	taken := map[int]bool{}
	for _, least := range []fit{matches, unfit} {
		for k := range a.Parts {
			i := k
			if least == matches {
				i = len(a.Parts) - 1 - k
			}
			if choices[i].fit >= matches {
				continue
			}
			wanting := least == matches && slices.ContainsFunc(choices[i+1:], func(later choice) bool {
				return later.fit < matches && later.part.UsualName() == a.Parts[i].UsualName()
			})
			c, err := r.chooseFor(ctx, a, a.Parts[i], least, taken, wanting)
			if err != nil {
				return nil, err
			}
			if choices[i] = c; c.fit >= least && r.session != nil {
				taken[c.ID] = true
			}
		}
	}
	return choices, nil
}

// chooseFor returns the best candidate for a part that fits at least so well.
// While a later part is wanting one, a version that only crashes is left to it.
func (r *run) chooseFor(ctx context.Context, a *assignment.Assignment, part assignment.Part, least fit, taken map[int]bool, wanting bool) (choice, error) {
	c := choice{part: part}
	named, err := r.tryAll(ctx, a, part, r.named(a, part))
	if err != nil {
		return c, err
	}
	free := slices.DeleteFunc(slices.Clone(named), func(t trial) bool { return taken[t.ID] || wanting && t.fit == crashes })
	if c.trial = latest(free); c.fit < crashes {
		if shared := latest(slices.DeleteFunc(named, func(t trial) bool { return t.fit < matches })); shared.fit >= matches {
			c.trial = shared
		}
	}
	if len(named) == 0 {
		c.broken = r.brokenDefinition(part)
	}
	// The usual name settles it, unless that function is plainly another part's.
	if c.fit < unsure && c.broken == nil && !part.ByName && r.session != nil && !r.overridden(a, part) {
		others, err := r.renamed(ctx, a, part, taken)
		if err != nil {
			return c, err
		}
		if len(others) > 0 && (others[0].fit >= matches || c.fit <= unfit) {
			c.trial = others[0]
			if len(others) > 1 {
				c.rivals = others
			}
		}
	}
	if c.fit < least {
		c.trial, c.rivals = trial{}, nil
	}
	// A renamed answer may be what a syntax error cost.
	lost := slices.IndexFunc(r.problems, func(p python.Problem) bool { return slices.ContainsFunc(p.Names, backwardName.MatchString) })
	if c.absent() && lost >= 0 && r.Assignment != nil && !part.ByName {
		c.broken = &r.problems[lost]
	}
	return c, nil
}

func (r *run) tryAll(ctx context.Context, a *assignment.Assignment, part assignment.Part, definitions []python.Definition) ([]trial, error) {
	trials := make([]trial, len(definitions))
	for i, d := range definitions {
		var err error
		if trials[i], err = r.best(ctx, a, part, d); err != nil {
			return nil, err
		}
	}
	return trials, nil
}

// latest returns the last version of a function that fits as well as any.
// Whether it is right plays no part: a later, broken version is the one in force.
func latest(versions []trial) (last trial) {
	for _, t := range versions {
		if min(t.fit, crashes) >= min(last.fit, crashes) && (t.Main || !last.Main || last.fit < crashes) {
			last = t
		}
	}
	return last
}

// overridden reports whether --func is meant for this part: it is, unless it
// names the usual function of another part only.
func (r *run) overridden(a *assignment.Assignment, part assignment.Part) bool {
	arity := func(p assignment.Part) bool {
		return slices.ContainsFunc(r.definitions, func(d python.Definition) bool { return d.Named(r.Func) && accepts(p, d) })
	}
	usual := func(p assignment.Part) bool {
		return slices.ContainsFunc(r.definitions, func(d python.Definition) bool { return d.Named(r.Func) && usuallyNamed(p, d) })
	}
	switch {
	case r.Func == "":
		return false
	case slices.ContainsFunc(a.Parts, usual):
		return usual(part)
	}
	return arity(part) || !slices.ContainsFunc(a.Parts, arity)
}

// named lists the definitions that have the part's usual name, or the one asked for.
func (r *run) named(a *assignment.Assignment, part assignment.Part) []python.Definition {
	if r.session == nil {
		return r.definitions
	}
	if part.UsualName() == assignment.TopLevel {
		return []python.Definition{{Name: assignment.TopLevel, Main: true}}
	}
	overridden := r.overridden(a, part)
	named := slices.DeleteFunc(slices.Clone(r.definitions), func(d python.Definition) bool {
		return overridden && !d.Named(r.Func) || !overridden && !usuallyNamed(part, d) && (part.Op != expression || !r.isEngine(d))
	})
	if !part.ByName {
		return named
	}
	// The name stands for one task, so only the version in force can answer it.
	named = preferring(named, func(d python.Definition) bool { return d.Main })
	named = preferring(named, func(d python.Definition) bool { return usuallyNamed(part, d) })
	return preferring(named, func(d python.Definition) bool { return !d.Superseded })
}

// preferring keeps the wanted definitions, if there are any.
func preferring(definitions []python.Definition, wanted func(python.Definition) bool) []python.Definition {
	if !slices.ContainsFunc(definitions, wanted) {
		return definitions
	}
	return slices.DeleteFunc(definitions, func(d python.Definition) bool { return !wanted(d) })
}

// isEngine reports whether d is the backward method of a class of scalars,
// whatever that is called: one with arithmetic, and without an array's methods.
func (r *run) isEngine(d python.Definition) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(r.definitions, func(m python.Definition) bool { return m.ClassID == d.ClassID && slices.Contains(names, m.Name) })
	}
	return d.Class != "" && d.Required == 0 && engineName.MatchString(d.Name) &&
		has("__add__") && has("__mul__") && !has("__matmul__", "matmul", "dot", "sum", "reshape")
}

func usuallyNamed(part assignment.Part, d python.Definition) bool {
	return d.Named(part.UsualName()) || slices.ContainsFunc(part.Function, func(s assignment.Signature) bool { return d.Named(s.Name()) })
}

// params leaves out the self of a method that was pasted without its class.
func params(d python.Definition) (names []string, required int) {
	if d.Class == "" && len(d.Params) > 0 && d.Params[0] == "self" {
		return d.Params[1:], d.Required - 1
	}
	return d.Params, d.Required
}

// accepts reports whether d can be called like one of the part's usual functions.
func accepts(part assignment.Part, d python.Definition) bool {
	names, required := params(d)
	return !d.IsClass && slices.ContainsFunc(part.Function, func(s assignment.Signature) bool {
		usual, given := s.Params()
		return given && required <= len(usual) && len(usual) <= len(names)
	})
}

func (r *run) brokenDefinition(part assignment.Part) *python.Problem {
	for i, problem := range slices.Backward(r.problems) {
		if slices.ContainsFunc(problem.Names, func(name string) bool {
			d := python.Definition{Name: name, Class: r.classOf(problem)}
			return usuallyNamed(part, d) || r.Func != "" && d.Named(r.Func)
		}) {
			return &r.problems[i]
		}
	}
	return nil
}

// classOf names the class whose methods a problem may have cost: the one that
// was lost with them, or else the nearest above.
func (r *run) classOf(problem python.Problem) (class string) {
	if len(problem.Names) > 1 {
		return problem.Names[0]
	}
	for _, d := range r.definitions {
		if d.IsClass && d.File == problem.File && d.Cell == problem.Cell && d.Line < problem.Line {
			class = d.Name
		}
	}
	return class
}

// renamed finds a part's function by signature and behaviour. It returns the
// equally good candidates, one for each name.
func (r *run) renamed(ctx context.Context, a *assignment.Assignment, part assignment.Part, taken map[int]bool) ([]trial, error) {
	var likely, others, decoys []python.Definition
	for _, d := range r.definitions {
		switch {
		case !accepts(part, d), taken[d.ID], slices.ContainsFunc(a.Ignore, d.Named):
		case slices.ContainsFunc(a.Parts, func(p assignment.Part) bool { return usuallyNamed(p, d) }):
		case backwardName.MatchString(d.Name) && decoyName.MatchString(d.Name):
			decoys = append(decoys, d)
		case drivingName.MatchString(d.Name) || decoyName.MatchString(d.Name):
		case backwardName.MatchString(d.Name):
			likely = append(likely, d)
		default:
			others = append(others, d)
		}
	}
	var fallback []trial
	for tier, definitions := range [][]python.Definition{likely, others, decoys} {
		trials, err := r.tryAll(ctx, a, part, definitions)
		if err != nil {
			return nil, err
		}
		// Any function may crash or return nothing. Only its name can make that an answer.
		trials = slices.DeleteFunc(trials, func(t trial) bool {
			return t.fit <= unfit || tier > 0 && t.fit < matches && t.fit != otherForward
		})
		best := equallyGood(trials)
		if len(best) > 0 && best[0].fit >= matches && !best[0].numeric && (tier < 2 || fallback == nil || fallback[0].numeric) {
			return best, nil
		}
		if fallback == nil {
			fallback = best
		}
	}
	return fallback, nil
}

// equallyGood keeps the latest version of each name, and of those the closest fits.
func equallyGood(trials []trial) []trial {
	var names []trial
	for _, t := range trials {
		sameName := func(other trial) bool { return other.Name == t.Name && other.Class == t.Class }
		if !slices.ContainsFunc(names, sameName) {
			names = append(names, latest(slices.DeleteFunc(slices.Clone(trials), func(o trial) bool { return !sameName(o) })))
		}
	}
	rank := func(t trial) int {
		if t.numeric {
			return 0
		}
		return int(min(t.fit, matches))
	}
	top := 0
	for _, t := range names {
		top = max(top, rank(t))
	}
	names = slices.DeleteFunc(names, func(t trial) bool { return rank(t) < top })
	// Of a function and one that it calls, the caller is the answer only if it is right.
	best := slices.DeleteFunc(slices.Clone(names), func(t trial) bool {
		return slices.ContainsFunc(names, func(other trial) bool {
			return other.ID != t.ID && (slices.Contains(t.Calls, other.Name) && t.fit < passes || slices.Contains(other.Calls, t.Name) && other.fit == passes)
		})
	})
	if len(best) == 0 {
		return names
	}
	return best
}
