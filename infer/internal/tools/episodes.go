package tools

import (
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// areEpisodes asks whether a conversation finds a field as the one before left it, or as it was at first. With
// no evidence, several conversations after an export are episodes. A later export may hold what they wrote, which
// would pass for what the copy predicts.
func (l *learner) areEpisodes() bool {
	type trace struct {
		first, last  value.V
		conversation string
	}
	traces, conversations := map[cell]*trace{}, map[string]bool{}
	restarts, carries := 0, l.foundChanged()
	see := func(c *call, where cell, exported, shown value.V) {
		t := traces[where]
		if t == nil {
			t = &trace{first: exported, conversation: c.Episode}
			if traces[where] = t; exported.IsAbsent() {
				t.first = shown
			}
		}
		if t.conversation != c.Episode && !agree(t.first, t.last) && agree(shown, t.first) {
			restarts++
		} else if t.conversation != c.Episode && !agree(t.first, t.last) && agree(shown, t.last) && !slices.ContainsFunc(c.args.Items(), shown.Equal) {
			carries++
		}
		t.last, t.conversation = shown, c.Episode
	}
	for _, c := range l.calls {
		conversations[c.Episode] = true
		for _, s := range c.sightings {
			for _, m := range s.shown() {
				see(c, cell{s.id(), m.field}, s.entity.records[s.key.Key()].Get(m.field), m.value)
			}
		}
		if len(c.sightings) == 0 && !c.failed && len(c.answer.Names()) > 2 && len(c.args.Names()) > 0 {
			see(c, cell{recordID{key: c.args.Key()}, c.tool.name}, value.Absent(), c.answer)
		}
	}
	if restarts+carries > 0 {
		return restarts > carries
	}
	exported := slices.ContainsFunc(l.Rows, func(row *schemas.Event) bool { return row.Source.Kind == schemas.SourceExport })
	if len(conversations) < 2 || !exported || l.Exported.Time > l.calls[0].Time {
		return false
	}
	l.warn("episodes", "nothing shows that each conversation started from the export, so it is assumed; "+
		"if the export holds what they wrote, fidelity is overstated: ingest it with its real --at")
	return true
}

// foundChanged counts the records that a conversation finds changed since the export, having only read so far.
// A tool is taken to read if it often shows records as they were exported.
func (l *learner) foundChanged() (n int) {
	changed := func(s sighting) bool {
		exported := s.entity.records[s.key.Key()]
		return slices.ContainsFunc(s.shown(), func(f shownField) bool {
			return !exported.Get(f.field).IsAbsent() && !agree(f.value, exported.Get(f.field))
		})
	}
	reads := map[*tool]bool{}
	for _, t := range l.tools {
		same := count(t.done, func(c *call) bool {
			return len(c.sightings) > 0 && !slices.ContainsFunc(c.sightings, changed) && !c.sightings[0].entity.records[c.sightings[0].key.Key()].IsAbsent()
		})
		reads[t] = same > 0 && same*4 >= len(t.done) && slices.ContainsFunc(t.shapes, (*shape).whole)
	}
	wrote, counted := map[string]bool{}, map[recordID]bool{}
	for _, c := range l.calls {
		wrote[c.Episode] = wrote[c.Episode] || !c.failed && !reads[c.tool]
		for _, s := range c.sightings {
			if !wrote[c.Episode] && c.Episode != l.calls[0].Episode && !counted[s.id()] && changed(s) {
				counted[s.id()], n = true, n+1
			}
		}
	}
	return n
}
