package pace

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"holdout/schemas"
)

// windowKind says when a window starts.
type windowKind int

const (
	fromFirstCall windowKind = iota
	byTheClock
	sliding
)

// counter has the times of one caller's accepted calls in the present window.
type counter struct{ taken []time.Time }

// reset is when the oldest call stops counting.
func (c *counter) reset(limit *Limit) time.Time {
	if limit.kind == byTheClock {
		return c.taken[0].Truncate(limit.window).Add(limit.window)
	}
	return c.taken[0].Add(limit.window)
}

type counters map[string]*counter

// at gives a caller's counter, without the calls that no longer count.
func (all counters) at(caller string, limit *Limit, now time.Time) *counter {
	c := all[caller]
	if c == nil {
		c = &counter{}
		all[caller] = c
	}
	for len(c.taken) > 0 && !now.Before(c.reset(limit)) {
		if c.taken = c.taken[1:]; limit.kind != sliding {
			c.taken = nil
		}
	}
	return c
}

// Limiter holds the callers of one copy to a limit. It is not safe for concurrent use.
type Limiter struct {
	limit    *Limit
	counters counters
}

// Start gives a limiter that has counted nothing, or nil for a nil limit.
func (l *Limit) Start() *Limiter {
	if l == nil {
		return nil
	}
	return &Limiter{l, counters{}}
}

// Take counts a call. It gives the rate-limit headers that the system would send, and if the call is
// one too many, its refusal.
func (l *Limiter) Take(caller string, now time.Time) (schemas.Headers, *schemas.Response) {
	c := l.counters.at(caller, l.limit, now)
	if len(c.taken) < l.limit.calls {
		c.taken = append(c.taken, now)
		return l.headers(l.limit.told, c, now), nil
	}
	refusal := &schemas.Response{Status: http.StatusTooManyRequests}
	if l.limit.refusal == nil {
		_, seconds := readReset("", now)
		return append(l.headers(l.limit.told, c, now), schemas.Pair{Name: "Retry-After", Value: seconds(now, c.reset(l.limit))}), refusal
	}
	recorded := &l.limit.refusal.Call.Response
	refusal.Body, refusal.Raw = recorded.Body, recorded.Raw
	if kind := recorded.Headers.Get("Content-Type"); kind != "" {
		refusal.Headers = schemas.Headers{{Name: "Content-Type", Value: kind}}
	}
	return l.headers(l.limit.refusal, c, now), refusal
}

// headers gives those of a recorded answer that are about the limit, with the present numbers.
func (l *Limiter) headers(like *schemas.Event, c *counter, now time.Time) (headers schemas.Headers) {
	if like == nil {
		return nil
	}
	for _, header := range like.Call.Response.Headers {
		switch meaning(header.Name) {
		case "":
			continue
		case "limit":
			if stated := leadingCount.FindString(header.Value); stated != "" {
				header.Value = strconv.Itoa(l.limit.calls) + strings.TrimPrefix(header.Value, stated)
			}
		case "remaining":
			header.Value = strconv.Itoa(l.limit.calls - len(c.taken))
		case "used":
			header.Value = strconv.Itoa(len(c.taken))
		case "reset", "retry":
			_, write := readReset(header.Value, now)
			header.Value = write(now, c.reset(l.limit))
		}
		headers = append(headers, header)
	}
	return headers
}
