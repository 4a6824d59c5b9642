package calls

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"holdout/internal/modelfile"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	skeletonHeading = "# Written by `holdout replay` for the calls that the copy couldn't answer. Copy what you need into\n" +
		"# your overrides, fill it in, and delete its \"" + unfinished + "\" refusal. See docs/overrides.md.\n"
	unfinished = "not filled in yet"
	maxReasons = 5
)

var keyInPath = regexp.MustCompile(`^(\d+|[0-9a-fA-F-]{16,})(\.\w+)?$`)

// guessRoute names an unknown operation by taking numbers and UUIDs in its path for parameters.
func guessRoute(r *schemas.Request) string {
	if r.Method == schemas.MethodTool {
		return r.Method + " " + r.Path
	}
	segments, n := strings.Split(strings.NewReplacer("{", "%7B", "}", "%7D").Replace(r.Path), "/"), 0
	for i, segment := range segments {
		if parts := keyInPath.FindStringSubmatch(segment); parts != nil {
			n++
			segments[i] = "{id" + strings.TrimPrefix(strconv.Itoa(n), "1") + "}" + parts[2]
		}
	}
	return r.Method + " " + strings.Join(segments, "/")
}

// skeleton drafts an override for each route with uncovered calls. Applied as it is, it leaves them uncovered.
type skeleton struct{ drafts map[string]*modelfile.Draft }

func (s *skeleton) add(route string, known bool, reason string, event *schemas.Event) {
	if s.drafts == nil {
		s.drafts = map[string]*modelfile.Draft{}
	}
	draft := s.drafts[route]
	if draft == nil {
		draft = &modelfile.Draft{Operation: schemas.Operation{Route: route}}
		s.drafts[route] = draft
	}
	op, request, response := &draft.Operation, &event.Call.Request, &event.Call.Response
	if len(draft.Comments) < 2*maxReasons && !slices.Contains(draft.Comments, reason) {
		draft.Comments = append(draft.Comments, reason, fmt.Sprintf("  as in %.200s (%s:%d)", target(request), event.Source.Name, event.Line))
	}
	for _, pair := range request.Query {
		if !known || strings.HasPrefix(reason, "the parameter "+strconv.Quote(pair.Name)) {
			addParam(op, &op.Query, pair.Name, known, "query["+strconv.Quote(pair.Name)+"]")
		}
	}
	walkMembers("", "body", request.Body, func(path, expr string, leaf bool) {
		if !known && leaf || strings.HasPrefix(reason, "the member "+strconv.Quote(path)) {
			addParam(op, &op.Body, path, known, expr)
		}
	})
	if !known && (op.Answer.Status == 0 || response.Status < op.Answer.Status) {
		op.Refuse = []schemas.Refusal{{When: "true", Uncovered: unfinished}}
		op.Answer = schemas.Answer{Status: response.Status, Raw: response.Raw}
		if !body(response).IsAbsent() {
			shape := outline(response.Body)
			op.Answer.Body = &shape
		}
	}
}

// addParam guards a new parameter of a known operation, which would otherwise be accepted and ignored.
func addParam(op *schemas.Operation, params *[]schemas.Param, name string, known bool, expr string) {
	if slices.ContainsFunc(*params, func(p schemas.Param) bool { return p.Name == name }) {
		return
	}
	*params = append(*params, schemas.Param{Name: name})
	if known {
		op.Refuse = append(op.Refuse, schemas.Refusal{When: schemas.Expr(expr + " != nil"), Uncovered: unfinished})
	}
}

func walkMembers(prefix, expr string, v value.V, visit func(path, expr string, leaf bool)) {
	for name, member := range v.Members {
		inner := expr + "[" + strconv.Quote(name) + "]"
		visit(prefix+name, inner, len(member.Names()) == 0)
		walkMembers(prefix+name+".", inner, member, visit)
	}
}

// outline gives an answer's shape without its values.
func outline(v value.V) schemas.Template {
	var t schemas.Template
	for name, member := range v.Members {
		t.Object = append(t.Object, schemas.Member{Name: name, Template: outline(member)})
	}
	switch {
	case v.Kind() == value.KindList && len(v.Items()) > 0:
		t.List = []schemas.Template{outline(v.Items()[0])}
	case t.Object == nil:
		t.Value = "nil"
	}
	return t
}

func (s *skeleton) encode() []byte {
	if len(s.drafts) == 0 {
		return nil
	}
	var drafts []modelfile.Draft
	for _, route := range slices.Sorted(maps.Keys(s.drafts)) {
		drafts = append(drafts, *s.drafts[route])
	}
	return append([]byte(skeletonHeading), modelfile.EncodeDrafts(drafts)...)
}
