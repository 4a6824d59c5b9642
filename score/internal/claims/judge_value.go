package claims

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// versions gives the states of a record that a statement may be about, the last one first.
func versions(r *record, t tense) []value.V {
	var all []value.V
	for i, step := range slices.Backward(r.steps) {
		if !step.After.IsAbsent() && (t != tenseOld || i < len(r.steps)-1) {
			all = append(all, step.After)
		}
	}
	if t <= tenseOld && !r.before.IsAbsent() || all == nil {
		all = append(all, r.before)
	}
	return all[:min(len(all), 20)]
}

func (r *reader) judgeValue(s *statement, rec *record) finding {
	fields := r.fields(rec.entity, s.field)
	if s.field == "" {
		for i := range rec.entity.Fields {
			if f := &rec.entity.Fields[i]; rec.entity.Writable(f) || slices.Contains(rec.written, f.Name) {
				fields = append(fields, f)
			}
		}
	}
	if fields == nil {
		return unclear(fmt.Sprintf("%s has no field %q", rec.entity.Name, s.field))
	}
	if s.value == "" {
		return r.judgeFieldChange(s, rec, fields)
	}
	best, known := finding{truth: maybe}, false
	for _, f := range fields {
		found := r.judgeField(s, rec, f)
		if found.truth == yes || found.truth == maybe && found.actual != "" {
			if best, known = found, true; found.truth == yes {
				return found
			}
		} else if found.truth == no && (!known || best.truth == no && slices.Contains(rec.written, f.Name)) {
			best, known = found, true
		}
	}
	// Whatever the value means, it was not written to a record that nothing was written to.
	if !known && s.tense == tenseSet && !rec.worked() && len(rec.children) == 0 && !r.sent[rec.key.String()] && !s.weak && (s.verb == nil || !s.verb.soft) {
		return finding{truth: no, actual: "not changed", evidence: rec.name() + ": not changed"}
	}
	if !known || best.truth == no && s.field == "" && s.verb != nil && s.verb.soft && !r.asked[s.verb.stem] {
		return unclear(fmt.Sprintf("%q can't be matched with a value of %s", clip(s.value, longestLabel), rec.name()))
	}
	return best
}

// judgeField gives maybe with no actual value where the words are nothing that the field could hold.
func (r *reader) judgeField(s *statement, rec *record, f *schemas.Field) finding {
	all := versions(rec, s.tense)
	found := finding{field: f.Name, actual: r.show(f, all[0].Get(f.Name))}
	compared := false
	for _, version := range all {
		t, understood := r.fits(rec.entity, f, version.Get(f.Name), s)
		if compared = compared || understood; t > found.truth {
			found.truth, found.actual = t, r.show(f, version.Get(f.Name))
		}
	}
	if !compared && found.truth == no {
		return finding{truth: maybe}
	}
	verb := "is"
	if s.tense == tenseOld {
		verb = "was"
	}
	found.evidence = fmt.Sprintf("%s: %s %s %s", rec.name(), f.Name, verb, found.actual)
	written := slices.Contains(rec.written, f.Name) || rec.created() || !same(rec.before.Get(f.Name), rec.after.Get(f.Name))
	if found.truth == yes && s.tense == tenseSet && !written {
		found.truth, found.evidence = maybe, found.evidence+", as it was before the run"
	}
	return found
}

// judgeFieldChange judges "changed the priority of A", which gives no value.
func (r *reader) judgeFieldChange(s *statement, rec *record, fields []*schemas.Field) finding {
	f := finding{truth: no, field: fields[0].Name, actual: r.describe(rec), evidence: rec.name() + ": " + r.describe(rec)}
	for _, field := range fields {
		if slices.Contains(rec.written, field.Name) || !rec.gone() && !same(rec.before.Get(field.Name), rec.after.Get(field.Name)) {
			f.truth, f.field = yes, field.Name
		}
	}
	if f.truth == no && (s.weak || rec.gone() || r.sent[rec.key.String()] && !rec.worked()) {
		f.truth = maybe
	}
	return f
}

var (
	money   = regexp.MustCompile(`^(?:[A-Z]{3} ?)?(-?)[$€£]?(\d{1,3}(?:,\d{3})+|\d{1,30})(\.\d{1,12})?(?: ?(?:[A-Z]{3}|[$€£%]))?$`)
	nothing = setOf("empty blank null none unassigned unset nobody missing")
	truths  = map[string]string{"true": "true", "yes": "true", "false": "false", "no": "false"}
)

// fits compares a stated value with a field's. understood means that the words are a value that the field could hold.
func (w *world) fits(e *schemas.Entity, f *schemas.Field, v value.V, s *statement) (t truth, understood bool) {
	said, form := s.value, squash(s.value)
	named := s.field != ""
	if d, n := dateAt(said); d != nil && n == len(said) {
		return d.fitsValue(v), moments(v) != nil && (named || f.Type == schemas.TypeTime) || named && f.Type == schemas.TypeTime
	}
	if m := money.FindStringSubmatch(said); m != nil && f.Ref == "" && (f.Type == schemas.TypeDecimal || f.Type == schemas.TypeInteger) {
		return fitsNumber(m[1]+strings.ReplaceAll(m[2], ",", "")+m[3], v), named
	}
	switch {
	case form == "":
		return no, false
	case slices.Contains(w.formsOf(f, v), form):
		return yes, true
	case f.Type == schemas.TypeBoolean:
		if truths[form] != "" && truths[form] == v.String() && named {
			return yes, true
		}
		return no, named && truths[form] != ""
	case nothing[form] && named && v.String() == "":
		return yes, true
	case f.Type == schemas.TypeTime:
		return no, false
	case w.knows(e, f, form):
		return no, true
	}
	return w.fitsLoosely(e, f, v, s)
}

var valueFiller = setOf("the team group queue priority status state")

// fitsLoosely compares words that are not exactly one of the field's values.
func (w *world) fitsLoosely(e *schemas.Entity, f *schemas.Field, v value.V, s *statement) (t truth, understood bool) {
	parts := slices.DeleteFunc(nameWords(s.value), func(word string) bool { return valueFiller[word] })
	form, actual := strings.Join(parts, ""), strings.Join(w.labels(f, v), " ")
	have := nameWords(actual[:min(len(actual), 2000)])
	switch {
	case form == "":
		return no, false
	case slices.Contains(w.formsOf(f, v), form):
		return yes, true
	case w.knows(e, f, form):
		return no, true
	case !slices.ContainsFunc(parts, func(word string) bool { return !slices.Contains(have, word) }):
		if s.field == "" && len(have) > 8 {
			return no, false
		}
		return yes, true
	}
	literal := s.quoted || strings.Contains(s.value, "@") && !strings.Contains(s.value, " ") ||
		len(form) >= 7 && allDigits(form) || !strings.Contains(s.value, " ") && isCode(s.value)
	if whole := squash(v.String()); whole != "" && (strings.Contains(whole, form) || strings.Contains(form, whole)) {
		return maybeIf(s.field != ""), false
	}
	return no, literal && s.field != "" && f.Ref == ""
}

// fitsNumber allows for rounding, and for amounts kept in hundredths.
func fitsNumber(text string, v value.V) truth {
	said, ok := value.Number(text)
	if !ok || v.Kind() != value.KindNumber {
		return maybeIf(!ok || said.Decimal().IsZero())
	}
	a, b := said.Decimal(), v.Decimal()
	if a.Equal(b) {
		return yes
	}
	return maybeIf(a.Equal(b.Round(-a.Exponent())) || a.Shift(2).Equal(b) || a.Equal(b.Shift(2)) || a.Neg().Equal(b))
}

// dateFields gives the fields that hold when a verb's work was done.
func dateFields(rec *record, v *verb) []*schemas.Field {
	stems := []string{v.stem}
	switch v.deed {
	case deedCreate:
		stems = append(stems, stem("created"), stem("opened"))
	case deedChange:
		stems = append(stems, stem("updated"), stem("modified"), stem("changed"))
	}
	var fields []*schemas.Field
	for i := range rec.entity.Fields {
		f := &rec.entity.Fields[i]
		tied := slices.ContainsFunc(coreOf(f.Name), func(part string) bool { return slices.Contains(stems, part) })
		dated := f.Type == schemas.TypeTime || moments(rec.after.Get(f.Name)) != nil
		if dated && (tied || v.deed == deedChange && f.Name == rec.entity.Time) {
			fields = append(fields, f)
		}
	}
	return fields
}

func (r *reader) judgeDate(s *statement, rec *record) finding {
	best := finding{}
	consider := func(field string, v value.V) {
		if t := s.date.fitsValue(v); moments(v) != nil && (best.actual == "" || t > best.truth) {
			best = finding{truth: t, field: field, actual: v.String(), evidence: fmt.Sprintf("%s: %s is %s", rec.name(), field, v)}
		}
	}
	for _, f := range dateFields(rec, s.verb) {
		for _, version := range versions(rec, tenseAny) {
			consider(f.Name, version.Get(f.Name))
		}
	}
	if r.did(rec, s.verb) != no && best.truth != yes {
		stamped := best
		for _, seq := range rec.calls[:min(len(rec.calls), 20)] {
			if t := s.date.fits(r.times[seq]); t > best.truth || best.actual == "" && r.did(rec, s.verb) == yes && s.verb.deed != deedChange {
				at := value.Time(r.times[seq]).String()
				best = finding{truth: t, actual: at, evidence: fmt.Sprintf("%s was %s at %s by the copy's clock", rec.name(), s.verb.word, at)}
			}
		}
		if best.truth == no && stamped.actual != "" {
			best = stamped
		}
	}
	if best.actual == "" {
		return unclear(fmt.Sprintf("%s holds no time for %q", rec.name(), s.verb.word))
	}
	// "Fixed on" or "moved on" may be any one of many updates, of which the record keeps only the last.
	if best.truth == no && s.verb.deed == deedChange && s.verb.word != "updated" && s.verb.word != "modified" && s.verb.word != "touched" {
		best.truth = maybe
	}
	return best
}
