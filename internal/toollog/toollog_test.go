package toollog

import (
	"fmt"
	"strings"
	"testing"
)

// Every sample holds one conversation: a call that succeeds, and then one that fails.
const want = `get {"id":"007"} → {"total":1.50}; put {} → failed: no`

var samples = []struct{ name, layout, text string }{
	{"chat completions", OpenAI, `{"messages": [{"role": "user", "content": "hi"},
		{"role": "assistant", "content": null, "tool_calls": [
			{"id": "a", "type": "function", "function": {"name": "get", "arguments": "{\"id\": \"007\"}"}},
			{"id": "b", "type": "function", "function": {"name": "put", "arguments": ""}}]},
		{"role": "tool", "tool_call_id": "b", "content": "no", "status": "error"},
		{"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "{\"total\":1.50}"}]}]}`},
	{"a log of requests", OpenAI, `{"id": "r1", "request": {"messages": [{"role": "user", "content": "hi"}]}, "response": {"choices": [{"message": {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "get", "arguments": "{\"id\": \"007\"}"}}]}}]}}
{"id": "r2", "request": {"messages": [{"role": "user", "content": "hi"}, {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "get", "arguments": "{\"id\": \"007\"}"}}]}, {"role": "tool", "tool_call_id": "a", "content": "{\"total\":1.50}"}]}}
{"id": "r3", "request": {"messages": [{"role": "user", "content": "hi"}, {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "get", "arguments": "{\"id\": \"007\"}"}}]}, {"role": "tool", "tool_call_id": "a", "content": "{\"total\":1.50}"}, {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "put"}}]}, {"role": "tool", "tool_call_id": "a", "content": "no", "is_error": true}]}}`},
	{"responses and legacy functions", OpenAI, `[{"role": "user", "content": "hi"},
		{"type": "function_call", "id": "fc_1", "call_id": "a", "name": "get", "arguments": "{\"id\": \"007\"}"},
		{"type": "function_call_output", "call_id": "a", "output": "{\"total\":1.50}"},
		{"role": "assistant", "function_call": {"name": "put", "arguments": "{}"}}, {"role": "function", "name": "put", "content": "no", "error": true}]`},
	{"messages, one a line", Anthropic, "\xef\xbb\xbf" + `{"sessionId": "s", "timestamp": "2025-01-01T00:00:00Z", "message": {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "get", "input": {"id": "007"}}]}}` + "\r\n" +
		`{"sessionId": "s", "message": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "{\"total\":1.50}"}]}]}}

{"sessionId": "s", "message": {"role": "assistant", "content": [{"type": "tool_use", "id": "b", "name": "put", "input": {}}]}}
{"sessionId": "s", "message": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "b", "content": "no", "is_error": true}]}}`},
	{"JSON-RPC", MCP, `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
{"jsonrpc": "2.0", "id": 1, "result": {"tools": []}}
{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "get", "arguments": {"id": "007"}}}
{"time": 1735689600123, "direction": "in", "message": "{\"jsonrpc\": \"2.0\", \"id\": 3, \"method\": \"tools/call\", \"params\": {\"name\": \"put\"}}"}
{"jsonrpc": "2.0", "id": 3, "error": {"code": -32602, "message": "no"}}
{"jsonrpc": "2.0", "id": 2, "result": {"content": [], "structuredContent": {"total": 1.50}}}`},
	{"a logger's lines", MCP, `2025-01-01T00:00:00.000Z [shop] [info] Server started
2025-01-01T00:00:01.000Z [shop] [info] Message from client: {"method":"tools/call","params":{"name":"get","arguments":{"id":"007"}},"jsonrpc":"2.0","id":4} { metadata: undefined }
[2025-01-01 00:00:02,500] <- {"jsonrpc":"2.0","id":4,"result":{"content":[{"type":"text","text":"{\"total\":1.50}"}]}}
-> {"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"put","arguments":{}}}
<- {"jsonrpc":"2.0","id":5,"result":{"content":[{"type":"text","text":"no"}],"isError":true}}`},
	{"OTLP", OTel, `{"resourceSpans": [{"scopeSpans": [{"spans": [
		{"traceId": "t2", "spanId": "2", "startTimeUnixNano": "1735689602000000000", "status": {"code": 2, "message": "no"}, "attributes": [
			{"key": "gen_ai.tool.name", "value": {"stringValue": "put"}}, {"key": "gen_ai.tool.call.arguments", "value": {"stringValue": "{}"}}]},
		{"traceId": "t2", "spanId": "3", "attributes": [{"key": "gen_ai.conversation.id", "value": {"stringValue": "c"}}]},
		{"traceId": "t1", "spanId": "1", "startTimeUnixNano": "1735689601000000000", "endTimeUnixNano": "1735689601500000000", "attributes": [
			{"key": "gen_ai.conversation.id", "value": {"stringValue": "c"}}, {"key": "gen_ai.tool.name", "value": {"stringValue": "get"}},
			{"key": "gen_ai.tool.call.arguments", "value": {"kvlistValue": {"values": [{"key": "id", "value": {"stringValue": "007"}}]}}},
			{"key": "gen_ai.tool.call.result", "value": {"stringValue": "{\"total\":1.50}"}}]}]}]}]}`},
	{"printed spans whose content is in the messages", OTel, `{
    "context": {"trace_id": "0x1", "span_id": "0x1"}, "start_time": "2025-01-01T00:00:01Z",
    "attributes": {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get", "gen_ai.tool.call.id": "a"}
}
{
    "context": {"trace_id": "0x1", "span_id": "0x2"}, "start_time": "2025-01-01T00:00:02Z", "status": {"status_code": "ERROR"},
    "attributes": {"gen_ai.tool.name": "put", "gen_ai.tool.call.id": "b"}
}
{
    "context": {"trace_id": "0x1", "span_id": "0x3"}, "start_time": "2025-01-01T00:00:03Z",
    "attributes": {"gen_ai.input.messages": [
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "a", "name": "get", "arguments": {"id": "007"}}, {"type": "tool_call", "id": "b", "name": "put"}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "a", "response": {"total": 1.50}}, {"type": "tool_call_response", "id": "b", "result": "no"}]}]}
}`},
	{"simulations", Tau2, `{"tasks": [{"id": "0", "evaluation_criteria": {"actions": [{"action_id": "0_0", "name": "get", "arguments": {}}]}},
		{"id": "9", "evaluation_criteria": {"actions": [{"action_id": "9_0", "name": "put", "arguments": {}}]}}],
	"simulations": [{"task_id": "0", "reward_info": {"action_checks": [{"action": {"action_id": "9_0"}}]}, "messages": [
		{"role": "assistant", "tool_calls": [{"id": "a", "name": "get", "arguments": {"id": "007"}}]}, {"role": "tool", "id": "a", "content": "{\"total\":1.50}"},
		{"role": "user", "tool_calls": [{"id": "u", "name": "reboot", "arguments": {}}]}, {"role": "tool", "id": "u", "content": "done"},
		{"role": "assistant", "tool_calls": [{"id": "b", "name": "put", "arguments": {}}]}, {"role": "tool", "id": "b", "content": "no", "error": true}]}]}`},
}

func read(t *testing.T, text string) *Log {
	t.Helper()
	log, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func describe(log *Log) string {
	var conversations []string
	for _, c := range log.Conversations {
		var calls []string
		for _, call := range c.Calls {
			calls = append(calls, fmt.Sprintf("%s %s → %s%s", call.Name, call.Arguments, map[bool]string{true: "failed: "}[call.Failed], call.Answer))
		}
		if len(calls) > 0 {
			conversations = append(conversations, strings.Join(calls, "; "))
		}
	}
	return strings.Join(conversations, "\n")
}

func TestEveryLayoutGivesTheSameCalls(t *testing.T) {
	for _, sample := range samples {
		if got := Detect([]byte(sample.text)); got != sample.layout {
			t.Errorf("%s was taken for %q", sample.name, got)
		}
		if log := read(t, sample.text); describe(log) != want || len(log.Bad) > 0 {
			t.Errorf("%s: got %q and the bad lines %v", sample.name, describe(log), log.Bad)
		}
	}
}

func TestTablesAndTrafficAreNoToolLogs(t *testing.T) {
	for _, text := range []string{
		`{"id": 1, "role": "user", "content": "x"}`,
		`{"id": 1, "messages": [{"role": "customer", "text": "hi"}]}`,
		`{"id": 1, "messages": [{"role": "user", "text": "hi"}], "status": "open"}`,
		`{"id": 1, "payload": "{\"tool_calls\": [{\"type\": \"tool_use\"}]}"}`,
		"id,note\n1,\"{\"\"type\"\": \"\"tool_use\"\"}\"",
		`{"log": {"entries": [{"request": {"postData": {"text": "{\"jsonrpc\":\"2.0\",\"method\":\"tools/call\"}"}}}]}}`,
	} {
		if got := Detect([]byte(text)); got != "" {
			t.Errorf("%s was taken for %q", text, got)
		}
	}
}

func TestATaskIsToldByItsActions(t *testing.T) {
	log := read(t, samples[len(samples)-1].text)
	if c := log.Conversations[0]; c.Task != "9" || len(c.Reference) != 1 || c.Reference[0].Name != "put" || log.Skipped[NotByAgent] != 1 {
		t.Errorf("got %+v, skipping %v", c, log.Skipped)
	}
}

func TestErrorsWithoutAFlag(t *testing.T) {
	for answer, failed := range map[string]bool{
		"Error: no": true, "error": true, "ERROR 7": true, `{"error": "no"}`: true, `{"ok": false, "error": {"code": 1}}`: true,
		"Errors were fixed": false, `{"error": null, "id": 1}`: false, `{"id": 1, "a": 1, "b": 1, "c": 1, "error": "disk full"}`: false, "": false,
	} {
		if saysError(answer) != failed {
			t.Errorf("%q counts as an error: %v", answer, !failed)
		}
	}
}

func TestWhatCantBeUsedIsCounted(t *testing.T) {
	log := read(t, `{"messages": [{"role": "assistant", "tool_calls": [{"id": "a", "name": "x", "arguments": "{oops"}, {"id": "b", "name": "x"}, {"id": "c", "name": "x"}]}, {"role": "tool", "id": "a"}, {"role": "tool", "id": "z"}, {"role": "tool", "id": "c", "content": [{"type": "image"}]}]}
{"messages": [{"role": "assis
{"messages": []}`)
	if got, want := fmt.Sprint(log.Skipped), fmt.Sprint(map[string]int{NoArguments: 1, NoAnswer: 1, NoCall: 1, NotText: 1}); got != want || describe(log) != "" {
		t.Errorf("skipped %s, want %s", got, want)
	}
	if len(log.Bad) != 1 || log.Bad[0].Line != 2 {
		t.Errorf("the bad lines are %v, want the second", log.Bad)
	}
	if _, err := Read(strings.NewReader(samples[0].text[:200])); err == nil || !strings.Contains(err.Error(), "cut off") {
		t.Errorf("half a document gave %v", err)
	}
}

func TestASessionKeepsItsNameAsItGrows(t *testing.T) {
	whole := samples[5].text
	names := map[string]bool{}
	for _, text := range []string{whole, strings.Split(whole, "\n->")[0]} {
		names[read(t, text).Conversations[0].Name()] = true
	}
	if other := read(t, strings.Replace(whole, "00:00:01", "00:00:00", 1)).Conversations[0].Name(); len(names) != 1 || names[other] {
		t.Errorf("the session is named %v, and another %s", names, other)
	}
}

func TestCallsThatShareAnID(t *testing.T) {
	span := func(n, from, to int) string {
		return fmt.Sprintf(`{"trace_id": "t", "start_time": "2025-01-01T00:00:0%dZ", "end_time": "2025-01-01T00:00:0%dZ", "attributes": {"gen_ai.tool.name": "get",
			"gen_ai.tool.call.id": "a", "gen_ai.tool.call.arguments": {"n": %d}, "gen_ai.tool.call.result": "%[3]d"}}`, from, to, n)
	}
	call := func(n int) string { return fmt.Sprintf(`{"id": "a", "name": "get", "arguments": {"n": %d}}`, n) }
	for _, text := range []string{
		span(1, 1, 4) + span(1, 2, 3) + span(2, 3, 5) + span(1, 6, 7),
		`[{"role": "assistant", "tool_calls": [` + call(9) + `]}, {"role": "assistant", "tool_calls": [` + call(1) + "," + call(2) + `]},
		{"role": "tool", "id": "a", "content": "1"}, {"role": "tool", "id": "a", "content": "2"},
		{"role": "assistant", "tool_calls": [` + call(1) + `]}, {"role": "tool", "id": "a", "content": "1"}]`,
	} {
		if got := describe(read(t, text)); got != `get {"n":1} → 1; get {"n":2} → 2; get {"n":1} → 1` {
			t.Errorf("got %s from %s", got, text)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Detect([]byte(text))
		log, err := Read(strings.NewReader(text))
		for i := 0; err == nil && i < len(log.Conversations); i++ {
			for _, call := range log.Conversations[i].Calls {
				if call.Name == "" || !strings.HasPrefix(call.Arguments.String(), "{") || log.Conversations[i].Name() == "" {
					t.Errorf("an unusable call came through: %+v", call)
				}
			}
		}
	})
}
