package schedule

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"holdout/schemas"
)

const minutes = "2006-01-02T15:04"

func at(text string) time.Time {
	t, _ := time.Parse(minutes, text)
	return t
}

func TestEachTimeComesOnceWhenClocksChange(t *testing.T) {
	for _, c := range []struct{ cron, zone, from, want string }{
		{"30 2 * * *", "Europe/Berlin", "2026-03-28T00:00", "2026-03-28T01:30 2026-03-29T01:30 2026-03-30T00:30"},
		{"30 2 * * *", "Europe/Berlin", "2026-03-29T01:10", "2026-03-29T01:30 2026-03-30T00:30 2026-03-31T00:30"},
		{"30 2 * * *", "America/New_York", "2026-03-07T00:00", "2026-03-07T07:30 2026-03-08T07:30 2026-03-09T06:30"},
		{"30 1 * * *", "America/New_York", "2026-10-31T00:00", "2026-10-31T05:30 2026-11-01T05:30 2026-11-02T06:30"},
		{"0 * * * *", "America/New_York", "2026-11-01T04:30", "2026-11-01T05:00 2026-11-01T06:00 2026-11-01T07:00"},
		{"0 3 * * MON-FRI", "", "2026-01-01T03:00", "2026-01-02T03:00 2026-01-05T03:00 2026-01-06T03:00"},
		{"@every 90m", "", "2026-01-01T00:00", "2026-01-01T01:30 2026-01-01T03:00 2026-01-01T04:30"},
	} {
		s, err := Parse(c.cron, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		next := at(c.from)
		for range 3 {
			next = s.Next(next)
			got = append(got, next.Format(minutes))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", s, got, c.want)
		}
		if m := s.Between(at(c.from), next); fmt.Sprint(m.Count, m.First.Format(minutes), m.Last.Format(minutes)) != fmt.Sprint(3, got[0], got[2]) {
			t.Errorf("%s: missed %+v", s, m)
		}
		if m := s.Between(next, next.Add(time.Minute)); m.Count != 0 {
			t.Errorf("%s: missed %+v in a minute", s, m)
		}
	}
}

func TestFaultsAreBadInput(t *testing.T) {
	for _, c := range [][2]string{
		{"", ""}, {"2 * * *", ""}, {"61 2 * * *", ""}, {"0 0 30 2 *", ""}, {"@every 0s", ""}, {"TZ=UTC", ""}, {"@daily", "Mars/Base"}, {"@daily", "Local"},
	} {
		if _, err := Parse(c[0], c[1]); !errors.As(err, new(*schemas.InputError)) {
			t.Errorf("%q: %v", c, err)
		}
	}
}
