package runner

import (
	"slices"
	"time"

	"holdout/internal/site"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

// againAfter moves every part of a time but its date, so that a second performance shows what comes from the clock.
const againAfter = time.Hour + time.Minute + time.Second + time.Millisecond + time.Microsecond

// performance makes a key's reference calls.
func (s *brief) performance(calls []schemas.ToolCall, again bool) score.Performance {
	seed, at := uint64(site.CopySeed), s.duty.AsOf
	if again {
		seed, at = seed+1, at.Add(againAfter)
	}
	fresh := s.Program.NewCopy(s.Program.Base(s.Tables, schemas.Through(s.duty.AsOf)), seed)
	var done score.Performance
	for _, result := range s.makeCalls(fresh, calls, at) {
		if s.onlyReads(result.Route) {
			result.Uncovered = ""
		}
		done.Uncovered = append(done.Uncovered, result.Uncovered)
	}
	done.Changes = fresh.Changes()
	return done
}

// onlyReads reports whether an operation is known to change nothing, even where its answer isn't known.
func (s *brief) onlyReads(route string) bool {
	return slices.ContainsFunc(s.Model.Operations, func(op schemas.Operation) bool {
		return op.Route == route && len(op.Do) == 0 && op.Forward == nil && !slices.ContainsFunc(op.Refuse, func(r schemas.Refusal) bool { return r.When == "true" })
	})
}

func (s *brief) makeCalls(on *twin.Copy, calls []schemas.ToolCall, at time.Time) (results []twin.Result) {
	for _, call := range calls {
		call.Arguments = s.redacted(call.Arguments)
		request := call.Request()
		if s.caller != nil {
			request.Credentials = s.caller.Credentials
		}
		results = append(results, on.Do(&request, at))
	}
	return results
}

// redacted gives arguments as the copy gets them from an agent.
func (s *brief) redacted(arguments value.V) value.V {
	return s.redactor.Sweep(s.redactor.Scrubber().Value("", arguments))
}
