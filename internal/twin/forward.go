package twin

import (
	"cmp"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// forward hands a call to the operation that op is another way to call.
func (x *execution) forward(op *operation) *operation {
	forward, from := op.Forward, x.scope
	if len(op.Query) > 0 || forward.Query != "" && !x.passesOn(op, "query") {
		x.fault = x.checkQuery(op)
	}
	if len(op.Body) > 0 || forward.Body != "" && !x.passesOn(op, "body") {
		x.fault = cmp.Or(x.fault, x.checkBody(op))
	}
	for _, part := range []schemas.Assignment{{Name: "path", Value: forward.Path}, {Name: "query", Value: forward.Query}, {Name: "body", Value: forward.Body}} {
		if part.Value != "" {
			x.scope = x.scope.With(part.Name, lang.Plain(x.eval(part.Value, from).V))
		}
	}
	if query := x.scope.Var("query"); !query.IsNil() && query.Kind() != value.KindObject {
		x.fault = cmp.Or(x.fault, x.unknown("the parameters for %s must be an object", forward.To))
	}
	op = x.operation(forward.To)
	x.scope = x.scope.With("route", lang.Plain(value.Text(op.Route)))
	x.bind(op)
	return op
}

// passesOn reports whether what is forwarded draws on a part of the request. If not, that part would be lost.
func (x *execution) passesOn(op *operation, part string) bool {
	exprs := []schemas.Expr{op.Forward.Path, op.Forward.Query, op.Forward.Body}
	for _, let := range op.Let {
		exprs = append(exprs, let.Value)
	}
	return slices.ContainsFunc(exprs, func(expr schemas.Expr) bool { return expr != "" && x.exprs[expr].Uses(part) })
}
