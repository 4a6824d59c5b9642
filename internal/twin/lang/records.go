package lang

import (
	"slices"

	"holdout/schemas"
	"holdout/schemas/value"
)

// eachOrOne applies find to v, or to each item if v is a list. What isn't found is null.
func eachOrOne(e *Entity, v Val, find func(Val) Record) Val {
	one := func(v Val) Val {
		if v.IsAbsent() {
			return Val{}
		}
		if r := find(v); r != nil {
			return Val{V: r.Key(), To: e.Self}
		}
		return Val{V: value.Null(), To: e.Self}
	}
	if !v.IsList() {
		return one(v)
	}
	items := v.Each()
	for i := range items {
		items[i] = one(items[i])
	}
	return listOf(items)
}

func get(s *Scope, a []Val) Val {
	e := s.Schema.Entity(a[0].String())
	if e == nil {
		return Val{}
	}
	return eachOrOne(e, Val{V: s.As(a[1], e.Self), To: e.Self}, s.Resolve)
}

// matching gives the records of an entity for which each pair of field name and value holds.
func matching(s *Scope, e *Entity, pairs []Val) []Record {
	var found []Record
	for i := 0; i+1 < len(pairs); i += 2 {
		f := e.Field(pairs[i].String())
		if f == nil {
			return nil
		}
		want := s.As(pairs[i+1], f.To)
		if i == 0 {
			found = s.Where(e, f, want, false)
			continue
		}
		found = slices.DeleteFunc(found, func(r Record) bool { return !Holds(s.Read(e, r, f, false).V, want) })
	}
	return found
}

func lookup(s *Scope, a []Val) Val {
	e := s.Schema.Entity(a[0].String())
	if e == nil {
		return Val{}
	}
	return eachOrOne(e, a[2], func(v Val) Record {
		if found := matching(s, e, append([]Val{a[1], v}, a[3:]...)); len(found) > 0 {
			return found[0]
		}
		return nil
	})
}

func where(s *Scope, a []Val) Val {
	e := s.Schema.Entity(a[0].String())
	if e == nil {
		return Val{}
	}
	return recordList(e, matching(s, e, a[1:]), false)
}

func records(s *Scope, a []Val) Val {
	e := s.Schema.Entity(a[0].String())
	if e == nil {
		return Val{}
	}
	return recordList(e, s.State.Records(e), false)
}

// exists holds for a record that is there, and for a list whose records all are.
func exists(s *Scope, a []Val) Val {
	if !a[0].IsList() {
		return truth(s.Resolve(a[0]) != nil)
	}
	return truth(!slices.ContainsFunc(a[0].Each(), func(item Val) bool { return s.Resolve(item) == nil }))
}

func fields(s *Scope, a []Val) Val {
	r := s.Resolve(a[0])
	if r == nil {
		return Plain(value.Null())
	}
	e := a[0].To.Entity
	items := make([]value.V, len(e.Shown))
	for i, f := range e.shown {
		if f.Index >= 0 {
			items[i] = r.Stored(f)
		} else {
			items[i] = s.Read(e, r, f, a[0].Past).V
		}
	}
	return Plain(value.Object(e.Shown, items))
}

func before(_ *Scope, a []Val) Val { return Val{V: a[0].V, To: a[0].To, Past: true} }

// changed is changed("field") of `record`, changed(record, "field") or with a list of fields for any
// of them, or changed(record) for any field that people set.
func changed(s *Scope, a []Val) Val {
	var old Record
	if len(a) == 1 && a[0].To == nil {
		// A call may write a record twice, and a rule must count each change once.
		a, old = []Val{s.Var("record"), a[0]}, s.Var("old").Rec
	}
	if a[0].To == nil {
		return truth(false)
	}
	now, then := Val{V: a[0].V, To: a[0].To, Rec: a[0].Rec}, before(s, a)
	then.Rec = old
	now.Rec, then.Rec = s.Resolve(now), s.Resolve(then)
	differs := func(name string) bool { return !Same(s.Member(now, name).V, s.Member(then, name).V) }
	if len(a) == 2 && a[1].IsScalar() {
		return truth(differs(a[1].String()))
	}
	if len(a) == 2 {
		return truth(slices.ContainsFunc(a[1].Each(), func(name Val) bool { return differs(name.String()) }))
	}
	e := a[0].To.Entity
	return truth(slices.ContainsFunc(e.StoredFields, func(f *Field) bool { return f.Role == schemas.RoleWritable && differs(f.Name) }))
}
