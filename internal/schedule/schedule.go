// Package schedule says when recurring work is due, and which of its times were missed.
package schedule

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for machines with no zone files

	"github.com/robfig/cron/v3"

	"holdout/schemas"
)

// Schedule is a cron expression in a time zone.
type Schedule struct {
	text  string
	times cron.Schedule
	zone  *time.Location
}

// Parse reads five cron fields, a word such as @daily, or "@every 90s". The zone is an IANA name, by default UTC.
// A fault is a *schemas.InputError.
func Parse(expression, zone string) (*Schedule, error) {
	place, err := time.LoadLocation(cmp.Or(zone, "UTC"))
	if err != nil || zone == "Local" {
		return nil, &schemas.InputError{Cause: fmt.Sprintf("%q is not a time zone", zone), Advice: "give a name such as Europe/Berlin"}
	}
	expression = strings.TrimSpace(expression)
	fault := func(cause string) error {
		return &schemas.InputError{
			Cause:  fmt.Sprintf("%q is not a schedule: %s", expression, cause),
			Advice: `give minute, hour, day, month and weekday, such as "30 2 * * *", or @daily, or "@every 6h"`,
		}
	}
	if strings.Contains(expression, "TZ=") {
		return nil, fault("the time zone is a setting of its own")
	}
	if text, ok := strings.CutPrefix(expression, "@every "); ok {
		if gap, err := time.ParseDuration(text); err == nil && gap < time.Second {
			return nil, fault("the shortest gap is 1s")
		}
	}
	times, err := cron.ParseStandard(expression)
	if err != nil {
		return nil, fault(err.Error())
	}
	s := &Schedule{expression, times, place}
	if s.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fault("there is no such day")
	}
	return s, nil
}

func (s *Schedule) String() string { return s.text + " (" + s.zone.String() + ")" }

// Next gives the first time after t, in UTC. Work at set hours is due once on a day when clocks change: at
// a time that is skipped it is due when that time would have come, and at a time that repeats only once.
func (s *Schedule) Next(t time.Time) time.Time {
	const everyHour = 1<<24 - 1
	spec, ok := s.times.(*cron.SpecSchedule)
	if !ok || spec.Hour&everyHour == everyHour {
		return s.times.Next(t.In(s.zone)).UTC()
	}
	// The library would skip or repeat such a time, so it gets the wall clock as if that were UTC.
	// It starts early enough to meet a skipped time that is still to come.
	for wall := s.wall(t).Add(-2 * time.Hour); ; {
		if wall = spec.Next(wall); wall.IsZero() {
			return wall
		}
		if at := s.instant(wall); at.After(t) {
			return at
		}
	}
}

func (s *Schedule) wall(t time.Time) time.Time {
	_, offset := t.In(s.zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func (s *Schedule) instant(wall time.Time) time.Time {
	at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, s.zone).UTC()
	return at.Add(max(0, wall.Sub(s.wall(at))))
}

// Missed are times that came and went.
type Missed struct {
	Count       int
	First, Last time.Time
}

// Between gives the times after from and up to to.
func (s *Schedule) Between(from, to time.Time) (m Missed) {
	if every, ok := s.times.(cron.ConstantDelaySchedule); ok {
		if first := s.Next(from); !first.After(to) {
			span := to.Sub(first).Truncate(every.Delay)
			return Missed{int(span/every.Delay) + 1, first, first.Add(span)}
		}
		return m
	}
	for at := s.Next(from); !at.IsZero() && !at.After(to); at = s.Next(at) {
		if m.Count++; m.Count == 1 {
			m.First = at
		}
		m.Last = at
	}
	return m
}

// Wait returns when the wall clock reaches t, or with ctx's error. It looks at the clock now and then, because
// timers stand still while a machine sleeps.
func Wait(ctx context.Context, t time.Time) error {
	for t = t.Round(0); time.Until(t) > 0; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Until(t), 30*time.Second)):
		}
	}
	return ctx.Err()
}
