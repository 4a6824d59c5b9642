package pace

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"holdout/schemas"
)

// Limit is a number of calls that each caller may make in a window of time.
type Limit struct {
	calls  int
	window time.Duration
	kind   windowKind
	// evidence says how well the limit fits the log.
	evidence string
	// refusal and told are recorded answers to take the form of ours from. Either may be nil.
	refusal, told *schemas.Event
}

func (l *Limit) String() string {
	return fmt.Sprintf("%d calls in %v for each caller, %s", l.calls, l.window, l.evidence)
}

var usualWindows = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 20 * time.Second, 30 * time.Second,
	time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, time.Hour, 24 * time.Hour,
}

// Limit finds the limit that best explains the rate-limit headers and the 429 answers. The error says why there is none.
func (s *Survey) Limit() (*Limit, error) {
	if s.refusal == nil && s.told == nil {
		return nil, errors.New("the log shows no 429 answer and no rate-limit header")
	}
	slices.SortFunc(s.calls, func(a, b sighting) int { return a.order.Compare(b.order) })
	windows, stated := s.windows()
	var (
		best Limit
		top  fit
	)
	for _, window := range windows {
		for _, kind := range []windowKind{fromFirstCall, byTheClock, sliding} {
			limit := Limit{window: window, kind: kind, refusal: s.refusal, told: s.told}
			used := s.replay(&limit)
			limit.calls = s.allowance(used)
			if f := s.judge(&limit, used); limit.calls > 0 && (best.calls == 0 || f.score() > top.score()) {
				best, top = limit, f
			}
		}
	}
	switch {
	case best.calls == 0:
	case s.told != nil && (stated || 2*top.counted > top.counts):
		best.evidence = "as the recorded headers state"
		return &best, nil
	case 2*(top.explained-top.wronglyRefused) > top.refusals:
		best.evidence = fmt.Sprintf("which explains %d of the %d recorded 429 answers and would have refused %d other calls",
			top.explained, top.refusals, top.wronglyRefused)
		return &best, nil
	}
	return nil, errors.New("the log shows 429 answers or rate-limit headers, but no one count of calls in a window explains them")
}

// windows gives the lengths to try, and whether headers gave a length or a wait.
func (s *Survey) windows() (windows []time.Duration, stated bool) {
	var window, wait time.Duration
	for _, call := range s.calls {
		window, wait = max(window, call.window), max(wait, call.wait)
	}
	if window > 0 {
		return []time.Duration{window}, true
	}
	// Headers round a wait up, and no wait is longer than its window.
	windows = slices.DeleteFunc(slices.Clone(usualWindows), func(w time.Duration) bool { return w < wait-2*time.Second })
	if wait >= time.Second {
		windows = append(windows, wait.Truncate(time.Second))
	}
	return windows, wait > 0
}

// replay gives, for each call, how many accepted calls of its caller its window already held.
func (s *Survey) replay(limit *Limit) []int {
	used, counters := make([]int, len(s.calls)), counters{}
	for i, call := range s.calls {
		now := time.UnixMicro(call.order.Time)
		c := counters.at(call.caller, limit, now)
		if used[i] = len(c.taken); !call.refused {
			c.taken = append(c.taken, now)
		}
	}
	return used
}

// allowance is the limit that headers state most often, or else the count at which most refusals came.
func (s *Survey) allowance(used []int) (calls int) {
	votes := map[int]int{}
	for i, call := range s.calls {
		if s.told != nil && call.limit > 0 {
			votes[call.limit]++
		} else if s.told == nil && call.refused {
			votes[used[i]]++
		}
	}
	most := 0
	for _, n := range slices.Sorted(maps.Keys(votes)) {
		if votes[n] > most {
			calls, most = n, votes[n]
		}
	}
	return calls
}

// fit is how a limit fares on the log. Of counts headers that say how many calls remain, it foresees counted.
type fit struct{ refusals, explained, wronglyRefused, counts, counted int }

func (f fit) score() int { return f.explained - f.wronglyRefused + f.counted }

func (s *Survey) judge(limit *Limit, used []int) (f fit) {
	for i, call := range s.calls {
		full := used[i] >= limit.calls
		switch {
		case call.refused && full:
			f.refusals, f.explained = f.refusals+1, f.explained+1
		case call.refused:
			f.refusals++
		case full:
			f.wronglyRefused++
		}
		if call.remaining >= 0 && !call.refused {
			if f.counts++; call.remaining == limit.calls-used[i]-1 {
				f.counted++
			}
		}
	}
	return f
}
