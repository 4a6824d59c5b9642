package lang

import (
	"math/rand/v2"
	"slices"

	"holdout/schemas/value"
)

// Val is a value that may stand for a record or a list of records.
type Val struct {
	value.V
	To *Link
	// Rec saves looking the record up.
	Rec Record
	// Past reads the record as it was before the call.
	Past bool
}

// Plain makes a Val that stands for nothing else.
func Plain(v value.V) Val { return Val{V: v} }

// Of makes the Val that stands for a record.
func Of(e *Entity, r Record) Val { return Val{V: r.Key(), To: e.Self, Rec: r} }

// Each gives the items of a list, each standing for its record. A single value is a list of one.
func (v Val) Each() []Val {
	if v.IsNil() {
		return nil
	}
	if !v.IsList() {
		return []Val{v}
	}
	items := make([]Val, len(v.Items()))
	for i, item := range v.Items() {
		items[i] = Val{V: item, To: v.To, Past: v.Past}
	}
	return items
}

// IsList tells a list from a composite key, which is also held as one.
func (v Val) IsList() bool {
	if v.Kind() != value.KindList {
		return false
	}
	composite := v.To != nil && v.To.By == nil && len(v.To.Entity.KeyFields) > 1
	return !composite || len(v.Items()) == 0 || !v.Items()[0].IsScalar()
}

// listOf joins items into a list, which stands for records if they do.
func listOf(items []Val) Val {
	var list Val
	values := make([]value.V, len(items))
	for i, item := range items {
		values[i] = item.V
		if item.To != nil {
			list.To, list.Past = item.To, item.Past
		}
	}
	list.V = value.List(values...)
	return list
}

// World is what expressions see besides their variables.
type World struct {
	Schema *Schema
	// Before is the state before the call's writes.
	State, Before State
	Random        *rand.Rand
	// Room, if set, is where scopes are made while it lasts.
	Room *Room
	// scans is set by Steady.
	scans map[scanKey]*scan
}

// Scope is a chain of variables in a World.
type Scope struct {
	*World
	name   string
	val    Val
	parent *Scope
	depth  int
	// searching has the computed fields that searches in progress are reading. One that leads back to
	// itself finds nothing.
	searching []*Field
}

// Room holds the first scopes of a call, and then those of the next, so that most calls allocate none.
type Room struct {
	scopes [24]Scope
	used   int
}

// Empty ends the life of the scopes in the room.
func (r *Room) Empty() {
	clear(r.scopes[:r.used])
	r.used = 0
}

func (w *World) newScope() *Scope {
	r := w.Room
	if r == nil || r.used == len(r.scopes) {
		return &Scope{}
	}
	r.used++
	return &r.scopes[r.used-1]
}

// maxDepth ends computed fields that depend on each other in a circle.
const maxDepth = 8

// NewScope gives a scope with no variables.
func NewScope(w *World) *Scope {
	s := w.newScope()
	s.World = w
	return s
}

// With gives a scope with one more variable.
func (s *Scope) With(name string, v Val) *Scope {
	inner := s.newScope()
	inner.World, inner.name, inner.val, inner.parent, inner.depth, inner.searching = s.World, name, v, s, s.depth, s.searching
	return inner
}

// In gives the same variables in another world.
func (s *Scope) In(w *World) *Scope {
	return &Scope{World: w, parent: s, depth: s.depth, searching: s.searching}
}

// Rebind changes the newest variable, which saves making a scope for each row of a long list.
func (s *Scope) Rebind(v Val) { s.val = v }

// Var gives a variable, or absent.
func (s *Scope) Var(name string) Val {
	for ; s != nil; s = s.parent {
		if s.name == name {
			return s.val
		}
	}
	return Val{}
}

func (s *Scope) state(past bool) State {
	if past {
		return s.Before
	}
	return s.State
}

// Resolve gives the record that v stands for, or nil.
func (s *Scope) Resolve(v Val) Record {
	switch {
	case v.Rec != nil:
		return v.Rec
	case v.To == nil || v.IsNil():
		return nil
	case v.To.By == nil:
		return s.state(v.Past).Record(v.To.Entity, v.V)
	}
	if found := s.Where(v.To.Entity, v.To.By, v.V, v.Past); len(found) > 0 {
		return found[0]
	}
	return nil
}

// Where gives the records whose field is v or holds v, in the order of their keys.
func (s *Scope) Where(e *Entity, f *Field, v value.V, past bool) []Record {
	if v.IsNil() || slices.Contains(s.searching, f) {
		return nil
	}
	if f.Index < 0 {
		s = s.In(s.World)
		s.searching = append(slices.Clip(s.searching), f)
	}
	if s.scans != nil && len(s.searching) == 1 && s.searching[0] == f && !f.Local() {
		return s.scanned(e, f, v, past)
	}
	state := s.state(past)
	var found []Record
	for _, key := range state.Candidates(e, f, v) {
		if r := state.Record(e, key); r != nil && Holds(s.Read(e, r, f, past).V, v) {
			found = append(found, r)
		}
	}
	return sortRecords(found)
}

func sortRecords(records []Record) []Record {
	slices.SortFunc(records, func(a, b Record) int { return value.Compare(a.Key(), b.Key()) })
	return slices.CompactFunc(records, func(a, b Record) bool { return a.Key().Equal(b.Key()) })
}

// Read gives a field of a record, stored or not.
func (s *Scope) Read(e *Entity, r Record, f *Field, past bool) Val {
	if f.Index >= 0 {
		return Val{V: r.Stored(f), To: f.To, Past: past}
	}
	self := Val{V: r.Key(), To: e.Self, Rec: r, Past: past}
	if len(f.Children) > 0 && f.To != nil {
		return s.children(self, f)
	}
	if f.computed == nil || s.depth >= maxDepth {
		return Val{}
	}
	world := s.World
	if past {
		world = &World{Schema: s.Schema, State: s.Before, Before: s.Before}
	}
	v := f.computed.Eval(&Scope{World: world, name: "record", val: self, depth: s.depth + 1, searching: s.searching})
	return Val{V: s.As(v, f.To), To: f.To, Past: past}
}

func (s *Scope) children(parent Val, f *Field) Val {
	var found []Record
	for _, name := range f.Children {
		if back := f.To.Entity.Field(name); back != nil {
			found = append(found, s.Where(f.To.Entity, back, s.As(parent, back.To), parent.Past)...)
		}
	}
	return recordList(f.To.Entity, sortRecords(found), parent.Past)
}

func recordList(e *Entity, records []Record, past bool) Val {
	keys := make([]value.V, len(records))
	for i, r := range records {
		keys[i] = r.Key()
	}
	return Val{V: value.List(keys...), To: e.Self, Past: past}
}

// As gives the value by which the link would lead to the record, or records, that v stands for.
func (s *Scope) As(v Val, link *Link) value.V {
	if link == nil || v.To == nil || v.To.By == link.By || v.To.Entity != link.Entity || v.IsNil() {
		return v.V
	}
	if v.IsList() {
		items := v.Each()
		for i := range items {
			items[i] = Plain(s.As(items[i], link))
		}
		return listOf(items).V
	}
	r := s.Resolve(v)
	switch {
	case r == nil:
		return value.Null()
	case link.By == nil:
		return r.Key()
	default:
		return s.Read(link.Entity, r, link.By, v.Past).V
	}
}

// Member gives a field of a record or a member of an object. On a list it gives that of every item.
// On null it gives null, so that an unset reference has unset fields.
func (s *Scope) Member(v Val, name string) Val {
	switch {
	case v.Rec == nil && v.IsList():
		var all []Val
		for _, item := range v.Each() {
			all = append(all, s.Member(item, name).Each()...)
		}
		return listOf(all)
	case v.Rec == nil && v.IsNil():
		return Plain(v.V)
	case v.To == nil:
		return Plain(v.Get(name))
	}
	r, f := s.Resolve(v), v.To.Entity.Field(name)
	if r == nil || f == nil {
		return Val{}
	}
	return s.Read(v.To.Entity, r, f, v.Past)
}

// Same is the language's ==. Null equals absent, and a scalar equals the text that spells it.
func Same(a, b value.V) bool {
	switch {
	case a.IsNil() || b.IsNil():
		return a.IsNil() && b.IsNil()
	case a.Kind() == b.Kind():
		return a.Equal(b)
	case a.IsScalar() && b.IsScalar():
		order, ok := Order(a, b)
		return ok && order == 0
	default:
		return false
	}
}

// Order compares two scalars, reading text as the kind of the other. It gives false if they don't compare.
func Order(a, b value.V) (int, bool) {
	a, b = like(a, b), like(b, a)
	return value.Compare(a, b), a.Kind() == b.Kind() && a.IsScalar()
}

func like(v, other value.V) value.V {
	if v.Kind() != value.KindText {
		return v
	}
	read, ok := v, false
	switch other.Kind() {
	case value.KindNumber:
		read, ok = value.Number(v.String())
	case value.KindTime:
		read, ok = value.ParseTime(v.String())
	case value.KindBool:
		read, ok = value.Bool(v.String() == "true"), v.String() == "true" || v.String() == "false"
	}
	if !ok {
		return v
	}
	return read
}

// Holds reports whether field is v, or is a list with v in it.
func Holds(field, v value.V) bool {
	if field.Kind() == value.KindList && slices.ContainsFunc(field.Items(), func(item value.V) bool { return Same(item, v) }) {
		return true
	}
	return Same(field, v)
}
