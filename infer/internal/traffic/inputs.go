package traffic

import (
	"maps"
	"slices"
	"strings"

	"holdout/infer/internal/words"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// input is a value in the bodies of a route's requests.
type input struct {
	// name is its dotted path, in the form that a field's name has.
	name string
	expr schemas.Expr
	// isParam marks a member of the body that is no mere envelope and stands in no list.
	isParam bool
	// values are those that calls sent, whether or not they succeeded.
	values []value.V
	// slots, on a list whose items are told apart by slotKey, are the keys seen.
	slotKey string
	slots   []value.V
}

func (in *input) isList() bool {
	return slices.ContainsFunc(in.values, func(v value.V) bool { return v.Kind() == value.KindList })
}

// likeness says how far the input is named like a field, whatever envelope it stands in.
func (in *input) likeness(f *field) float64 {
	best, name := 0.0, in.name
	for more := true; more; _, name, more = strings.Cut(name, ".") {
		best = max(best, words.Likeness(name, f.Name), words.Likeness(name, f.plainName()))
	}
	return best
}

// findInputs lists what the route's requests hold.
func (r *route) findInputs() {
	var bodies []value.V
	for _, c := range r.calls {
		if !c.Request.Body.IsAbsent() {
			bodies = append(bodies, c.Request.Body)
		}
	}
	if len(bodies) > 0 && !r.searches {
		r.addInputs(&input{expr: "body", values: bodies}, true)
	}
}

// addInputs adds an input and those inside it. Members are parameters of their own until a list is met.
func (r *route) addInputs(in *input, isParam bool) {
	var objects []placed
	for _, v := range in.values {
		holder := &sight{}
		for _, item := range flatten([]value.V{v}) {
			if item.Kind() == value.KindObject {
				objects = append(objects, placed{item, holder})
			}
		}
	}
	names, _ := namesOf(objects)
	onlyObjects := share(in.values, func(v value.V) bool { return v.Kind() == value.KindObject }) == 1
	if len(names) > maxPlainMembers || len(names) == 0 && in.name != "" {
		names, onlyObjects = nil, false
	}
	in.isParam = isParam && !onlyObjects
	r.inputs = append(r.inputs, in)
	if in.isList() && r.addSlots(in, objects, names) {
		return
	}
	for _, name := range names {
		inner := &input{name: strings.TrimPrefix(in.name+"."+name, "."), expr: lang.Dot(in.expr, name)}
		for _, v := range in.values {
			if member := memberOf(v, name); !member.IsAbsent() {
				inner.values = append(inner.values, member)
			}
		}
		r.addInputs(inner, isParam && !in.isList())
	}
}

func memberOf(v value.V, name string) value.V {
	if v.Kind() != value.KindList {
		return v.Get(name)
	}
	var all []value.V
	for _, item := range v.Items() {
		all = append(all, item.Get(name))
	}
	return value.List(flatten(all)...)
}

// addSlots makes an input of each slot of a list such as [{id: 1, value: ...}].
func (r *route) addSlots(in *input, objects []placed, names []string) bool {
	if len(names) < 2 {
		return false
	}
	for _, key := range slices.Concat(idNames, []string{"key", "name"}) {
		firsts := firstOfEach(objects, key, maxSlots+1)
		if len(firsts) == 0 || len(firsts) > maxSlots || len(objects) < 2*len(firsts) || !isKey(objects, key, true) {
			continue
		}
		in.slotKey = key
		for _, first := range firsts {
			id := first.Get(key)
			in.slots = append(in.slots, id)
			slot := &input{name: in.name + "." + id.Key()}
			slot.expr = lang.Call("slot", in.expr, lang.Quote(key), lang.Literal(id))
			for _, object := range objects {
				if object.Get(key).Equal(id) {
					slot.values = append(slot.values, object.With(key, value.Absent()))
				}
			}
			r.addInputs(slot, false)
		}
		return true
	}
	return false
}

// bodyParams lists the members that the route's bodies are known to have, with the kinds seen.
func (r *route) bodyParams() []schemas.Param {
	var params []schemas.Param
	for _, in := range r.inputs {
		if !in.isParam {
			continue
		}
		kinds := map[string]bool{}
		for _, v := range in.values {
			kinds[v.Kind().String()] = true
		}
		params = append(params, schemas.Param{Name: in.name, Kinds: slices.Sorted(maps.Keys(kinds))})
	}
	return params
}

// markInputs notes the fields that some request has a namesake of.
func (l *learner) markInputs() {
	for _, r := range l.routes {
		for _, b := range r.subjects() {
			for _, f := range b.entity.fields {
				f.input = f.input || slices.ContainsFunc(r.inputs, func(in *input) bool { return in.likeness(f) == 1 && in.isList() == f.many })
			}
		}
	}
}

// subjects are the records that a route names or makes, the one that it is about last.
func (r *route) subjects() []*binding {
	if n := len(r.bindings); r.item != nil {
		return append(slices.Clone(r.bindings[:n-2]), r.item, r.bindings[n-2])
	}
	if r.created == nil {
		return r.bindings
	}
	return append(slices.Clone(r.bindings), r.created)
}
