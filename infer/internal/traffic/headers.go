package traffic

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// transportHeaders describe one exchange and not the system, or are made by the server that fronts the copy.
var transportHeaders = strings.Fields(`connection keep-alive transfer-encoding content-length content-encoding date set-cookie
	age vary etag last-modified x-runtime server-timing alt-svc strict-transport-security upgrade trailer`)

func (l *learner) learnHeaders(e *evidence) schemas.Members {
	var headers schemas.Members
	for _, s := range e.sights {
		for _, header := range s.call.Response.Headers {
			known := slices.ContainsFunc(headers, func(m schemas.Member) bool { return strings.EqualFold(m.Name, header.Name) })
			if !known && !slices.Contains(transportHeaders, strings.ToLower(header.Name)) && !strings.HasPrefix(header.Name, ":") {
				headers = append(headers, schemas.Member{Name: header.Name})
			}
		}
	}
	for i := range headers {
		headers[i].Template = l.learnHeader(e, headers[i].Name)
	}
	return slices.DeleteFunc(headers, func(m schemas.Member) bool { return m.Value == "" && m.Object == nil })
}

// learnHeader gives an empty template for a header that nothing explains, such as a request's id.
func (l *learner) learnHeader(e *evidence, name string) schemas.Template {
	values, present := wanted(e.sights, func(s *sight) value.V {
		text := s.call.Response.Headers.Get(name)
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
			return value.Int(n)
		} else if text == "" {
			return value.Absent()
		}
		return value.Text(text)
	})
	if strings.EqualFold(name, "Link") && slices.ContainsFunc(values, func(v value.V) bool { return linkPart.MatchString(v.String()) }) {
		return l.explainLinks(e, values)
	}
	t := l.explainValue(e, values)
	paging := strings.Contains(string(t.Value), "address(")
	if unexplained := t.Support != nil && t.Support.Right*2 <= t.Support.Of; unexplained && !paging && !strings.EqualFold(name, "Location") {
		return schemas.Template{}
	}
	if when := e.Truth(present, e.Every(), e.conditions).Expr(); when != "true" {
		t.When = when
	}
	return t
}

// shareHeaders states once the headers that every operation sends.
func (l *learner) shareHeaders() {
	answered := slices.DeleteFunc(slices.Clone(l.routes), func(r *route) bool { return len(r.good) == 0 })
	if len(answered) == 0 {
		return
	}
	for _, header := range slices.Clone(answered[0].op.Answer.Headers) {
		same := func(m schemas.Member) bool { return reflect.DeepEqual(m, header) }
		constant := header.When == "" && strings.HasPrefix(string(header.Value), `"`) && header.Support == nil && !strings.Contains(string(header.Value), `" + `)
		if constant && !strings.EqualFold(header.Name, "Content-Type") &&
			share(answered, func(r *route) bool { return slices.ContainsFunc(r.op.Answer.Headers, same) }) == 1 {
			l.headers = append(l.headers, header)
		}
	}
	for _, r := range answered {
		r.op.Answer.Headers = l.ownHeaders(r.op.Answer.Headers)
	}
}

func (l *learner) ownHeaders(headers schemas.Members) schemas.Members {
	return slices.DeleteFunc(headers, func(header schemas.Member) bool {
		return slices.ContainsFunc(l.headers, func(m schemas.Member) bool { return reflect.DeepEqual(m, header) })
	})
}
