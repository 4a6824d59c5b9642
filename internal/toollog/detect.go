package toollog

import (
	"bytes"
	"regexp"
)

// The layouts, as Detect names them.
const (
	Tau2      = "tau2"
	MCP       = "mcp"
	OTel      = "otel"
	Anthropic = "anthropic"
	OpenAI    = "openai"
	// Chat starts with instructions for a model, and has its first call further on, if any.
	Chat = "chat"
)

// Each pattern needs bare quotes, so that a table whose cells hold such JSON as text doesn't pass.
var signs = []struct {
	layout  string
	pattern *regexp.Regexp
}{
	{Tau2, regexp.MustCompile(`"simulations"\s*:\s*\[|"(?:user_info|agent_info)"\s*:\s*\{\s*"implementation"|"evaluation_criteria"\s*:\s*\{\s*"actions"`)},
	{OTel, regexp.MustCompile(`"resourceSpans"\s*:|"gen_ai\.(?:operation\.name|tool\.name|input\.messages)"`)},
	{MCP, jsonRPC},
	{Anthropic, regexp.MustCompile(`"type"\s*:\s*"(?:mcp_)?tool_(?:use|result)"`)},
	{OpenAI, regexp.MustCompile(`"tool_calls"\s*:\s*\[\s*\{|"tool_call_id"\s*:[^{}]*"role"|"type"\s*:\s*"function_call"|"function_call"\s*:\s*\{`)},
	{Chat, regexp.MustCompile(`"messages"\s*:\s*\[\s*\{\s*"role"\s*:\s*"(?:system|developer)"`)},
}

var (
	jsonRPC   = regexp.MustCompile(`"jsonrpc"\s*:\s*"2\.0"|\\"jsonrpc\\"\s*:\s*\\"2\.0\\"`)
	mcpMethod = regexp.MustCompile(`"method\\?"\s*:\s*\\?"(?:tools/(?:call|list)|initialize)\\?"`)
	// remarks are what people put above JSON; the reader passes over such lines.
	remarks  = regexp.MustCompile("^(?:(?:```|#|//).*\\s+)*")
	harStart = regexp.MustCompile(`^\{\s*(?:"[^"]*"\s*:\s*"[^"]*"\s*,\s*)*"log"\s*:\s*\{`)
)

// Detect names the layout of a file by its beginning, or gives "" if it is no log of tool calls.
func Detect(head []byte) string {
	head = bytes.TrimSpace(bytes.TrimPrefix(head, []byte("\xef\xbb\xbf")))
	if head = head[len(remarks.Find(head)):]; harStart.Match(head) {
		return ""
	}
	isJSON := bytes.HasPrefix(head, []byte("{")) || bytes.HasPrefix(head, []byte("["))
	for _, sign := range signs {
		if sign.layout == MCP && !mcpMethod.Match(head) || sign.layout != MCP && !isJSON {
			continue
		}
		if sign.pattern.Match(head) {
			return sign.layout
		}
	}
	return ""
}
