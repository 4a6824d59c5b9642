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
		if target.To == nil && !target.IsNil() {
			return uncovered("the model writes to %s, which is no record", step.Update+step.Delete+step.Merge)
		}
		r := s.Resolve(lang.Val{V: target.V, To: target.To})
		var stop *stop
		switch {
		case r == nil:
		case step.Update != "":
			_, stop = x.write(target.To.Entity, r, step, given, s)
		case step.Merge != "":
			stop = x.merge(target.To.Entity, r, s.As(x.eval(step.Into, s), target.To.Entity.Self))
		default:
			x.remove(target.To.Entity, r, value.Absent())
		}
		if stop != nil {
			return stop
		}
	}
	return nil
}

func (x *execution) merge(e *lang.Entity, r lang.Record, into value.V) *stop {
	into = typedKey(e, into)
	x.remove(e, r, into)
	// Asked afterwards, since the survivor may be the record itself or go with it.
	if !x.learning && x.tx.overlay.Record(e, into) == nil {
		return x.unknown("a merge needs another record to survive it")
	}
	return nil
}

// remove deletes a record, and those that the model deletes along with it.
func (x *execution) remove(e *lang.Entity, r lang.Record, mergedInto value.V) {
	type dependent struct {
		entity *lang.Entity
		key    value.V
	}
	var dependents []dependent
	for _, other := range x.schema.Entities {
		for i := range other.Fields {
			if spec := &other.Fields[i]; spec.Cascade && spec.Ref == e.Name {
				f := other.Field(spec.Name)
				for _, child := range x.scope.Where(other, f, x.scope.As(lang.Of(e, r), f.To), false) {
					dependents = append(dependents, dependent{other, child.Key()})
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
	if r == nil && x.revives(e, version.ID, given) {
		return nil, &stop{status: http.StatusConflict, message: "the key " + version.ID.String() + " is that of a record that was deleted or merged"}
	}
	version.guessed = version.guessed || r == nil && x.learning && !isReal
	x.tx.put(e, version)
	return version, nil
}

// revives reports whether a caller chose the key of a record that it has merged, or deleted from the base.
// The changes would then show an edit, and not the loss.
func (x *execution) revives(e *lang.Entity, key, given value.V) bool {
	former := x.tx.entry(e, key)
	if former == nil || x.learning || x.recorded() || given.Get(e.Key[0]).IsNil() {
		return false
	}
	return !former.mergedInto.IsAbsent() || x.tx.base.Record(e, key) != nil
}

// addressable reports whether a path can name a value.
func addressable(v value.V) bool { return v.IsScalar() && v.String() != "" }

func (x *execution) settleKey(e *lang.Entity, version *entry, created bool) *stop {
	key := e.KeyOf(version.Stored)
	switch {
	case !created && !key.Equal(version.ID):
		return x.unknown("the key of a record can't change")
	case key.IsAbsent(), created && !x.recorded() && slices.ContainsFunc(e.KeyFields, func(f *lang.Field) bool { return !addressable(version.Stored(f)) }):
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
	if given.IsAbsent() {
		return nil
	}
	if given.Kind() != value.KindObject {
		return x.unknown("the fields of %s must be a JSON object", e.Name)
	}
	for i := 0; created && i < len(e.Stored); i++ {
		if !e.StoredFields[i].Optional {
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
