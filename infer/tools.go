package infer

import (
	"maps"
	"math"
	"slices"

	"holdout/infer/internal/tools"
	"holdout/internal/episode"
	"holdout/schemas"
)

func isTool(event *schemas.Event) bool {
	return event.Call != nil && event.Call.Request.Method == schemas.MethodTool
}

// learnTools learns from a log of tool calls, and moves the cut to the start of a conversation.
func (out *Output) learnTools(log *survey, learned *schemas.Learned) error {
	if at := slices.IndexFunc(log.kept, func(e *schemas.Event) bool { return e.Call != nil && !isTool(e) }); at >= 0 {
		return &schemas.InputError{
			File: log.kept[at].Source.Name, Cause: "the log has both HTTP traffic and tool calls",
			Advice: "give each its own workspace with --dir, or withdraw one",
		}
	}
	starts := episode.StartsOf(log.kept)
	if len(starts) > 1 && learned.HeldOut > 0 {
		learned.Through = log.cutBetween(starts, learned.HeldOut)
	}
	in := tools.Input{Through: learned.Through, Exported: episode.Exported(log.kept)}
	for _, event := range log.kept {
		if event.Call == nil {
			in.Rows = append(in.Rows, event)
		} else if starts.Of(event).Compare(learned.Through) <= 0 {
			in.Calls = append(in.Calls, event)
		}
	}
	model, warnings, err := tools.Learn(in)
	if err != nil {
		return err
	}
	learned.Events = 0
	for _, event := range log.kept {
		begun := model.Episodes && starts.Of(event).Compare(learned.Through) <= 0
		if event.Source.Kind != schemas.SourceExport && (begun || event.Order().Compare(learned.Through) <= 0) {
			learned.Events++
		}
	}
	learned.HeldOut = log.changes - learned.Events
	out.Model = model
	for _, warning := range warnings {
		out.Findings = append(out.Findings, schemas.Finding{Field: warning.About + ":", Kind: schemas.FindingWarning, Says: warning.Says})
	}
	return nil
}

// cutBetween gives the last place before the conversation from which on the calls come nearest to the number to
// hold out. It leaves at least one conversation on each side.
func (s *survey) cutBetween(starts episode.Starts, held int) schemas.Order {
	sizes := map[schemas.Order]int{}
	for _, event := range s.kept {
		if event.Episode != "" {
			sizes[starts.Of(event)]++
		}
	}
	ordered := slices.SortedFunc(maps.Keys(sizes), schemas.Order.Compare)
	best, least, after := ordered[len(ordered)-1], math.MaxInt, 0
	for _, start := range slices.Backward(ordered[1:]) {
		after += sizes[start]
		if off := max(after-held, held-after); off < least {
			best, least = start, off
		}
	}
	at, _ := slices.BinarySearchFunc(s.kept, best, func(e *schemas.Event, place schemas.Order) int { return e.Order().Compare(place) })
	return s.kept[at-1].Order()
}

// lasting gives the events that the tables are made of. Episodes leave no trace, but where no export holds an
// entity, the learned ones show its records as they are until the first write.
func lasting(model *schemas.Model, events []*schemas.Event) []*schemas.Event {
	if !model.Episodes {
		return events
	}
	reads := map[string]bool{}
	for i := range model.Operations {
		op := &model.Operations[i]
		unknown := len(op.Let) > 0 && slices.ContainsFunc(op.Refuse, func(r schemas.Refusal) bool { return r.When == "true" })
		reads[op.Route] = len(op.Do) == 0 && op.Forward == nil && !unknown
	}
	partial := slices.ContainsFunc(model.Entities, func(e schemas.Entity) bool { return e.Partial })
	starts, written := episode.StartsOf(events), map[string]bool{}
	var shown, rows []*schemas.Event
	for _, event := range events {
		if event.Call == nil {
			rows = append(rows, event)
			continue
		}
		written[event.Episode] = written[event.Episode] || !reads[event.Call.Request.Method+" "+event.Call.Request.Path]
		learned := event.Source.Number <= model.Learned.Sources && starts.Of(event).Compare(model.Learned.Through) <= 0
		if partial && learned && !written[event.Episode] {
			early := *event
			early.Time, early.Position = 0, int64(len(shown))
			shown = append(shown, &early)
		}
	}
	return append(shown, rows...)
}
