package ask

import (
	"regexp"
	"strings"

	"holdout/internal/probe"
	"holdout/schemas/value"
)

// slot finds both kinds of blank in one pass, so that no prompt or answer is ever searched for blanks itself.
var slot = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}|\{\{[^{}]*\}\}`)

// UnknownSlot gives the first {{blank}} in a template that has no meaning, or "".
func UnknownSlot(template string) string {
	x := &exchange{prompts: []string{""}}
	for _, blank := range slot.FindAllString(template, -1) {
		if _, known := x.lookup(blank); !known {
			return blank
		}
	}
	return ""
}

// Uses reports whether a template has the blank of that name.
func Uses(template, name string) bool {
	for _, blank := range slot.FindAllString(template, -1) {
		if strings.Trim(blank, "{} ") == name {
			return true
		}
	}
	return false
}

func (x *exchange) lookup(blank string) (v value.V, known bool) {
	if strings.HasPrefix(blank, "$") {
		return value.Text(x.secrets[blank[2:len(blank)-1]]), true
	}
	switch name := strings.Trim(blank, "{} "); {
	case name == "prompt":
		return value.Text(x.prompts[min(len(x.replies), len(x.prompts)-1)]), true
	case name == "session":
		return value.Text(x.session), true
	case name == "messages":
		return value.List(x.messages()...), true
	case strings.HasPrefix(name, "previous."):
		var previous value.V
		if n := len(x.replies); n > 0 {
			previous, _ = value.ParseJSON([]byte(x.replies[n-1].JSON)) // absent if there is none
		}
		return probe.Lookup(previous, strings.TrimPrefix(name, "previous."))
	}
	return value.Absent(), false
}

// messages is the conversation up to the prompt of this turn.
func (x *exchange) messages() []value.V {
	var list []value.V
	for i, reply := range x.replies {
		list = append(list, message("user", x.prompts[i]), message("assistant", reply.Text))
	}
	prompt, _ := x.lookup("{{prompt}}")
	return append(list, message("user", prompt.String()))
}

func message(role, content string) value.V {
	return value.Object([]string{"role", "content"}, []value.V{value.Text(role), value.Text(content)})
}

// header fills a header's blanks. It reads nothing that changes, since the MCP client sends from several goroutines.
func (x *exchange) header(text string) string {
	return (&exchange{secrets: x.secrets, session: x.session, prompts: []string{""}}).fill(text)
}

func (x *exchange) fill(text string) string {
	return slot.ReplaceAllStringFunc(text, func(blank string) string {
		v, _ := x.lookup(blank)
		return v.String()
	})
}

// render fills the blanks in a JSON template. Text that is one blank takes its value's type, or is left out if there is none.
func (x *exchange) render(template value.V) value.V {
	switch template.Kind() {
	case value.KindText:
		if text := template.String(); text != "" && slot.FindString(text) == text {
			v, _ := x.lookup(text)
			return v
		}
		return value.Text(x.fill(template.String()))
	case value.KindList, value.KindObject:
		items := make([]value.V, len(template.Items()))
		for i, item := range template.Items() {
			items[i] = x.render(item)
		}
		if template.Kind() == value.KindList {
			return value.List(items...)
		}
		return value.Object(template.Names(), items)
	}
	return template
}
