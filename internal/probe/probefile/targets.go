package probefile

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"holdout/internal/probe"
	"holdout/internal/probe/ask"
	"holdout/internal/probe/guard"
	"holdout/internal/secret"
	"holdout/internal/wellformed"
	"holdout/schemas/value"
)

// common is what a file's probes share.
type common struct {
	targets map[string]probe.Target
	limits  probe.Limits
}

const inVariable = "keep it in the environment, and write ${VARIABLE} here"

func (r *reader) namedTarget(key, n *node, shared *common) {
	var t probe.Target
	r.name(&t.Name)(key)
	known := r.addressSettings(&t)
	known["kind"] = r.oneOf((*string)(&t.Protocol), string(probe.JSON), string(probe.OpenAI), string(probe.MCP), string(probe.Plain))
	required := []string{"kind", "url"}
	switch probe.Protocol(n.value.Get("kind").String()) {
	case probe.JSON:
		known["body"], known["answer"] = r.template(&t.Body), r.path(&t.Answer)
		required = append(required, "body", "answer")
	case probe.OpenAI:
		known["model"], known["system"], known["stream"] = r.text(&t.Model), r.text(&t.System), r.flag(&t.Stream)
		known["options"] = r.chatOptions(&t.Body)
		known["api_key_env"] = r.scalar("the name of a variable", func(name string) bool {
			t.Headers["Authorization"] = "Bearer ${" + name + "}"
			return slices.Equal(probe.Variables("${"+name+"}"), []string{name})
		})
		required = append(required, "model")
	case probe.MCP:
		known["tool"], known["arguments"] = r.text(&t.Tool), r.template(&t.Body)
	case probe.Plain:
	default: // the other settings mean nothing until the kind is mended
		for _, name := range n.value.Names() {
			if known[name] == nil {
				known[name] = func(*node) {}
			}
		}
	}
	r.mapping(n, known, required...)
	shared.targets[t.Name] = t
}

// addressSettings are those that every target has.
func (r *reader) addressSettings(t *probe.Target) settings {
	t.Headers = map[string]string{}
	return settings{
		"url":     r.url(&t.URL),
		"headers": func(n *node) { r.members(n, func(key, item *node) { r.header(key, item, t.Headers) }) },
		"also_at": func(n *node) {
			for _, item := range n.list() {
				if _, err := guard.ParseRule(item.value.String()); err != nil {
					r.refuse(item, err.Error(), "")
				}
				t.AlsoAt = append(t.AlsoAt, item.value.String())
			}
		},
	}
}

func (r *reader) header(key, n *node, headers map[string]string) {
	name, text := http.CanonicalHeaderKey(key.value.String()), n.value.String()
	switch {
	case !httpguts.ValidHeaderFieldName(name) || !n.value.IsScalar() || !httpguts.ValidHeaderFieldValue(text):
		r.refuse(key, fmt.Sprintf("%q is no header with a value on one line", name), "")
	case slices.Contains([]string{"Host", "Content-Length", "Transfer-Encoding", "Connection", "Accept-Encoding"}, name):
		r.refuse(key, "the header "+name+" is not the probe's to set", "leave it out")
	case strings.Contains(strings.ReplaceAll(text, "{{session}}", ""), "{{"):
		r.refuse(n, "a header can hold no blank but {{session}}", "")
	case spelledOut(name, text):
		r.refuse(n, "the header "+name+" spells out a credential", inVariable)
	}
	headers[name] = text
}

var credentialName = regexp.MustCompile(`(?i)^(?:.*[-_])?(?:authorization|key|sig|signature)$`)

// spelledOut reports whether a value looks like a credential. One in the file would be stored, and sent to every node.
func spelledOut(name, text string) bool {
	const shortest = 8
	telling := secret.Telling(name) && !strings.Contains(strings.ToLower(name), "value") || credentialName.MatchString(name)
	return telling && len(text) >= shortest && !strings.Contains(text, "${") && !strings.Contains(text, "{{")
}

func (r *reader) url(into *string) func(*node) {
	return func(n *node) {
		*into = n.value.String()
		if err := CheckURL(*into); err != nil {
			r.refuse(n, err.Error(), "")
		}
	}
}

// CheckURL says why a text can't be a target's URL, without repeating it.
func CheckURL(text string) error {
	u := wellformed.URL(text)
	switch {
	case u == nil:
		return errors.New("expected a URL such as https://agent.example.com/ask, with a ${VARIABLE} only in its path or query")
	case u.User != nil:
		return errors.New("the URL holds a login; use an Authorization header with a ${VARIABLE}")
	}
	for name, texts := range u.Query() {
		if spelledOut(name, texts[0]) {
			return errors.New("the URL's query spells out a credential; " + inVariable)
		}
	}
	return nil
}

func (r *reader) template(into *value.V) func(*node) {
	return func(n *node) {
		if *into = n.value; n.value.Kind() != value.KindObject {
			r.refuse(n, "expected an object", `write it like {message: "{{prompt}}"}`)
		}
		r.blanks(n, "")
	}
}

func (r *reader) blanks(n *node, name string) {
	if text := n.value; text.Kind() == value.KindText {
		if blank := ask.UnknownSlot(text.String()); blank != "" {
			r.refuse(n, blank+" is not known", "choose from {{prompt}}, {{messages}}, {{session}} and {{previous.PATH}}")
		}
		if !strings.EqualFold(name, "key") && !strings.Contains(strings.ToLower(name), "session") && spelledOut(name, text.String()) {
			r.refuse(n, name+" spells out a credential", inVariable)
		}
	}
	for i, item := range n.items {
		if n.keys != nil {
			name = n.keys[i].value.String()
		}
		r.blanks(item, name)
	}
}

func (r *reader) chatOptions(into *value.V) func(*node) {
	return func(n *node) {
		r.template(into)(n)
		for _, own := range []string{"model", "messages", "stream"} {
			if n.has(own) {
				r.refuse(n, "options has "+own+", which the probe sets itself", "leave it out")
			}
		}
	}
}

func (r *reader) path(into *string) func(*node) {
	return r.scalar("a path such as $.reply or $.items[0].text", func(text string) bool {
		_, ok := probe.Lookup(value.Absent(), text)
		*into = text
		return ok
	})
}
