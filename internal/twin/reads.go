package twin

import (
	"hash/maphash"
	"maps"

	"holdout/internal/twin/lang"
	"holdout/schemas/value"
)

// topic stands for something that an expression can ask of a state: a record by its key, or the records that
// have a value in a field. Two that share a topic cost no more than a row that is evaluated again.
type topic uint32

var topicSeed = maphash.MakeSeed()

func topicOf(e *lang.Entity, f *lang.Field, key string) topic {
	type question struct {
		entity *lang.Entity
		field  *lang.Field
		key    string
	}
	return topic(maphash.Comparable(topicSeed, question{e, f, key}))
}

// reads sums up what an expression has asked of a state, over many rows.
type reads struct {
	entities map[*lang.Entity]bool
	// searched has the fields by which records were looked for.
	searched map[*lang.Field]*lang.Entity
	// wide means that it has read a whole entity. One row's reading then serves the next, so topics don't tell
	// which rows depend on what.
	wide bool
}

func newReads() reads {
	return reads{entities: map[*lang.Entity]bool{}, searched: map[*lang.Field]*lang.Entity{}}
}

func (r reads) clone() reads { return reads{maps.Clone(r.entities), maps.Clone(r.searched), r.wide} }

// topicsOf gives the topics that a write may have changed. Whoever found the record by an earlier value has
// also asked for it by its key. now is nil if the record is gone.
func (r reads) topicsOf(schema *lang.Schema, id recordID, now lang.Record) []topic {
	topics := []topic{topicOf(id.entity, nil, id.key)}
	for f, e := range r.searched {
		if e == id.entity && now != nil {
			for _, key := range lang.IndexKeys(localValue(schema, e, now, f)) {
				topics = append(topics, topicOf(e, f, key))
			}
		}
	}
	return topics
}

// witness is a state that tells what it is asked.
type witness struct {
	state lang.State
	reads *reads
	asked func(topic)
}

// scope gives a scope in which `item` can be bound to one row after another.
func (w *witness) scope(schema *lang.Schema) *lang.Scope {
	return lang.NewScope(&lang.World{Schema: schema, State: w, Before: w}).Steady().With("item", lang.Val{})
}

// Record implements lang.State.
func (w *witness) Record(e *lang.Entity, key value.V) lang.Record {
	w.reads.entities[e] = true
	w.asked(topicOf(e, nil, entryKey(e, key)))
	return w.state.Record(e, key)
}

// Records implements lang.State.
func (w *witness) Records(e *lang.Entity) []lang.Record {
	w.reads.entities[e], w.reads.wide = true, true
	return w.state.Records(e)
}

// Candidates implements lang.State.
func (w *witness) Candidates(e *lang.Entity, f *lang.Field, v value.V) []value.V {
	if w.reads.entities[e] = true; f.Local() {
		w.reads.searched[f] = e
		w.asked(topicOf(e, f, indexKey(f, v)))
	} else {
		w.reads.wide = true
	}
	return w.state.Candidates(e, f, v)
}

// Highest implements lang.State.
func (w *witness) Highest(series lang.Series, scope value.V) int64 {
	w.reads.entities[series.Entity], w.reads.wide = true, true
	return w.state.Highest(series, scope)
}
