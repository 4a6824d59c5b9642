package twin

import (
	"net/http"
	"slices"

	"holdout/internal/table"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

func (x *execution) step(step *schemas.Step) *stop {
	for _, s := range x.repeat(step.Each, x.scope) {
		if !x.holds(step.When, s) {
			continue
		}
		if stop := x.act(step, s); stop != nil && !x.learning {
			return stop
		}
	}
	return nil
}

func (x *execution) act(step *schemas.Step, s *lang.Scope) *stop {
	given := x.eval(step.From, s).V
	if step.Create != "" {
		e := x.schema.Entity(step.Create)
		version, stop := x.write(e, nil, step, given, s)
		if stop == nil && step.As != "" {
			x.scope = x.scope.With(step.As, lang.Val{V: version.ID, To: e.Self})
		}
		return stop
	}
	for _, target := range x.eval(step.Update+step.Delete+step.Merge, s).Each() { // only one is set
		r := s.Resolve(lang.Val{V: target.V, To: target.To})
		if r == nil {
			continue
		}
		e := target.To.Entity
		if step.Update == "" {
			x.remove(e, r, s.As(x.eval(step.Into, s), e.Self))
		} else if _, stop := x.write(e, r, step, given, s); stop != nil {
			return stop
		}
	}
	return nil
}

// remove deletes a record, and those that the model deletes along with it.
func (x *execution) remove(e *lang.Entity, r lang.Record, mergedInto value.V) {
	var dependents []touch
	for _, other := range x.schema.Entities {
		for i := range other.Fields {
			if spec := &other.Fields[i]; spec.Cascade && spec.Ref == e.Name {
				f := other.Field(spec.Name)
				for _, child := range x.scope.Where(other, f, x.scope.As(lang.Of(e, r), f.To), false) {
					dependents = append(dependents, touch{other, child.Key()})
				}
			}
		}
	}
	version := draft(e, r)
	version.gone, version.mergedInto = true, mergedInto
	x.tx.put(e, version)
	for _, dependent := range dependents {
		if child := x.tx.overlay.Record(dependent.entity, dependent.key); child != nil {
			x.remove(dependent.entity, child, value.Absent())
		}
	}
}

// write updates r, or creates a record if r is nil: first the given fields, then the step's, then the rules.
func (x *execution) write(e *lang.Entity, r lang.Record, step *schemas.Step, given value.V, s *lang.Scope) (*entry, *stop) {
	version := draft(e, r)
	old := lang.Val{V: version.ID, To: e.Self, Rec: r, Past: true}
	if r != nil {
		x.tx.put(e, version) // so that other variables for this record see it change
	}
	s = s.With("old", old).With("record", lang.Val{V: version.ID, To: e.Self, Rec: version})
	if stop := x.assignGiven(e, version, given, r == nil); stop != nil {
		return nil, stop
	}
	realKey, isReal := x.realKeys[step.As]
	for i := range step.Set {
		f := e.Field(step.Set[i].Name)
		if f == nil || f.Index < 0 {
			return nil, uncovered("the model sets %s, which %s doesn't store", step.Set[i].Name, e.Name)
		}
		v := x.render(&step.Set[i].Template, s, 0)
		if r == nil && !f.Optional && v.IsAbsent() && version.Stored(f).IsAbsent() {
			v.V = value.Null()
		}
		if stop := x.assign(version, f, v); stop != nil {
			return nil, stop
		}
		if isReal {
			setKey(e, version, realKey)
		}
		s.Rebind(lang.Val{V: e.KeyOf(version.Stored), To: e.Self, Rec: version})
	}
	if isReal {
		setKey(e, version, realKey)
	}
	if stop := x.applyRules(e, version, r, given, s); stop != nil {
		return nil, stop
	}
	if stop := x.settleKey(e, version, r == nil); stop != nil {
		return nil, stop
	}
	version.guessed = version.guessed || r == nil && x.learning && !isReal
	x.tx.put(e, version)
	return version, nil
}

func (x *execution) settleKey(e *lang.Entity, version *entry, created bool) *stop {
	key := e.KeyOf(version.Stored)
	switch {
	case !created && !key.Equal(version.ID):
		return x.unknown("the key of a record can't change")
	case key.IsAbsent():
		return x.unknown("a new record of %s needs its key, %v", e.Name, e.Key)
	case created && !x.learning && x.tx.overlay.Record(e, key) != nil:
		if x.recorded() {
			return uncovered("a record of %s already has the key %s", e.Name, key)
		}
		return &stop{status: http.StatusConflict, message: "a record with the key " + key.String() + " exists"}
	}
	version.ID = key
	return nil
}

// assign stores what the model computed. A value that the real system was never seen to take is uncovered.
func (x *execution) assign(version *entry, f *lang.Field, v lang.Val) *stop {
	if v.IsAbsent() {
		return nil
	}
	stored, ok := table.Convert(x.scope.As(v, f.To), f.Type)
	if f.Type == schemas.TypeJSON && v.Kind() == value.KindTime {
		stored, ok = value.Text(v.String()), true
	}
	if !ok && !x.learning {
		return uncovered("%s is not known to take the value %s", f.Name, v.AppendJSON(nil))
	}
	if f.To != nil && !x.learning && !f.To.Entity.Partial && !stored.Equal(version.Values[f.Index]) {
		dangles := func(item lang.Val) bool {
			return !lang.Holds(version.Values[f.Index], item.V) && x.scope.Resolve(item) == nil
		}
		if slices.ContainsFunc(lang.Val{V: stored, To: f.To}.Each(), dangles) {
			return uncovered("what happens when %s names a record that doesn't exist is not known", f.Name)
		}
	}
	version.Values[f.Index] = stored
	return nil
}

// assignGiven stores the fields that a caller of the standard API sent. Those that the system sets are
// checked after the rules.
func (x *execution) assignGiven(e *lang.Entity, version *entry, given value.V, created bool) *stop {
	if created && !given.IsAbsent() {
		for i := range version.Values {
			version.Values[i] = value.Null()
		}
	}
	for name, v := range given.Members {
		f := e.Field(name)
		if f == nil {
			return invalid("%s has no field %q", e.Name, name)
		}
		stored, ok := strictly(v, f.Type)
		if !ok {
			return invalid("%q must be of the type %s, and %.80s is not", name, f.Type, v.AppendJSON(nil))
		}
		if e.Writable(f.Field) || created && slices.Contains(e.KeyFields, f) {
			version.Values[f.Index] = stored
		}
	}
	return nil
}

// strictly converts only what JSON has no better way to say.
func strictly(v value.V, kind schemas.Type) (value.V, bool) {
	if kind == schemas.TypeTime || kind == schemas.TypeInteger && v.Kind() == value.KindNumber {
		return table.Convert(v, kind)
	}
	return v, table.Fits(v, kind)
}
