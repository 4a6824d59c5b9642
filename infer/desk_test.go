package infer_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

// desk is a constructed system with one set of rules, which dialects show in different conventions.
type desk struct {
	dialect
	random  *rand.Rand
	now     time.Time
	cases   []*deskCase
	nextID  int
	events  []*schemas.Event
	sources int32
}

type deskCase struct {
	id, title, state string
	size             int
	owner, opener    int // places in deskPeople, from 1; 0 is nobody
	opened, edited   time.Time
}

type object = map[string]any

const deskOrigin = "https://desk.test"

var (
	deskPeople = []string{"ada", "bo", "cyd", "dev"}
	deskStates = []string{"new", "doing", "done"}
	deskWords  = strings.Fields("printer laptop badge invoice network mailbox export backup")
	deskStart  = time.Date(2024, 3, 1, 9, 0, 0, 0, time.UTC)
)

// wish is a request in no dialect.
type wish struct {
	caller       int
	state, text  string
	owner, least int
	bySize       bool
	size         int
	after        *deskCase
	skip         int
}

type dialect interface {
	newID(d *desk) string
	showCase(c *deskCase) object
	showPerson(n int) object
	// list gives the request for a page, and the answer that shows rows, of total, with more to come or not.
	list(w wish, rows []*deskCase, total int, more bool) (method, target string, body, answer any)
	one(c *deskCase) any
	write(fields object) any
	updated(c *deskCase) (int, any)
	fault(message string) any
}

func newDesk(style dialect) *desk {
	d := &desk{dialect: style, random: rand.New(rand.NewPCG(7, 7)), now: deskStart}
	for range 60 {
		d.open(1+d.random.IntN(4), d.title(), 1+d.random.IntN(9)).state = deskStates[d.random.IntN(3)]
	}
	return d
}

func (d *desk) title() string {
	return fmt.Sprintf("The %s fails, case %d", deskWords[d.random.IntN(len(deskWords))], d.random.IntN(9000))
}

func (d *desk) open(caller int, title string, size int) *deskCase {
	d.now = d.now.Add(time.Duration(5+d.random.IntN(20)) * time.Second)
	c := &deskCase{id: d.newID(d), title: title, state: "new", size: size, opener: caller, opened: d.now, edited: d.now}
	d.cases = append(d.cases, c)
	return c
}

func asValue(v any) value.V {
	if v == nil {
		return value.Absent()
	}
	data, _ := json.Marshal(v)
	parsed, _ := value.ParseJSON(data)
	return parsed
}

func (d *desk) addRows(kind schemas.SourceKind, entity, key string, rows []object) {
	d.sources++
	source := &schemas.Source{Number: d.sources, Name: entity, Kind: kind, Entity: entity, Key: []string{key}}
	for _, row := range rows {
		d.add(&schemas.Event{Source: source, Key: asValue(row[key]), Fields: asValue(row)})
	}
}

func (d *desk) add(event *schemas.Event) {
	event.Time, event.Position = d.now.UnixMicro(), int64(len(d.events))
	copy(event.ID[:], strconv.Itoa(len(d.events)))
	d.events = append(d.events, event)
}

func (d *desk) exportPeople() {
	var people []object
	for i := range deskPeople {
		people = append(people, d.showPerson(i+1))
	}
	d.addRows(schemas.SourceExport, "people", "id", people)
}

func (d *desk) export() {
	d.exportPeople()
	var cases []object
	for _, c := range d.cases {
		cases = append(cases, d.showCase(c))
	}
	d.addRows(schemas.SourceExport, "cases", "id", cases)
}

func (d *desk) work(calls int) {
	d.sources++
	source := &schemas.Source{Number: d.sources, Name: "calls", Kind: schemas.SourceTraffic}
	for range calls {
		d.now = d.now.Add(time.Duration(5+d.random.IntN(20)) * time.Second)
		caller := 1 + d.random.IntN(4)
		d.act(caller, func(method, target string, body any, status int, answer any) {
			address, _ := url.Parse(target)
			request := schemas.Request{
				Method: method, Origin: deskOrigin, Path: address.Path, Body: asValue(body),
				Credentials: []string{schemas.SecretPrefix + deskPeople[caller-1]},
			}
			for part := range strings.SplitSeq(address.RawQuery, "&") {
				if name, text, ok := strings.Cut(part, "="); ok {
					text, _ = url.QueryUnescape(text)
					request.Query = append(request.Query, schemas.Pair{Name: name, Value: text})
				}
			}
			headers := schemas.Headers{{Name: "Content-Type", Value: "application/json"}}
			d.add(&schemas.Event{Source: source, Call: &schemas.Call{Request: request, Response: schemas.Response{Status: status, Headers: headers, Body: asValue(answer)}}})
		})
	}
}

type send func(method, target string, body any, status int, answer any)

// visible is the desk's one rule of access: the last person sees only the cases that they opened.
func visible(c *deskCase, caller int) bool { return caller != 4 || c.opener == 4 }

func (d *desk) act(caller int, call send) {
	mine := slices.DeleteFunc(slices.Clone(d.cases), func(c *deskCase) bool { return !visible(c, caller) })
	c := mine[len(mine)-1-d.random.IntN(len(mine))/(1+d.random.IntN(3))]
	path := "/api/cases/" + c.id
	switch roll := d.random.IntN(100); {
	case roll < 25:
		call("GET", path, nil, 200, d.one(c))
	case roll < 58:
		d.browse(caller, mine, call)
	case roll < 68:
		title, size := d.title(), 1+d.random.IntN(9)
		call("POST", "/api/cases", d.write(object{"title": " " + title, "size": size}), 201, d.one(d.open(caller, title, size)))
	case roll < 71:
		call("POST", "/api/cases", d.write(object{"title": "", "size": 1}), 422, d.fault("title is required"))
	case roll < 90:
		d.edit(c, path, call)
	case roll < 93 && caller == 3:
		call("DELETE", path, nil, 403, d.fault("not allowed"))
	case roll < 94 && caller != 3:
		d.cases = slices.DeleteFunc(d.cases, func(other *deskCase) bool { return other == c })
		call("DELETE", path, nil, 204, nil)
		call("GET", path, nil, 404, d.fault("no case "+c.id))
	case roll < 97 && c != mine[0]:
		d.cases = slices.DeleteFunc(d.cases, func(other *deskCase) bool { return other == c })
		call("POST", path+"/merge", object{"into": mine[0].id}, 200, d.one(mine[0]))
	default:
		call("GET", "/api/me", nil, 200, d.showPerson(caller))
	}
}

func (d *desk) edit(c *deskCase, path string, call send) {
	fields := object{}
	switch d.random.IntN(3) {
	case 0:
		c.state = deskStates[d.random.IntN(3)]
		fields["state"] = c.state
	case 1:
		c.owner = 1 + d.random.IntN(4)
		fields["owner"] = c.owner
	default:
		c.size = 1 + d.random.IntN(9)
		fields["size"] = c.size
	}
	c.edited = d.now
	status, answer := d.updated(c)
	call("PATCH", path, d.write(fields), status, answer)
}

func (d *desk) browse(caller int, rows []*deskCase, call send) {
	w := wish{caller: caller, size: 3 + d.random.IntN(4), bySize: d.random.IntN(3) == 0}
	switch d.random.IntN(5) {
	case 0:
		w.state = deskStates[d.random.IntN(3)]
	case 1:
		w.owner = 1 + d.random.IntN(4)
	case 2:
		w.text = deskWords[d.random.IntN(len(deskWords))]
	case 3:
		w.least = 2 + d.random.IntN(7)
	}
	rows = slices.DeleteFunc(rows, func(c *deskCase) bool {
		return w.state != "" && c.state != w.state || w.owner != 0 && c.owner != w.owner || !strings.Contains(c.title, w.text) || c.size < w.least
	})
	slices.Reverse(rows)
	if w.bySize {
		slices.SortStableFunc(rows, func(a, b *deskCase) int { return cmp.Compare(b.size, a.size) })
	}
	for more := true; more; more = more && d.random.IntN(2) == 0 {
		page := rows[w.skip:min(len(rows), w.skip+w.size)]
		more = w.skip+len(page) < len(rows)
		method, target, body, answer := d.list(w, page, len(rows), more)
		call(method, target, body, 200, answer)
		if w.skip += len(page); more {
			w.after = page[len(page)-1]
		}
	}
}

func shownAll(style dialect, rows []*deskCase) []object {
	shown := []object{}
	for _, c := range rows {
		shown = append(shown, style.showCase(c))
	}
	return shown
}

// linked has UUIDs, attributes and relationships, bracketed filters, and a cursor in a link.
type linked struct{}

func (linked) newID(d *desk) string {
	return fmt.Sprintf("%08x-%04x-4000-8000-%012x", d.random.Uint32(), d.random.Uint32()>>16, d.random.Uint64()>>16)
}

func (linked) showPerson(n int) object {
	return object{"type": "people", "id": strconv.Itoa(n), "attributes": object{"login": deskPeople[n-1]}}
}

func (linked) showCase(c *deskCase) object {
	person := func(n int) object {
		if n == 0 {
			return object{"data": nil}
		}
		return object{"data": object{"type": "people", "id": strconv.Itoa(n)}}
	}
	const layout = "2006-01-02T15:04:05.000Z"
	return object{
		"type": "cases", "id": c.id, "links": object{"self": deskOrigin + "/api/cases/" + c.id},
		"attributes":    object{"title": c.title, "state": c.state, "size": c.size, "opened": c.opened.Format(layout), "edited": c.edited.Format(layout)},
		"relationships": object{"owner": person(c.owner), "opener": person(c.opener)},
	}
}

func (l linked) list(w wish, rows []*deskCase, total int, more bool) (string, string, any, any) {
	query := []string{"page[size]=" + strconv.Itoa(w.size)}
	for _, pair := range [][2]string{
		{"filter[state]", w.state}, {"filter[owner]", strconv.Itoa(w.owner)}, {"filter[title]", w.text}, {"filter[size][gte]", strconv.Itoa(w.least)},
	} {
		if pair[1] != "" && pair[1] != "0" {
			query = append(query, pair[0]+"="+pair[1])
		}
	}
	if w.bySize {
		query = append(query, "sort=-size")
	}
	target := func(after *deskCase) string {
		if after == nil {
			return "/api/cases?" + strings.Join(query, "&")
		}
		return "/api/cases?" + strings.Join(query, "&") + "&page[after]=" + after.id
	}
	links := object{"next": nil}
	if more {
		links["next"] = deskOrigin + target(rows[len(rows)-1])
	}
	return "GET", target(w.after), nil, object{"data": shownAll(l, rows), "meta": object{"total": total}, "links": links}
}

func (l linked) one(c *deskCase) any { return object{"data": l.showCase(c)} }

func (linked) write(fields object) any {
	data := object{"type": "cases", "attributes": fields}
	if owner, ok := fields["owner"].(int); ok {
		data = object{"type": "cases", "relationships": object{"owner": object{"data": object{"type": "people", "id": strconv.Itoa(owner)}}}}
	}
	return object{"data": data}
}

func (l linked) updated(c *deskCase) (int, any) { return 200, l.one(c) }

func (linked) fault(message string) any { return object{"errors": []object{{"detail": message}}} }

// posted has keys such as C-17, times in seconds, answers no update, and takes searches as a POST.
type posted struct{}

func (posted) newID(d *desk) string {
	d.nextID++
	return "C-" + strconv.Itoa(d.nextID)
}

func (posted) showPerson(n int) object { return object{"id": n, "login": deskPeople[n-1]} }

func (p posted) showCase(c *deskCase) object {
	shown := object{
		"id": c.id, "title": c.title, "state": c.state, "size": c.size, "owner": nil, "opener": p.showPerson(c.opener),
		"opened": c.opened.Unix(), "edited": c.edited.Unix(), "label": "[" + c.id + "] " + c.title,
	}
	if c.owner != 0 {
		shown["owner"] = p.showPerson(c.owner)
	}
	return shown
}

func (p posted) list(w wish, rows []*deskCase, total int, _ bool) (string, string, any, any) {
	var clauses []string
	for _, pair := range [][2]string{{"state = '%s'", w.state}, {"owner = %s", strconv.Itoa(w.owner)}, {"title ~ '%s'", w.text}, {"size >= %s", strconv.Itoa(w.least)}} {
		if pair[1] != "" && pair[1] != "0" {
			clauses = append(clauses, fmt.Sprintf(pair[0], pair[1]))
		}
	}
	body := object{"maxResults": w.size, "startAt": w.skip}
	if clauses != nil {
		body["where"] = strings.Join(clauses, " AND ")
	}
	if w.bySize {
		body["orderBy"] = "size desc"
	}
	return "POST", "/api/cases/search", body, object{"values": shownAll(p, rows), "total": total, "startAt": w.skip}
}

func (p posted) one(c *deskCase) any        { return p.showCase(c) }
func (posted) write(fields object) any      { return fields }
func (posted) updated(*deskCase) (int, any) { return 204, nil }
func (posted) fault(message string) any     { return object{"error": message} }

// encoded is posted, but lists by GET with a cursor that is an encoded position.
type encoded struct{ posted }

func (e encoded) list(w wish, rows []*deskCase, _ int, more bool) (string, string, any, any) {
	cursor := func(position int) string { return base64.StdEncoding.EncodeToString(fmt.Append(nil, "o=", position)) }
	query := url.Values{"take": {strconv.Itoa(w.size)}}
	for name, text := range map[string]string{"state": w.state, "owner_id": strconv.Itoa(w.owner), "q": w.text, "min_size": strconv.Itoa(w.least)} {
		if text != "" && text != "0" {
			query.Set(name, text)
		}
	}
	if w.bySize {
		query.Set("sort", "biggest")
	}
	if w.skip > 0 {
		query.Set("cursor", cursor(w.skip))
	}
	answer := object{"items": shownAll(e, rows), "has_more": more, "next_cursor": nil}
	if more {
		answer["next_cursor"] = cursor(w.skip + len(rows))
	}
	return "GET", "/api/cases?" + query.Encode(), nil, answer
}
