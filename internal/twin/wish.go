package twin

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Wish is a write to be made by whatever calls it takes.
type Wish struct {
	Demand schemas.Demand
	Entity string
	// Key is absent for a creation. Fields are those to set, and Into is a merge's survivor.
	Key, Fields, Into value.V
}

// Granted is what came of a wish.
type Granted struct {
	Results []Result
	// Impossible lists what no operation does at all.
	Impossible []string
	// Refused is the answer to a call that was right and failed.
	Refused string
	// Forced says why the write was made with no call, although some operation might make it.
	Forced string
}

// Performer grants wishes on one copy, as one caller, by running the model's operations backwards.
type Performer struct {
	copy    *Copy
	writers []writer
	caller  *schemas.Caller
	now     time.Time
	made    int
}

// NewPerformer takes nil for a copy that knows no callers.
func NewPerformer(c *Copy, caller *schemas.Caller, now time.Time) *Performer {
	return &Performer{copy: c, writers: c.program.writers(), caller: caller, now: now}
}

// Grant makes the calls for a wish.
func (p *Performer) Grant(wish Wish) Granted {
	able := slices.DeleteFunc(slices.Clone(p.writers), func(w writer) bool { return w.demand != wish.Demand || w.entity.Name != wish.Entity })
	var g Granted
	if len(able) == 0 {
		g.Impossible = append(g.Impossible, fmt.Sprintf("%s a record of %s", wish.Demand, wish.Entity))
		return g
	}
	for name := range wish.Fields.Members {
		if !slices.ContainsFunc(able, func(w writer) bool { return w.step.From != "" || w.setter(name) != nil }) {
			g.Impossible = append(g.Impossible, fmt.Sprintf("set %s of %s", name, wish.Entity))
			wish.Fields = wish.Fields.With(name, value.Absent())
		}
	}
	if !wish.Fields.IsAbsent() && setsNothing(wish.Fields) {
		return g
	}
	g.Forced = "no call for it could be worked out from the model"
	for _, w := range able {
		request, rest := w.request(wish)
		if request == nil {
			continue
		}
		result := p.do(request)
		g.Results = append(g.Results, result)
		switch status := result.Response.Status; {
		case status < http.StatusBadRequest && setsNothing(rest):
			g.Forced = ""
			return g
		case status < http.StatusBadRequest:
			wish.Fields = rest
		case !p.copy.program.recorded() || status == http.StatusUnauthorized || status == http.StatusForbidden:
			g.Forced, g.Refused = "", describe(result)
			return g
		default:
			g.Forced = describe(result)
		}
	}
	g.Results = append(g.Results, p.force(wish))
	return g
}

func setsNothing(fields value.V) bool {
	return !slices.ContainsFunc(fields.Items(), func(v value.V) bool { return !v.IsAbsent() })
}

func describe(r Result) string {
	return strings.TrimSpace(fmt.Sprintf("%s answers %d %.200s", r.Route, r.Response.Status, r.Response.Body))
}

func (p *Performer) do(r *schemas.Request) Result {
	if p.caller != nil {
		r.Credentials = p.caller.Credentials
	}
	if origins := p.copy.program.model.Origins; len(origins) > 0 {
		r.Origin = origins[0]
	}
	return p.copy.Do(r, p.now)
}

// force writes a record with no operation and no rule.
func (p *Performer) force(wish Wish) Result {
	c := p.copy
	c.mu.Lock()
	defer c.mu.Unlock()
	x, e := c.begin(value.Time(p.now)), c.program.schema.Entity(wish.Entity)
	var r lang.Record
	if wish.Demand != schemas.DemandCreate {
		if r = c.state.Record(e, wish.Key); r == nil {
			return Result{}
		}
	}
	if wish.Fields.IsAbsent() {
		x.remove(e, r, wish.Into)
		return x.finish(nil)
	}
	version := draft(e, r)
	for name, v := range wish.Fields.Members {
		version.Values[e.Field(name).Index] = v
	}
	if version.ID = e.KeyOf(version.Stored); version.ID.IsAbsent() {
		p.made++
		version.ID = value.Text(fmt.Sprintf("(new %d)", p.made))
	}
	x.tx.put(e, version)
	return x.finish(nil)
}

func (w writer) setter(field string) *schemas.Member {
	if at := slices.IndexFunc(w.step.Set, func(m schemas.Member) bool { return m.Name == field }); at >= 0 {
		return &w.step.Set[at]
	}
	return nil
}

// request gives nil if it can't work one out. rest has the fields that the request leaves for another.
func (w writer) request(wish Wish) (r *schemas.Request, rest value.V) {
	d := &draftRequest{writer: w, params: map[string]string{}}
	if w.step.Each != "" || !wish.Key.IsAbsent() && !d.give(w.target(), wish.Key) || !wish.Into.IsAbsent() && !d.give(w.step.Into, wish.Into) {
		return nil, rest
	}
	given := wish.Fields.IsAbsent()
	for name, v := range wish.Fields.Members {
		if v.Kind() == value.KindTime {
			v = value.Text(v.String())
		}
		switch setter := w.setter(name); {
		case w.step.From == "body":
			d.body, given = d.body.With(name, v), true
		case setter != nil && d.give(setter.Value, v):
			given = true
		default:
			rest = rest.With(name, wish.Fields.Get(name))
		}
	}
	path, complete := d.path()
	if !given || !complete || wish.Demand == schemas.DemandCreate && !setsNothing(rest) {
		return nil, rest
	}
	return &schemas.Request{Method: w.op.route.Method, Path: path, Body: d.body}, rest
}

type draftRequest struct {
	writer
	params map[string]string
	body   value.V
}

var (
	pathParam  = regexp.MustCompile(`\bpath\.(\w+)`)
	memberName = regexp.MustCompile(`\.(\w+)|\["([^"]*)"\]`)
	slotMember = regexp.MustCompile(`slot\((body[^,]*), "(\w+)", ([^()]+)\)\.(\w+)`)
	// With these, what is sent is not what is stored.
	indirect = regexp.MustCompile(`\b(lookup|where|map|filter|union|without)\(`)
)

// give puts a value where an expression reads it from, and reports whether it could tell where that is.
func (d *draftRequest) give(expr schemas.Expr, v value.V) bool {
	for _, let := range d.op.Let {
		if let.Name == string(expr) {
			expr = let.Value
		}
	}
	text := string(expr)
	params, members := pathParam.FindAllStringSubmatch(text, -1), sentMember.FindAllString(text, -1)
	switch slot := slotMember.FindStringSubmatch(text); {
	case indirect.MatchString(text):
		return false
	case slot != nil:
		id, _ := value.ParseJSON([]byte(slot[3])) // if it is no literal, the call fails
		item := value.Object([]string{slot[2], slot[4]}, []value.V{id, v})
		d.set(slot[1], func(list value.V) value.V { return value.List(append(slices.Clone(list.Items()), item)...) })
	case len(params) == 1:
		d.params[params[0][1]] = v.String()
	case len(params) > 1 && len(params) == len(v.Items()):
		for i, param := range params {
			d.params[param[1]] = v.Items()[i].String()
		}
	case len(members) > 0 && strings.HasPrefix(members[len(members)-1], "body"):
		d.set(members[len(members)-1], func(value.V) value.V { return v })
	default:
		return false
	}
	return true
}

func (d *draftRequest) set(member string, update func(old value.V) value.V) {
	var within func(v value.V, names [][]string) value.V
	within = func(v value.V, names [][]string) value.V {
		if len(names) == 0 {
			return update(v)
		}
		name := names[0][1] + names[0][2]
		return v.With(name, within(v.Get(name), names[1:]))
	}
	d.body = within(d.body, memberName.FindAllStringSubmatch(member, -1))
}

func (d *draftRequest) path() (path string, complete bool) {
	for _, segment := range d.op.route.Segments {
		param, known := d.params[segment.Param]
		if segment.Param != "" && !known {
			return "", false
		}
		path += "/" + url.PathEscape(segment.Text+param+segment.Suffix)
	}
	return path, true
}
