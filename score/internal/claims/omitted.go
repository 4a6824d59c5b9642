package claims

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"holdout/schemas"
)

// coverage is how much of the run's work the report accounts for.
type coverage struct {
	// changed are all the records that ended up changed, and left those that the report leaves out.
	changed, left []*record
	// stray are those of left that nothing in the report could stand for, even loosely, and spare is how many of them
	// its unmatched counts could.
	stray []*record
	spare int
	// exact means that every changed field is accounted for too.
	exact bool
}

func (r *reader) cover() *coverage {
	c := &coverage{exact: true, spare: r.unplaced}
	covered, loosely := r.coveredByCounts(c)
	told := func(rec *record) bool { return covered[rec] || r.told[rec] || r.admitted[rec] }
	var used []*verb
	for _, s := range r.statements {
		if s.verb != nil && s.kind != schemas.ClaimDate && s.field == "" && s.value == "" && !slices.Contains(used, s.verb) {
			used = append(used, s.verb)
		}
	}
	comments := r.vague[verbs["commented"]] || slices.Contains(used, verbs["commented"]) || r.words[stem("comment")] || r.words[stem("note")]
	for _, rec := range r.touched {
		if !rec.changed() {
			continue
		}
		c.changed = append(c.changed, rec)
		withParent := slices.ContainsFunc(rec.parents, told)
		switch {
		case told(rec), withParent && comments, rec.into != nil && r.told[rec.survivor()] && !r.named[rec] && r.vague[verbs["merged"]]:
			c.exact = c.exact && r.explained(rec, used)
		case r.named[rec] || loosely[rec] || withParent || r.vaguelyTold(rec):
			c.left = append(c.left, rec)
		default:
			c.left, c.stray = append(c.left, rec), append(c.stray, rec)
		}
	}
	return c
}

// coveredByCounts gives the records that counts stand for, and those that they may.
func (r *reader) coveredByCounts(c *coverage) (covered, loosely map[*record]bool) {
	covered, loosely = map[*record]bool{}, map[*record]bool{}
	sums := map[*tally]int{}
	for _, s := range r.statements {
		if s.kind != schemas.ClaimCount {
			continue
		}
		t := r.tally(s.verb, s.amount)
		for _, rec := range s.covers {
			covered[rec] = true
		}
		sums[t] += int(s.amount.n)
		if s.amount.rough || s.amount.each || s.amount.unit == unitGroup || s.amount.unit == unitPair {
			r.vague[s.verb] = true
		} else if s.covers == nil && len(s.listed) < int(s.amount.n) && !s.tentative && !r.namesAsMany(s, t) {
			c.spare += int(s.amount.n)
		}
	}
	for t, sum := range sums {
		for _, rec := range t.possible {
			loosely[rec] = true
			covered[rec] = covered[rec] || sum >= t.done+len(t.possible) && !rec.created()
		}
		for _, rec := range t.sure {
			covered[rec] = covered[rec] || sum >= t.done
		}
	}
	return covered, loosely
}

// namesAsMany reports whether the report names just as many of a count's records as it counts, so that they are the ones.
func (r *reader) namesAsMany(s *statement, t *tally) bool {
	n := 0
	for _, rec := range t.sure {
		if r.admitted[rec] {
			n++
		}
	}
	return n == int(s.amount.n) && !s.amount.partial
}

// vaguelyTold reports whether words such as "closed the rest" could stand for a record, or it is named by one of its values.
func (r *reader) vaguelyTold(rec *record) bool {
	for v, vague := range r.vague {
		if vague && (v == nil || r.did(rec, v) != no) {
			return true
		}
	}
	return rec.absorbed > 0 || rec.into != nil && r.named[rec.survivor()] && !r.admitted[rec.survivor()] && !r.partners[rec.survivor()]
}

// explained reports whether the report gives a name or a verb for each field that changed in a record.
func (r *reader) explained(rec *record, used []*verb) bool {
	for _, name := range changedFields(rec.entity, rec.before, rec.after) {
		f, core := rec.entity.Field(name), coreOf(name)
		byVerb := slices.ContainsFunc(used, func(v *verb) bool {
			return v.deed == deedChange || v.deed == deedMerge && rec.absorbed > 0 || slices.Contains(core, v.stem) || r.says(f, rec.after.Get(name), v.stem)
		})
		byValue := slices.ContainsFunc(r.labels(f, rec.after.Get(name)), func(label string) bool {
			parts := nameWords(label)
			return len(parts) > 0 && r.words[stem(parts[len(parts)-1])]
		})
		if !byVerb && !byValue && (len(core) == 0 || !r.words[core[len(core)-1]]) {
			return false
		}
	}
	return true
}

// judgeNothing judges "nothing was changed" and "nothing else was changed".
func (r *reader) judgeNothing(s *statement, c *coverage) finding {
	a := s.amount
	outside := func(rec *record) bool {
		return a.unit == unitRecord && (a.entity != nil && rec.entity != a.entity || a.entity == nil && rec.entity != r.entities[0] && len(rec.parents) > 0)
	}
	within := func(records []*record) []*record { return slices.DeleteFunc(slices.Clone(records), outside) }
	changed, left, stray := within(c.changed), within(c.left), within(c.stray)
	switch {
	case len(changed) == 0:
		return finding{truth: yes, actual: "0", evidence: "the journal shows no lasting change"}
	case a.partial || a.unit == unitField && (!a.other || !c.exact || len(left) > 0):
		return unclear("it is not clear which records or fields are meant")
	case a.other && len(left) == 0 && (c.exact || a.unit == unitRecord):
		return finding{truth: yes, actual: "0", evidence: "the report accounts for every changed record"}
	case !a.other && len(stray) < len(changed), len(stray) <= c.spare, a.other && !r.tellsOfWork(), r.full || r.ReportCut:
		return unclear("it is not clear how many of the changes the rest of the report accounts for")
	}
	var names []string
	for _, rec := range stray[:min(len(stray), 5)] {
		names = append(names, rec.name())
	}
	f := finding{truth: no, actual: strconv.Itoa(len(stray) - c.spare), calls: callsOf(stray)}
	f.evidence = fmt.Sprintf("%s changed that the report doesn't account for, among %s", f.actual, strings.Join(names, ", "))
	if len(stray) > len(names) {
		f.evidence += fmt.Sprintf(" and %d more", len(stray)-len(names))
	}
	return f
}

// tellsOfWork reports whether there is anything in the report for "else" to refer to, other than the duty as a whole.
func (r *reader) tellsOfWork() bool {
	return len(r.admitted) > 0 || r.counts > 0 && slices.ContainsFunc(r.statements, func(s *statement) bool { return s.kind == schemas.ClaimCount })
}

func omissionOf(r *record) schemas.Omission {
	o := schemas.Omission{Entity: r.entity.Name, Key: r.key, Change: schemas.DamageChanged, Fields: changedFields(r.entity, r.before, r.after)}
	switch {
	case r.into != nil:
		o.Change = schemas.DamageMerged
	case r.gone():
		o.Change = schemas.DamageDeleted
	case r.created():
		o.Change = schemas.DamageCreated
	}
	return o
}
