package infer

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"
	"testing"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

// world writes the history of a made-up system, one record after another.
type world struct {
	*rand.Rand
	source *schemas.Source
	events []*schemas.Event

	record value.V
	now    time.Time
	actor  value.V
}

const rowsPerRecord = 6

// generate calls write for each row, with step 0 for a creation.
func generate(records int, write func(w *world, step int)) *world {
	w := &world{
		Rand:   rand.New(rand.NewPCG(1, 2)),
		source: &schemas.Source{Number: 1, Name: "h.csv", Kind: schemas.SourceHistory, Entity: "item", Key: []string{"id"}, Time: "at", Actor: "by"},
	}
	for n := range records {
		w.record = value.Object(nil, nil).With("id", value.Text(fmt.Sprintf("IT-%05d", n+1)))
		for step := range rowsPerRecord {
			w.now, w.actor = timeOf(n, step), value.Text(fmt.Sprint("user ", w.IntN(9)))
			w.record = w.record.With("at", value.Time(w.now)).With("by", w.actor)
			write(w, step)
			event := &schemas.Event{Source: w.source, Time: w.now.UnixMicro(), Position: int64(len(w.events)), Key: w.record.Get("id"), Fields: w.record}
			binary.BigEndian.PutUint64(event.ID[:], w.Uint64())
			w.events = append(w.events, event)
		}
	}
	return w
}

func timeOf(record, step int) time.Time {
	return time.Date(2024, 1, 1, record, 97*step, 0, 0, time.UTC)
}

func (w *world) set(name string, v value.V) { w.record = w.record.With(name, v) }
func (w *world) text(name string) string    { return w.record.Get(name).String() }
func (w *world) chance(p float64) bool      { return w.Float64() < p }

func (w *world) number(name string) int64 {
	n, _ := w.record.Get(name).Int()
	return n
}

func (w *world) add(name string, when bool) {
	n := w.number(name)
	if when {
		n++
	}
	w.set(name, value.Int(n))
}

// choose lets a person pick a value, always on a creation, and reports whether an update changed it.
func (w *world) choose(name string, p float64, among ...string) bool {
	old := w.text(name)
	if old == "" || w.chance(p) {
		w.set(name, value.Text(among[w.IntN(len(among))]))
	}
	return old != "" && old != w.text(name)
}

func sequence(events []*schemas.Event) iter.Seq2[*schemas.Event, error] {
	return func(yield func(*schemas.Event, error) bool) {
		for _, event := range events {
			if !yield(event, nil) {
				return
			}
		}
	}
}

func (w *world) infer(t *testing.T, holdOut float64, more ...*schemas.Source) *Output {
	t.Helper()
	out, err := Run(t.Context(), Input{Sources: append([]*schemas.Source{w.source}, more...), Events: sequence(w.events), HoldOut: holdOut})
	if err != nil {
		t.Fatal(err)
	}
	return out
}
