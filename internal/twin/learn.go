package twin

import (
	"net/http"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Learn takes in an event of the real system: a row of one of the model's imports, or a call. A call that
// succeeded is carried out, and then every record is made to agree with what the real answer shows.
func (c *Copy) Learn(event *schemas.Event) []schemas.Change {
	c.mu.Lock()
	defer c.mu.Unlock()
	if event.Call == nil {
		x := c.begin(value.Micros(event.Time))
		x.learning = true
		x.learnRow(event)
		return x.commit()
	}
	request, response := &event.Call.Request, &event.Call.Response
	x := c.begin(c.clock(request, value.Micros(event.Time).Time().Add(event.Call.Took/2)))
	x.learning = true
	op := x.enter(request)
	if op == nil || response.Status >= http.StatusMultipleChoices {
		return nil
	}
	if op.Answer.Body != nil && len(op.Do) > 0 {
		x.realKeys = map[string]value.V{}
		for _, sighting := range x.sightings(nil, op.Answer.Body, response.Body, "") {
			x.realKeys[string(sighting.shownBy)] = sighting.Key
		}
	}
	x.locateCreated(op, response)
	for i := range op.Do {
		x.step(&op.Do[i])
	}
	if op.Answer.Body != nil && !response.Raw && request.Method != http.MethodDelete {
		x.absorb(op.Answer.Body, response.Body, x.scope, x.listFacts(op.List))
	}
	if op.List != nil && op.List.From != "" && op.Answer.Body != nil {
		x.absorbMembers(op.List, x.sightings(nil, op.Answer.Body, response.Body, ""))
	}
	return x.commit()
}

// absorbMembers adds a page's rows to the stored list that they come from. A page can't show who has left.
func (x *execution) absorbMembers(list *schemas.List, sightings []Sighting) {
	owner, f := x.place(list.From, x.scope)
	if f == nil || f.Index < 0 {
		return
	}
	members := slices.Clone(x.scope.Member(owner, f.Name).Items())
	for _, sighting := range sightings {
		if sighting.shownBy == "rows" && !slices.ContainsFunc(members, sighting.Key.Equal) {
			members = append(members, sighting.Key)
		}
	}
	x.observe(owner, f, value.List(members...), "")
}

func (x *execution) learnRow(event *schemas.Event) {
	i := slices.IndexFunc(x.model.Imports, func(source schemas.Import) bool { return source.Source == event.Source.Entity })
	if i < 0 {
		return
	}
	view := x.views[x.model.Imports[i].View]
	e := x.schema.Entity(view.Entity)
	if event.Op == schemas.RowDelete {
		if r := x.scope.State.Record(e, event.Key); r != nil {
			x.remove(e, r, value.Absent())
		}
		return
	}
	x.partialRow = event.Op == schemas.RowPartial
	x.absorbRecord(view, event.Fields, x.scope, nil)
}

// facts are fields of a record that its place in an answer implies.
type facts []fact

type fact struct {
	field *lang.Field
	value value.V
}

// listFacts gives what holds for every row of a list, such as its parent.
func (x *execution) listFacts(list *schemas.List) facts {
	if list == nil {
		return nil
	}
	var known facts
	for _, test := range list.Where {
		if test.Op != schemas.OpEquals || test.Not || test.When != "" || len(test.Fields) != 1 {
			continue
		}
		variable, name, _ := x.exprs[test.Fields[0]].Place()
		f := x.schema.Entity(list.Entity).Field(name)
		if want := x.eval(test.Value, x.scope); variable == "item" && f != nil && f.Index >= 0 && f.Type != schemas.TypeJSON && !want.IsNil() && !want.IsList() {
			known = append(known, fact{f, x.scope.As(want, f.To)})
		}
	}
	return known
}
