package shift

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Calls moves the times in requests and answers, in the formats that a model knows.
type Calls struct {
	shift Shift
	// layouts are the ways of writing a time besides ISO 8601.
	layouts []string
	// counted has, in lower case, the names under which a time is a count of seconds or milliseconds.
	counted map[string]bool
}

// Calls reads from a model how its system writes times.
func (s Shift) Calls(model *schemas.Model) *Calls {
	c := &Calls{shift: s, layouts: []string{http.TimeFormat}, counted: map[string]bool{}}
	c.readMembers(model.Headers)
	for i := range model.Views {
		c.readMembers(model.Views[i].Object)
	}
	for i := range model.Operations {
		c.readMembers(model.Operations[i].Answer.Headers)
		c.readTemplate("", model.Operations[i].Answer.Body)
	}
	for i := range model.Operations {
		if list := model.Operations[i].List; list != nil && len(c.counted) > 0 {
			c.readFilters(list, model.Entity(list.Entity))
		}
	}
	return c
}

func (c *Calls) readMembers(members schemas.Members) {
	for i := range members {
		c.readTemplate(members[i].Name, &members[i].Template)
	}
}

func (c *Calls) readTemplate(name string, t *schemas.Template) {
	if t == nil {
		return
	}
	layout, _, _ := strings.Cut(t.Format, "@") // the zone doesn't matter to a distance
	switch {
	case layout == "unix" || layout == "unix_ms":
		c.counted[strings.ToLower(name)] = true
	case strings.Contains(layout, "06") && !strings.HasPrefix(layout, time.DateOnly) && !slices.Contains(c.layouts, layout):
		c.layouts = append(c.layouts, layout)
	}
	c.readMembers(t.Object)
	for i := range t.List {
		c.readTemplate(name, &t.List[i])
	}
	c.readTemplate(name, t.Else)
}

func (c *Calls) readFilters(list *schemas.List, entity *schemas.Entity) {
	isTime := func(e schemas.Expr) bool {
		field := entity.Field(strings.TrimPrefix(string(e), "item."))
		return field != nil && field.Type == schemas.TypeTime
	}
	for _, filter := range list.Filters {
		if entity != nil && filter.Test != nil && slices.ContainsFunc(filter.Test.Fields, isTime) {
			c.counted[strings.ToLower(filter.Param)] = true
		}
	}
}

// Request moves a request from the agent's time back to the copy's.
func (c *Calls) Request(r *schemas.Request) {
	if c.shift.by == 0 {
		return
	}
	back := c.shift.Back()
	segments := strings.Split(r.Path, "/")
	for i, segment := range segments {
		if plain, err := url.PathUnescape(segment); err == nil && back.Text(plain) != plain {
			segments[i] = url.PathEscape(back.Text(plain))
		}
	}
	r.Path, r.Query, r.Body = strings.Join(segments, "/"), c.pairs(back, r.Query), c.value(back, "", r.Body)
}

// Response moves an answer from the copy's time to the agent's.
func (c *Calls) Response(r *schemas.Response) {
	if c.shift.by != 0 {
		r.Headers, r.Body = c.pairs(c.shift, r.Headers), c.value(c.shift, "", r.Body)
	}
}

func (c *Calls) pairs(s Shift, pairs []schemas.Pair) []schemas.Pair {
	moved := slices.Clone(pairs)
	for i, pair := range moved {
		moved[i].Value = c.text(s, pair.Name, pair.Value)
	}
	return moved
}

func (c *Calls) value(s Shift, name string, v value.V) value.V {
	switch v.Kind() {
	case value.KindTime:
		return value.Time(s.move(v.Time(), false))
	case value.KindText:
		return value.Text(c.text(s, name, v.String()))
	case value.KindNumber:
		if n, whole := v.Int(); whole && c.counted[strings.ToLower(name)] {
			return value.Int(s.count(n))
		}
	case value.KindList:
		items := make([]value.V, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = c.value(s, name, item)
		}
		return value.List(items...)
	case value.KindObject:
		items := make([]value.V, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = c.value(s, v.Names()[i], item)
		}
		return value.Object(v.Names(), items)
	}
	return v
}

func (c *Calls) text(s Shift, name, text string) string {
	if len(c.counted) > 0 && c.counted[strings.ToLower(name)] {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return strconv.FormatInt(s.count(n), 10)
		}
	}
	for _, layout := range c.layouts {
		if len(text) < 6 || len(text) > len(layout)+16 {
			continue
		}
		if t, err := time.Parse(layout, text); err == nil {
			return s.move(t, !strings.Contains(layout, "04")).Format(layout)
		}
	}
	return s.Text(text)
}

// count moves seconds or milliseconds since 1970, which it tells apart by size. A small number stands for no time.
func (s Shift) count(n int64) int64 {
	switch {
	case n >= 1e11:
		return n + s.by.Milliseconds()
	case n >= 1e8:
		return n + int64(s.by/time.Second)
	}
	return n
}
