package pace

import (
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

// sighting is what one call shows of a rate limit.
type sighting struct {
	order   schemas.Order
	caller  string
	refused bool
	// limit is 0 and remaining is -1 where no header gives them.
	limit, remaining int
	// window is a stated one. wait is the time until the count starts again.
	window, wait time.Duration
}

var (
	limitHeader  = regexp.MustCompile(`(?i)rate-?limit(?:-(limit|total|remaining|used|reset|reset-after|policy))?$`)
	leadingCount = regexp.MustCompile(`^\d+`)
	statedWindow = regexp.MustCompile(`;\s*w(?:indow)?=(\d+)`)
)

// meaning gives "limit", "remaining", "used", "reset", "policy", "retry", or "" for any other header.
func meaning(name string) string {
	if strings.EqualFold(name, "Retry-After") {
		return "retry"
	}
	match := limitHeader.FindStringSubmatch(name)
	if match == nil {
		return ""
	}
	word := strings.TrimSuffix(strings.ToLower(match[1]), "-after")
	if word == "" || word == "total" {
		return "limit"
	}
	return word
}

// Caller names whose calls count together.
func Caller(r *schemas.Request) string {
	if len(r.Credentials) == 0 {
		return ""
	}
	return r.Credentials[0]
}

func sight(e *schemas.Event) sighting {
	s := sighting{order: e.Order(), caller: Caller(&e.Call.Request), refused: e.Call.Response.Status == http.StatusTooManyRequests, remaining: -1}
	for _, header := range e.Call.Response.Headers {
		kind := meaning(header.Name)
		if kind == "" {
			continue
		}
		n, err := strconv.Atoi(leadingCount.FindString(header.Value))
		switch {
		case kind == "limit" && err == nil:
			s.limit = n
		case kind == "remaining" && err == nil:
			s.remaining = n
		case kind == "reset" || kind == "retry" && s.refused:
			wait, _ := readReset(header.Value, time.UnixMicro(e.Time))
			s.wait = max(s.wait, wait)
		}
		if match := statedWindow.FindStringSubmatch(header.Value); match != nil {
			seconds, _ := strconv.ParseInt(match[1], 10, 32) // the largest, if out of range
			s.window = time.Duration(seconds) * time.Second
		}
	}
	return s
}

// readReset gives the wait that a header states, and a way to write another in the same form.
func readReset(text string, sent time.Time) (wait time.Duration, write func(now, reset time.Time) string) {
	upward := func(t time.Time) time.Time { return t.Add(time.Second - 1).Truncate(time.Second).UTC() }
	if t, err := http.ParseTime(text); err == nil {
		return t.Sub(sent), func(_, reset time.Time) string { return upward(reset).Format(http.TimeFormat) }
	}
	if t, ok := value.ParseTime(text); ok {
		return t.Time().Sub(sent), func(_, reset time.Time) string { return upward(reset).Format(time.RFC3339) }
	}
	n, _ := strconv.ParseFloat(text, 64) // what is no number states no wait
	switch {
	case n >= 1e11:
		return time.UnixMilli(int64(n)).Sub(sent), func(_, reset time.Time) string { return strconv.FormatInt(reset.UnixMilli()+1, 10) }
	case n >= 1e8:
		return time.Unix(int64(n), 0).Sub(sent), func(_, reset time.Time) string { return strconv.FormatInt(upward(reset).Unix(), 10) }
	}
	return time.Duration(n * float64(time.Second)), func(now, reset time.Time) string {
		return strconv.Itoa(int(math.Ceil(reset.Sub(now).Seconds())))
	}
}
