package replay

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"holdout/internal/table"
	"holdout/schemas"
)

// selection is the log and the files, divided into what is replayed and what is only state.
type selection struct {
	model  *schemas.Model
	report *schemas.Fidelity
	files  map[int32]string

	// builders have all rows of the entities that are known by their history.
	builders map[string]*table.Builder
	replayed map[string]bool
	// chosen has the places of the files' rows. It is nil when the log's held-out rows are replayed.
	chosen map[schemas.Order]bool

	// all has the calls and the rows that the API's model imports; calls are those to replay.
	all, calls      []*schemas.Event
	learnedEpisodes map[string]bool

	early, imported, exported, foreign int
}

const exportRank = 1

func choose(in Input) (*selection, error) {
	s := &selection{
		model: in.Model, report: &schemas.Fidelity{}, files: map[int32]string{},
		builders: map[string]*table.Builder{}, replayed: map[string]bool{}, learnedEpisodes: map[string]bool{},
	}
	var given []*schemas.Event
	pending := map[schemas.EventID]bool{}
	if in.Files != nil {
		s.chosen = map[schemas.Order]bool{}
		for event, err := range in.Files {
			if err != nil {
				return nil, err
			}
			given, pending[event.ID] = append(given, event), true
		}
	}
	for event, err := range s.conversationsLast(in.Log) {
		if err != nil {
			return nil, err
		}
		learned := s.learnedEvent(event)
		if learned && pending[event.ID] {
			s.report.AlreadyLearned++
		}
		s.take(event, !learned && (in.Files == nil || pending[event.ID]))
		delete(pending, event.ID)
	}
	for _, event := range given {
		if pending[event.ID] {
			learned := s.model.Episodes && s.learnedEpisodes[event.Episode]
			if s.take(event, !learned); learned {
				s.report.AlreadyLearned++
			}
			delete(pending, event.ID)
		}
	}
	for _, events := range [][]*schemas.Event{s.all, s.calls} {
		slices.SortFunc(events, func(a, b *schemas.Event) int { return a.Order().Compare(b.Order()) })
	}
	s.warn()
	return s, s.checkNotEmpty()
}

func (s *selection) learned(order schemas.Order) bool {
	return order.Source <= s.model.Learned.Sources && order.Compare(s.model.Learned.Through) <= 0
}

// learnedEvent counts an episode as learned whole, or not at all.
func (s *selection) learnedEvent(event *schemas.Event) bool {
	return s.learned(event.Order()) || s.model.Episodes && s.learnedEpisodes[event.Episode]
}

// conversationsLast holds back the calls of episodes until it is known which of those began before the cut.
func (s *selection) conversationsLast(log iter.Seq2[*schemas.Event, error]) iter.Seq2[*schemas.Event, error] {
	return func(yield func(*schemas.Event, error) bool) {
		var held []*schemas.Event
		for event, err := range log {
			if err == nil && s.model.Episodes && event.Episode != "" {
				held = append(held, event)
				s.learnedEpisodes[event.Episode] = s.learnedEvent(event)
			} else if !yield(event, err) {
				return
			}
		}
		for _, event := range held {
			if !yield(event, nil) {
				return
			}
		}
	}
}

func (s *selection) counted(order schemas.Order) bool {
	if s.chosen != nil {
		return s.chosen[order]
	}
	return order.Rank != exportRank && !s.learned(order)
}

func (s *selection) take(event *schemas.Event, replay bool) {
	source := event.Source
	s.files[source.Number] = source.Name
	if replay && source.Kind == schemas.SourceExport {
		s.exported, replay = s.exported+1, false
	}
	entity := s.model.Entity(source.Entity)
	switch {
	case event.Call != nil:
		s.all = append(s.all, event)
		if replay {
			s.calls = append(s.calls, event)
			s.note(event)
		}
	case slices.ContainsFunc(s.model.Imports, func(i schemas.Import) bool { return i.Source == source.Entity }):
		s.all = append(s.all, event)
		if replay {
			s.imported++
		}
	case entity != nil && slices.Equal(entity.Key, source.Key):
		s.takeRow(event, replay)
	case replay:
		s.foreign++
	}
}

func (s *selection) takeRow(event *schemas.Event, replay bool) {
	name, order := event.Source.Entity, event.Order()
	if cut := s.model.Learned.Through; replay && cut.Rank == exportRank && order.Time == cut.Time {
		order.Rank = exportRank + 1 // the export was taken at the cut, so it lacks this change of the same moment
	}
	if s.builders[name] == nil {
		s.builders[name] = table.NewBuilder(name, event.Source.Key)
	}
	version := table.VersionOf(event)
	version.Order = order
	s.builders[name].Add(version)
	if !replay {
		return
	}
	s.replayed[name] = true
	s.note(event)
	if s.chosen != nil {
		s.chosen[order] = true
	}
}

func (s *selection) note(event *schemas.Event) {
	at := time.UnixMicro(event.Time).UTC()
	if s.report.From.IsZero() || at.Before(s.report.From) {
		s.report.From = at
	}
	if at.After(s.report.To) {
		s.report.To = at
	}
	if event.Time < s.model.Learned.Through.Time && !s.model.Episodes {
		s.early++
	}
}

func (s *selection) warn() {
	add := func(n int, format string) {
		if n > 0 {
			s.report.Warnings = append(s.report.Warnings, fmt.Sprintf(format, n))
		}
	}
	add(s.report.AlreadyLearned, "%d events were not counted, because the model learned from them.")
	add(s.early, "%d of the events replayed are older than the last that the model learned from, so it has seen their future.")
	add(s.imported, "%d changes to the API's records were not replayed: an API's copy is tested on calls.")
	add(s.foreign, "%d changes were not replayed, because the model has no entity of their name and key.")
	if s.chosen != nil {
		add(s.exported, "%d exported rows were not replayed: an export holds no changes.")
	}
}

func (s *selection) checkNotEmpty() error {
	switch {
	case len(s.replayed)+len(s.calls) > 0:
		return nil
	case s.report.AlreadyLearned > 0:
		return &schemas.InputError{
			Cause:  fmt.Sprintf("nothing to replay: the model learned from these %d events", s.report.AlreadyLearned),
			Advice: "give later ones, or hold some out with `holdout infer --hold-out 0.25`",
		}
	case len(s.report.Warnings) > 0:
		return &schemas.InputError{Cause: "nothing to replay: " + s.report.Warnings[0]}
	case s.chosen != nil:
		return &schemas.InputError{Cause: "nothing to replay: the files hold no changes or calls"}
	case s.model.Learned.Events+s.model.Learned.HeldOut == 0:
		return &schemas.InputError{
			Cause:  "nothing to replay: the log has only exports, which show no change that the copy could be tested on",
			Advice: "agents can run on it unproven; to prove it, ingest a history or recorded calls",
		}
	}
	return &schemas.InputError{Cause: "nothing to replay: no changes or calls are held out", Advice: "name files of later events, or run `holdout infer --hold-out 0.25`"}
}
