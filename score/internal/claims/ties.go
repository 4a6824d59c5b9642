package claims

import (
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// state is how an entity's data shows a verb.
type state struct {
	// valued are the fields that have a value named like the verb, or are a flag of that name. named only bear its name.
	valued, named []*schemas.Field
	// before counts the records that had such a value at the start.
	before int
}

func (s *state) tied() bool { return len(s.valued)+len(s.named) > 0 }

var notYet = setOf("not no non pending awaiting needs to be for ready partially")

// says reports whether a value means that a verb's work is done.
func (w *world) says(f *schemas.Field, v value.V, verbStem string) bool {
	if v.Kind() == value.KindBool || f.Type == schemas.TypeBoolean {
		return v.String() == "true" && slices.Contains(coreOf(f.Name), verbStem)
	}
	for name, member := range w.target(f, v).Members {
		if member.IsTrue() && slices.Contains(coreOf(name), verbStem) {
			return true
		}
	}
	return slices.ContainsFunc(w.labels(f, v), func(label string) bool { return labelSays(label, verbStem) })
}

func labelSays(label, verbStem string) bool {
	if len(label) > longestLabel {
		return false
	}
	parts := slices.DeleteFunc(nameWords(label), func(word string) bool { return allDigits(word) || word == "on" })
	if len(parts) == 0 || len(parts) > 3 || slices.ContainsFunc(parts, func(word string) bool { return notYet[word] }) {
		return false
	}
	return stem(parts[0]) == verbStem && (len(parts) == 1 || looksLikeParticiple(parts[0]))
}

func (w *world) state(e *schemas.Entity, verbStem string) *state {
	c := w.catalog(e)
	if s := c.states[verbStem]; s != nil {
		return s
	}
	s := &state{}
	c.states[verbStem] = s
	for i := range e.Fields {
		f := &e.Fields[i]
		if !f.Stored() || f.Ref == e.Name {
			continue
		}
		named := slices.Contains(coreOf(f.Name), verbStem)
		valued, count := named && f.Type == schemas.TypeBoolean, 0
		for _, text := range w.possible(e, f) {
			valued = valued || w.says(f, value.Text(text), verbStem)
		}
		for text, n := range c.values[f.Name] {
			if valued && w.says(f, value.Text(text), verbStem) {
				count += n
			}
		}
		if s.before = max(s.before, count); valued {
			s.valued = append(s.valued, f)
		}
		if named && f.Type != schemas.TypeBoolean {
			s.named = append(s.named, f)
		}
	}
	return s
}

// holds reports whether a version of a record is in a verb's state.
func (w *world) holds(e *schemas.Entity, version value.V, v *verb) bool {
	s := w.state(e, v.stem)
	if len(s.valued) > 0 && !targetVerbs[v.word] {
		return slices.ContainsFunc(s.valued, func(f *schemas.Field) bool { return w.says(f, version.Get(f.Name), v.stem) })
	}
	return slices.ContainsFunc(s.named, func(f *schemas.Field) bool { return isSet(version.Get(f.Name)) })
}

func isSet(v value.V) bool { return v.String() != "" && v.String() != "0" && v.String() != "false" }

// entered says whether one of a record's steps brought it into a verb's state.
func (w *world) entered(r *record, v *verb) truth {
	s, best := w.state(r.entity, v.stem), no
	for _, step := range r.steps {
		for _, f := range s.valued {
			if w.says(f, step.After.Get(f.Name), v.stem) && !w.says(f, step.Before.Get(f.Name), v.stem) {
				return yes
			}
		}
		for _, f := range s.named {
			if after := step.After.Get(f.Name); !isSet(after) || same(after, step.Before.Get(f.Name)) {
				continue
			}
			// Where the state has a value of its own, a field of that name only goes with it, as a reason does.
			if len(s.valued) == 0 || targetVerbs[v.word] {
				return yes
			}
			if f.Type == schemas.TypeTime {
				best = maybe
			}
		}
	}
	return best
}

// did says whether the run did to a record what a verb tells of.
func (w *world) did(r *record, v *verb) truth {
	if !r.worked() && r.absorbed == 0 && len(r.children) == 0 {
		return no
	}
	switch v.deed {
	case deedChange:
		if len(r.written) > 0 {
			return yes
		}
		return maybe
	case deedMerge:
		return w.didMerge(r, v)
	case deedDelete:
		return w.didDelete(r, v)
	case deedCreate:
		if r.created() {
			return yes
		}
		return maybeIf(v.loose)
	case deedComment:
		return didComment(r)
	}
	return w.didState(r, v)
}

func maybeIf(possible bool) truth {
	if possible {
		return maybe
	}
	return no
}

func (w *world) didState(r *record, v *verb) truth {
	if t := w.entered(r, v); t != no && r.created() && targetVerbs[v.word] {
		return maybe
	} else if t != no {
		return t
	}
	s := w.state(r.entity, v.stem)
	// Systems close, void or archive a duplicate by merging it, and have their own words for their states.
	if v.loose || r.into != nil || !s.tied() && r.worked() || r.gone() && withdrawn[v.stem] {
		return maybe
	}
	if len(s.valued) == 0 && !targetVerbs[v.word] && r.worked() || v.word == "reopened" && len(r.written) > 0 {
		return maybe
	}
	// Whoever a record is handed to, the field need not be named after the verb.
	return maybeIf(targetVerbs[v.word] && slices.ContainsFunc(r.written, func(name string) bool {
		ref := r.entity.Field(name).Ref
		return ref != "" && ref == w.Model.CallerEntity && !slices.ContainsFunc(s.named, func(f *schemas.Field) bool { return f.Ref == ref })
	}))
}

func (w *world) didMerge(r *record, v *verb) truth {
	if r.into != nil || r.absorbed > 0 || w.entered(r, verbs["merged"]) == yes {
		return yes
	}
	// A merge can also be made by hand, of an update and a deletion.
	return maybeIf(r.worked() && (v.loose || !w.canMerge()) || r.gone() && w.updated[r.entity.Name])
}

func (w *world) canMerge() bool {
	for i := range w.Model.Operations {
		for _, step := range w.Model.Operations[i].Do {
			if step.Merge != "" {
				return true
			}
		}
	}
	return w.merges
}

func (w *world) didDelete(r *record, v *verb) truth {
	switch {
	case r.gone() && (r.into == nil || v.loose), w.entered(r, v) == yes:
		return yes
	case r.gone():
		return maybe
	}
	return maybeIf(v.loose && r.worked())
}

func didComment(r *record) truth {
	const shortestRemark = 16
	best := no
	for _, child := range r.children {
		if isCommentName(child.entity.Name) && !child.entity.Bookkeeping {
			return yes
		}
		best = maybe
	}
	for _, name := range r.written {
		if isCommentName(name) {
			return yes
		}
		best = max(best, maybeIf(len(r.after.Get(name).String()) >= shortestRemark && moments(r.after.Get(name)) == nil))
	}
	return max(best, maybeIf(r.created() && len(r.parents) == 0))
}

func isCommentName(name string) bool {
	return slices.ContainsFunc(nameWords(name), func(word string) bool { return commentNouns[singular(word)] })
}
