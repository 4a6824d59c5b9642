// Package lang evaluates the model's expressions. The syntax is expr-lang's; the evaluation is our own,
// because numbers must stay exact, null must differ from absent, and a reference must lead to its record.
package lang

import (
	"holdout/schemas"
	"holdout/schemas/value"
)

// Schema is a model's entities, with references resolved.
type Schema struct {
	Entities []*Entity
	byName   map[string]*Entity
	impure   bool
}

// Entity is a kind of record.
type Entity struct {
	*schemas.Entity
	// Stored names the fields that a record holds; Shown names the computed ones too.
	Stored, Shown []string
	// StoredFields follows Stored. Masked has the fields that are hidden at some moment.
	KeyFields, StoredFields, Masked []*Field
	shown                           []*Field
	// Self leads from a key to its record.
	Self   *Link
	fields map[string]*Field
}

// Field is one field of an entity.
type Field struct {
	*schemas.Field
	// Index is the field's place in Stored, or -1.
	Index int
	// To is set for references and lists of children.
	To       *Link
	computed *Expr
	local    bool
}

// Link leads from a value to the record of Entity that has it in By, or as its key if By is nil.
type Link struct {
	Entity *Entity
	By     *Field
}

// NewSchema resolves entities. References and expressions that are faulty read as absent; Check finds them.
func NewSchema(entities []schemas.Entity) *Schema {
	s := &Schema{byName: map[string]*Entity{}}
	for i := range entities {
		e := newEntity(&entities[i])
		s.Entities = append(s.Entities, e)
		s.byName[e.Name] = e
	}
	for _, e := range s.Entities {
		for _, f := range e.fields {
			s.impure = s.impure || f.computed != nil && f.computed.calls(impure)
			if target := s.byName[f.Ref]; target != nil {
				f.To = target.Self
				if by := target.Field(f.By); by != nil && f.By != "" {
					f.To = &Link{Entity: target, By: by}
				}
			}
		}
	}
	return s
}

func newEntity(entity *schemas.Entity) *Entity {
	e := &Entity{Entity: entity, fields: map[string]*Field{}}
	e.Self = &Link{Entity: e}
	for i := range entity.Fields {
		f := &Field{Field: &entity.Fields[i], Index: -1}
		if f.Stored() {
			f.Index = len(e.Stored)
			e.Stored, e.StoredFields = append(e.Stored, f.Name), append(e.StoredFields, f)
		}
		if len(f.Children) == 0 {
			e.Shown, e.shown = append(e.Shown, f.Name), append(e.shown, f)
		}
		if f.Hidden || len(f.HiddenUntil) > 0 {
			e.Masked = append(e.Masked, f)
		}
		if f.Computed != "" {
			f.computed, _ = Compile(f.Computed)
		}
		e.fields[f.Name] = f
	}
	for _, f := range e.fields {
		f.local = e.isLocal(f)
	}
	for _, name := range entity.Key {
		if f := e.fields[name]; f != nil {
			e.KeyFields = append(e.KeyFields, f)
		}
	}
	return e
}

// Entity finds an entity by name, or gives nil.
func (s *Schema) Entity(name string) *Entity { return s.byName[name] }

// Field finds a field by name, or gives nil.
func (e *Entity) Field(name string) *Field { return e.fields[name] }

// FieldAt is Field, and quicker for a name that stands at that place in Stored.
func (e *Entity) FieldAt(place int, name string) *Field {
	if place < len(e.Stored) && e.Stored[place] == name {
		return e.StoredFields[place]
	}
	return e.fields[name]
}

// KeyOf gives the key of a record whose fields get supplies: a scalar, or a list if it is composite.
// It is absent if a part is missing.
func (e *Entity) KeyOf(get func(*Field) value.V) value.V {
	if len(e.KeyFields) == 1 {
		if key := get(e.KeyFields[0]); !key.IsNil() {
			return key
		}
		return value.Absent()
	}
	parts := make([]value.V, len(e.KeyFields))
	for i, f := range e.KeyFields {
		if parts[i] = get(f); parts[i].IsNil() {
			return value.Absent()
		}
	}
	return value.List(parts...)
}

// Record is one record as a State holds it.
type Record interface {
	Key() value.V
	// Stored gives a field whose Index is not -1.
	Stored(f *Field) value.V
}

// Row is a Record held in memory, with a value for each of its entity's stored fields.
type Row struct {
	ID     value.V
	Values []value.V
}

// Key implements Record.
func (r *Row) Key() value.V { return r.ID }

// Stored implements Record.
func (r *Row) Stored(f *Field) value.V { return r.Values[f.Index] }

// State is all records at one moment.
type State interface {
	// Record gives nil if there is no such record.
	Record(e *Entity, key value.V) Record
	// Records gives all, in the order of their keys.
	Records(e *Entity) []Record
	// Candidates gives, in any order and perhaps with repeats and others, the keys of the records whose
	// field is v or is a list that holds v.
	Candidates(e *Entity, f *Field, v value.V) []value.V
	// Highest gives the highest number of a series that was ever in use, deleted records included.
	Highest(series Series, scope value.V) int64
}

// Index files a record's key under the IndexKeys of one of its values.
func Index(index map[string][]value.V, v, key value.V) {
	for _, under := range IndexKeys(v) {
		if keys := index[under]; len(keys) == 0 || !keys[len(keys)-1].Equal(key) {
			index[under] = append(keys, key)
		}
	}
}

// IndexKeys gives the key of a value that is set, and of each item if it is a list.
func IndexKeys(v value.V) []string {
	if v.IsNil() {
		return nil
	}
	keys := []string{v.Key()}
	if v.Kind() == value.KindList {
		for _, item := range v.Items() {
			keys = append(keys, item.Key())
		}
	}
	return keys
}
