package purged

import (
	"fmt"
	"slices"
	"testing"

	"holdout/schemas"
	"holdout/schemas/value"
)

func parse(t *testing.T, text string) value.V {
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestSurveyTakesOnlyTextsThatIdentify(t *testing.T) {
	var all []Version
	for i := range 30 {
		state, note := "Active", "null"
		if i == 5 {
			state, note = "Suspended", `"On hold"`
		}
		fields := fmt.Sprintf(`{"name": "Person %d", "mail": "p%[1]d@example.com", "city": "Town %d", "state": %q, "note": %s, "seen": "2024-01-%02dT00:00:00Z"}`, i, i/2*2, state, note, i+1)
		all = append(all, Version{"user", value.Int(int64(i)), parse(t, fields)})
	}
	all = append(all, Version{"user", value.Int(5), parse(t, `{"name": "Maiden name"}`)}, Version{"ticket", value.Int(5), parse(t, `{"from": "p5@example.com"}`)})
	records, err := Survey(func(yield func(Version, error) bool) {
		for _, v := range all {
			yield(v, nil)
		}
	}, int64(len(all)), "user", []string{"5", "99"})
	if err != nil || len(records) != 1 {
		t.Fatal(records, err)
	}
	if r := records["5"]; !slices.Equal(r.Own, []string{"Maiden name", "Person 5"}) || !slices.Equal(r.Shared, []string{"p5@example.com"}) {
		t.Errorf("own %q, shared %q", r.Own, r.Shared)
	}
}

func TestCallsThatShowARecord(t *testing.T) {
	record := Record{Key: value.Int(5), Own: []string{"Ann", "ann@example.com"}}
	set := NewSet([]Mark{record.Mark("companies", []string{"owner_id"})})
	for _, c := range []struct {
		path, query, answer string
		shown               bool
	}{
		{"/companies/5.json", "", "null", true},
		{"/v2/company/5/notes", "", "null", true},
		{"/companies", "", `[{"id": 4}, {"id": 5}]`, true},
		{"/deals/9", "", `{"company": {"id": 5}}`, true},
		{"/deals/9", "", `{"ownerId": "5"}`, true},
		{"/deals/9", "", `{"company_ids": [1, 5]}`, true},
		{"/deals/9", "", `{"by": {"ref": 5, "name": "Ann"}}`, true},
		{"/deals/9", "", `{"note": "Write to <ann@example.com>."}`, true},
		{"/search", "ann@example.com", "[]", true},
		{"/people/ann%40example.com", "", "null", true},
		{"/companies/55", "5", `{"id": 55, "staff": 5, "status": {"id": 5}}`, false},
		{"/deals/5", "", `{"id": 5, "company_id": 4}`, false},
		{"/companies/4/deals/5", "", `{"id": 5}`, false},
		{"/deals/9", "", `{"name": "Ann", "mail": "joann@example.com"}`, false},
	} {
		call := &schemas.Call{
			Request:  schemas.Request{Path: c.path, Query: []schemas.Pair{{Name: "q", Value: c.query}}},
			Response: schemas.Response{Body: parse(t, c.answer)},
		}
		if got := set.Shown(&schemas.Event{Call: call}); got != c.shown {
			t.Errorf("%s?q=%s with %s: shown is %v", c.path, c.query, c.answer, got)
		}
	}
}

// Marks are stored, so these must hold in every release. The hash is XXH3's published one for no bytes.
func TestSpellingsNeverChange(t *testing.T) {
	got := fmt.Sprint(Hash(""), " ", Word("Order_Items"), " ", Word("addresses"), " ", Word("addressId"), " ", KeyText(value.List(value.Int(1), value.Text("a"))))
	if want := "2d06800538d394c2 orderitem addr addr 1,a"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
