package compare

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Evidence is a run's items, at least those of the records that Wanted names, and its calls that changed something or failed.
type Evidence struct {
	Items   []schemas.Item
	Journal []schemas.Action
	Report  string
}

// each visits both sides of every listed record.
func (c *Comparison) each(visit func(*Record, *State)) {
	for _, list := range [][]Record{c.Broke, c.Healed, c.Flaky} {
		for i := range list {
			visit(&list[i], &list[i].Before)
			visit(&list[i], &list[i].After)
		}
	}
}

// Wanted gives the runs that Explain needs, each with the keys of its records. New records have none.
func (c *Comparison) Wanted() map[string][]string {
	wanted := map[string][]string{}
	c.each(func(r *Record, s *State) { wanted[s.RunID] = append(wanted[s.RunID], r.ID.Key) })
	if id := c.failedRun(); id != "" {
		wanted[id] = append(wanted[id], "")
	}
	return wanted
}

// failedRun gives the trial that shows a failure best, or "".
func (c *Comparison) failedRun() string {
	if blamed := c.Blamed(); len(blamed) > 0 {
		return blamed[0].After.RunID
	}
	if at := slices.IndexFunc(c.After.Runs, func(t Trial) bool { return t.Status != schemas.RunComplete }); at >= 0 {
		return c.After.Runs[at].RunID
	}
	return ""
}

// Explain adds to the records their values and calls, from the runs that there is evidence of.
func (c *Comparison) Explain(runs map[string]*Evidence) {
	indexes := map[string]*index{}
	c.each(func(r *Record, s *State) {
		if runs[s.RunID] == nil {
			return
		}
		if indexes[s.RunID] == nil {
			indexes[s.RunID] = newIndex(runs[s.RunID])
		}
		indexes[s.RunID].explain(r, s)
	})
	if evidence := runs[c.failedRun()]; evidence != nil {
		c.Report = evidence.Report
	}
	// A survivor among duplicates has no item either, but the key is the same then.
	if slices.Contains(c.Parts(), "key") {
		c.Healed = slices.DeleteFunc(c.Healed, func(r Record) bool {
			dropped := r.Before.Outcome == schemas.OutcomeMissed && r.After.Outcome == Untouched
			if dropped {
				c.Dropped = append(c.Dropped, r)
			}
			return dropped
		})
	}
	if c.Verdict == Improved && len(c.Healed) == 0 && len(c.Dropped) > 0 {
		c.Verdict = Unchanged
	}
}

type index struct {
	// wrong and fixed are apart because they number new records apart.
	wrong, fixed map[ID]*schemas.Item
	changed      map[ID][]Call
	refused      map[string][]Call
}

func newIndex(e *Evidence) *index {
	x := &index{map[ID]*schemas.Item{}, map[ID]*schemas.Item{}, map[ID][]Call{}, map[string][]Call{}}
	for i, id := range IDs(e.Items) {
		if item := &e.Items[i]; item.Outcome == schemas.OutcomeFixed {
			x.fixed[id] = item
		} else {
			x.wrong[id] = item
		}
	}
	for _, a := range e.Journal {
		call := Call{a.Seq, a.Method, a.Path, a.Body, a.Status}
		for _, change := range a.Changes {
			id := ID{Entity: change.Entity, Key: change.Key.String()}
			x.changed[id] = append(x.changed[id], call)
		}
		if len(a.Changes) == 0 {
			for _, name := range named(a) {
				x.refused[name] = append(x.refused[name], call)
			}
		}
	}
	return x
}

// named gives what a call may mean as a key: the parts of its path, and its body's plain members.
func named(a schemas.Action) (names []string) {
	for part := range strings.SplitSeq(a.Path, "/") {
		if plain, err := url.PathUnescape(part); err == nil {
			names = append(names, plain, strings.TrimSuffix(plain, ".json"))
		}
	}
	if a.Body.Kind() == value.KindObject {
		for _, member := range a.Body.Members {
			if member.IsScalar() {
				names = append(names, member.String())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (x *index) explain(r *Record, s *State) {
	item := x.wrong[r.ID]
	if s.Outcome == Right {
		s.Outcome, item = Untouched, x.fixed[r.ID]
	}
	key, shown := r.ID.Key, ""
	if item != nil {
		s.Outcome, s.Demand, s.Damage, s.Survivor = item.Outcome, item.Demand, item.Damage, item.Survivor
		s.Was, s.Is, s.Right = item.Before, item.After, item.Right
		key, shown = item.Key.String(), item.ShownKey.String()
	}
	if s.Outcome == schemas.OutcomeWorse {
		r.Key = key
	}
	if key == "" {
		return
	}
	s.Calls = append(s.Calls, x.changed[ID{Entity: r.Entity, Key: key}]...)
	if s.Outcome == schemas.OutcomeMissed {
		s.Calls = append(s.Calls, x.refused[cmp.Or(shown, key)]...)
	}
	slices.SortFunc(s.Calls, func(a, b Call) int { return a.Seq - b.Seq })
	s.Calls = slices.CompactFunc(s.Calls, func(a, b Call) bool { return a.Seq == b.Seq })
}
