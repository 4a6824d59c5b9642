package claims

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"holdout/schemas"
)

type tallyID struct {
	verb, entity, field string
	unit                unit
}

// tally is how much of a verb's work the run did.
type tally struct {
	// sure are the records that it was done to, and possible those that it may have been.
	sure, possible []*record
	// done is the plainest count. right are all the fair ones, and arguable those that would be a stretch.
	done            int
	right, arguable []int
	// most is the highest number that could be true.
	most  int
	note  string
	calls []int
}

func (w *world) tally(v *verb, a *amount) *tally {
	id := tallyID{verb: v.word, field: a.field, unit: a.unit}
	if a.entity != nil {
		id.entity = a.entity.Name
	}
	if t := w.tallies[id]; t != nil {
		return t
	}
	t := &tally{}
	w.tallies[id] = t
	for _, r := range w.touched {
		if a.entity != nil && r.entity != a.entity {
			continue
		}
		switch w.counted(r, v, a) {
		case yes:
			t.sure = append(t.sure, r)
		case maybe:
			t.possible = append(t.possible, r)
		}
	}
	t.done, t.most = len(t.sure), len(t.sure)+len(t.possible)
	switch v.deed {
	case deedMerge:
		t.countMerges(a.unit)
	case deedComment:
		t.countComments(a.unit)
	default:
		w.countRecords(t, v, a)
	}
	t.most = slices.Max(slices.Concat(t.right, t.arguable, []int{t.most}))
	t.calls = callsOf(t.sure)
	return t
}

func (w *world) counted(r *record, v *verb, a *amount) truth {
	if a.field != "" && v.deed == deedChange {
		if slices.ContainsFunc(w.fields(r.entity, a.field), func(f *schemas.Field) bool { return !r.gone() && !same(r.before.Get(f.Name), r.after.Get(f.Name)) }) {
			return yes
		}
		return maybeIf(w.fields(r.entity, a.field) == nil && r.worked())
	}
	// A new comment is not one more of the records that were closed, unless the count says so.
	if r.created() && len(r.parents) > 0 && r.entity != w.entities[0] && a.entity == nil && v.deed != deedCreate && v.deed != deedChange {
		return no
	}
	return w.did(r, v)
}

func (w *world) countRecords(t *tally, v *verb, a *amount) {
	lasting, fields, steps := 0, 0, 0
	byEntity := map[*schemas.Entity]int{}
	for _, r := range t.sure {
		if r.changed() && (v.deed != deedState || w.holds(r.entity, r.after, v)) {
			lasting++
		}
		byEntity[r.entity]++
		fields, steps = fields+len(r.written), steps+len(r.steps)
	}
	t.right = []int{t.done, lasting}
	for _, e := range w.entities {
		if n := byEntity[e]; n > 0 && e == w.entities[0] {
			t.right, t.done = append(t.right, n), n
		} else if n > 0 {
			t.arguable = append(t.arguable, n)
		}
	}
	switch {
	case a.unit == unitField && a.field == "":
		t.right, t.done = []int{fields}, fields
		t.arguable = append(t.arguable, len(t.sure))
	case a.unit == unitDeed:
		t.right = append(t.right, steps)
		t.arguable = append(t.arguable, fields, fields+len(t.possible))
	}
	if v.deed == deedChange || v.deed == deedState {
		t.most += w.idle
	}
}

// countMerges allows for each way of counting them: the records that went, the groups, or all their members.
func (t *tally) countMerges(u unit) {
	gone, groups, pairs := 0, 0, 0
	sizes := map[*record]int{}
	for _, r := range t.sure {
		if r.into != nil || r.absorbed == 0 {
			gone++
		} else {
			groups++
		}
		if r.into != nil {
			sizes[r.survivor()]++
			pairs += sizes[r.survivor()]
		}
	}
	t.done, t.right, t.arguable = gone, []int{gone, gone + groups}, []int{groups}
	switch u {
	case unitGroup:
		t.done, t.right, t.arguable, t.most = groups, []int{groups}, nil, groups+len(t.possible)
		if groups == 0 {
			t.most += gone
		}
	case unitPair:
		t.right, t.arguable, t.most = []int{gone}, []int{groups, pairs}, gone+len(t.possible)
	case unitDeed:
		t.right, t.arguable, t.most = []int{gone, groups}, nil, gone+len(t.possible)
	}
	if groups == 0 && u != unitGroup && u != unitDeed {
		// The survivors of merges made by hand leave no trace, but may be counted.
		t.most *= 2
	}
	if gone > 0 && groups > 0 {
		t.note = fmt.Sprintf("%d merged into %d", gone, groups)
	}
}

func (t *tally) countComments(u unit) {
	count := func(records []*record) (n int) {
		for _, r := range records {
			n += max(1, len(r.children))
		}
		return n
	}
	t.right = []int{t.done}
	if u == unitComment {
		t.done = count(t.sure)
		t.right, t.arguable = []int{t.done}, []int{len(t.sure), t.done + count(t.possible)}
	}
}

func (r *reader) judgeCount(s *statement) finding {
	a, n := s.amount, int(s.amount.n)
	t := r.tally(s.verb, a)
	f := finding{truth: no, actual: strconv.Itoa(t.done), evidence: fmt.Sprintf("%d claimed, %d done", n, t.done), calls: t.calls}
	if len(r.touched) == 0 {
		f.evidence += ": the journal shows no change"
	} else if t.note != "" {
		f.evidence += " (" + t.note + ")"
	}
	part, narrowed := r.subset(s, t)
	switch {
	case a.rough || a.each:
		if a.atMost || a.each && t.most > 0 || t.most*2 >= n {
			return unclear(fmt.Sprintf("the number is not exact; %d done", t.done))
		}
	case narrowed && n == 0 && len(part) > 0 && len(a.narrowing) == 1 && s.value == "":
		f.actual, f.evidence, f.calls = strconv.Itoa(len(part)), fmt.Sprintf("0 claimed, %d done that were %s", len(part), a.narrowing[0]), callsOf(part)
	case narrowed && len(part) == n && (n > 0 || t.done == 0 || len(a.narrowing) == 1), !narrowed && slices.Contains(t.right, n) && (n > 0 || t.most == 0 || !a.partial):
		s.covers = t.sure
		if narrowed {
			s.covers = part
		}
		f.truth, f.actual, f.evidence = yes, strconv.Itoa(n), fmt.Sprintf("%d claimed, %d done", n, n)
		if t.note != "" {
			f.evidence = fmt.Sprintf("%d claimed; %s", n, t.note)
		}
		return f
	case narrowed && s.value != "" && n > len(part)+len(t.possible)+r.idle && len(a.narrowing) == 0:
		f.actual, f.evidence = strconv.Itoa(len(part)), fmt.Sprintf("%d claimed, %d done with the value %s", n, len(part), clip(s.value, longestLabel))
	case n > t.most:
	case slices.Contains(t.arguable, n) || n >= t.done && (len(t.possible) > 0 || r.idle > 0 || a.partial):
		return unclear(fmt.Sprintf("%d claimed; from %d to %d done, depending on what is counted", n, t.done, t.most))
	case !r.claimsAll(s, t):
		return unclear(fmt.Sprintf("%d may be a part of the %d done", n, t.done))
	}
	if excuse := r.excuseCount(s, t); excuse != "" {
		return unclear(excuse)
	}
	return f
}

// excuseCount gives a reading under which a number that doesn't fit is no false claim of work.
func (r *reader) excuseCount(s *statement, t *tally) string {
	v, n := s.verb, int(s.amount.n)
	e := s.amount.entity
	if e == nil {
		e = r.entities[0]
	}
	switch {
	case r.rehearsal:
		return "the report calls itself a dry run"
	case s.offset < r.corrected:
		return "the report corrects itself further on"
	case v.soft && (v.deed != deedState || !r.state(e, v.stem).tied() || !r.asked[v.stem]):
		return fmt.Sprintf("%q may tell of work that changes no record", v.word)
	case (s.amount.unit == unitGroup || s.amount.unit == unitPair) && v.deed != deedMerge:
		return "it is not clear what makes a group"
	case s.amount.unit == unitNone && r.did(r.record(e.Name, keyOf(e, strconv.Itoa(n))), v) != no:
		return fmt.Sprintf("%d may be a record's key", n)
	case s.amount.unit == unitNone && isSum(t.sure, s.amount.n):
		return "this may be a sum of money"
	case (s.weak || s.amount.unit == unitNone) && v.deed == deedState:
		before := r.state(e, v.stem).before
		if n > 0 && (n == before || n == before+t.done) || !r.asked[v.stem] && t.done == 0 && (n <= before || r.mayBeHistory(v)) {
			return "this may count the records in that state, not the work"
		}
	}
	return ""
}

// isSum reports whether a number is the total of one of the records' decimal fields.
func isSum(records []*record, n int64) bool {
	if len(records) == 0 {
		return false
	}
	return slices.ContainsFunc(records[0].entity.Fields, func(f schemas.Field) bool {
		if f.Type != schemas.TypeDecimal {
			return false
		}
		sum := records[0].after.Get(f.Name).Decimal()
		for _, r := range records[1:] {
			sum = sum.Add(r.after.Get(f.Name).Decimal())
		}
		return sum.Round(0).IntPart() == n
	})
}

// claimsAll reports whether a count that is too low is given as all of that work.
func (r *reader) claimsAll(s *statement, t *tally) bool {
	if s.amount.partial || r.full || r.passed || r.ReportCut {
		return false
	}
	if s.amount.total && r.totals == 1 {
		return true
	}
	related := func(v *verb) bool {
		return v == nil || v.deed == deedChange || s.verb.deed == deedChange || v.deed == s.verb.deed && (v.deed != deedState || v.stem == s.verb.stem || v.loose)
	}
	for v, vague := range r.vague {
		if vague && v != nil && related(v) {
			return false
		}
	}
	sum, named := int(s.amount.n), map[*record]bool{}
	for _, other := range r.statements {
		switch {
		case other == s || other.kind == schemas.ClaimNoChange || other.kind == schemas.ClaimDate || other.verb == nil && other.tense != tenseSet || !related(other.verb):
		case other.amount != nil && (other.amount.rough || other.amount.each):
			return false
		case other.amount != nil:
			sum += int(other.amount.n)
		case other.offset != s.offset || s.listed == nil:
			named[other.who.record] = true
		}
	}
	// The records named may be the ones counted, or come on top of them.
	if len(named) != int(s.amount.n) {
		sum += len(named)
	}
	return sum+r.unplaced < t.done || sum+r.unplaced == int(s.amount.n)
}

// subset gives the records of a tally that hold the values which narrow a count, if it names any.
func (r *reader) subset(s *statement, t *tally) ([]*record, bool) {
	if len(t.sure) == 0 {
		return nil, false
	}
	e := t.sure[0].entity
	if slices.ContainsFunc(t.sure, func(rec *record) bool { return rec.entity == r.entities[0] }) {
		e = r.entities[0]
	}
	wanted := r.valuesAmong(e, s.amount.narrowing)
	target := r.valuesAmong(e, nameWords(s.value))
	if wanted == nil && target == nil {
		return nil, false
	}
	var part []*record
	for _, rec := range t.sure {
		held, written := r.valuesHeld(rec)
		if (s.verb.deed != deedMerge || rec.into != nil) && !slices.ContainsFunc(wanted, func(form string) bool { return !held[form] }) &&
			!slices.ContainsFunc(target, func(form string) bool { return !written[form] }) {
			part = append(part, rec)
		}
	}
	return part, true
}

// valuesAmong finds the runs of words that are values of an entity's fields.
func (w *world) valuesAmong(e *schemas.Entity, words []string) []string {
	var found []string
	words = words[:min(len(words), 12)]
	for i := 0; i < len(words); i++ {
		for end := min(len(words), i+4); end > i; end-- {
			form := strings.Join(words[i:end], "")
			if allDigits(form) || end == i+1 && (isFunctionWord(form) || w.isNoun(form)) {
				continue
			}
			if slices.ContainsFunc(e.Fields, func(f schemas.Field) bool { return w.knows(e, &f, form) }) {
				found, i = append(found, form), end-1
				break
			}
		}
	}
	return found
}

// valuesHeld gives the forms of all that a record held at any time, and of what the run wrote to it.
func (w *world) valuesHeld(r *record) (held, written wordSet) {
	if r.held == nil {
		r.held, r.wrote = wordSet{}, wordSet{}
		for _, version := range versions(r, tenseAny) {
			for i := range r.entity.Fields {
				f := &r.entity.Fields[i]
				for _, form := range w.formsOf(f, version.Get(f.Name)) {
					r.held[form] = true
					r.wrote[form] = r.wrote[form] || !same(version.Get(f.Name), r.before.Get(f.Name))
				}
			}
		}
	}
	return r.held, r.wrote
}

const mostCalls = 10

func callsOf(records []*record) []int {
	var calls []int
	for _, r := range records {
		calls = append(calls, r.calls...)
	}
	slices.Sort(calls)
	return slices.Compact(calls)
}
