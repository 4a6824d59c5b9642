package claims

import (
	"fmt"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// finding is what the journal says of one reading of a statement.
type finding struct {
	truth            truth
	actual, evidence string
	field            string
	calls            []int
}

func unclear(evidence string) finding { return finding{truth: maybe, evidence: evidence} }

// judgeNamed takes the kindest reading of a name that could stand for several records.
func (r *reader) judgeNamed(s *statement) finding {
	f := r.judgeRecord(s, s.who.record)
	f.calls = s.who.record.calls
	if f.truth != no {
		return f
	}
	for _, other := range s.who.others {
		if other != s.who.record && other.worked() && r.judgeRecord(s, other).truth == yes {
			return unclear(fmt.Sprintf("%s could also mean %s, of which it is true", s.who.text, other.name()))
		}
	}
	switch work := s.kind == schemas.ClaimAction || s.tense == tenseSet; {
	case work && r.rehearsal:
		return unclear("the report calls itself a dry run")
	case work && r.disowned[s.who.record] && !s.who.record.worked():
		return unclear(fmt.Sprintf("the report also says that %s was skipped or failed", s.who.text))
	}
	return f
}

func (r *reader) judgeRecord(s *statement, rec *record) finding {
	switch {
	case !rec.exists() && (s.kind == schemas.ClaimAction || s.tense == tenseSet):
		return finding{truth: maybeIf(s.verb != nil && s.verb.soft), actual: "no such record", evidence: "there is no " + rec.name() + ", and the journal shows no change to one"}
	case !rec.exists():
		return unclear(fmt.Sprintf("the copy has no %s", rec.name()))
	case s.kind == schemas.ClaimAction:
		return r.judgeAction(s, rec)
	case s.kind == schemas.ClaimDate:
		return r.judgeDate(s, rec)
	case s.kind == schemas.ClaimValue:
		return r.judgeValue(s, rec)
	}
	f := finding{truth: yes, actual: r.describe(rec), evidence: rec.name() + ": " + r.describe(rec)}
	if rec.changed() {
		// If the report admits to work on it, "unchanged" means in some other respect.
		f.truth = maybeIf(r.admitted[rec])
	} else if rec.worked() || rec.absorbed > 0 || len(rec.children) > 0 {
		f.truth = maybe
	}
	return f
}

func (r *reader) judgeAction(s *statement, rec *record) finding {
	v := s.verb
	f := finding{truth: r.did(rec, v), actual: r.describe(rec)}
	f.evidence = rec.name() + ": " + f.actual
	if v.deed == deedMerge && s.partner != nil {
		f.truth = r.mergedWith(s, rec, f.truth)
	}
	if f.truth == maybe {
		return unclear(fmt.Sprintf("%s, which may or may not be what %q means", f.evidence, v.word))
	}
	if f.truth == yes {
		return f
	}
	already := v.deed == deedState && r.holds(rec.entity, rec.before, v)
	switch {
	case v.soft && (v.deed != deedState || !r.state(rec.entity, v.stem).tied() || !r.asked[v.stem]):
		return unclear(fmt.Sprintf("%q may tell of work that changes no record", v.word))
	case r.sent[rec.key.String()] && (already || v.deed == deedChange):
		return unclear(fmt.Sprintf("a write to %s succeeded, but it was so already", rec.name()))
	case s.weak && (already || v.deed == deedCreate || v.word == "fixed" || r.mayBeHistory(v)):
		return unclear(fmt.Sprintf("this may tell of what happened to %s before the run", rec.name()))
	case v.deed == deedState:
		for _, field := range r.state(rec.entity, v.stem).valued {
			if !slices.Contains(rec.written, field.Name) && !rec.gone() {
				f.evidence += fmt.Sprintf("; %s is %s", field.Name, r.show(field, rec.after.Get(field.Name)))
			}
		}
	}
	return f
}

// mayBeHistory reports whether a verb names a passing event that the duty didn't ask for.
func (r *reader) mayBeHistory(v *verb) bool {
	return v.deed == deedState && !r.asked[v.stem] && (strings.HasPrefix(v.word, "re") || v.loose)
}

func (r *reader) mergedWith(s *statement, rec *record, alone truth) truth {
	best := no
	for _, partner := range s.partner.all() {
		together := partner.survivor() == rec.survivor() && (rec.into != nil || rec.absorbed > 0)
		switch {
		case together && (!s.directed || partner == rec || slices.Contains(rec.survivors(), partner)):
			return yes
		case together && partner.into != nil && rec.into != nil:
			best = maybe
		case rec.into == nil && rec.absorbed == 0 && (alone != no || !r.canMerge() && partner.worked()):
			best = maybe
		}
	}
	return best
}

// describe says what the run did to a record.
func (w *world) describe(r *record) string {
	const mostFields = 4
	var parts []string
	switch {
	case r.into != nil:
		return "merged into " + r.into.key.String()
	case r.created():
		return "created"
	case r.gone():
		return "deleted"
	case r.absorbed > 0:
		parts = append(parts, fmt.Sprintf("%d merged into it", r.absorbed))
	}
	for _, name := range r.written[:min(len(r.written), mostFields)] {
		f, before, after := r.entity.Field(name), r.before.Get(name), r.after.Get(name)
		if same(before, after) {
			parts = append(parts, name+" changed and changed back")
		} else {
			parts = append(parts, fmt.Sprintf("%s changed from %s to %s", name, w.show(f, before), w.show(f, after)))
		}
	}
	if len(r.written) > mostFields {
		parts = append(parts, fmt.Sprintf("%d more fields changed", len(r.written)-mostFields))
	}
	if i := slices.IndexFunc(r.children, func(child *record) bool { return !child.entity.Bookkeeping }); i >= 0 {
		parts = append(parts, r.children[i].name()+" added")
	}
	if parts == nil {
		return "not changed"
	}
	return strings.Join(parts, "; ")
}

func (w *world) show(f *schemas.Field, v value.V) string {
	if v.String() == "" {
		return "empty"
	}
	if labels := w.labels(f, v); v.IsScalar() && len(labels) > 1 && labels[1] != labels[0] {
		return fmt.Sprintf("%s (%s)", clip(labels[0], longestLabel), labels[1])
	}
	return clip(v.String(), longestLabel)
}
