package twin

import (
	"slices"
	"strings"

	"holdout/internal/twin/index"
	"holdout/schemas"
	"holdout/schemas/value"
)

// asRecorded gives the request as if sent to the recorded system, whose URLs the tables hold.
func (p *Program) asRecorded(r *schemas.Request) *schemas.Request {
	if len(p.model.Origins) == 0 || r.Origin == "" || r.Origin == p.model.Origins[0] {
		return r
	}
	moved := *r
	moved.Origin = p.model.Origins[0]
	moved.Body = replaceOrigins(r.Body, []string{r.Origin}, moved.Origin)
	moved.Query = slices.Clone(r.Query)
	for i, pair := range moved.Query {
		moved.Query[i].Value = replaceInText(pair.Value, []string{r.Origin}, moved.Origin)
	}
	return &moved
}

// rehost keeps a client that follows links from reaching the real system.
func (p *Program) rehost(response *schemas.Response, origin string) {
	if origin == "" || len(p.model.Origins) == 0 || len(p.model.Origins) == 1 && origin == p.model.Origins[0] {
		return
	}
	response.Body = replaceOrigins(response.Body, p.model.Origins, origin)
	for i, header := range response.Headers {
		response.Headers[i].Value = replaceInText(header.Value, p.model.Origins, origin)
	}
}

func replaceOrigins(v value.V, from []string, to string) value.V {
	switch v.Kind() {
	case value.KindText:
		return value.Text(replaceInText(v.String(), from, to))
	case value.KindList, value.KindObject:
		items := make([]value.V, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = replaceOrigins(item, from, to)
		}
		if v.Kind() == value.KindList {
			return value.List(items...)
		}
		return value.Object(v.Names(), items)
	default:
		return v
	}
}

func replaceInText(text string, from []string, to string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	var out strings.Builder
	for text != "" {
		taken := 0
		for _, origin := range from {
			taken = max(taken, originLength(text, origin))
		}
		if taken > 0 {
			out.WriteString(to)
		} else {
			out.WriteByte(text[0])
		}
		text = text[max(taken, 1):]
	}
	return out.String()
}

// originLength gives how much of the start of text is the origin, in any letter case and perhaps with its
// usual port, or 0.
func originLength(text, origin string) int {
	if origin == "" || len(text) < len(origin) || !strings.EqualFold(text[:len(origin)], origin) {
		return 0
	}
	port := ":80"
	if strings.HasPrefix(origin, "https:") {
		port = ":443"
	}
	if rest := strings.TrimPrefix(text[len(origin):], port); endsHost(rest) {
		return len(text) - len(rest)
	}
	return 0
}

// endsHost tells an origin from the start of a longer one, such as another port.
func endsHost(rest string) bool {
	rest = index.LowerASCII.Apply(strings.TrimLeft(rest[:min(len(rest), 8)], ".:"))
	return rest == "" || !strings.ContainsAny(rest[:1], "abcdefghijklmnopqrstuvwxyz0123456789-_")
}

// Rehost puts an origin in place of the recorded system's in a body that the copy did not make itself.
func Rehost(model *schemas.Model, body value.V, origin string) value.V {
	return replaceOrigins(body, model.Origins, origin)
}
