package tools

import (
	"fmt"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// reach is one way in which a call leads to a record: a term, in one example of its pool.
type reach struct {
	call   *call
	target *term
	row    int
}

// window is an observation with the calls that may have caused it.
type window struct {
	*observation
	suspects []*call
}

// detective explains the changes that only later answers show.
type detective struct {
	*learner
	reaches map[recordID][]reach
	windows []window
	tried   map[string]bool
}

const (
	maxTargetCost = 6
	maxTrials     = 150
)

// mayWrite reports whether a tool's calls could be the cause of a change that they don't show.
func (t *tool) mayWrite() bool {
	return t.writes || t.creation != nil || !slices.ContainsFunc(t.shapes, (*shape).whole)
}

// learnUnseen keeps each guessed effect with which fewer answers surprise a walk. It reports whether it kept any.
func (l *learner) learnUnseen() (found bool) {
	d := &detective{learner: l, reaches: map[recordID][]reach{}, tried: map[string]bool{}}
	for _, t := range kept(l.tools, (*tool).mayWrite) {
		d.noteReaches(t)
		found = found || t.creation != nil
	}
	d.look()
	found = d.learnDeletions() || found
	for d.look(); d.improve(); {
		found = true
	}
	d.look()
	d.judge()
	return found
}

func (d *detective) noteReaches(t *tool) {
	pools, others := []*pool{t.pool}, kept(t.done, func(c *call) bool { return !slices.Contains(t.sample, c) })
	for _, list := range t.pool.terms {
		if q := t.pool.loops[list.Expr]; q != nil && (list.sent || list.from != nil && list.from.Cost <= 1) {
			pools = append(pools, q)
		}
	}
	for _, p := range pools {
		for _, target := range p.terms {
			if target.entity == nil || target.kind == value.KindList || target.Cost > maxTargetCost || holds(target.Expr, "first(") || holds(target.Expr, "last(") {
				continue
			}
			d.noteReach(t, target, others)
		}
	}
}

// noteReach also takes the calls outside the sample: they are no examples, but they are suspects.
func (d *detective) noteReach(t *tool, target *term, others []*call) {
	p, all := target.pool, target.Expr
	add := func(c *call, key value.V, row int) {
		id := recordID{target.entity, key.Key()}
		d.reaches[id] = append(d.reaches[id], reach{c, target, row})
	}
	for row, key := range target.values {
		if p.parent == nil {
			add(t.sample[row], key, row)
		} else {
			add(t.sample[p.owners[row]], key, row)
		}
	}
	if p.parent != nil {
		all = p.over("map", all)
	}
	for _, c := range others {
		for _, key := range d.cache.Eval(all, d.scope(c)).Each() {
			add(c, key.V, -1)
		}
	}
}

// look walks, and gives the number of surprises that some call may have caused.
func (d *detective) look() (surprises int) {
	d.walk()
	d.windows = nil
	for _, o := range d.seen.fields {
		if len(o.since) == 0 || slices.Contains(o.by.tool.direct[o.shape], o.field) {
			continue
		}
		w := window{observation: o}
		for _, r := range d.reaches[o.recordID] {
			between := (!d.model.Episodes || r.call.Episode == o.by.Episode) &&
				r.call.Order().Compare(o.since[0].Order()) >= 0 && r.call.Order().Compare(o.by.Order()) < 0
			if between && !slices.Contains(w.suspects, r.call) {
				w.suspects = append(w.suspects, r.call)
			}
		}
		if len(w.suspects) > 0 {
			d.windows = append(d.windows, w)
		}
	}
	return count(d.windows, window.surprises)
}

func (w window) surprises() bool { return w.differs() && !nearly(w.want, w.have) }

// improve tries the guesses for each surprising field, and stops at the first that helps.
func (d *detective) improve() bool {
	before := count(d.windows, window.surprises)
	var fields []cell
	for _, w := range kept(d.windows, window.surprises) {
		if field := (cell{recordID{entity: w.entity}, w.field}); !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	all := d.windows
	for _, field := range fields {
		windows := kept(all, func(w window) bool { return w.entity == field.entity && w.field == field.field })
		for _, c := range d.cases(windows) {
			if len(d.tried) >= maxTrials {
				return false
			}
			for _, e := range d.guesses(c) {
				c.tool.effects = append(c.tool.effects, e)
				if d.look() < before {
					return true
				}
				c.tool.effects = c.tool.effects[:len(c.tool.effects)-1]
			}
		}
	}
	return false
}

// blame supposes that a tool's calls caused what windows show, one call for each window.
type blame struct {
	tool    *tool
	windows []window
	calls   []*call
}

// cases blames first the calls that stand alone in their windows, leaving aside tools that were seen to leave the
// field as it was. Then it blames each call for one window.
func (d *detective) cases(windows []window) (cases []blame) {
	harmless := map[*tool]bool{}
	for _, w := range windows {
		for _, c := range w.suspects {
			harmless[c.tool] = harmless[c.tool] || !w.surprises()
		}
	}
	for _, w := range windows {
		if w.surprises() && len(w.suspects) == 1 {
			harmless[w.suspects[0].tool] = false
		}
	}
	for _, t := range d.tools {
		b := blame{tool: t}
		for _, w := range windows {
			left := kept(w.suspects, func(c *call) bool { return c.tool == t || !harmless[c.tool] && !c.tool.changes(w.entity, w.field) })
			if len(left) == 1 && left[0].tool == t {
				b.windows, b.calls = append(b.windows, w), append(b.calls, left[0])
			}
		}
		if slices.ContainsFunc(b.windows, window.surprises) {
			cases = append(cases, b)
		}
	}
	slices.SortStableFunc(cases, func(a, b blame) int { return count(b.windows, window.surprises) - count(a.windows, window.surprises) })
	for _, w := range kept(windows, window.surprises) {
		for _, c := range w.suspects[max(0, len(w.suspects)-4):] {
			if slices.Contains(c.tool.sample, c) {
				cases = append(cases, blame{c.tool, []window{w}, []*call{c}})
			}
		}
	}
	return cases
}

func (t *tool) changes(e *entity, field string) bool {
	return slices.ContainsFunc(t.effects, func(other *effect) bool { return other.entity == e && other.field == field })
}

// guesses gives an effect for each of the terms by which the blamed calls lead to the changed records.
func (d *detective) guesses(b blame) (effects []*effect) {
	e, field := b.windows[0].entity, b.windows[0].field
	var (
		targets []*term
		label   strings.Builder
	)
	for i, w := range b.windows {
		for _, r := range d.reaches[w.recordID] {
			if r.call == b.calls[i] && r.row >= 0 && w.surprises() && !slices.Contains(targets, r.target) {
				targets = append(targets, r.target)
			}
		}
		fmt.Fprint(&label, b.calls[i].ID, w.by.ID, w.have.Key())
	}
	id := e.Name + field + label.String()
	if d.tried[id] {
		return nil
	}
	d.tried[id] = true
	for _, target := range targets[:min(len(targets), 3)] {
		found := d.effectOn(b, target)
		if found != nil && !slices.ContainsFunc(b.tool.effects, func(other *effect) bool { return other.field == field && other.target == found.target }) {
			effects = append(effects, found)
		}
	}
	return effects
}

func (d *detective) effectOn(b blame, target *term) *effect {
	p, e, field := target.pool, target.entity, b.windows[0].field
	all := goal{pool: p, name: field, stored: true, old: p.evaluate(dot(target.Expr, field), 0.6)}
	surprising := map[int]bool{}
	for i, w := range b.windows {
		for _, r := range d.reaches[w.recordID] {
			// The pool's state must be the one that the change started from.
			if r.call == b.calls[i] && r.target == target && r.row >= 0 && agree(all.old.values[r.row], w.have) && !slices.Contains(all.rows, r.row) {
				all.rows, all.want, surprising[r.row] = append(all.rows, r.row), append(all.want, typed(e, field, w.want)), w.surprises()
			}
		}
	}
	changed := all.only(func(_ value.V, row int) bool { return surprising[row] })
	expr, support := changed.explain()
	if expr == "" {
		return nil
	}
	found := &effect{target: target.Expr, entity: e, field: field, value: clearing(expr), support: support}
	column := p.Column(expr)
	if spared := all.only(func(want value.V, row int) bool { return !surprising[row] && !agree(want, column[row]) }); len(spared.rows) > 0 {
		if other, support := all.explain(); other != "" {
			found.value, found.support = other, support
		} else {
			found.when = p.condition(changed.rows, spared.rows, 0).Expr
		}
	}
	if p.parent == nil {
		return found
	}
	if uses(found.target+" "+found.value+" "+found.when, p.place) {
		return nil
	}
	found.each = p.list.Expr
	for _, part := range []*schemas.Expr{&found.target, &found.value, &found.when} {
		*part = rename(*part, p.item, "item")
	}
	return found
}

// learnDeletions finds the tools after which a record is never shown again, and is refused to those who only ask for it.
func (d *detective) learnDeletions() (found bool) {
	for _, t := range kept(d.tools, (*tool).mayWrite) {
		for _, s := range kept(t.subjects, func(s subject) bool { return s.argument != "" }) {
			denied, shown := 0, 0
			for _, run := range d.runs {
				gone := map[string]bool{}
				for _, c := range run {
					shown += count(c.sightings, func(seen sighting) bool { return seen.entity == s.entity && gone[seen.key.Key()] })
					asks := func(asked subject) bool { return asked.entity == s.entity && gone[c.args.Get(asked.argument).Key()] }
					if c.failed && !c.tool.mayWrite() && slices.ContainsFunc(c.tool.subjects, asks) {
						denied++
					}
					if c.tool == t && !c.failed {
						gone[c.args.Get(s.argument).Key()] = true
					}
				}
			}
			if denied > 0 && shown == 0 && !t.findsOut() {
				t.effects, found = append(t.effects, &effect{target: schemas.Expr(s.name), entity: s.entity}), true
			}
		}
	}
	return found
}

// findsOut reports whether a tool that shows no whole record answers with what records hold, as one that only reads does.
func (t *tool) findsOut() bool {
	if t.writes || t.creation != nil {
		return false
	}
	expr, _ := t.goalOf("", func(c *call) (value.V, bool) { return c.answer, true }).explain()
	return holds(expr, "records(") || t.search != nil && uses(expr, t.search.name) ||
		slices.ContainsFunc(t.subjects, func(s subject) bool { return uses(expr, s.name) })
}

// judge doubts the tools whose effects are unknown: those after which records changed in ways that stay
// unexplained, and those that merely confirm a call on a record that was never looked at again.
func (d *detective) judge() {
	for _, t := range kept(d.tools, (*tool).mayWrite) {
		checked, wrong := map[*call]bool{}, map[*call]string{}
		for _, w := range d.windows {
			for _, c := range w.suspects {
				if checked[c] = true; c.tool == t && w.surprises() && count(w.suspects, func(other *call) bool { return other.tool != t }) == 0 {
					wrong[c] = w.entity.Name + "." + w.field
				}
			}
		}
		seen := kept(t.sample, func(c *call) bool { return checked[c] })
		failed := kept(seen, func(c *call) bool { return wrong[c] != "" })
		switch {
		case len(failed)*4 > len(seen) && !t.findsOut():
			t.unseenDoubt = fmt.Sprintf("what it does to %s was not explained", wrong[failed[0]])
		case len(failed) > 0:
			d.warn(t.name, "%s changed after %d of its calls in a way that was not explained", wrong[failed[0]], len(failed))
		case len(t.effects) > 0 || t.creation != nil || t.writes || t.findsOut():
		case len(seen) == 0 && len(t.subjects) > 0:
			t.unseenDoubt = "no answer shows what it does to the record that it names"
		default:
			t.idle = len(t.arguments()) > 0
		}
	}
}
