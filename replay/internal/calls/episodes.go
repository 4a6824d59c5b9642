package calls

import (
	"slices"
	"strings"

	"holdout/internal/episode"
	"holdout/internal/twin"
	"holdout/schemas"
)

// stage is where one run of calls is replayed: all of them, or those of one episode.
type stage struct {
	free *twin.Copy
	// ids belong to the free run.
	ids *ids
	// base and corrected are set for an episode. The latter has taken in its real answers so far.
	base      *twin.Base
	corrected *twin.Copy
}

// stages gives each call its stage.
type stages struct {
	*run
	whole    *stage
	exported schemas.Order
	episodes map[string]*stage
	bases    map[schemas.Order]*twin.Base
}

func (r *run) newStages(start schemas.Order) *stages {
	return &stages{
		run: r, whole: &stage{free: r.Program.NewCopy(r.Program.Base(r.Tables, start), seed), ids: r.sighted.clone()},
		exported: episode.Exported(r.Events), episodes: map[string]*stage{}, bases: map[schemas.Order]*twin.Base{},
	}
}

func (s *stages) of(event *schemas.Event) *stage {
	if !s.Model.Episodes {
		return s.whole
	}
	if s.episodes[event.Episode] == nil {
		origin := episode.Origin(event.Order(), s.exported)
		if s.bases[origin] == nil {
			s.bases[origin] = s.Program.Base(s.Tables, origin)
		}
		base := s.bases[origin]
		s.episodes[event.Episode] = &stage{
			free: s.Program.NewCopy(base, seed), ids: s.exportedIDs(s.Tables, origin), base: base, corrected: s.Program.NewCopy(base, seed+1),
		}
	}
	return s.episodes[event.Episode]
}

// resynchronised gives a copy that has taken in every real answer before a call.
func (r *run) resynchronised(s *stage, event *schemas.Event) *twin.Copy {
	if s.corrected == nil {
		return r.Program.NewCopy(r.Program.Base(r.Corrected, justBefore(event)), seed)
	}
	c := r.Program.NewCopy(s.base, seed)
	for _, change := range s.corrected.Changes() {
		c.Put(change.Entity, change.Key, change.After)
	}
	return c
}

// wrote reports whether an episode has changed a record so far.
func (s *stage) wrote(record twin.Sighting) bool {
	return slices.ContainsFunc(s.corrected.Changes(), func(c schemas.Change) bool { return c.Entity == record.Entity && c.Key.Key() == record.Key.Key() })
}

// toolKind is what a tool does, by the model.
type toolKind int

const (
	otherTool toolKind = iota
	lookup
	write
)

func toolKinds(model *schemas.Model) map[string]toolKind {
	kinds := map[string]toolKind{}
	for i := range model.Operations {
		op := &model.Operations[i]
		reads := len(op.Let) > 0 || op.List != nil || op.Answer.Body != nil && strings.Contains(string(op.Answer.Body.Value), `("`)
		switch disowned := slices.ContainsFunc(op.Refuse, func(r schemas.Refusal) bool { return r.When == "true" }); {
		case len(op.Do) > 0:
			kinds[op.Route] = write
		case reads && !disowned:
			kinds[op.Route] = lookup
		}
	}
	return kinds
}

// countTool adds a call of a tool to the tally of its kind.
func (r *run) countTool(event *schemas.Event, route string, free outcome, recorded, baseline bool) {
	if r.report.Tools == nil {
		r.report.Tools = &schemas.ToolFidelity{Episodes: r.Model.Episodes}
	}
	tools := r.report.Tools
	if !r.conversations[event.Episode] {
		r.conversations[event.Episode] = true
		tools.Conversations++
	}
	tally := map[toolKind]*schemas.ToolTally{otherTool: &tools.Others, lookup: &tools.Lookups, write: &tools.Writes}[r.tools[route]]
	if free.countIn(&tally.Tally); !recorded {
		free.countIn(&tally.Unseen)
	}
	if baseline {
		tally.Baseline++
	}
}
