package kafkalog

import (
	"context"
	"crypto/rand"
	"slices"

	"holdout/internal/logcore"
	"holdout/internal/purged"
	"holdout/schemas"
)

// Remove hides messages from every reader of the log. The topic still holds their bytes.
func (l *Log) Remove(ctx context.Context, removal logcore.Removal) (removed int64, err error) {
	var first *state
	err = l.attempt(ctx, func(s *state) error {
		if first == nil {
			first = s
		}
		if s.rewritten != first.rewritten && len(removal.Sources) > 0 {
			return &schemas.InputError{Cause: "another writer has changed the log meanwhile", Advice: "look at `holdout status`, and repeat the command"}
		}
		spans, err := l.spans(ctx, s)
		if err != nil {
			return err
		}
		r := remover{Removal: removal, marks: purged.NewSet(removal.Purge), sources: logcore.CloneSources(s.sources()), seen: map[schemas.EventID]bool{}}
		reader := l.reader(s)
		reader.lenient = true
		for _, span := range spans {
			for run, err := range reader.runs(ctx, span) {
				if err != nil {
					return err
				}
				r.take(span.Partition, &run)
			}
		}
		if removed = r.removed; removed == 0 && len(removal.Sources)+len(removal.Purge) == 0 {
			return nil
		}
		e := entry{Type: "removal", ID: rand.Text(), Sources: s.stored(r.sources), Offsets: offsets{}.with(r.hidden), Purged: removal.Purge}
		for _, number := range removal.Sources {
			e.Withdrawn = append(e.Withdrawn, s.serial(number))
		}
		return l.submit(ctx, s, e)
	})
	return removed, err
}

type remover struct {
	logcore.Removal
	marks   *purged.Set
	sources []*schemas.Source
	seen    map[schemas.EventID]bool // of open sources
	hidden  []stretch
	removed int64
}

func (r *remover) take(partition int, run *run) {
	hide := func(places ...int64) {
		for _, offset := range places {
			r.hidden = append(r.hidden, stretch{int64(partition), offset, offset + 1})
		}
	}
	if r.Unreadable {
		hide(run.unreadable...)
		r.removed += int64(len(run.unreadable))
	}
	for i := range run.Events {
		event := &run.Events[i]
		withdrawn := slices.Contains(r.Sources, event.Source.Number)
		if !withdrawn && !r.marks.Shown(event) {
			continue
		}
		if !withdrawn || event.Source.Open { // a withdrawn serial hides Holdout's own messages by itself
			hide(run.places[i])
			hide(run.pieces[i]...)
		}
		switch {
		case !event.Source.Open:
			r.sources[event.Source.Number-1].Events--
		case r.seen[event.ID]:
			continue
		default:
			r.seen[event.ID] = true
		}
		r.removed++
	}
}
