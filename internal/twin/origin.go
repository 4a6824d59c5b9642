package twin

import (
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// asRecorded gives the request as if sent to the recorded system, whose URLs the tables hold.
func (p *Program) asRecorded(r *schemas.Request) *schemas.Request {
	if !p.recorded() || r.Origin == "" || r.Origin == p.model.Origins[0] {
		return r
	}
	moved := *r
	moved.Origin = p.model.Origins[0]
	moved.Body = replaceOrigins(r.Body, []string{r.Origin}, moved.Origin)
	return &moved
}

// rehost keeps a client that follows links from reaching the real system.
func (p *Program) rehost(response *schemas.Response, origin string) {
	if origin == "" || !p.recorded() || len(p.model.Origins) == 1 && origin == p.model.Origins[0] {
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
		taken := 1
		for _, origin := range from {
			if rest, ok := strings.CutPrefix(text, origin); ok && endsHost(rest) {
				taken = len(origin)
			}
		}
		if taken > 1 {
			out.WriteString(to)
		} else {
			out.WriteByte(text[0])
		}
		text = text[taken:]
	}
	return out.String()
}

// endsHost tells an origin from the start of a longer one, such as another port.
func endsHost(rest string) bool {
	rest = strings.TrimLeft(rest, ".:")
	if rest == "" {
		return true
	}
	c := rest[0] | 0x20
	return rest[0] != '-' && (c < 'a' || c > 'z') && (rest[0] < '0' || rest[0] > '9')
}
