package toollog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

func isMessage(v value.V) bool {
	return text(v.Get("role")) != "" || strings.HasPrefix(text(v.Get("type")), "function_call")
}

// messagesOf finds the messages of a conversation or of a logged request, with the model's answer to that.
func messagesOf(entry value.V) []value.V {
	for _, holder := range []value.V{entry, entry.Get("request"), entry.Get("body"), entry.Get("request").Get("body")} {
		for _, name := range []string{"messages", "traj", "trajectory", "conversation", "input", "items"} {
			if list := holder.Get(name); list.Kind() == value.KindList && slices.ContainsFunc(list.Items(), isMessage) {
				return slices.Concat(list.Items(), replyOf(entry.Get("response")))
			}
		}
	}
	return nil
}

func replyOf(response value.V) []value.V {
	if choices := response.Get("choices").Items(); len(choices) > 0 {
		return []value.V{choices[0].Get("message")}
	}
	if isMessage(response) {
		return []value.V{response}
	}
	return response.Get("output").Items()
}

func (r *reader) conversation(entry value.V, messages []value.V) *Conversation {
	thread := first(entry, threadNames...).String()
	c := r.begin(cmp.Or(thread, first(entry, "id").String()))
	c.thread, c.Task, c.start = thread, first(entry, taskNames...).String(), timeOf(entry)
	for _, message := range messages {
		r.message(c, message, timeOf(message))
	}
	return c
}

// message takes one message of any of the chat layouts. They differ only in where a call's parts stand.
func (r *reader) message(c *Conversation, m value.V, at time.Time) {
	role, turn := text(m.Get("role")), r.calls+1
	for _, call := range m.Get("tool_calls").Items() {
		function := call
		if call.Get("function").Kind() == value.KindObject {
			function = call.Get("function")
		}
		made := r.call(c, call.Get("id").String(), text(function.Get("name")), argumentsOf(function), at)
		if made.turn = turn; role == "user" {
			made.skip = NotByAgent
		}
	}
	if function := m.Get("function_call"); function.Kind() == value.KindObject {
		r.call(c, "", text(function.Get("name")), argumentsOf(function), at)
	}
	for _, inner := range m.Get("tool_messages").Items() {
		r.message(c, inner, at)
	}
	if (role == "tool" || role == "function") && m.Get("parts").IsAbsent() && m.Get("tool_messages").IsAbsent() {
		failed := m.Get("error").IsTrue() || m.Get("is_error").IsTrue() || text(m.Get("status")) == "error"
		r.answer(c, first(m, "tool_call_id", "id").String(), m.Get("content"), failed, at)
		return
	}
	said := []string{text(m.Get("content"))}
	for _, part := range slices.Concat([]value.V{m}, m.Get("content").Items(), m.Get("parts").Items()) {
		said = append(said, r.part(c, part, at))
	}
	if words := strings.TrimSpace(strings.Join(said, "\n")); words != "" && role == "user" && c.Opening == "" {
		c.Opening = words
	} else if words != "" && role == "assistant" {
		c.Closing = words
	}
}

func argumentsOf(call value.V) value.V {
	for _, name := range []string{"arguments", "input", "args", "kwargs"} {
		if v := call.Get(name); !v.IsAbsent() {
			return v
		}
	}
	return value.Absent()
}

// part takes a block of a message, and gives its words.
func (r *reader) part(c *Conversation, part value.V, at time.Time) string {
	switch kind := text(part.Get("type")); kind {
	case "tool_use", "mcp_tool_use", "tool_call", "function_call":
		r.call(c, first(part, "call_id", "id").String(), text(part.Get("name")), argumentsOf(part), at)
	case "tool_result", "mcp_tool_result":
		r.answer(c, part.Get("tool_use_id").String(), part.Get("content"), part.Get("is_error").IsTrue(), at)
	case "function_call_output":
		r.answer(c, part.Get("call_id").String(), part.Get("output"), false, at)
	case "tool_call_response":
		content := part.Get("response")
		if content.IsAbsent() {
			content = part.Get("result")
		}
		r.answer(c, part.Get("id").String(), content, false, at)
	default:
		if textParts[kind] {
			return text(first(part, "text", "content"))
		}
	}
	return ""
}

func (r *reader) answer(c *Conversation, id string, content value.V, failed bool, at time.Time) {
	if !c.answer(id, content, failed, at) {
		r.skip(NoCall, 1)
	}
}

// simulations reads the layout of tau2-bench's results.
func (r *reader) simulations(doc value.V) {
	for _, simulation := range doc.Get("simulations").Items() {
		c := r.conversation(simulation, simulation.Get("messages").Items())
		task := taskOf(simulation, doc.Get("tasks").Items())
		if task.IsAbsent() {
			continue
		}
		c.Task, c.Brief, c.Reference = task.Get("id").String(), briefOf(task), []schemas.ToolCall{}
		for _, action := range task.Get("evaluation_criteria").Get("actions").Items() {
			if text(action.Get("requestor")) != "user" {
				c.Reference = append(c.Reference, schemas.ToolCall{Name: text(action.Get("name")), Arguments: action.Get("arguments")})
			}
		}
	}
}

// taskOf trusts the actions that a simulation was checked against over its task_id, which in some files only
// numbers the simulations. It gives absent if it can't tell.
func taskOf(simulation value.V, tasks []value.V) value.V {
	var checked []value.V
	checks := simulation.Get("reward_info").Get("action_checks")
	for _, check := range checks.Items() {
		checked = append(checked, check.Get("action").Get("action_id"))
	}
	var fitting []value.V
	for _, task := range tasks {
		fits := slices.EqualFunc(task.Get("evaluation_criteria").Get("actions").Items(), checked,
			func(action, id value.V) bool { return action.Get("action_id").Equal(id) })
		if named := task.Get("id").Key() == simulation.Get("task_id").Key(); named && (fits || checks.IsNil()) {
			return task
		}
		if fits {
			fitting = append(fitting, task)
		}
	}
	if len(fitting) != 1 {
		return value.Absent()
	}
	return fitting[0]
}

func briefOf(task value.V) string {
	instructions := task.Get("user_scenario").Get("instructions")
	parts := []string{text(task.Get("ticket")), text(instructions)}
	for _, name := range []string{"reason_for_call", "known_info", "unknown_info", "task_instructions"} {
		parts = append(parts, text(instructions.Get(name)))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
