package twin

import (
	"strings"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

const jsonType = "application/json"

// maxViewDepth ends views that show each other in a circle.
const maxViewDepth = 12

// Views that show lists of each other grow too fast for that, so those below deepViews are counted too.
const (
	deepViews   = 3
	maxDeepRows = 200_000
)

func (x *execution) answer(spec *schemas.Answer) {
	response := schemas.Response{Status: spec.Status, Raw: spec.Raw}
	if spec.Body != nil {
		response.Body = x.render(spec.Body, x.scope, 0).V
	}
	for _, headers := range []schemas.Members{spec.Headers, x.model.Headers} {
		for i := range headers {
			header := &headers[i]
			if v := x.render(&header.Template, x.scope, 0); !v.IsNil() && response.Headers.Get(header.Name) == "" {
				if text := headerText(v.V, header.Format); text != "" {
					response.Headers = append(response.Headers, schemas.Pair{Name: header.Name, Value: text})
				}
			}
		}
	}
	if spec.Body != nil && response.Headers.Get("Content-Type") == "" {
		kind := jsonType
		if spec.Raw && schemas.ToolName(x.result.Route) != "" {
			kind = "text/plain; charset=utf-8"
		}
		response.Headers = append(response.Headers, schemas.Pair{Name: "Content-Type", Value: kind})
	}
	x.result.Response = response
}

// headerText writes an object of URLs in the form of a Link header, with the separator between links.
func headerText(v value.V, separator string) string {
	if v.Kind() != value.KindObject {
		return v.String()
	}
	var links []string
	for relation, url := range v.Members {
		links = append(links, "<"+url.String()+`>; rel="`+relation+`"`)
	}
	if separator == "" {
		separator = ", "
	}
	return strings.Join(links, separator)
}

// render gives absent for what is left out.
func (x *execution) render(t *schemas.Template, s *lang.Scope, depth int) lang.Val {
	if !x.holds(t.When, s) {
		if t.Else != nil {
			return x.render(t.Else, s, depth)
		}
		return lang.Val{}
	}
	var v lang.Val
	switch {
	case t.View != "":
		v.V = x.renderRecords(x.views[t.View], x.eval(t.Value, s), s, depth)
	case t.By != "":
		v.V = s.Member(x.eval(t.Value, s), t.By).V
	case t.Value != "":
		if v = x.eval(t.Value, s); t.Format != "" {
			v = lang.Plain(lang.Format(v.V, t.Format))
		}
	case t.List != nil:
		v.V = x.renderList(t.List, s, depth)
	default:
		v.V = x.renderObject(t.Object, s, depth)
	}
	if t.Empty == "" || !showsNothing(v.V) {
		return v
	}
	if t.Empty == "null" {
		return lang.Plain(value.Null())
	}
	return lang.Val{}
}

func showsNothing(v value.V) bool {
	return v.IsNil() || v.Kind() == value.KindList && len(v.Items()) == 0
}

func (x *execution) renderObject(members schemas.Members, s *lang.Scope, depth int) value.V {
	names, items := make([]string, len(members)), make([]value.V, len(members))
	for i := range members {
		names[i], items[i] = members[i].Name, x.render(&members[i].Template, s, depth).V
	}
	return value.Object(names, items)
}

func (x *execution) renderList(templates []schemas.Template, s *lang.Scope, depth int) value.V {
	var items []value.V
	for i := range templates {
		for _, scope := range x.repeat(templates[i].Each, s) {
			if v := x.render(&templates[i], scope, depth); !v.IsAbsent() {
				items = append(items, v.V)
			}
		}
	}
	return value.List(items...)
}

// repeat gives a scope for each item of a list, or with no list just s.
func (x *execution) repeat(each schemas.Expr, s *lang.Scope) []*lang.Scope {
	if each == "" {
		return []*lang.Scope{s}
	}
	var scopes []*lang.Scope
	for _, item := range x.eval(each, s).Each() {
		scopes = append(scopes, s.With("item", item))
	}
	return scopes
}

// renderRecords shows a record or a list of them. A reference to a record that is gone counts as unset.
func (x *execution) renderRecords(view *schemas.View, v lang.Val, s *lang.Scope, depth int) value.V {
	e := x.schema.Entity(view.Entity)
	s = s.With("parent", s.Var("record"))
	var shown []value.V
	for _, item := range v.Each() {
		if depth > deepViews {
			if x.nested++; x.nested > maxDeepRows {
				x.fault = uncovered("the model's views show each other without end")
				break
			}
		}
		if item.To == nil {
			item.To = e.Self
		}
		if r := s.Resolve(item); r != nil && item.To.Entity == e && depth < maxViewDepth {
			record := lang.Of(e, r)
			record.Past = item.Past
			shown = append(shown, x.renderObject(view.Object, s.With("record", record), depth+1))
		}
	}
	switch {
	case v.IsList():
		return value.List(shown...)
	case len(shown) == 0:
		return value.Null()
	default:
		return shown[0]
	}
}
