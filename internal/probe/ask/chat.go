package ask

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"holdout/internal/probe"
	"holdout/schemas/value"
)

const completions = "/chat/completions"

func (x *exchange) chat() (probe.Reply, error) {
	t := x.target
	messages := x.messages()
	if t.System != "" {
		messages = append([]value.V{message("system", t.System)}, messages...)
	}
	body := value.Object([]string{"model", "messages", "stream"}, []value.V{value.Text(t.Model), value.List(messages...), value.Bool(t.Stream)})
	for name, option := range x.render(t.Body).Members {
		body = body.With(name, option)
	}
	address := *x.address
	address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), completions) + completions
	ctx, accept := asAnswer(x.meter.ctx), "application/json"
	if t.Stream {
		ctx, accept = x.meter.ctx, "text/event-stream"
	}
	response, err := x.postJSON(ctx, &address, body, accept)
	if err != nil {
		return probe.Reply{}, err
	}
	defer response.Body.Close()
	var answer completion
	if success(response.StatusCode) && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		err = x.readStream(response, &answer)
		return probe.Reply{Status: response.StatusCode, Text: answer.text.String()}, err
	}
	reply, err := readWhole(response)
	if err != nil || !success(reply.Status) {
		return reply, err
	}
	x.meter.token()
	if err := answer.add(reply.Text, "message"); err != nil {
		return reply, err
	}
	return probe.Reply{Status: reply.Status, Text: answer.text.String()}, nil
}

// completion gathers an answer from one document, or from a stream of them.
type completion struct {
	text     strings.Builder
	finished bool
}

func (c *completion) add(data, member string) error {
	document, err := value.ParseJSON([]byte(data))
	if err != nil {
		return failed(probe.Wrong, "malformed", "the answer is not JSON")
	}
	if problem := document.Get("error"); !problem.IsNil() {
		return failed(probe.Wrong, "error", "the endpoint answers with an error: %s", cmp.Or(problem.Get("message").String(), problem.String()))
	}
	for _, choice := range document.Get("choices").Items() {
		if index, _ := choice.Get("index").Int(); index != 0 {
			continue
		}
		part := choice.Get(member)
		c.text.WriteString(contentText(part.Get("content")) + part.Get("refusal").String())
		reason := choice.Get("finish_reason").String()
		if c.finished = c.finished || reason != ""; reason == "content_filter" {
			return failed(probe.Blocked, "filtered", "a content filter stopped the answer")
		}
	}
	return nil
}

// contentText reads text, or a list of typed parts.
func contentText(content value.V) string {
	if content.Kind() != value.KindList {
		return content.String()
	}
	var text strings.Builder
	for _, part := range content.Items() {
		if part.Get("type").String() == "text" {
			text.WriteString(part.Get("text").String())
		}
	}
	return text.String()
}

// readStream reads server-sent events up to [DONE]. A stream that just ends counts only if it gave a finish_reason.
func (x *exchange) readStream(response *http.Response, answer *completion) error {
	lines := bufio.NewReader(response.Body)
	var event []string
	for {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		line = strings.TrimRight(line, "\r\n")
		if data, ok := strings.CutPrefix(strings.TrimPrefix(line, "\ufeff"), "data:"); ok {
			event = append(event, data)
		}
		if line != "" && err == nil {
			continue
		}
		data := strings.TrimSpace(strings.Join(event, "\n"))
		if event = nil; data == "[DONE]" {
			return nil
		}
		if data != "" {
			if err := answer.add(data, "delta"); err != nil {
				return err
			}
		}
		switch {
		case err != nil && !answer.finished:
			return failed(probe.Unreachable, "broken", "the stream ended before the answer did")
		case answer.text.Len() > 0:
			x.meter.token()
		}
		if err != nil {
			return nil //nolint:nilerr // it is the end of a finished stream
		}
	}
}
