package pace

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

var (
	start  = time.Date(2024, 4, 15, 9, 0, 0, 0, time.UTC)
	source = &schemas.Source{Kind: schemas.SourceTraffic}
)

func call(at time.Time, caller string, status int, headers ...string) *schemas.Event {
	c := &schemas.Call{Request: schemas.Request{Credentials: []string{caller}}, Response: schemas.Response{Status: status}}
	for i := 0; i < len(headers); i += 2 {
		c.Response.Headers = append(c.Response.Headers, schemas.Pair{Name: headers[i], Value: headers[i+1]})
	}
	if status == 429 {
		c.Response.Body, c.Response.Raw = value.Text("slow down"), true
	}
	return &schemas.Event{Source: source, Time: at.UnixMicro(), Call: c}
}

// record calls a system that takes 20 calls in each minute of the clock from each of two callers.
func record(gap time.Duration, headers func(left int, now, reset time.Time) []string) *Survey {
	var events []*schemas.Event
	random, used, now := rand.New(rand.NewPCG(1, 1)), map[string]int{}, start
	for range 600 {
		now = now.Add(time.Duration(random.Int64N(int64(2 * gap))))
		caller, reset := fmt.Sprint(random.IntN(2)), now.Truncate(time.Minute).Add(time.Minute)
		window, status := caller+reset.String(), 429
		if used[window] < 20 {
			used[window], status = used[window]+1, 200
		}
		events = append(events, call(now, caller, status, headers(20-used[window], now, reset)...))
	}
	var survey Survey
	for _, i := range random.Perm(len(events)) {
		survey.Add("GET /", events[i])
	}
	return &survey
}

func TestALimitIsLearnedAndKept(t *testing.T) {
	for name, c := range map[string]struct {
		gap          time.Duration
		headers      func(left int, now, reset time.Time) []string
		last, beyond string
	}{
		"refusals alone": {time.Second, func(int, time.Time, time.Time) []string { return nil }, "[]", "[] slow down"},
		"headers alone": {5 * time.Second, func(left int, _, reset time.Time) []string {
			return []string{"X-RateLimit-Limit", "20", "X-RateLimit-Remaining", fmt.Sprint(left), "X-RateLimit-Reset", fmt.Sprint(reset.Unix())}
		}, "[{X-RateLimit-Limit 20} {X-RateLimit-Remaining 0} {X-RateLimit-Reset 1713171660}]",
			"[{X-RateLimit-Limit 20} {X-RateLimit-Remaining 0} {X-RateLimit-Reset 1713171660} {Retry-After 45}] "},
		"counts and no reset": {5 * time.Second, func(left int, _, _ time.Time) []string {
			return []string{"X-Rate-Limit", "20", "X-Rate-Limit-Remaining", fmt.Sprint(left)}
		}, "[{X-Rate-Limit 20} {X-Rate-Limit-Remaining 0}]", "[{X-Rate-Limit 20} {X-Rate-Limit-Remaining 0} {Retry-After 45}] "},
		"both": {time.Second, func(_ int, now, reset time.Time) []string {
			return []string{"RateLimit-Limit", "20;w=60", "RateLimit-Reset", fmt.Sprint(int(reset.Sub(now).Seconds()) + 1)}
		}, "[{RateLimit-Limit 20;w=60} {RateLimit-Reset 45}]", "[{RateLimit-Limit 20;w=60} {RateLimit-Reset 45}] slow down"},
	} {
		t.Run(name, func(t *testing.T) {
			limit, err := record(c.gap, c.headers).Limit()
			if err != nil || !strings.HasPrefix(limit.String(), "20 calls in 1m0s") {
				t.Fatal(limit, err)
			}
			limiter, now := limit.Start(), start.Add(15*time.Second)
			for range 19 {
				limiter.Take("a", now)
			}
			if headers, refusal := limiter.Take("a", now); refusal != nil || fmt.Sprint(headers) != c.last {
				t.Error("the last call:", headers, refusal)
			}
			if headers, refusal := limiter.Take("a", now); refusal == nil || fmt.Sprint(headers, refusal.Body) != c.beyond {
				t.Error("one more:", headers, refusal)
			}
			_, other := limiter.Take("b", now)
			if _, later := limiter.Take("a", start.Add(time.Minute)); other != nil || later != nil {
				t.Error("another caller, and the next window:", other, later)
			}
		})
	}
}

func TestNoLimitIsMadeUp(t *testing.T) {
	var none, erratic Survey
	random, now := rand.New(rand.NewPCG(2, 2)), start
	for range 1000 {
		now = now.Add(time.Duration(random.Int64N(2e9)))
		none.Add("", call(now, "a", 200))
		erratic.Add("", call(now, "a", map[bool]int{false: 200, true: 429}[random.IntN(20) == 0]))
	}
	if limit, err := none.Limit(); err == nil || !strings.Contains(err.Error(), "no 429") || none.Latency() != nil {
		t.Error(limit, err, none.Latency())
	}
	if limit, err := erratic.Limit(); err == nil || !strings.Contains(err.Error(), "explains") {
		t.Error(limit, err)
	}
}

func TestLatencyIsDrawnByRoute(t *testing.T) {
	var survey Survey
	for route, took := range map[string]time.Duration{"GET /fast": time.Millisecond, "GET /slow": time.Second} {
		served, refused := call(start, "a", 200), call(start, "a", 429)
		served.Call.Took, refused.Call.Took = took, time.Hour
		survey.Add(route, served)
		survey.Add(route, refused)
	}
	latency, random, unknown := survey.Latency(), rand.New(rand.NewPCG(1, 1)), map[time.Duration]bool{}
	for range 30 {
		if took := latency.Draw("GET /slow", random); took != time.Second {
			t.Fatal(took)
		}
		unknown[latency.Draw("GET /new", random)] = true
	}
	if len(unknown) != 2 {
		t.Error(unknown)
	}
}
