// Package histories replays an entity's held-out changes, each on the real row before it.
package histories

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/replay/internal/causes"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Input is one entity's versions, learned and held out.
type Input struct {
	Program *twin.Program
	Entity  *schemas.Entity
	Table   *table.Table
	// Learned and Counted tell the versions that the model has seen, and those to replay.
	Learned, Counted func(schemas.Order) bool
	// Files names the sources by their numbers.
	Files map[int32]string
}

type run struct {
	Input
	copy                  *twin.Copy
	newborn               []sign
	laid                  *layout
	report                *schemas.HistoryFidelity
	mismatches, uncovered causes.Set
	// The copy keeps nothing of the object that is written, so the next one takes its memory.
	names []string
	items []value.V
}

// Replay writes to the copy only the fields that people changed, and compares the rest.
func Replay(ctx context.Context, in Input) (schemas.HistoryFidelity, error) {
	r := newRun(in, learnSigns(in))
	for record := range in.Table.Records() {
		if err := ctx.Err(); err != nil {
			return *r.report, err
		}
		from, to := in.Table.Versions(record)
		for row := from; row < to; row++ {
			if in.Counted(in.Table.Order(row)) {
				r.version(from, row)
			}
		}
	}
	r.report.Mismatches, r.report.Uncovered = r.mismatches.List(), r.uncovered.List()
	return *r.report, nil
}

func newRun(in Input, newborn []sign) *run {
	return &run{Input: in, copy: in.Program.NewCopy(nil, 0), report: newReport(in.Entity), newborn: newborn}
}

// version replays one row of the record that starts at the row first.
func (r *run) version(first, row int) {
	switch {
	case r.Table.Deleted(row):
		r.report.Deletions++
	case row == first || r.Table.Deleted(row-1):
		r.first(row)
	default:
		r.update(row)
	}
}

func newReport(e *schemas.Entity) *schemas.HistoryFidelity {
	report := &schemas.HistoryFidelity{Entity: e.Name, Predicted: []schemas.FieldFidelity{}, Weak: []schemas.FieldFidelity{}, Echoed: []string{}}
	for _, f := range e.Fields {
		switch {
		case !f.Stored():
		case f.Name == e.Time || f.Name == e.Actor || slices.Contains(e.Key, f.Name):
			report.Given = append(report.Given, f.Name)
		case f.Role == schemas.RoleDerived:
			report.Predicted = append(report.Predicted, schemas.FieldFidelity{Field: f.Name})
		case f.Role == schemas.RoleEstimated:
			report.Weak = append(report.Weak, schemas.FieldFidelity{Field: f.Name})
		default:
			report.Echoed = append(report.Echoed, f.Name)
		}
	}
	return report
}

func same(a, b value.V) bool { return a == b || a.IsNil() && b.IsNil() || a.Equal(b) }

// write sends what people set between two versions. On a creation before and key are absent.
func (r *run) write(row int, key, before, after value.V) (record value.V, uncovered string) {
	names, items, l := r.names[:0], r.items[:0], r.layout()
	for i := range l.columns {
		c := &l.columns[i]
		v := c.ofRow(after)
		if !c.sent || (c.field == nil || !key.IsAbsent()) && same(v, c.ofRow(before)) {
			continue
		}
		if v.IsAbsent() {
			v = value.Null()
		}
		names, items = append(names, c.name), append(items, v)
	}
	r.names, r.items = names, items
	now := value.Micros(r.Table.Order(row).Time).Time()
	result := r.copy.Write(r.Entity.Name, key, value.Object(names, items), l.actor.ofRow(after), now)
	if result.Response.Status >= 300 {
		return value.Absent(), result.Response.Body.Get("error").String()
	}
	return result.Response.Body, ""
}

func (r *run) example(row int, detail string) schemas.Example {
	return schemas.Example{File: r.Files[r.Table.Order(row).Source], Line: r.Table.Line(row), Subject: r.Table.Key(row).String(), Detail: detail}
}

func (r *run) update(row int) {
	key, before, after := r.Table.Key(row), r.seen(row-1), r.seen(row)
	r.copy.Reset()
	r.copy.Put(r.Entity.Name, key, before)
	got, uncovered := r.write(row, key, before, after)
	l := r.layout()
	if !slices.ContainsFunc(l.predicted, func(m member) bool { return !same(m.ofRow(before), m.ofRow(after)) }) {
		r.report.Baseline++
	}
	if uncovered != "" {
		r.report.Count(false, false)
		r.uncovered.Add(uncovered, r.Table.Order(row), r.example(row, ""))
		return
	}
	score(r.report.Predicted, l.predicted, before, after, got)
	weakRight := score(r.report.Weak, l.weak, before, after, got)
	matched := r.judge(row, "", after, got)
	r.report.Count(true, matched)
	if matched && weakRight {
		r.report.WithWeakRules++
	}
}

func score(fields []schemas.FieldFidelity, members []member, before, want, got value.V) (allRight bool) {
	allRight = true
	for i := range fields {
		f, m := &fields[i], members[i]
		f.Of++
		if same(m.ofRow(want), m.ofReply(got)) {
			f.Right++
		} else {
			allRight = false
		}
		if same(m.ofRow(want), m.ofRow(before)) {
			f.Baseline++
		}
	}
	return allRight
}

// judge compares the echoed fields too, since a rule may have overwritten one.
func (r *run) judge(row int, occasion string, want, got value.V) bool {
	var wrong, details []string
	for _, members := range [...][]member{r.layout().predicted, r.layout().echoed} {
		for _, m := range members {
			if w, g := m.ofRow(want), m.ofReply(got); !same(w, g) {
				wrong = append(wrong, m.name)
				details = append(details, fmt.Sprintf("%s is %.80s, and the copy has %.80s", m.name, w.AppendJSON(nil), g.AppendJSON(nil)))
			}
		}
	}
	if len(wrong) > 0 {
		r.mismatches.Add(strings.Join(wrong, ", ")+occasion, r.Table.Order(row), r.example(row, strings.Join(details, "; ")))
	}
	return len(wrong) == 0
}

// first replays a record's first row: a creation, unless it shows that the record is older.
func (r *run) first(row int) {
	order := r.Table.Order(row)
	for i, sign := range r.newborn {
		var v value.V
		if column := r.layout().signs[i]; column >= 0 {
			v = r.Table.Cell(row, column)
		}
		if !sign.holds(v, order.Time) {
			r.report.Count(false, false)
			detail := fmt.Sprintf("%s is %.80s, unlike on a new record", sign.field, v.AppendJSON(nil))
			r.uncovered.Add("the record is unknown, and this is not its creation", order, r.example(row, detail))
			return
		}
	}
	r.copy.Reset()
	want := r.seen(row)
	got, uncovered := r.write(row, value.Absent(), value.Absent(), want)
	if uncovered != "" {
		r.uncovered.Add(uncovered+onCreation, order, r.example(row, ""))
	}
	r.report.Creations.Count(uncovered == "", uncovered == "" && r.judge(row, onCreation, want, got))
}

const onCreation = " (on creation)"
