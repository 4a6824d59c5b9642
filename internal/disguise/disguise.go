// Package disguise keeps a duty's key out of the copy that an agent works on: it hides fields, and deals an
// entity's keys out anew, so that neither ids nor the order of rows say which records belong together.
package disguise

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Hide gives a model like this one in which a field is always empty. The two share all else.
func Hide(model *schemas.Model, entity, field string) *schemas.Model {
	hidden := *model
	hidden.Entities = slices.Clone(model.Entities)
	e := hidden.Entity(entity)
	e.Fields = slices.Clone(e.Fields)
	f := e.Field(field)
	if f.Hidden = true; f.Computed != "" {
		f.Computed = "nil"
	}
	return &hidden
}

// Shuffle gives each of an entity's records the key of another. The nil Shuffle changes nothing.
type Shuffle struct {
	model           *schemas.Model
	entity          *schemas.Entity
	shown, original map[string]value.V
}

// NewShuffle deals out the keys of the records that are there at a place in the log. A secret seed decides how.
func NewShuffle(model *schemas.Model, entity string, tables []*table.Table, through schemas.Order, seed []byte) *Shuffle {
	type card struct {
		key  value.V
		rank [sha256.Size]byte
	}
	var cards []card
	for _, t := range tables {
		for record := 0; record < t.Records() && t.Entity() == entity; record++ {
			if row := t.At(record, through); row >= 0 && !t.Deleted(row) {
				cards = append(cards, card{t.Key(row), sha256.Sum256(t.Key(row).AppendJSON(slices.Clip(seed)))})
			}
		}
	}
	dealt := slices.SortedFunc(slices.Values(cards), func(a, b card) int { return bytes.Compare(a.rank[:], b.rank[:]) })
	s := &Shuffle{model, model.Entity(entity), make(map[string]value.V, len(cards)), make(map[string]value.V, len(cards))}
	for i, c := range cards {
		s.shown[dealt[i].key.Key()], s.original[c.key.Key()] = c.key, dealt[i].key
	}
	return s
}

// Tables gives the records as of the place, under the shown keys. Tables that it doesn't affect stay as they are.
func (s *Shuffle) Tables(tables []*table.Table, through schemas.Order) []*table.Table {
	tables = slices.Clone(tables)
	for i, t := range tables {
		entity := s.model.Entity(t.Entity())
		if entity == nil || entity != s.entity && !slices.ContainsFunc(entity.Fields, s.refers) {
			continue
		}
		builder := table.NewBuilder(entity.Name, entity.Key)
		builder.Exact = true
		for record := range t.Records() {
			row := t.At(record, through)
			if row < 0 {
				continue
			}
			version := table.Version{Key: s.key(s.shown, entity, t.Key(row)), Order: t.Order(row), Fields: s.record(s.shown, entity, t.Row(row))}
			if t.Deleted(row) {
				version.Op = schemas.RowDelete
			}
			builder.Add(version)
		}
		tables[i] = builder.Finish()
	}
	return tables
}

// Callers gives a model's callers, each still standing for its own record.
func (s *Shuffle) Callers(model *schemas.Model) []schemas.Caller {
	callers := slices.Clone(model.Callers)
	for i := range callers {
		callers[i].Key = s.Shown(model.CallerEntity, callers[i].Key)
	}
	return callers
}

// Shown gives the key under which the agent sees a record.
func (s *Shuffle) Shown(entity string, key value.V) value.V {
	if s == nil {
		return key
	}
	return s.key(s.shown, s.model.Entity(entity), key)
}

// Original undoes Shown.
func (s *Shuffle) Original(entity string, key value.V) value.V {
	if s == nil {
		return key
	}
	return s.key(s.original, s.model.Entity(entity), key)
}

// Restore gives changes to the shuffled copy as changes to the original records.
func (s *Shuffle) Restore(changes []schemas.Change) []schemas.Change {
	if s == nil {
		return changes
	}
	changes = slices.Clone(changes)
	for i := range changes {
		c, entity := &changes[i], s.model.Entity(changes[i].Entity)
		c.Key, c.MergedInto = s.key(s.original, entity, c.Key), s.key(s.original, entity, c.MergedInto)
		c.Before, c.After = s.record(s.original, entity, c.Before), s.record(s.original, entity, c.After)
	}
	return changes
}

// refers reports whether a field holds keys of the shuffled entity.
func (s *Shuffle) refers(f schemas.Field) bool {
	return f.Ref == s.entity.Name && f.Stored() && (f.By == "" || slices.Equal(s.entity.Key, []string{f.By}))
}

func (s *Shuffle) key(mapping map[string]value.V, entity *schemas.Entity, key value.V) value.V {
	switch {
	case entity == nil || key.IsNil():
		return key
	case entity == s.entity:
		return swap(mapping, key)
	case len(entity.Key) == 1:
		return keyOf(entity, s.record(mapping, entity, value.Object(entity.Key, []value.V{key})))
	}
	return keyOf(entity, s.record(mapping, entity, value.Object(entity.Key, key.Items())))
}

func (s *Shuffle) record(mapping map[string]value.V, entity *schemas.Entity, record value.V) value.V {
	if record.IsAbsent() {
		return record
	}
	key := keyOf(entity, record)
	for _, f := range entity.Fields {
		if v := record.Get(f.Name); s.refers(f) && !v.IsNil() {
			record = record.With(f.Name, swap(mapping, v))
		}
	}
	if entity != s.entity {
		return record
	}
	parts := []value.V{swap(mapping, key)}
	if len(entity.Key) > 1 {
		parts = parts[0].Items()
	}
	for i, name := range entity.Key {
		record = record.With(name, parts[i])
	}
	return record
}

// swap maps a key, or a list of keys. One that names no record, such as a new one's, stays.
func swap(mapping map[string]value.V, v value.V) value.V {
	if other, known := mapping[v.Key()]; known {
		if v.Kind() == value.KindText {
			return value.Text(other.String())
		}
		return other
	}
	if v.Kind() != value.KindList {
		return v
	}
	items := slices.Clone(v.Items())
	for i := range items {
		items[i] = swap(mapping, items[i])
	}
	return value.List(items...)
}

func keyOf(entity *schemas.Entity, record value.V) value.V {
	parts := make([]value.V, len(entity.Key))
	for i, name := range entity.Key {
		parts[i] = record.Get(name)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return value.List(parts...)
}
