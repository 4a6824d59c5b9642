package twin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// checkRequest stops a request with a part that the operation doesn't know, which must never be ignored.
func (x *execution) checkRequest(op *operation) *stop {
	if s := x.checkQuery(op); s != nil {
		return s
	}
	return cmp.Or(x.checkBody(op), x.checkRequired(op))
}

func (x *execution) checkRequired(op *operation) *stop {
	for i := range op.Body {
		if !op.Body[i].Required {
			continue
		}
		v := x.scope.Var("body").V
		for name := range strings.SplitSeq(op.Body[i].Name, ".") {
			v = v.Get(name)
		}
		if v.IsAbsent() && x.scope.Var("body").Get(op.Body[i].Name).IsAbsent() {
			return x.unknown("%s is not known to do without %q", op.Route, op.Body[i].Name)
		}
	}
	return nil
}

func (x *execution) checkQuery(op *operation) *stop {
	for name, v := range x.listQuery(op.List).Members {
		if s := x.checkParameter(op, name, v); s != nil {
			return s
		}
	}
	return nil
}

func (x *execution) checkBody(op *operation) *stop {
	body := x.scope.Var("body").V
	isObject := body.Kind() == value.KindObject
	// A step that takes the whole body checks each member itself.
	whole := slices.ContainsFunc(op.Do, func(step schemas.Step) bool { return step.From == "body" })
	switch {
	case whole && !isObject:
		return malformed()
	case whole, body.IsAbsent(), isObject && op.List != nil && op.List.InBody:
		return nil
	case !isObject && len(op.Body) == 0:
		if lang.Blank(body) && !x.recorded() {
			return nil
		}
		return x.unknown("%s is not known to take a body", op.Route)
	case !isObject && findParam(op.Body, "") == nil:
		return malformed()
	}
	return x.checkMember(op, "", body)
}

func malformed() *stop {
	return &stop{status: http.StatusBadRequest, message: "the body must be a JSON object"}
}

func findParam(params []schemas.Param, name string) *schemas.Param {
	if i := slices.IndexFunc(params, func(p schemas.Param) bool { return p.Name == name }); i >= 0 {
		return &params[i]
	}
	return nil
}

// unknown is the caller's fault on the standard API, which is fully defined, and a gap in any other copy.
func (x *execution) unknown(format string, args ...any) *stop {
	if x.recorded() {
		return uncovered(format, args...)
	}
	return invalid(format, args...)
}

func (x *execution) checkParameter(op *operation, name string, v value.V) *stop {
	if param := findParam(op.Query, name); param != nil {
		return x.checkValues(param, v)
	}
	if op.List != nil && x.listKnows(op.List, name) {
		return nil
	}
	return x.unknown("the parameter %q is not known for %s", name, op.Route)
}

func (x *execution) checkValues(param *schemas.Param, v value.V) *stop {
	if len(param.Values) == 0 || slices.Contains(param.Values, v.String()) {
		return nil
	}
	for _, word := range Words(v) {
		if !slices.Contains(param.Values, word) {
			return x.unknown("the value %q of %q is not known", word, param.Name)
		}
	}
	return nil
}

// Words gives the parts between commas of a parameter, which may be repeated.
func Words(v value.V) []string {
	if v.Kind() != value.KindList {
		return strings.Split(v.String(), ",")
	}
	var words []string
	for _, item := range v.Items() {
		words = append(words, Words(item)...)
	}
	return words
}

func (x *execution) checkMember(op *operation, path string, v value.V) *stop {
	if param := findParam(op.Body, path); param != nil {
		if len(param.Kinds) == 0 || slices.Contains(param.Kinds, v.Kind().String()) {
			return x.checkValues(param, v)
		}
		if v.Kind() != value.KindObject {
			return x.unknown("%q is not known to take a %s", path, v.Kind())
		}
	}
	prefix := path
	if path != "" {
		prefix += "."
	}
	leadsOn := func(p schemas.Param) bool { return strings.HasPrefix(p.Name, prefix) }
	if v.Kind() != value.KindObject || path != "" && !slices.ContainsFunc(op.Body, leadsOn) {
		return x.unknown("the member %q of the body is not known for %s", path, op.Route)
	}
	for name, member := range v.Members {
		// {"a.b": 1} has the path of {"a": {"b": 1}}, but an expression that reads one doesn't see the other.
		if strings.Contains(name, ".") && !x.quotes(name) {
			return x.unknown("the member %q of the body is not known for %s", prefix+name, op.Route)
		}
		if s := x.checkMember(op, prefix+name, member); s != nil {
			return s
		}
	}
	return nil
}

// quotes reports whether any of the model's expressions holds a name in quotes.
func (p *Program) quotes(name string) bool {
	double := string(lang.Quote(name))
	for expr := range p.exprs {
		if strings.Contains(string(expr), double) || strings.Contains(string(expr), "'"+name+"'") {
			return true
		}
	}
	return false
}
