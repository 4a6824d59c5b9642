package chatagent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"holdout/internal/toolset"
	"holdout/schemas/value"
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	CallID  string `json:"tool_call_id,omitempty"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Run lets the model call tools until it answers without one, and gives that answer. log gets the tokens spent.
func (c *Config) Run(ctx context.Context, client *toolset.Client, instructions string, log io.Writer) (string, error) {
	var tools []json.RawMessage
	for _, tool := range client.Tools {
		tools = append(tools, encode(map[string]json.RawMessage{
			"type": encode("function"), "function": encode(function{tool.Name, tool.Description, encode(tool.InputSchema)}),
		}))
	}
	messages := []json.RawMessage{encode(message{Role: "system", Content: c.System}), encode(message{Role: "user", Content: instructions})}
	var spent usage
	steps := 0
	defer func() { fmt.Fprintf(log, "%q: %d steps, %d tokens in, %d out\n", c.Model, steps, spent.In, spent.Out) }()
	for steps < c.MaxSteps {
		answer, err := c.complete(ctx, messages, tools)
		if err != nil {
			return "", err
		}
		steps, spent.In, spent.Out = steps+1, spent.In+answer.Usage.In, spent.Out+answer.Usage.Out
		turn, err := value.ParseJSON(answer.Choices[0].Message)
		if err != nil || turn.Kind() != value.KindObject {
			return "", errors.New("the endpoint's completion holds no message")
		}
		if reason := answer.Choices[0].FinishReason; reason == "length" || reason == "content_filter" {
			return textOf(turn.Get("content")), fmt.Errorf("the model's answer was cut short (%s)", reason)
		}
		calls := turn.Get("tool_calls").Items()
		if len(calls) == 0 {
			return textOf(turn.Get("content")), nil
		}
		messages = append(messages, answer.Choices[0].Message)
		for _, call := range calls {
			result, err := use(ctx, client, call.Get("function"))
			if err != nil {
				return "", err
			}
			messages = append(messages, encode(message{Role: "tool", Content: result, CallID: call.Get("id").String()}))
		}
	}
	return "", fmt.Errorf("the model had not finished after %d steps; max_steps sets how many it gets", c.MaxSteps)
}

// textOf reads content that is a text, or a list of parts.
func textOf(content value.V) string {
	if content.Kind() != value.KindList {
		return content.String()
	}
	var text strings.Builder
	for _, part := range content.Items() {
		text.WriteString(part.Get("text").String())
	}
	return text.String()
}

// use calls a tool. The model's own mistakes are for it to read, and only a lost connection is an error.
func use(ctx context.Context, client *toolset.Client, call value.V) (string, error) {
	arguments := json.RawMessage(strings.TrimSpace(call.Get("arguments").String())) // some endpoints send an object, not its text
	if len(arguments) > 0 && !json.Valid(arguments) {
		return "Error: the arguments are not valid JSON", nil
	}
	result, err := client.Call(ctx, call.Get("name").String(), arguments)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
		return "Error: " + refusal.Message, nil
	} else if err != nil {
		return "", fmt.Errorf("call the tool %q: %w", call.Get("name").String(), err)
	}
	var parts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			parts = append(parts, text.Text)
		}
	}
	if result.IsError {
		return "Error: " + strings.Join(parts, "\n"), nil
	}
	return strings.Join(parts, "\n"), nil
}
