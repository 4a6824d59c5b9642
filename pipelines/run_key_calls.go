package pipelines

import (
	"fmt"
	"slices"
	"time"

	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

// againAfter moves every part of a time but its date, so that a second performance shows what comes from the clock.
const againAfter = time.Hour + time.Minute + time.Second + time.Millisecond + time.Microsecond

// performance makes a key's reference calls.
func (s *brief) performance(calls []schemas.ToolCall, again bool) score.Performance {
	seed, at := uint64(copySeed), s.duty.AsOf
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
func (b *built) onlyReads(route string) bool {
	return slices.ContainsFunc(b.Model.Operations, func(op schemas.Operation) bool {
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

// call notes the reference calls that the copy refused, and gives the journal of all.
func (c *DutyCheck) call(calls []schemas.ToolCall, results []twin.Result) (journal []schemas.Action) {
	for i, result := range results {
		journal = append(journal, schemas.Action{Seq: i + 1, Route: result.Route, Changes: result.Changes})
		if result.Uncovered == "" && result.Response.Status >= schemas.StatusToolError {
			c.Warnings = append(c.Warnings, Finding{Kind: findingKey, Says: fmt.Sprintf(
				"reference call %d, of %s, is refused and so changes nothing: %.200s", i+1, calls[i].Name, result.Response.Body)})
		}
	}
	return journal
}
