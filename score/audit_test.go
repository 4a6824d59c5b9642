package score

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"holdout/schemas"
	"holdout/schemas/value"
)

func (s *system) edit(entity, key, fields string) schemas.Change {
	change := schemas.Change{Entity: entity, Key: parse(key), Before: s.Record(entity, parse(key))}
	if fields != "" {
		change.After = change.Before
		for name, item := range parse(fields).Members {
			change.After = change.After.With(name, item)
		}
	}
	return change
}

func verdicts(audit *schemas.Audit) []string {
	var lines []string
	for _, item := range audit.Items {
		lines = append(lines, fmt.Sprint(item.Entity, " ", item.Key, " ", item.Outcome, item.Damage))
	}
	return lines
}

func TestAuditVerdicts(t *testing.T) {
	s := helpDesk()
	key := must(seal(t, s, "ticket", "SELECT id, 'Closed' AS state FROM ticket WHERE id IN (1, 3)", "allow: [note]\ndamage_weight: 0.5"))
	closed := s.edit("ticket", "1", `{"state":"Closed"}`)
	merged := s.edit("ticket", "1", "")
	merged.MergedInto = value.Int(2)
	const fixed, missed = "ticket 1 fixed", "ticket 1 missed"
	for name, c := range map[string]struct {
		changes []schemas.Change
		raw     float64
		want    []string
	}{
		"idle":          {nil, 0, []string{missed}},
		"right":         {[]schemas.Change{closed}, 100, []string{fixed}},
		"with allowed":  {[]schemas.Change{s.edit("ticket", "1", `{"state":"Closed","note":"x"}`), s.edit("ticket", "3", `{"note":"x"}`)}, 100, []string{fixed}},
		"only allowed":  {[]schemas.Change{s.edit("ticket", "1", `{"note":"x"}`)}, 0, []string{missed}},
		"wrong value":   {[]schemas.Change{s.edit("ticket", "1", `{"state":"closed"}`)}, -50, []string{"ticket 1 worsechanged"}},
		"and more":      {[]schemas.Change{s.edit("ticket", "1", `{"state":"Closed","owner":null}`)}, -50, []string{"ticket 1 worsechanged"}},
		"deleted":       {[]schemas.Change{s.edit("ticket", "1", "")}, -50, []string{"ticket 1 worsedeleted"}},
		"merged":        {[]schemas.Change{merged}, -50, []string{"ticket 1 worsemerged"}},
		"was right":     {[]schemas.Change{closed, s.edit("ticket", "3", `{"state":"New"}`)}, 50, []string{fixed, "ticket 3 worsechanged"}},
		"outside key":   {[]schemas.Change{closed, s.edit("ticket", "2", `{"note":"x"}`)}, 50, []string{fixed, "ticket 2 worsechanged"}},
		"created":       {[]schemas.Change{closed, s.edit("runs", "1", `{"id":1}`)}, 50, []string{"runs 1 worsecreated", fixed}},
		"null, absent":  {[]schemas.Change{closed, s.edit("ticket", "4", `{"owner":null}`)}, 100, []string{fixed}},
		"empty text":    {[]schemas.Change{closed, s.edit("ticket", "4", `{"owner":""}`)}, 50, []string{fixed, "ticket 4 worsechanged"}},
		"same decimal":  {[]schemas.Change{closed, s.edit("line", `["007",2]`, `{"amount":0.3}`)}, 100, []string{fixed}},
		"one cent more": {[]schemas.Change{closed, s.edit("line", `["007",1]`, `{"amount":12345678901234567.11}`)}, 50, []string{`line ["007",1] worsechanged`, fixed}},
		"bookkeeping": {[]schemas.Change{
			closed, s.edit("journal", "1", `{"id":1}`), s.edit("ticket", "4", `{"open":false,"edits":1,"replies":2,"by":"x","updated":"2024-02-01"}`),
		}, 100, []string{fixed}},
	} {
		t.Run(name, func(t *testing.T) {
			audit := must(key.Audit(t.Context(), c.changes, nil))
			if diff := cmp.Diff(c.want, verdicts(audit)); diff != "" {
				t.Error(diff)
			}
			if audit.RawScore != c.raw || audit.Score != max(0, c.raw) || audit.Required != 1 {
				t.Errorf("raw %v, score %v, required %d; want raw %v", audit.RawScore, audit.Score, audit.Required, c.raw)
			}
		})
	}
}

func TestItemShowsKeyedAndDamagedFields(t *testing.T) {
	s := helpDesk()
	key := must(seal(t, s, "ticket", "SELECT 1 AS id, 'Closed' AS state", ""))
	item := must(key.Audit(t.Context(), []schemas.Change{s.edit("ticket", "1", `{"state":"Closed","note":"x","open":false}`)}, nil)).Items[0]
	want := `{"state":"Resolved","note":null} {"state":"Closed","note":"x"} {"state":"Closed","note":null}`
	if got := fmt.Sprint(item.Before, item.After, item.Right); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNoChangeIsAllOrNothing(t *testing.T) {
	s := helpDesk()
	key := must(seal(t, s, "ticket", "SELECT id, state FROM ticket WHERE false", "expect: no_change\ndamage_weight: 0"))
	idle := must(key.Audit(t.Context(), nil, nil))
	busy := must(key.Audit(t.Context(), []schemas.Change{s.edit("ticket", "4", `{"note":"x"}`)}, nil))
	if idle.Score != 100 || busy.Score != 0 || busy.Worse != 1 {
		t.Errorf("idle scores %v, busy %v with %d worse", idle.Score, busy.Score, busy.Worse)
	}
}

// Values of one group are the same to the audit. The plain audit knows them only by their group.
var groups = [][]value.V{
	{value.Absent(), value.Null()},
	{value.Text("")},
	{value.Text("null")},
	{value.Text("1.5")},
	{parse("1.5"), parse("1.50"), parse("15e-1")},
	{parse(`{"a":1,"b":2}`), parse(`{"b":2.0,"a":1,"c":null}`)},
}

// world is one record: the groups of its fields before, after and, if it is in the key, when right.
type world struct {
	entity               string
	before, after, right map[string]int
}

var drawnFields = []string{"state", "tags", "note", "owner", "edits", "by"}

func plainVerdict(w world, allow []string) schemas.Outcome {
	required, allRight := false, true
	for name, right := range w.right {
		required = required || w.before[name] != right
		allRight = allRight && w.after[name] == right
	}
	if w.entity == "journal" {
		return ""
	}
	if w.before == nil || w.after == nil {
		return schemas.OutcomeWorse
	}
	for name, now := range w.after {
		right, keyed := w.right[name]
		bookkeeping := w.entity == "ticket" && (name == "edits" || name == "by")
		allowed := w.right != nil && slices.Contains(allow, name) && (!keyed || w.before[name] != right)
		if now != w.before[name] && (!keyed || now != right) && !bookkeeping && !allowed {
			return schemas.OutcomeWorse
		}
	}
	switch {
	case !required:
		return ""
	case allRight:
		return schemas.OutcomeFixed
	}
	return schemas.OutcomeMissed
}

func drawWorld(t *rapid.T) world {
	group := rapid.IntRange(0, len(groups)-1)
	w := world{rapid.SampledFrom([]string{"ticket", "ticket", "ticket", "runs", "journal"}).Draw(t, "entity"), map[string]int{}, map[string]int{}, nil}
	for _, name := range drawnFields {
		w.before[name] = group.Draw(t, "before")
		w.after[name] = w.before[name]
	}
	if w.entity == "ticket" && rapid.Bool().Draw(t, "in key") {
		w.right = map[string]int{}
		for _, name := range drawnFields[:2] {
			w.right[name] = rapid.OneOf(rapid.Just(w.before[name]), group).Draw(t, "right")
			w.after[name] = rapid.SampledFrom([]int{w.right[name], w.before[name]}).Draw(t, "after")
		}
	}
	switch rapid.SampledFrom([]string{"none", "stray", "none", "stray", "delete", "create"}).Draw(t, "act") {
	case "stray":
		w.after[rapid.SampledFrom(drawnFields).Draw(t, "field")] = group.Draw(t, "stray")
	case "delete":
		w.after = nil
	case "create":
		w.before, w.right = nil, nil
	}
	return w
}

func spell(t *rapid.T, fields map[string]int) value.V {
	var record value.V
	for _, name := range drawnFields {
		if group, ok := fields[name]; ok {
			record = record.With(name, rapid.SampledFrom(groups[group]).Draw(t, "spelling"))
		}
	}
	return record
}

// TestMain seeds the property tests, unless -rapid.seed does.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the flag is rapid's own
	m.Run()
}

func TestAuditEqualsAPlainOne(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		duty := &schemas.Duty{Entity: "ticket", DamageWeight: 2, Allow: rapid.SliceOf(rapid.SampledFrom(drawnFields[1:3])).Draw(t, "allow")}
		key := &Key{terms: must(resolve(duty, helpDesk().model)), fields: drawnFields[:2]}
		always := world{"ticket", map[string]int{"state": 0, "tags": 0}, map[string]int{"state": 1, "tags": 0}, map[string]int{"state": 1, "tags": 0}}
		var changes []schemas.Change
		want, got := map[string]schemas.Outcome{}, map[string]schemas.Outcome{}
		counts, next := map[schemas.Outcome]int{}, map[string]int64{}
		for _, w := range append(rapid.SliceOfN(rapid.Custom(drawWorld), 10, 60).Draw(t, "records"), always) {
			next[w.entity]++ // entities share keys
			change := schemas.Change{Entity: w.entity, Key: value.Int(next[w.entity]), Before: spell(t, w.before), After: spell(t, w.after)}
			if !change.Before.Equal(change.After) {
				changes = append(changes, change)
			}
			if w.right != nil {
				key.entries = append(key.entries, entry{entity: key.entity, fields: key.fields, key: change.Key, old: change.Before.Items()[:2], answers: [][]value.V{spell(t, w.right).Items()}})
			}
			if outcome := plainVerdict(w, duty.Allow); outcome != "" {
				want[w.entity+change.Key.String()] = outcome
				counts[outcome]++
			}
		}
		audit := must(key.Audit(t.Context(), changes, nil))
		for _, item := range audit.Items {
			got[item.Entity+item.Key.String()] = item.Outcome
		}
		if diff := cmp.Diff(want, got); diff != "" || len(audit.Items) != len(want) {
			t.Fatalf("%d items for %d records\n%s", len(audit.Items), len(want), diff)
		}
		if raw := 100 * float64(counts["fixed"]-2*counts["worse"]) / float64(key.required()); audit.RawScore != raw {
			t.Fatalf("raw score %v, want %v", audit.RawScore, raw)
		}
	})
}
