package infer

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"iter"
	"math"
	"slices"
	"sort"
	"sync"
	"time"

	"holdout/internal/table"
	"holdout/schemas"
)

// survey is what one pass over the log leaves.
type survey struct {
	sources  int32
	hasCalls bool
	// merged says that the caller makes the tables.
	merged bool
	// entities are sorted by name.
	entities []*ingested
	byName   map[string]*ingested
	// kept has all events in order, but only if the log has calls.
	kept []*schemas.Event
	// changes counts the changes and calls. timed has the place of each or, if the caller makes the tables, of a sample.
	// exports has that of the last row of each export.
	changes     int
	timed       []schemas.Order
	exports     map[schemas.Order]schemas.Order
	first, last schemas.Order
	sums        [3]uint64
}

// ingested is the rows of one entity, from all its histories and exports.
type ingested struct {
	entity     schemas.Entity
	rowNumbers []string
	add        func(*schemas.Event)
	finish     func() *table.Table
}

func newSurvey(in Input) (*survey, error) {
	s := &survey{
		exports: map[schemas.Order]schemas.Order{}, byName: map[string]*ingested{}, merged: in.Rows != nil,
		first: schemas.Order{Time: math.MaxInt64}, last: schemas.Order{Time: math.MinInt64},
	}
	for _, source := range in.Sources {
		if err := s.addSource(source, in.Rows); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(s.entities, func(a, b *ingested) int { return cmp.Compare(a.entity.Name, b.entity.Name) })
	return s, nil
}

// scan reads the events, and hands each to take.
func (s *survey) scan(events iter.Seq2[*schemas.Event, error], take func(*schemas.Event)) error {
	for event, err := range events {
		if err != nil {
			return err
		}
		if event.Source.Number > s.sources { // another machine has added it since the sources were read
			continue
		}
		s.note(event)
		if event.Call == nil && !s.merged {
			s.byName[event.Source.Entity].add(event)
		}
		take(event)
	}
	if s.sums[2] == 0 {
		return &schemas.InputError{Cause: "the log has no events", Advice: "add some with `holdout ingest`"}
	}
	return nil
}

func read(in Input) (*survey, error) {
	s, err := newSurvey(in)
	if err != nil {
		return nil, err
	}
	if err := s.scan(in.Events, s.keep); err != nil {
		return nil, err
	}
	slices.SortFunc(s.kept, func(a, b *schemas.Event) int { return a.Order().Compare(b.Order()) })
	return s, nil
}

func (s *survey) output(model *schemas.Model) *Output {
	return &Output{Model: model, DataHash: s.hash(), Start: time.UnixMicro(s.first.Time).UTC(), End: time.UnixMicro(s.last.Time).UTC()}
}

func (s *survey) addSource(source *schemas.Source, rows func(string) *table.Table) error {
	s.sources = max(s.sources, source.Number)
	if source.Kind == schemas.SourceTraffic {
		s.hasCalls = true
		return nil
	}
	in := s.byName[source.Entity]
	if in == nil {
		in = &ingested{entity: schemas.Entity{Name: source.Entity, Key: source.Key}}
		if rows == nil {
			builder := table.NewBuilder(source.Entity, source.Key)
			in.add, in.finish = func(e *schemas.Event) { builder.Add(table.VersionOf(e)) }, builder.Finish
		} else {
			in.finish = sync.OnceValue(func() *table.Table { return rows(source.Entity) })
		}
		s.byName[source.Entity], s.entities = in, append(s.entities, in)
	}
	if !slices.Equal(in.entity.Key, source.Key) {
		return &schemas.InputError{
			File:   source.Name,
			Cause:  fmt.Sprintf("%q has the key %q here, and %q in an earlier file", source.Entity, source.Key, in.entity.Key),
			Advice: "ingest the files into a new workspace with one --key",
		}
	}
	if source.Kind == schemas.SourceHistory {
		in.entity.Time, in.entity.Actor = cmp.Or(in.entity.Time, source.Time), cmp.Or(in.entity.Actor, source.Actor)
	}
	if source.RowNumber != "" {
		in.rowNumbers = append(in.rowNumbers, source.RowNumber)
	}
	return nil
}

func later(a, b schemas.Order) schemas.Order {
	if a.Compare(b) > 0 {
		return a
	}
	return b
}

func (s *survey) note(event *schemas.Event) {
	order := event.Order()
	if order.Compare(s.first) < 0 {
		s.first = order
	}
	s.last = later(s.last, order)
	s.sums[0] += binary.BigEndian.Uint64(event.ID[:8])
	s.sums[1] += binary.BigEndian.Uint64(event.ID[8:])
	s.sums[2]++
}

// keep holds on to what the split and the search for operations need.
func (s *survey) keep(event *schemas.Event) {
	order := event.Order()
	if s.hasCalls {
		s.kept = append(s.kept, event)
	}
	if event.Source.Kind != schemas.SourceExport {
		if s.changes++; !s.merged || s.changes%sampleEvery == 0 {
			s.timed = append(s.timed, order)
		}
		return
	}
	export := schemas.Order{Time: order.Time, Source: order.Source}
	if last, seen := s.exports[export]; !seen || order.Compare(last) > 0 {
		s.exports[export] = order
	}
}

func (s *survey) hash() string {
	sum := sha256.Sum256(fmt.Append(nil, s.sums))
	return hex.EncodeToString(sum[:8])
}

func (s *survey) upTo(through schemas.Order) []*schemas.Event {
	n := sort.Search(len(s.kept), func(i int) bool { return s.kept[i].Order().Compare(through) > 0 })
	return s.kept[:n:n]
}
