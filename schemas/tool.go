package schemas

import (
	"net/url"
	"strings"

	"holdout/schemas/value"
)

// MethodTool is the method of a request that calls a tool. Its path is the tool's name, and its body the
// arguments. The answer's status is 200, or StatusToolError.
const MethodTool = "TOOL"

// StatusToolError is the status of a tool's answer that reports an error.
const StatusToolError = 400

// ToolCall is a call of a tool by name. Arguments is an object.
type ToolCall struct {
	Name      string
	Arguments value.V
}

// Request gives the call as a copy takes it.
func (c ToolCall) Request() Request {
	return Request{Method: MethodTool, Path: "/" + url.PathEscape(c.Name), Body: c.Arguments}
}

// ToolRoute gives the route of a tool's operation.
func ToolRoute(name string) string { return MethodTool + " /" + url.PathEscape(name) }

// ToolName gives the name of the tool that has a route, or "" if the route is not a tool's.
func ToolName(route string) string {
	escaped, isTool := strings.CutPrefix(route, MethodTool+" /")
	if !isTool {
		return ""
	}
	if name, err := url.PathUnescape(escaped); err == nil {
		return name
	}
	return escaped
}

// Recorded reports whether the model is of a real API or real tools, and not of the standard API.
func (m *Model) Recorded() bool {
	for i := 0; len(m.Origins) == 0 && i < len(m.Operations); i++ {
		if strings.HasPrefix(m.Operations[i].Route, MethodTool+" ") {
			return true
		}
	}
	return len(m.Origins) > 0
}
