package shift

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

var (
	moment  = time.Date(2016, 4, 15, 0, 0, 0, 0, time.UTC)
	forward = To(moment, time.Date(2026, 12, 25, 13, 30, 45, 0, time.UTC))
)

func TestTextKeepsItsSpellingAndComesBack(t *testing.T) {
	for text, want := range map[string]string{
		"2016-04-15T00:00:00Z":               "2026-12-25T13:30:00Z",
		"2016-04-14T11:00:07.250+02:00":      "2026-12-25T00:30:07.250+02:00",
		"2016-04-14T11:00-05:00":             "2026-12-25T00:30-05:00",
		"due 2016-04-20, or 2016-04-21 9:00": "due 2026-12-30, or 2026-12-31 9:00",
		"><2016-04-10|2016-04-15 01:00":      "><2026-12-20|2026-12-25 14:30",
		"2016-04-10-2016-04-11":              "2026-12-20-2026-12-21",
		"?at=%3E%3D2016-04-15T00%3A00%3A00Z": "?at=%3E%3D2026-12-25T13%3A30%3A00Z",
		"INV-2016-04-15 2016-04-15-7":        "",
		"2016-13-45 12016-04-15":             "",
		"0001-01-01T00:00:00Z 9999-12-31":    "",
		"1970-01-01T00:00:00Z":               "",
	} {
		if want == "" {
			want = text
		}
		if got := forward.Text(text); got != want || forward.Back().Text(got) != text {
			t.Errorf("%s became %s, and then %s; want %s", text, got, forward.Back().Text(got), want)
		}
	}
}

func TestAnyTimeComesBackFromAnyShift(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() time.Time { return time.Unix(6e8+random.Int64N(15e8), 0).UTC() }
	for range 2000 {
		from, now, at := pick(), pick(), pick()
		s := To(from, now)
		if behind := now.Sub(from.Add(s.By())); behind < 0 || behind >= time.Minute {
			t.Fatalf("%v moved to %v is %v behind", from, now, behind)
		}
		text := at.Format(time.RFC3339) + " " + at.Format(time.DateOnly)
		if moved := s.Text(text); moved[:20] != at.Add(s.By()).Format(time.RFC3339) || s.Back().Text(moved) != text {
			t.Fatalf("%s became %s by %v", text, moved, s.By())
		}
	}
}

func TestProse(t *testing.T) {
	for text, want := range map[string]string{
		"before April 10, 2016.":             "before December 20, 2026.",
		"on Friday, 15th of Apr 2016":        "on Friday, 25 December 2026",
		"since Apr 14 at 11:15 pm, or later": "since December 25, 2026 at 12:45 PM, or later",
		"from 2016/4/10 09:00:30":            "from 2026/12/20 22:30:30",
		"2016-04-10 and April 30":            "2026-12-20 and January 9, 2027",
		"You May close 5 Marchers, INC5 May": "You May close 5 Marchers, INC5 May",
		"in April 2016, or February 30":      "in April 2016, or February 30",
	} {
		if got := forward.Prose(text); got != want {
			t.Errorf("%s became %s; want %s", text, got, want)
		}
	}
	if got := forward.Back().Prose("closed on Jan 2"); got != "closed on April 23, 2016" {
		t.Error(got)
	}
}

func TestCallsMoveTheFormatsOfTheModel(t *testing.T) {
	calls := forward.Calls(&schemas.Model{
		Entities: []schemas.Entity{{Name: "note", Fields: []schemas.Field{{Name: "at", Type: schemas.TypeTime}}}},
		Views: []schemas.View{{Object: schemas.Members{
			{Name: "at", Template: schemas.Template{Format: "unix_ms"}}, {Name: "day", Template: schemas.Template{Format: "02.01.2006"}},
		}}},
		Operations: []schemas.Operation{{List: &schemas.List{
			Entity: "note", Filters: []schemas.Filter{{Param: "since", Test: &schemas.Test{Fields: []schemas.Expr{"item.at"}}}},
		}}},
	})
	const before = `[{"at":1460678400000,"id":1460678400,"day":"16.04.2016"},{"at":0}]`
	body, _ := value.ParseJSON([]byte(before))
	response := schemas.Response{Body: body, Headers: schemas.Headers{{Name: "Last-Modified", Value: "Fri, 15 Apr 2016 00:00:00 GMT"}}}
	calls.Response(&response)
	if got := fmt.Sprint(response.Body, response.Headers); got != `[{"at":1798205400000,"id":1460678400,"day":"26.12.2026"},{"at":0}] [{Last-Modified Fri, 25 Dec 2026 13:30:00 GMT}]` {
		t.Error(got)
	}
	request := schemas.Request{Path: "/log/a%2Fb/2026-12-25T13%3A30%3A00Z", Query: []schemas.Pair{{Name: "since", Value: "1798205400"}}, Body: response.Body}
	calls.Request(&request)
	if got := fmt.Sprint(request.Path, request.Query, request.Body); got != "/log/a%2Fb/2016-04-15T00:00:00Z[{since 1460678400}] "+before {
		t.Error(got)
	}
}
