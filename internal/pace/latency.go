// Package pace learns from recorded calls how slow a system is and how many calls it takes, and acts alike.
package pace

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"holdout/schemas"
)

// Survey gathers what the calls of a log show. They may come in any order.
type Survey struct {
	took  map[string][]time.Duration
	calls []sighting
	// refusal is the latest 429, and told the latest answer that stated a limit.
	refusal, told *schemas.Event
}

// Add takes in a call, with its route in the model.
func (s *Survey) Add(route string, e *schemas.Event) {
	refused := e.Call.Response.Status == http.StatusTooManyRequests
	if e.Call.Took > 0 && !refused {
		if s.took == nil {
			s.took = map[string][]time.Duration{}
		}
		s.took[route] = append(s.took[route], e.Call.Took)
	}
	seen := sight(e)
	s.calls = append(s.calls, seen)
	if refused && (s.refusal == nil || s.refusal.Order().Compare(e.Order()) < 0) {
		s.refusal = e
	}
	if seen.limit > 0 && !refused && (s.told == nil || s.told.Order().Compare(e.Order()) < 0) {
		s.told = e
	}
}

// Latency is how long the recorded calls took, in rising order.
type Latency struct {
	byRoute map[string][]time.Duration
	all     []time.Duration
}

// Latency gives nil if no call says how long it took.
func (s *Survey) Latency() *Latency {
	if len(s.took) == 0 {
		return nil
	}
	l := &Latency{byRoute: s.took}
	for _, times := range s.took {
		slices.Sort(times)
		l.all = append(l.all, times...)
	}
	slices.Sort(l.all)
	return l
}

// Draw picks the time of one recorded call of a route, or of any route if this one has none.
func (l *Latency) Draw(route string, random *rand.Rand) time.Duration {
	times := l.byRoute[route]
	if len(times) == 0 {
		times = l.all
	}
	return times[random.IntN(len(times))]
}

func (l *Latency) String() string {
	n := len(l.all)
	return fmt.Sprintf("drawn by route from %d recorded calls (median %v, longest %v)",
		n, l.all[n/2].Round(100*time.Microsecond), l.all[n-1].Round(100*time.Microsecond))
}
