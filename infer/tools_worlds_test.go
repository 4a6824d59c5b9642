package infer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The two systems here are constructed. They share no tool, field or shape with any recording.

type object = map[string]any

func jsonText(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func saved(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func pick[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

// library lends books. It wraps its answers, shows some fields under other names, and only confirms most writes.
type library struct {
	Members []*patron `json:"members"`
	Titles  []*title  `json:"titles"`
	Loans   []*loan   `json:"loans"`
}

type patron struct {
	ID    int      `json:"id"`
	Name  string   `json:"full_name"`
	Phone string   `json:"phone"`
	Tier  string   `json:"tier"`
	Owes  int      `json:"owes_cents"`
	Tags  []string `json:"tags"`
}

type title struct {
	ISBN   string `json:"isbn"`
	Name   string `json:"name"`
	Author string `json:"author"`
	Year   int    `json:"year"`
	Shelf  int    `json:"on_shelf"`
}

type loan struct {
	ID       string `json:"loan_id"`
	Member   int    `json:"member_id"`
	ISBN     string `json:"isbn"`
	Due      string `json:"due"`
	State    string `json:"state"`
	Renewals int    `json:"renewals"`
}

func newLibrary() *library {
	r, l := rand.New(rand.NewPCG(3, 4)), &library{}
	for i := range 60 {
		l.Members = append(l.Members, &patron{i + 1, fmt.Sprint(pick(r, "Ada", "Bo", "Cy"), " Reader", i), fmt.Sprintf("555-%04d", r.IntN(100)*100+i),
			pick(r, "basic", "basic", "plus"), 200 + r.IntN(3000), []string{pick(r, "student", "senior", "staff")}})
	}
	for i := range 80 {
		l.Titles = append(l.Titles, &title{fmt.Sprintf("978-%07d", r.IntN(9999)*1000+i), fmt.Sprint("Volume ", i), fmt.Sprint("Writer ", string(rune('A'+r.IntN(20)))), 1900 + (i*37)%120, r.IntN(5)})
	}
	for i := range 120 {
		l.Loans = append(l.Loans, &loan{fmt.Sprintf("LN-%04d", i+1), 1 + r.IntN(60), pick(r, l.Titles...).ISBN,
			fmt.Sprintf("2024-05-%02d", 1+r.IntN(28)), pick(r, "out", "out", "out", "returned"), r.IntN(3)})
	}
	return l
}

func find[T any](items []*T, is func(*T) bool) *T {
	if at := slices.IndexFunc(items, is); at >= 0 {
		return items[at]
	}
	return nil
}

func (l *library) call(name string, a object) (any, error) {
	m := find(l.Members, func(m *patron) bool { return m.ID == a["member_id"] || m.Phone == a["phone"] && name == "whois" })
	t := find(l.Titles, func(t *title) bool { return t.ISBN == a["isbn"] })
	n := find(l.Loans, func(n *loan) bool { return n.ID == a["loan_id"] })
	switch {
	case m == nil && (a["member_id"] != nil || name == "whois"):
		return nil, errors.New("no such member")
	case n == nil && a["loan_id"] != nil:
		return nil, fmt.Errorf("loan %s does not exist", a["loan_id"])
	}
	switch name {
	case "whois":
		return object{"member_id": m.ID}, nil
	case "member":
		return object{"ok": true, "member": object{"memberId": m.ID, "fullName": m.Name, "phone": m.Phone, "tier": m.Tier, "owesCents": m.Owes, "tags": m.Tags}}, nil
	case "title":
		return t, nil
	case "loan":
		return n, nil
	case "loans_of":
		loans := slices.DeleteFunc(slices.Clone(l.Loans), func(n *loan) bool { return n.Member != m.ID || n.State != "out" })
		return object{"count": len(loans), "loans": loans}, nil
	case "by_author":
		titles := slices.DeleteFunc(slices.Clone(l.Titles), func(t *title) bool { return t.Author != a["author"] })
		slices.SortFunc(titles, func(a, b *title) int { return b.Year - a.Year })
		rows := []object{}
		for _, t := range titles {
			rows = append(rows, object{"isbn": t.ISBN, "name": t.Name, "available": t.Shelf > 0})
		}
		return rows, nil
	}
	return l.write(name, a, m, t, n)
}

func (l *library) write(name string, a object, m *patron, t *title, n *loan) (any, error) {
	switch {
	case name == "lend" && t.Shelf == 0:
		return nil, errors.New("no copy is on the shelf")
	case name == "lend":
		t.Shelf--
		n = &loan{fmt.Sprintf("LN-%04d", len(l.Loans)+1), m.ID, t.ISBN, a["due"].(string), "out", 0}
		l.Loans = append(l.Loans, n)
		return n, nil
	case name == "pay":
		m.Owes -= a["cents"].(int)
		return fmt.Sprintf("Received %d. %s now owes %d.", a["cents"], m.Name, m.Owes), nil
	case name == "set_contact":
		if phone, ok := a["phone"].(string); ok {
			m.Phone = phone
		}
		if fullName, ok := a["name"].(string); ok {
			m.Name = fullName
		}
		return object{"ok": true}, nil
	case name == "tag":
		m.Tags = append(m.Tags, a["tag"].(string))
		return object{"ok": true}, nil
	case n.State != "out":
		return nil, fmt.Errorf("loan %s is already returned", n.ID)
	case name == "renew" && n.Renewals >= 2:
		return nil, errors.New("too many renewals")
	case name == "renew":
		due, _ := time.Parse(time.DateOnly, n.Due)
		n.Due, n.Renewals = due.AddDate(0, 0, 14).Format(time.DateOnly), n.Renewals+1
		return object{"loan_id": n.ID, "due": n.Due}, nil
	}
	n.State = "returned"
	find(l.Titles, func(t *title) bool { return t.ISBN == n.ISBN }).Shelf++
	return "Thank you", nil
}

// libraryLog gives the export, and conversations in OpenAI's layout that each start from it.
func libraryLog(t testing.TB, conversations int) (export, log string) {
	r := rand.New(rand.NewPCG(5, 6))
	var lines []string
	for c := range conversations {
		l := newLibrary()
		messages := []object{{"role": "user", "content": fmt.Sprint("Hello ", c)}}
		do := func(name string, a object) {
			answer, err := l.call(name, a)
			text, plain := answer.(string)
			if err != nil {
				text = "Error: " + err.Error()
			} else if !plain {
				text = jsonText(answer)
			}
			id := fmt.Sprint("call_", c, "_", len(messages))
			messages = append(messages,
				object{"role": "assistant", "tool_calls": []object{{"id": id, "type": "function", "function": object{"name": name, "arguments": jsonText(a)}}}},
				object{"role": "tool", "tool_call_id": id, "content": text})
		}
		visitLibrary(r, l, do)
		lines = append(lines, jsonText(object{"messages": messages}))
	}
	return saved(t, "library.json", jsonText(newLibrary())), saved(t, "chats.jsonl", strings.Join(lines, "\n"))
}

func visitLibrary(r *rand.Rand, l *library, do func(string, object)) {
	n, book := pick(r, l.Loans...), pick(r, l.Titles...)
	m := l.Members[n.Member-1]
	who, which := object{"member_id": m.ID}, object{"loan_id": n.ID}
	sometimes := func(name string, a object) {
		if r.IntN(3) > 0 {
			do(name, a)
		}
	}
	with := func(more object) object { maps.Copy(more, who); return more }
	do("whois", object{"phone": pick(r, m.Phone, m.Phone, m.Phone, m.Phone, "555-0000x")})
	sometimes("member", who)
	for range 2 {
		switch r.IntN(7) {
		case 0:
			do("by_author", object{"author": book.Author})
			do("lend", with(object{"isbn": book.ISBN, "due": fmt.Sprintf("2024-06-%02d", 1+r.IntN(28))}))
			sometimes("title", object{"isbn": book.ISBN})
		case 1:
			do("renew", which)
			sometimes("loan", which)
		case 2:
			do("give_back", which)
			sometimes("loan", which)
			sometimes("title", object{"isbn": n.ISBN})
		case 3:
			do("pay", with(object{"cents": 1 + r.IntN(100)}))
			sometimes("member", who)
		case 4:
			do("set_contact", with(pick(r, object{"phone": fmt.Sprint("556-", 1000+r.IntN(8000))}, object{"name": fmt.Sprint("New Name", r.IntN(99))})))
			sometimes("member", who)
		case 5:
			do("tag", with(object{"tag": fmt.Sprint("club", r.IntN(30))}))
			sometimes("member", who)
		default:
			do("loan", object{"loan_id": pick(r, n.ID, "LN-9999")})
			do("loans_of", who)
		}
	}
}

// depot keeps parts and bookings in one history, with ids drawn at random and times from its clock.
type depot struct {
	*rand.Rand
	parts    map[string]object
	bookings map[string]object
	now      time.Time
}

func (d *depot) call(name string, a object) (any, error) {
	id, _ := a["booking"].(string)
	booking := d.bookings[id]
	switch {
	case name == "stock":
		return d.parts[a["sku"].(string)], nil
	case name == "restock":
		part := d.parts[a["sku"].(string)]
		part["units"] = part["units"].(int) + a["units"].(int)
		return object{"status": "success", "sku": part["sku"], "units": part["units"]}, nil
	case name == "book":
		return d.book(a), nil
	case booking == nil:
		return nil, errors.New("unknown booking")
	case name == "remark":
		booking["remarks"] = append(booking["remarks"].([]object), object{"text": a["text"], "at": d.now.Format(time.RFC3339)})
	case name == "discard":
		delete(d.bookings, id)
		return object{"status": "success"}, nil
	case name == "ship" && booking["stage"] != "open":
		return nil, errors.New("only open bookings ship")
	case name == "ship":
		booking["stage"], booking["carrier"] = "shipped", a["carrier"]
	}
	return booking, nil
}

func (d *depot) book(a object) object {
	total := 0
	for _, line := range a["lines"].([]object) {
		part := d.parts[line["sku"].(string)]
		part["units"] = part["units"].(int) - line["qty"].(int)
		total += part["cost"].(int) * line["qty"].(int)
	}
	id := fmt.Sprintf("bk_%020x", d.Uint64())
	d.bookings[id] = object{"id": id, "site": a["site"], "lines": a["lines"], "total": total, "stage": "open", "carrier": nil,
		"made": d.now.Format(time.RFC3339), "remarks": []object{}}
	return d.bookings[id]
}

// depotLog gives an export of the parts alone, and a log of MCP sessions, each of which goes on from the last.
func depotLog(t testing.TB, sessions int) (export, log string) {
	d := &depot{Rand: rand.New(rand.NewPCG(7, 8)), parts: map[string]object{}, bookings: map[string]object{}, now: time.Date(2025, 3, 1, 8, 0, 0, 0, time.UTC)}
	rows := "sku,label,units,cost\n"
	for i := range 30 {
		sku := fmt.Sprint("P", 100+i)
		d.parts[sku] = object{"sku": sku, "label": fmt.Sprint("Part ", i), "units": 500 + d.IntN(500), "cost": 3 + d.IntN(90)}
		rows += fmt.Sprintf("%s,%s,%d,%d\n", sku, d.parts[sku]["label"], d.parts[sku]["units"], d.parts[sku]["cost"])
	}
	var lines, made []string
	send := func(message object) {
		message["jsonrpc"] = "2.0"
		lines = append(lines, d.now.Format(time.RFC3339)+" [depot] "+jsonText(message))
	}
	do := func(name string, a object) {
		d.now = d.now.Add(time.Duration(20+d.IntN(200)) * time.Second)
		id := len(lines)
		send(object{"id": id, "method": "tools/call", "params": object{"name": name, "arguments": a}})
		answer, err := d.call(name, a)
		text := jsonText(answer)
		if err != nil {
			text = err.Error()
		} else if name == "book" {
			made = append(made, answer.(object)["id"].(string))
		}
		send(object{"id": id, "result": object{"content": []object{{"type": "text", "text": text}}, "isError": err != nil}})
	}
	for range sessions {
		send(object{"id": 0, "method": "initialize"})
		sku := func() string { return fmt.Sprint("P", 100+d.IntN(30)) }
		wanted := []object{{"sku": sku(), "qty": 1 + d.IntN(5)}, {"sku": sku(), "qty": 1 + d.IntN(5)}}[:1+d.IntN(2)]
		do("stock", object{"sku": wanted[0]["sku"]})
		do("book", object{"site": fmt.Sprint("Site ", d.IntN(40)), "lines": wanted})
		recent := object{"booking": pick(d.Rand, made[max(0, len(made)-6):]...)}
		switch d.IntN(5) {
		case 0:
			do("restock", object{"sku": sku(), "units": 10 + d.IntN(90)})
		case 1:
			do("remark", object{"booking": recent["booking"], "text": fmt.Sprint("Call the site about item ", d.IntN(99))})
		case 2:
			do("discard", recent)
		default:
			do("ship", object{"booking": recent["booking"], "carrier": pick(d.Rand, "van", "rail", "post")})
		}
		do("booking", recent)
	}
	return saved(t, "parts.csv", rows), saved(t, "mcp.log", strings.Join(lines, "\n"))
}
