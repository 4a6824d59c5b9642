// Package twin is the engine of a copy: a model, tables and a call give an answer and changes. Inference
// tests its guesses here, replay proves them here, and agents work here. It does no I/O.
package twin

import (
	"errors"
	"maps"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Program is a checked model, ready to run. It is safe for concurrent use.
type Program struct {
	model      *schemas.Model
	isRecorded bool
	schema     *lang.Schema
	exprs      map[schemas.Expr]*lang.Expr
	views      map[string]*schemas.View
	operations []*operation
	callers    map[string]*schemas.Caller
	// lookups has, for each function rule, the result for the key of each list of inputs.
	lookups map[*schemas.Rule]map[string]value.V
	// counted has the fields, besides keys, that the model's series count in or are told apart by.
	counted map[*lang.Entity][]*lang.Field
	// scanOnly does without the indexes of lists, for tests to compare.
	scanOnly bool
}

type operation struct {
	*schemas.Operation
	route Route
	// keyed has the entity whose key each parameter of the path holds, and sent that of each member of the body.
	keyed, sent map[string]string
}

// ModelError is one fault in a model.
type ModelError struct {
	// Where names the part of the model, and Text is the expression or name at fault.
	Where, Text, Cause string
}

func (e *ModelError) Error() string { return e.Where + ": " + e.Cause }

// Compile checks a model and reports all its faults at once. The model must not change afterwards.
func Compile(model *schemas.Model) (*Program, error) {
	p := &Program{
		model:      model,
		isRecorded: model.Recorded(),
		schema:     lang.NewSchema(model.Entities),
		exprs:      map[schemas.Expr]*lang.Expr{},
		views:      map[string]*schemas.View{},
		callers:    map[string]*schemas.Caller{},
		lookups:    map[*schemas.Rule]map[string]value.V{},
	}
	for i := range model.Views {
		p.views[model.Views[i].Name] = &model.Views[i]
	}
	for i := range model.Callers {
		for _, credential := range model.Callers[i].Credentials {
			p.callers[credential] = &model.Callers[i]
		}
	}
	c := &checker{Program: p}
	c.checkModel()
	if len(c.faults) > 0 {
		return nil, errors.Join(c.faults...)
	}
	p.counted = p.schema.Counted(slices.Collect(maps.Values(p.exprs)))
	slices.SortStableFunc(p.operations, func(a, b *operation) int { return CompareRoutes(a.route, b.route) })
	return p, nil
}

// Schema gives the model's entities as expressions see them.
func (p *Program) Schema() *lang.Schema { return p.schema }

// recorded reports whether the model is of a real API, and not the standard one.
func (p *Program) recorded() bool { return p.isRecorded }

func (p *Program) eval(expr schemas.Expr, s *lang.Scope) lang.Val {
	if expr == "" {
		return lang.Val{}
	}
	return p.exprs[expr].Eval(s)
}

// holds treats a missing condition as true.
func (p *Program) holds(condition schemas.Expr, s *lang.Scope) bool {
	return condition == "" || p.eval(condition, s).IsTrue()
}

// operation gives nil if there is none with the route.
func (p *Program) operation(route string) *operation {
	if i := slices.IndexFunc(p.operations, func(op *operation) bool { return op.Route == route }); i >= 0 {
		return p.operations[i]
	}
	return nil
}

func (p *Program) match(r *schemas.Request) (*operation, value.V) {
	segments := Segments(r.Path)
	for _, op := range p.operations {
		if op.route.Method == r.Method {
			if params, ok := op.route.Match(segments); ok {
				return op, params
			}
		}
	}
	return nil, value.Absent()
}

// Match gives the route that would answer a request, or "". It also gives the entity whose key each
// segment of the path holds, by the segment's place in strings.Split(r.Path, "/").
func (p *Program) Match(r *schemas.Request) (route string, keyed map[int]string) {
	op, _ := p.match(r)
	if op == nil {
		return "", nil
	}
	keyed = map[int]string{}
	for i, segment := range op.route.Segments {
		if entity := op.keyed[segment.Param]; entity != "" {
			keyed[i+1] = entity
		}
	}
	return op.Route, keyed
}
