// Package toolset offers a copy's operations as MCP tools. A tool's call becomes an HTTP request to the copy.
package toolset

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"holdout/internal/openapi"
	"holdout/internal/twin"
	"holdout/schemas"
)

const (
	// maxName is the longest name of a tool or an argument that all model providers take.
	maxName      = 64
	bodyArgument = "body"
	inBody       = "body"
)

// Set is the tools of one model. It never changes, so that runs can share it.
type Set struct {
	tools []*tool
	// recorded are the tools that the system itself had.
	recorded []*mcp.Tool
}

type tool struct {
	spec      *mcp.Tool
	route     twin.Route
	arguments []argument
	// headers are those of an answer that carry part of it, such as a total or the next page.
	headers []string
}

// argument is one of a tool's, with the place in a request that it fills.
type argument struct {
	name, in, parameter string
	required            bool
}

// New makes a tool of each operation of a model that compiles.
func New(model *schemas.Model) (*Set, error) {
	operations, components, err := openapi.Operations(model)
	if err != nil {
		return nil, err
	}
	set, taken := &Set{recorded: recordedTools(model)}, map[string]bool{}
	for _, spec := range set.recorded {
		taken[spec.Name] = true
	}
	for i, name := range toolNames(operations, taken) {
		set.tools = append(set.tools, newTool(name, &operations[i], components))
	}
	return set, nil
}

func newTool(name string, op *openapi.Operation, components openapi3.Schemas) *tool {
	t := &tool{route: op.Route, headers: []string{"Retry-After"}}
	input := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing()}
	taken := map[string]bool{bodyArgument: op.Spec.RequestBody != nil}
	add := func(a argument, schema *jsonschema.Schema) {
		t.arguments, input.Properties[a.name], input.PropertyOrder = append(t.arguments, a), schema, append(input.PropertyOrder, a.name)
		if a.required {
			input.Required = append(input.Required, a.name)
		}
	}
	for _, ref := range op.Spec.Parameters {
		p := ref.Value
		schema := convert(p.Schema, components)
		if schema.Description = p.Description; p.In == openapi3.ParameterInPath {
			schema = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "integer"}}, Description: "Stands for {" + p.Name + "} in the path"}
		}
		add(argument{unique(identifier(p.Name), taken), p.In, p.Name, p.Required}, schema)
	}
	if body := op.Spec.RequestBody; body != nil {
		add(argument{bodyArgument, inBody, "", body.Value.Required}, convert(body.Value.Content.Get("application/json").Schema, components))
	}
	for _, header := range op.Model.Answer.Headers {
		if _, err := strconv.Unquote(string(header.Value)); err != nil {
			t.headers = append(t.headers, header.Name)
		}
	}
	t.spec = &mcp.Tool{Name: name, Description: describe(op), InputSchema: input, Annotations: annotate(op)}
	return t
}

func describe(op *openapi.Operation) string {
	text := op.Route.String()
	if op.Spec.Summary != "" {
		text = op.Spec.Summary + " (" + text + ")"
	}
	if op.Route.Method == http.MethodPatch {
		text += ". Fields that the body leaves out keep their values"
	}
	return text + "."
}

func annotate(op *openapi.Operation) *mcp.ToolAnnotations {
	destroys := slices.ContainsFunc(op.Model.Do, func(step schemas.Step) bool { return step.Create == "" })
	return &mcp.ToolAnnotations{ReadOnlyHint: len(op.Model.Do) == 0 && op.Route.Method == http.MethodGet, DestructiveHint: &destroys}
}

// toolNames gives names such as update_ticket: a verb, and the words of the path that not all paths start with.
// Where two would be alike, the one with more parameters also names the last.
func toolNames(operations []openapi.Operation, taken map[string]bool) []string {
	skip := sharedSegments(operations)
	names, params, fewest := make([]string, len(operations)), make([][]string, len(operations)), map[string]int{}
	for i := range operations {
		words := []string{verb(&operations[i])}
		for _, segment := range operations[i].Route.Segments[skip:] {
			if segment.Param != "" {
				params[i] = append(params[i], segment.Param)
			} else if word := strings.TrimSuffix(segment.Text, ".json"); word != words[0] || len(words) == 1 {
				words = append(words, word)
			}
		}
		names[i] = strings.ToLower(identifier(strings.Join(words, "_")))
		if n, seen := fewest[names[i]]; !seen || len(params[i]) < n {
			fewest[names[i]] = len(params[i])
		}
	}
	for i, name := range names {
		if n := len(params[i]); n > fewest[name] {
			name = identifier(name + "_by_" + params[i][n-1])
		}
		names[i] = unique(name, taken)
	}
	return names
}

// sharedSegments counts the leading segments, such as api and v1, that every path has and goes on from with a word.
func sharedSegments(operations []openapi.Operation) (n int) {
	differs := func(op openapi.Operation) bool {
		segments := op.Route.Segments
		return len(segments) < n+2 || segments[n+1].Param != "" || segments[n] != operations[0].Route.Segments[n]
	}
	for len(operations) > 0 && !slices.ContainsFunc(operations, differs) {
		n++
	}
	return n
}

func verb(op *openapi.Operation) string {
	switch method, steps := op.Route.Method, op.Model.Do; {
	case op.Model.List != nil:
		return "list"
	case slices.ContainsFunc(steps, func(step schemas.Step) bool { return step.Merge != "" }):
		return "merge"
	case method == http.MethodPost && len(steps) > 0 && steps[0].Create != "":
		return "create"
	case method == http.MethodPut || method == http.MethodPatch:
		return "update"
	default:
		return strings.ToLower(method)
	}
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func identifier(text string) string {
	name := strings.Trim(notInName.ReplaceAllString(text, "_"), "_")
	return name[:min(len(name), maxName-4)] // room for a number
}

// unique takes a name, with a number if it is taken.
func unique(base string, taken map[string]bool) string {
	name := base
	for n := 2; name == "" || taken[name]; n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}
