package toolset

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"holdout/schemas"
	"holdout/schemas/value"
)

// recordedTools describes the operations that are tools, under their own names.
func recordedTools(model *schemas.Model) (tools []*mcp.Tool) {
	for i := range model.Operations {
		op := &model.Operations[i]
		name := schemas.ToolName(op.Route)
		if name == "" {
			continue
		}
		destroys := slices.ContainsFunc(op.Do, func(step schemas.Step) bool { return step.Create == "" })
		tools = append(tools, &mcp.Tool{
			Name: name, Description: cmp.Or(op.Description, strings.ReplaceAll(name, "_", " ")),
			InputSchema: json.RawMessage(inputSchema(op.Body).AppendJSON(nil)),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: len(op.Do) == 0 && op.Forward == nil, DestructiveHint: &destroys},
		})
	}
	return tools
}

var schemaTypes = map[string]string{"text": "string", "list": "array"}

// inputSchema leaves out the values that an argument is known to take: they are the copy's limit, not the tool's.
func inputSchema(params []schemas.Param) value.V {
	properties := value.Object(nil, nil)
	var required []value.V
	for _, param := range params {
		name, _, nested := strings.Cut(param.Name, ".")
		if nested {
			param = schemas.Param{Name: name, Kinds: []string{"object"}, Required: param.Required}
		}
		if param.Required && !slices.ContainsFunc(required, value.Text(name).Equal) {
			required = append(required, value.Text(name))
		}
		if name != "" && (!nested || properties.Get(name).IsAbsent()) {
			properties = properties.With(name, argumentSchema(&param))
		}
	}
	return value.Object(
		[]string{"type", "properties", "required", "additionalProperties"},
		[]value.V{value.Text("object"), properties, value.List(required...), value.Bool(false)})
}

func argumentSchema(param *schemas.Param) value.V {
	var types []value.V
	for _, kind := range param.Kinds {
		types = append(types, value.Text(cmp.Or(schemaTypes[kind], kind)))
	}
	schema := value.Object(nil, nil)
	if len(types) == 1 {
		schema = schema.With("type", types[0])
	} else if len(types) > 1 {
		schema = schema.With("type", value.List(types...))
	}
	if slices.Contains(param.Kinds, "list") { // some clients refuse an array without them
		schema = schema.With("items", value.Object(nil, nil))
	}
	for name, v := range param.Schema.Members {
		schema = schema.With(name, v)
	}
	return schema
}

// serveRecorded also hands the copy the calls of tools that it doesn't list. The real system may have had
// them, so they must be journaled as uncovered.
func (s *Set) serveRecorded(server *mcp.Server, target Target) {
	if len(s.recorded) == 0 {
		return
	}
	for _, spec := range s.recorded {
		server.AddTool(spec, target.callRecorded)
	}
	listed := func(name string) bool {
		return slices.ContainsFunc(s.recorded, func(t *mcp.Tool) bool { return t.Name == name }) ||
			slices.ContainsFunc(s.tools, func(t *tool) bool { return t.spec.Name == name })
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil && !listed(call.Params.Name) {
				if _, err := target.callRecorded(ctx, call); err != nil {
					return nil, err
				}
			}
			return next(ctx, method, request)
		}
	})
}

// callRecorded gives the copy's answer as it is, since the tool's own words are part of what was recorded.
func (target Target) callRecorded(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	arguments := call.Params.Arguments
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	path := schemas.ToolCall{Name: call.Params.Name}.Request().Path
	request, err := http.NewRequestWithContext(ctx, schemas.MethodTool, target.Origin+path, bytes.NewReader(arguments))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	a := target.send(request, call)
	text := a.body.String()
	return &mcp.CallToolResult{IsError: a.status >= http.StatusBadRequest, Content: texts(text), StructuredContent: structured(text)}, nil
}
