package infer

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// lodge is a constructed chain of mountain huts. Its prices stand in objects keyed by date and by kind of bed,
// and its bills follow from lists that the same call builds.
type lodge struct {
	Huts   map[string]*hut   `json:"huts"`
	Hikers map[string]*hiker `json:"hikers"`
	Tours  map[string]*tour  `json:"tours"`
}

type hut struct {
	Code   string           `json:"code"`
	Valley string           `json:"valley"`
	Blurb  string           `json:"blurb"`
	Height int              `json:"height"`
	Nights map[string]night `json:"nights"`
}

type night struct {
	State string         `json:"state"`
	Rates map[string]int `json:"rates,omitempty"`
}

type hiker struct {
	Handle string   `json:"handle"`
	Town   string   `json:"town"`
	Credit int      `json:"credit"`
	Tours  []string `json:"tours"`
}

type stay struct {
	Code   string `json:"code"`
	Day    string `json:"day"`
	Valley string `json:"valley"`
	Rate   int    `json:"rate"`
}

type tour struct {
	Ref     string   `json:"ref"`
	Hiker   string   `json:"hiker"`
	Bed     string   `json:"bed"`
	Party   []string `json:"party"`
	Stays   []stay   `json:"stays"`
	Dinners int      `json:"dinners"`
	Bills   []object `json:"bills"`
}

var lodgeDays = []string{"2024-07-01", "2024-07-02", "2024-07-03", "2024-07-04"}

func hutCode(i int) string { return fmt.Sprint("HUT", 100+i) }

func newLodge() *lodge {
	r, l := rand.New(rand.NewPCG(9, 10)), &lodge{map[string]*hut{}, map[string]*hiker{}, map[string]*tour{}}
	for i := range 40 {
		h := &hut{hutCode(i), fmt.Sprint(pick(r, "North", "South"), pick(r, "dale", "glen", "pass")),
			pick(r, "By a lake", "On a ridge", "Near the pass", "In a forest"), 1000 + (i*613)%2000, map[string]night{}}
		for _, day := range lodgeDays {
			h.Nights[day] = pick(r, night{State: "closed"}, night{"open", map[string]int{"bunk": 20 + r.IntN(30), "room": 60 + r.IntN(60)}},
				night{"open", map[string]int{"bunk": 20 + r.IntN(30), "room": 60 + r.IntN(60)}})
		}
		l.Huts[h.Code] = h
	}
	for i := range 60 {
		h := &hiker{fmt.Sprint("hiker_", 1000+i), fmt.Sprint("Town ", r.IntN(30)), 3000 + r.IntN(900), nil}
		l.Hikers[h.Handle] = h
		t := l.plan(h, pick(r, "bunk", "room"), []string{"A", "B", "C"}[:1+r.IntN(3)], l.wishes(r))
		t.Dinners = r.IntN(3)
	}
	return l
}

func (l *lodge) wishes(r *rand.Rand) (wishes []object) {
	for n := 1 + r.IntN(3); len(wishes) < n; {
		if code, day := hutCode(r.IntN(40)), lodgeDays[len(wishes)]; l.Huts[code].Nights[day].State == "open" {
			wishes = append(wishes, object{"code": code, "day": day})
		}
	}
	return wishes
}

func (l *lodge) stays(bed string, wishes []object) (stays []stay, total int) {
	for _, wish := range wishes {
		h, day := l.Huts[wish["code"].(string)], wish["day"].(string)
		stays, total = append(stays, stay{h.Code, day, h.Valley, h.Nights[day].Rates[bed]}), total+h.Nights[day].Rates[bed]
	}
	return stays, total
}

func (l *lodge) plan(h *hiker, bed string, party []string, wishes []object) *tour {
	stays, total := l.stays(bed, wishes)
	t := &tour{fmt.Sprint("T", 5001+len(l.Tours)), h.Handle, bed, party, stays, 0, []object{{"for": "stays", "sum": total * len(party)}}}
	l.Tours[t.Ref], h.Tours = t, append(h.Tours, t.Ref)
	return t
}

func (l *lodge) call(name string, a object) (any, error) {
	text := func(name string) string { s, _ := a[name].(string); return s }
	var found []*hut
	for i := range 40 {
		found = append(found, l.Huts[hutCode(i)])
	}
	switch name {
	case "show":
		if h := l.Hikers[text("id")]; h != nil {
			return h, nil
		} else if t := l.Tours[text("id")]; t != nil {
			return t, nil
		}
		return nil, errors.New("nothing has that id")
	case "vacancies":
		rows := []object{}
		for _, h := range found {
			if n := h.Nights[text("day")]; h.Valley == text("valley") && n.State == "open" {
				rows = append(rows, object{"code": h.Code, "valley": h.Valley, "height": h.Height, "rates": n.Rates})
			}
		}
		return rows, nil
	case "highest":
		found = slices.DeleteFunc(found, func(h *hut) bool { return !strings.Contains(strings.ToLower(h.Blurb+"|"+h.Valley), text("about")) })
		slices.SortFunc(found, func(a, b *hut) int { return b.Height - a.Height })
		return object{"huts": found[:min(len(found), a["top"].(int))]}, nil
	case "night_state":
		return l.Huts[text("code")].Nights[text("day")].State, nil
	case "plan":
		return l.plan(l.Hikers[text("hiker")], text("bed"), a["party"].([]string), a["stays"].([]object)), nil
	}
	return l.change(name, a, l.Tours[text("ref")]), nil
}

func (l *lodge) change(name string, a object, t *tour) *tour {
	due, reason := 0, "stays"
	if name == "dinners" {
		due, reason, t.Dinners = 18*max(0, a["count"].(int)-t.Dinners), "dinners", a["count"].(int)
	} else {
		for _, old := range t.Stays {
			due -= old.Rate * len(t.Party)
		}
		stays, total := l.stays(a["bed"].(string), a["stays"].([]object))
		due, t.Stays, t.Bed = due+total*len(t.Party), stays, a["bed"].(string)
	}
	if due != 0 {
		t.Bills = append(t.Bills, object{"for": reason, "sum": due})
	}
	l.Hikers[t.Hiker].Credit -= due
	return t
}

// lodgeLog gives the export, and conversations in Anthropic's layout that each start from it.
func lodgeLog(t testing.TB, conversations int) (export, log string) {
	r := rand.New(rand.NewPCG(11, 12))
	var all []object
	for c := range conversations {
		l := newLodge()
		messages := []object{{"role": "user", "content": "Hello"}}
		do := func(name string, a object) {
			answer, err := l.call(name, a)
			text, plain := answer.(string)
			if err != nil {
				text = err.Error()
			} else if !plain {
				text = jsonText(answer)
			}
			id := fmt.Sprint("toolu_", c, "_", len(messages))
			messages = append(messages,
				object{"role": "assistant", "content": []object{{"type": "tool_use", "id": id, "name": name, "input": a}}},
				object{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": err != nil}}})
		}
		h, some, day := l.Hikers[fmt.Sprint("hiker_", 1000+r.IntN(60))], l.Huts[hutCode(r.IntN(40))], pick(r, lodgeDays...)
		do("show", object{"id": pick(r, h.Handle, h.Tours[0], h.Tours[0], h.Handle, "T1")})
		switch r.IntN(3) {
		case 0:
			do("vacancies", object{"valley": some.Valley, "day": day})
			do("plan", object{"hiker": h.Handle, "bed": pick(r, "bunk", "room"), "party": []string{"D", "E", "F"}[:1+r.IntN(3)], "stays": l.wishes(r)})
		case 1:
			do("night_state", object{"code": some.Code, "day": day})
			do("reroute", object{"ref": h.Tours[0], "bed": pick(r, "bunk", "room"), "stays": l.wishes(r)})
		default:
			do("highest", object{"about": pick(r, "lake", "pass", "glen", "ridge"), "top": 2 + r.IntN(4)})
			do("dinners", object{"ref": h.Tours[0], "count": 1 + r.IntN(5)})
		}
		if r.IntN(2) == 0 {
			do("show", object{"id": h.Handle})
		}
		all = append(all, object{"messages": messages})
	}
	return saved(t, "lodge.json", jsonText(newLodge())), saved(t, "chats.json", jsonText(all))
}
