package schemas

import "holdout/schemas/value"

// Expr is an expression in the model's language; docs/model.md defines it.
type Expr string

// Model is everything that Holdout believes about a system.
type Model struct {
	Learned Learned `json:"learned"`
	// Origins are the recorded system's own addresses. Answers show the request's origin in their place.
	Origins []string `json:"origins,omitempty"`
	// Episodes means that each conversation starts again from the exported state, and leaves no trace in it.
	Episodes bool `json:"episodes,omitempty"`
	// CallerEntity holds the records that callers stand for.
	CallerEntity string   `json:"caller_entity,omitempty"`
	Callers      []Caller `json:"callers,omitempty"`
	// Headers go with every answer.
	Headers    Members     `json:"headers,omitempty"`
	Entities   []Entity    `json:"entities"`
	Imports    []Import    `json:"imports,omitempty"`
	Views      []View      `json:"views,omitempty"`
	Operations []Operation `json:"operations"`
}

// Learned says which events the model has seen: those up to Through, of the sources up to Sources.
type Learned struct {
	Through Order `json:"through"`
	Sources int32 `json:"sources"`
	Events  int   `json:"events"`
	HeldOut int   `json:"held_out"`
	// Build names the folder of the tables that were made together with the model.
	Build string `json:"build,omitempty"`
}

// Support is the evidence for a guess, on the events that the model learned from.
type Support struct {
	Right int `json:"right"`
	Of    int `json:"of"`
	// Baseline is how many of the same cases "nothing changes" gets right.
	Baseline int `json:"baseline,omitempty"`
}

// Caller is an identity that the recorded traffic showed.
type Caller struct {
	Name        string   `json:"name"`
	Credentials []string `json:"credentials"`
	// Key is the caller's record in the model's CallerEntity, if it has one.
	Key value.V `json:"key,omitzero"`
}

// Entity is a kind of record.
type Entity struct {
	Name string   `json:"name"`
	Key  []string `json:"key"`
	// Time and Actor are the fields in which a history gives when and by whom a record was written.
	Time  string `json:"time,omitempty"`
	Actor string `json:"actor,omitempty"`
	// Partial means that the real system may hold records that the copy has never seen.
	Partial bool `json:"partial,omitempty"`
	// Unforeseeable means that no client could tell which key a new record gets.
	Unforeseeable bool `json:"unforeseeable,omitempty"`
	// Bookkeeping marks records that the system makes by itself, such as a change journal.
	Bookkeeping bool    `json:"bookkeeping,omitempty"`
	Fields      []Field `json:"fields"`
	// Rules run in order after every write to a record.
	Rules []Rule `json:"rules,omitempty"`
}

// Field finds a field by name, or gives nil.
func (e *Entity) Field(name string) *Field {
	for i := range e.Fields {
		if e.Fields[i].Name == name {
			return &e.Fields[i]
		}
	}
	return nil
}

// Writable reports whether callers set one of the entity's fields, and not the system.
func (e *Entity) Writable(f *Field) bool {
	return f.Role == RoleWritable && f.Stored() && f.Name != e.Time && f.Name != e.Actor
}

// Entity finds an entity by name, or gives nil.
func (m *Model) Entity(name string) *Entity {
	for i := range m.Entities {
		if m.Entities[i].Name == name {
			return &m.Entities[i]
		}
	}
	return nil
}

// Type is the type of a field.
type Type string

// The types. Any field may also be null or absent.
const (
	TypeText    Type = "text"
	TypeInteger Type = "integer"
	TypeDecimal Type = "decimal"
	TypeBoolean Type = "boolean"
	TypeTime    Type = "time"
	TypeJSON    Type = "json"
)

// Role says who sets a field. Any role but RoleWritable makes it the system's bookkeeping.
type Role string

// The roles.
const (
	// RoleWritable is set by people.
	RoleWritable Role = ""
	// RoleDerived is set by the system, and replay holds the copy to it.
	RoleDerived Role = "derived"
	// RoleEstimated is set by the system, by a rule too weak to count towards fidelity.
	RoleEstimated Role = "estimated"
)

// Field is one column of an entity.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	Role Role   `json:"role,omitempty"`
	// Optional leaves the field absent, and not null, in a new record that is given no value for it.
	Optional bool `json:"optional,omitempty"`
	// Ref names the entity whose records this field points at, by their field By or else their key.
	// A list points at several.
	Ref string `json:"ref,omitempty"`
	By  string `json:"by,omitempty"`
	// Cascade deletes this record along with the one it points at.
	Cascade bool `json:"cascade,omitempty"`
	// Computed gives the value each time it is read; nothing is stored.
	Computed Expr `json:"computed,omitempty"`
	// Children makes this the list of the records of Ref that point back through any of these fields.
	Children []string `json:"children,omitempty"`
	// HiddenUntil keeps a value that leaks the future null until the earliest of these time fields.
	HiddenUntil []string `json:"hidden_until,omitempty"`
	// Hidden keeps it null at every moment.
	Hidden bool `json:"hidden,omitempty"`
	// Unforeseeable marks values that the system draws at random, so that replay can't compare them.
	Unforeseeable bool     `json:"unforeseeable,omitempty"`
	Support       *Support `json:"support,omitempty"`
}

// Stored reports whether the tables hold the field.
func (f *Field) Stored() bool { return f.Computed == "" && len(f.Children) == 0 }

// RuleKind says when a rule runs and what it does.
type RuleKind string

// The kinds of rule.
const (
	// RuleDefault gives Value to a field that a creation leaves out. A key's format is a default.
	RuleDefault RuleKind = "default"
	// RuleFunction looks the field up in Table, on creation and when an input changes. A write that
	// leads to inputs the table lacks is uncovered.
	RuleFunction RuleKind = "function"
	// RuleCounter adds one on each update for which When holds.
	RuleCounter RuleKind = "counter"
	// RuleStamp sets Value on each creation or update for which When holds.
	RuleStamp RuleKind = "stamp"
)

// Rule is something that the system does by itself to a record that is written.
type Rule struct {
	Field string   `json:"field"`
	Kind  RuleKind `json:"kind"`
	// When is always true if empty.
	When   Expr     `json:"when,omitempty"`
	Value  Expr     `json:"value,omitempty"`
	Inputs []string `json:"inputs,omitempty"`
	// Table has a row for each combination seen: the inputs, then the result.
	Table   []value.V `json:"table,omitempty"`
	Support *Support  `json:"support,omitempty"`
}

// Import says how the rows of an export or a history become records of an API's entity.
type Import struct {
	// Source is the entity name that the rows were ingested under.
	Source string `json:"source"`
	// View is the shape of a row.
	View string `json:"view"`
}
