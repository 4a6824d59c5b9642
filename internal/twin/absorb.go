package twin

import (
	"slices"
	"time"

	"holdout/internal/table"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// absorb is render run backwards: it makes the state agree with a value that the template would build.
func (x *execution) absorb(t *schemas.Template, v value.V, s *lang.Scope, known facts) {
	for t.Else != nil && !x.holds(t.When, s) {
		t = t.Else
	}
	if v.IsAbsent() {
		if t.Empty != "omit" || x.partialRow || !x.holds(t.When, s) {
			return
		}
		v = value.Null()
	}
	switch {
	case t.View != "":
		x.absorbRecords(t, v, s, known)
	case t.Value != "":
		if owner, f := x.place(t.Value, s); f != nil {
			x.observe(owner, f, x.referredTo(f, t.By, v), t.Format)
		}
	case t.List != nil && len(t.List) == len(v.Items()):
		for i, item := range v.Items() {
			x.absorb(&t.List[i], item, s, known)
		}
	case v.Kind() == value.KindObject:
		for i := range t.Object {
			x.absorb(&t.Object[i].Template, v.Get(t.Object[i].Name), s, known)
		}
	}
}

// referredTo gives the reference to the records that show v in their field by.
func (x *execution) referredTo(f *lang.Field, by string, v value.V) value.V {
	if by == "" || f.To == nil || f.To.Entity.Field(by) == nil {
		return v
	}
	return x.scope.As(lang.Val{V: v, To: &lang.Link{Entity: f.To.Entity, By: f.To.Entity.Field(by)}}, f.To)
}

// place gives the record and field that an expression reads, if it does nothing else.
func (x *execution) place(expr schemas.Expr, s *lang.Scope) (lang.Val, *lang.Field) {
	variable, name, ok := x.exprs[expr].Place()
	owner := s.Var(variable)
	if !ok || owner.To == nil || variable == "caller" || variable == "parent" || s.Resolve(owner) == nil {
		return owner, nil
	}
	return owner, owner.To.Entity.Field(name)
}

func (x *execution) absorbRecords(t *schemas.Template, v value.V, s *lang.Scope, known facts) {
	view := x.views[t.View]
	e := x.schema.Entity(view.Entity)
	owner, f := x.place(t.Value, s)
	if f != nil && f.To != nil && f.To.Entity != e {
		f = nil
	}
	if f != nil && len(f.Children) == 1 {
		back := e.Field(f.Children[0])
		known = facts{{back, s.As(owner, back.To)}}
	}
	// An answer may show other records beside a list's rows.
	known = slices.DeleteFunc(slices.Clone(known), func(k fact) bool { return e.Field(k.field.Name) != k.field })
	var keys []value.V
	for _, item := range lang.Plain(v).Each() {
		key := item.V // a record may be shown by its key alone
		if !key.IsScalar() {
			key = x.absorbRecord(view, item.V, s, known)
		}
		if !key.IsAbsent() {
			keys = append(keys, key)
		}
	}
	switch {
	case f == nil || len(keys) < len(lang.Plain(v).Each()):
	case len(f.Children) > 0:
		for _, child := range s.Member(owner, f.Name).Each() {
			if r := s.Resolve(child); r != nil && !slices.ContainsFunc(keys, child.Equal) {
				x.remove(e, r, value.Absent())
			}
		}
	case v.Kind() == value.KindList || v.IsNil() && f.Type == schemas.TypeJSON:
		x.observe(owner, f, s.As(lang.Val{V: value.List(keys...), To: e.Self}, f.To), "")
	case len(keys) == 1:
		x.observe(owner, f, s.As(lang.Val{V: keys[0], To: e.Self}, f.To), "")
	case v.IsNil():
		x.observe(owner, f, value.Null(), "")
	}
}

// absorbRecord gives the key of the record that an object shows, or absent if it doesn't tell.
func (x *execution) absorbRecord(view *schemas.View, object value.V, s *lang.Scope, known facts) value.V {
	e := x.schema.Entity(view.Entity)
	key := e.KeyOf(func(f *lang.Field) value.V {
		if i := slices.IndexFunc(known, func(k fact) bool { return k.field == f }); i >= 0 {
			return known[i].value
		}
		v, _ := table.Convert(x.shown(view.Object, object, f), f.Type)
		return v
	})
	if key.IsAbsent() {
		return key
	}
	x.vacate(e, key, known)
	if version := x.tx.entry(e, key); s.State.Record(e, key) == nil || version != nil && version.guessed {
		version = draft(e, s.State.Record(e, key))
		version.guessed = false
		setKey(e, version, key)
		x.tx.put(e, version)
	}
	record := lang.Val{V: key, To: e.Self}
	for _, k := range known {
		x.observe(record, k.field, k.value, "")
	}
	s = s.With("parent", s.Var("record")).With("record", record)
	for i := range view.Object {
		x.absorb(&view.Object[i].Template, object.Get(view.Object[i].Name), s, nil)
	}
	return key
}

// vacate frees a key that the copy guessed for a child of another parent. That child's later siblings
// move too, so that they keep their order.
func (x *execution) vacate(e *lang.Entity, key value.V, known facts) {
	squatter := x.tx.entry(e, key)
	if squatter == nil || squatter.gone || !squatter.guessed || len(e.KeyFields) != 1 || e.KeyFields[0].Type != schemas.TypeInteger {
		return
	}
	for _, k := range known {
		parent := k.field
		if lang.Same(squatter.Stored(parent), k.value) {
			continue
		}
		for _, r := range x.scope.Where(e, parent, squatter.Stored(parent), false) {
			if sibling, ok := r.(*entry); ok && sibling.guessed && value.Compare(sibling.ID, key) >= 0 {
				moved := draft(e, sibling)
				setKey(e, moved, value.Int(x.tx.Highest(lang.Series{Entity: e, Field: e.KeyFields[0]}, value.Absent())+1))
				x.remove(e, sibling, value.Absent())
				x.tx.put(e, moved)
			}
		}
	}
}

// observe stores what an answer showed of a field.
func (x *execution) observe(owner lang.Val, f *lang.Field, v value.V, format string) {
	e := owner.To.Entity
	r := x.scope.Resolve(owner)
	if f.Index < 0 || r == nil || f.To != nil && slices.ContainsFunc(append(slices.Clip(v.Items()), v), func(v value.V) bool { return v.Kind() == value.KindObject }) {
		return
	}
	have := r.Stored(f)
	if f.Type == schemas.TypeTime {
		if t, ok := lang.ParseTime(v, format); ok {
			v = reconcile(have, t, lang.Resolution(format))
		}
	}
	if v.IsNil() && have.Kind() == value.KindList && len(have.Items()) == 0 {
		return
	}
	if v, _ = table.Convert(v, f.Type); !have.Equal(v) && !slices.Contains(e.KeyFields, f) {
		version := draft(e, r)
		version.Values[f.Index] = v
		x.tx.put(e, version)
	}
}

// stampSlack is how many microseconds a stamp of the copy may be from the real one.
const stampSlack = 3_000_000

// reconcile moves a time that the copy stamped into the step of time that the real system showed. The
// part that isn't shown keeps the order of the writes, by which lists are sorted.
func reconcile(have, shown value.V, resolution time.Duration) value.V {
	if have.Kind() != value.KindTime || shown.Kind() != value.KindTime {
		return shown
	}
	const slack, margin = stampSlack, 1000
	step, off := resolution.Microseconds(), have.Micros()-shown.Micros()
	switch {
	case off >= 0 && off < step:
		return have
	case resolution != time.Second || off < -slack || off >= step+slack || have.Micros()%step == 0:
		return shown
	case off < 0:
		return value.Micros(shown.Micros() + margin + off*margin/slack)
	default:
		return value.Micros(shown.Micros() + step - margin + (off-step)*margin/slack)
	}
}
