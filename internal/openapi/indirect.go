package openapi

import (
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"holdout/schemas"
)

// resolved gives an operation as a client meets it: one that forwards does and answers what the other does.
func (b *builder) resolved(op *schemas.Operation) *schemas.Operation {
	if op.Forward == nil {
		return op
	}
	at := slices.IndexFunc(b.model.Operations, func(other schemas.Operation) bool { return other.Route == op.Forward.To })
	whole := b.model.Operations[at] // a model that compiles has it
	whole.Route, whole.Forward, whole.Let = op.Route, op.Forward, slices.Concat(op.Let, whole.Let)
	if op.Forward.Query != "" {
		whole.Query = op.Query
	}
	readsBody := strings.Contains(string(op.Forward.Path+op.Forward.Query+op.Forward.Body), "body")
	switch {
	case len(op.Body) == 0 && readsBody:
		whole.Body = []schemas.Param{{Kinds: []string{"object", "list"}}}
	case len(op.Body) > 0 || op.Forward.Body != "":
		whole.Body = op.Body
	}
	return &whole
}

// ownQuery reports whether a client's query reaches the operation's list.
func ownQuery(op *schemas.Operation) bool { return op.Forward == nil || op.Forward.Query == "" }

// foldClauses describes the clauses of a parameter that holds a query in that parameter: they are none of their own.
func (p *parameters) foldClauses(name string) {
	var clauses []string
	p.list = slices.DeleteFunc(p.list, func(ref *openapi3.ParameterRef) bool {
		clause, within := strings.CutPrefix(ref.Value.Name, name+" ")
		if within {
			clauses = append(clauses, "`"+clause+"` ("+ref.Value.Description+")")
		}
		return within
	})
	p.query(name, "", openapi3.NewStringSchema())
	whole := p.list.GetByInAndName(openapi3.ParameterInQuery, name)
	whole.Description = strings.TrimPrefix(whole.Description+". A query in the system's own syntax, with these clauses: "+strings.Join(clauses, "; "), ". ")
}
