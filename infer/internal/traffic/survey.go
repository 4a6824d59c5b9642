package traffic

import (
	"net/http"
	"slices"
	"strconv"

	"holdout/infer/internal/explain"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

// call is one recorded request with its answer.
type call struct {
	*schemas.Call
	// at is its place among all events.
	at          int
	start       int64
	route       *route
	path, query value.V
	caller      *schemas.Caller
	// shown has the records of the answer that stand outside any other record, by the member that holds them.
	shown map[*member][]*sight
	// made is the record that it created.
	made *record
}

func (c *call) succeeded() bool { return c.Response.Status < http.StatusMultipleChoices }

// now is the copy's clock for the call.
func (c *call) now() int64 { return c.start + c.Took.Microseconds()/2 }

// during reports whether a time, shown in steps of so many microseconds, may fall within the call.
func (c *call) during(t, step, slack int64) bool {
	return t+step > c.start-slack && t <= c.start+c.Took.Microseconds()+slack
}

// route is the calls of one operation, and what has been learned of it.
type route struct {
	twin.Route
	name  string
	calls []*call
	// good are the calls that succeeded.
	good     []*call
	envelope *shape
	bindings []*binding
	inputs   []*input
	// rows and single are the members of the answer that hold a list of records, and one record.
	rows, single *member
	// source is the field, of the last binding's record, that holds the rows; scope ties them to a binding otherwise.
	source *field
	// created is the record that the route makes, if any.
	created *binding
	// item is the last binding, if the route adds it to or removes it from a list of the one before.
	item *binding
	op   schemas.Operation
	// deletion is set if the route deletes the record of its last binding.
	deletion bool
	merge    *merge
	// searches marks a POST that only reads.
	searches bool
	// sets has what its steps give to fields.
	sets map[*field]schemas.Expr
	// cursor is the parameter that goes on from an earlier page, if any.
	cursor string

	// These are worked out when first needed.
	resolvers   []resolver
	namesakesOf map[*field][]*input
	successes   *explain.Examples
}

func (r *route) deletes() bool { return r.deletion }

// wrapped gives the answer's body as the one member, with no name, of an object.
func (c *call) wrapped() value.V { return value.Object([]string{""}, []value.V{c.Response.Body}) }

func (r *route) writes() bool { return isWrite(r.Method) && !r.searches }

func isWrite(method string) bool {
	return method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
}

// binding is a variable for a record.
type binding struct {
	name   string
	entity *entity
	expr   schemas.Expr
	// param holds the value of field. If that isn't unique, the field within points at the record of parent.
	param         string
	field, within *field
	parent        *binding
	index         map[string][]*record
}

// entity is a kind of record.
type entity struct {
	name    string
	key     *field
	fields  []*field
	shapes  []*shape
	records []*record
	byKey   map[string]*record
	// exported entities have every record known from the start.
	exported bool
	// appears is set if records came to be that no call asked for.
	appears bool
	// owner is the field that points at the record that this one is a part of.
	owner                               *field
	partial, unforeseeable, bookkeeping bool
}

func (e *entity) field(name string) *field {
	if i := slices.IndexFunc(e.fields, func(f *field) bool { return f.Name == name }); i >= 0 {
		return e.fields[i]
	}
	return nil
}

func (e *entity) addField(name string) *field {
	f := &field{Field: schemas.Field{Name: unique(name, func(s string) bool { return e.field(s) != nil })}, entity: e}
	e.fields = append(e.fields, f)
	return f
}

// record is everything seen of one record.
type record struct {
	key value.V
	// sample has the first value seen of each member.
	sample value.V
	sights []*sight
	// writes are the calls that may have changed it.
	writes []*call
	// spread are those of them that were about a linked record.
	spread []*call
	// asked is set if a call asked for it to be made.
	asked bool
	// implied has the values of fields that no answer shows.
	implied map[*field]value.V
}

// first gives the first value seen of a field.
func (r *record) first(f *field) value.V {
	for _, s := range r.sights {
		if v := s.value(f); !v.IsAbsent() {
			return v
		}
	}
	return r.implied[f]
}

// field is a field of an entity.
type field struct {
	schemas.Field
	entity  *entity
	members []*member
	// faithful are those of the members that show it as it is stored.
	faithful []*member
	target   *entity
	// byIndex finds the target of a reference that goes by another field than the key.
	byIndex map[string]*record
	many    bool
	// format is how times are written, also where they can't be stored as times.
	format string
	// mutable fields were seen to change; input fields have a namesake in some request; implied ones are never shown.
	mutable, input, implied bool
	orders                  []func(schemas.Expr) schemas.Expr
	// unexplained fields are wrong in new records, so nothing else should rest on them.
	unexplained bool
	telling     *bool
}

// shape is one way in which records of an entity are shown, or with no entity, a route's answer.
type shape struct {
	name    string
	entity  *entity
	keyName string
	sights  []*sight
	members []*member
	// faithful has the member that shows each field as it is stored.
	faithful map[*field]*member
	// outer holds this shape inside another record.
	outer *member
	// source is the name under which the rows were ingested, if they are rows.
	source string
}

// sight is one object of a shape.
type sight struct {
	at int
	// moment is shared by sights that show the same instant.
	moment int
	call   *call
	object value.V
	shape  *shape
	record *record
	parent *sight
}

// value gives a field as it would be stored, or absent if the sight doesn't tell.
func (s *sight) value(f *field) value.V {
	if m := s.shape.faithful[f]; m != nil {
		return m.stored(s.object)
	}
	return value.Absent()
}

type memberKind int

const (
	leafMember   memberKind = iota
	objectMember            // a plain object, whose members become fields with dotted names
	slotsMember             // a list with a fixed place for each of a few names, such as custom fields
	labelMember             // a member of a slot that is always the same
	recordMember            // a record or a list of records
)

// member is one member of the objects of a shape.
type member struct {
	name  string
	shape *shape
	outer *member
	kind  memberKind
	inner []*member
	// slotKey tells the items of a slotsMember apart; with none, their places do.
	slotKey string
	nested  *shape
	many    bool
	// projects is set if it may show some fields of a record without the key.
	projects bool

	field *field
	// by is the field by which a leaf names a record, and byValue finds the key from it.
	by       *field
	byValue  map[string]value.V
	format   string
	distinct []value.V
	// showsNull and showsEmpty say whether null and [] were seen; omits that a missing member means unset.
	showsNull, showsEmpty, omits bool
	// optional means that a record without it differs from one in which it is unset.
	optional bool
}

// raw gives the member's value in an object of its shape.
func (m *member) raw(object value.V) value.V {
	if m.outer == nil {
		return object.Get(m.name)
	}
	holder := m.outer.raw(object)
	if m.outer.kind != slotsMember {
		return holder.Get(m.name)
	}
	for i, item := range holder.Items() {
		if m.outer.slotKey == "" && strconv.Itoa(i) == m.name || m.outer.slotKey != "" && item.Get(m.outer.slotKey).Key() == m.name {
			return item
		}
	}
	return value.Absent()
}

func (m *member) path() string {
	if m.outer == nil {
		return m.name
	}
	return m.outer.path() + "." + m.name
}

// leaves yields the members that hold a value or records, at any depth of plain objects.
func leaves(members []*member) []*member {
	var found []*member
	for _, m := range members {
		if m.kind == objectMember || m.kind == slotsMember {
			found = append(found, leaves(m.inner)...)
		} else if m.kind != labelMember {
			found = append(found, m)
		}
	}
	return found
}
