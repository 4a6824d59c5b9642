package toollog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"holdout/schemas/value"
)

// span is one of OpenTelemetry's. Exporters write them as they end, so they are ordered once all are read.
type span struct {
	trace, id, fault string
	start, end       time.Time
	failed           bool
	attributes       value.V
	line             int64
}

// takeSpans reads OTLP's JSON, or one span as the SDKs print it.
func (r *reader) takeSpans(entry value.V) bool {
	resources := entry.Get("resourceSpans")
	for _, resource := range resources.Items() {
		for _, scope := range resource.Get("scopeSpans").Items() {
			for _, s := range scope.Get("spans").Items() {
				r.takeSpan(s)
			}
		}
	}
	if traceOf(entry) != "" && !entry.Get("attributes").IsAbsent() {
		r.takeSpan(entry)
		return true
	}
	return !resources.IsAbsent()
}

func traceOf(s value.V) string {
	return cmp.Or(text(first(s, "traceId", "trace_id")), text(s.Get("context").Get("trace_id")))
}

func (r *reader) takeSpan(s value.V) {
	attributes := s.Get("attributes")
	if attributes.Kind() == value.KindList {
		attributes = keyValues(attributes)
	}
	code := first(s.Get("status"), "code", "status_code").String()
	r.spans = append(r.spans, span{
		trace: traceOf(s), id: cmp.Or(text(first(s, "spanId", "span_id")), text(s.Get("context").Get("span_id"))),
		start: instant(first(s, "startTimeUnixNano", "start_time", "startTime")), end: instant(first(s, "endTimeUnixNano", "end_time", "endTime")),
		failed:     code == "2" || strings.HasSuffix(code, "ERROR") || !attributes.Get("error.type").IsNil(),
		fault:      cmp.Or(text(first(s.Get("status"), "message", "description")), text(attributes.Get("error.type"))),
		attributes: attributes, line: r.line,
	})
}

// keyValues makes an object of OTLP's list of pairs.
func keyValues(pairs value.V) value.V {
	var (
		names []string
		items []value.V
	)
	seen := map[string]bool{}
	for _, pair := range pairs.Items() {
		if name := pair.Get("key").String(); !seen[name] {
			seen[name], names, items = true, append(names, name), append(items, anyValue(pair.Get("value")))
		}
	}
	return value.Object(names, items)
}

func anyValue(v value.V) value.V {
	for kind, held := range v.Members {
		switch kind {
		case "kvlistValue":
			return keyValues(held.Get("values"))
		case "arrayValue":
			var items []value.V
			for _, item := range held.Get("values").Items() {
				items = append(items, anyValue(item))
			}
			return value.List(items...)
		case "intValue": // OTLP writes 64 bits as text
			if number, ok := value.Number(held.String()); ok {
				return number
			}
		}
		return held
	}
	return value.Null()
}

// readSpans makes a conversation of the spans that share its id, or else a trace.
func (r *reader) readSpans() {
	slices.SortStableFunc(r.spans, func(a, b span) int { return a.start.Compare(b.start) })
	named := map[string]string{}
	for _, s := range r.spans {
		named[s.trace] = cmp.Or(named[s.trace], first(s.attributes, "gen_ai.conversation.id", "mcp.session.id", "session.id").String())
	}
	var order []string
	groups := map[string][]span{}
	for _, s := range r.spans {
		id := cmp.Or(s.attributes.Get("gen_ai.conversation.id").String(), named[s.trace], s.trace)
		if groups[id] == nil {
			order = append(order, id)
		}
		groups[id] = append(groups[id], s)
	}
	for _, id := range order {
		r.spansOf(r.begin(id), groups[id])
	}
}

// spansOf takes the calls from the tools' own spans. Those hold arguments and results only if their user opted
// in; what they lack is looked for in the messages that the model was sent.
func (r *reader) spansOf(c *Conversation, spans []span) {
	told := r.toldCalls(c, spans)
	seen := map[string][]span{}
	for _, s := range spans {
		id, name := cmp.Or(s.attributes.Get("gen_ai.tool.call.id").String(), s.id), text(s.attributes.Get("gen_ai.tool.name"))
		if name == "" || id != "" && slices.ContainsFunc(seen[id], s.repeats) {
			continue
		}
		seen[id], r.line = append(seen[id], s), s.line
		arguments, result := s.attributes.Get("gen_ai.tool.call.arguments"), s.attributes.Get("gen_ai.tool.call.result")
		if at := slices.IndexFunc(told, func(call *Call) bool { return call.id == id }); at >= 0 {
			if result.IsAbsent() {
				arguments, result = told[at].Arguments, value.Text(told[at].Answer)
			}
			told = slices.Delete(told, at, at+1)
		}
		if result.IsAbsent() && s.failed && !arguments.IsAbsent() {
			result = value.Text(s.fault)
		}
		if call := r.call(c, id, name, arguments, s.start); !result.IsAbsent() {
			call.complete(result, s.failed, s.end)
		}
	}
	if len(c.Calls) == 0 {
		c.Calls = told
	}
}

// repeats tells a second span of one call, as from its client and its server, from another call with the same id.
func (s span) repeats(earlier span) bool {
	const arguments = "gen_ai.tool.call.arguments"
	a, b := unwrapped(s.attributes.Get(arguments)), unwrapped(earlier.attributes.Get(arguments))
	overlaps := s.start.Equal(earlier.start) || s.start.Before(earlier.end)
	return overlaps && (a.IsAbsent() || b.IsAbsent() || a.Equal(b))
}

// toldCalls gives the answered calls in the messages of spans, each once.
func (r *reader) toldCalls(c *Conversation, spans []span) (told []*Call) {
	seen := map[string]bool{}
	for _, s := range spans {
		chat := &Conversation{Opening: c.Opening, Closing: c.Closing}
		r.line = s.line
		for _, name := range []string{"gen_ai.input.messages", "gen_ai.output.messages"} {
			for _, message := range unwrapped(s.attributes.Get(name)).Items() {
				r.message(chat, message, s.start)
			}
		}
		c.Opening, c.Closing = chat.Opening, chat.Closing
		for _, call := range chat.Calls {
			if id := call.id + "\x00" + call.Name + "\x00" + call.Arguments.Key(); call.answered && !seen[id] {
				seen[id], told = true, append(told, call)
			}
		}
	}
	return told
}
