package ask_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"holdout/internal/probe"
	"holdout/internal/probe/ask"
	"holdout/internal/probe/checks"
	"holdout/internal/probe/plan"
	"holdout/internal/probe/probefile"
)

func TestTheBaseDoesNotAnswerForTheCandidate(t *testing.T) {
	t.Parallel()
	handler := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
	}
	base, preview := serve(t, handler), serve(t, handler)
	suite, err := probefile.Parse("p", fmt.Appendf(nil, "probes: [{name: p, url: '%s/ask'}]", base))
	if err != nil {
		t.Fatal(err)
	}
	planner := plan.Planner{Suite: suite, Origins: []probe.Member{{Origin: probe.Origin{Name: "here"}}}}
	for candidate, want := range map[string]probe.Outcome{
		preview + "/ask?to=" + base + "/ask": probe.Unreachable,
		preview + "/ask?to=" + base + "/":    probe.Unreachable,
		base + "/next?to=/ask":               probe.Unreachable,
		base + "/next?to=/next/":             probe.Right,
		preview + "/?to=/ask":                probe.Right,
	} {
		round, err := planner.Round(plan.Order{Gate: &plan.Gate{Candidate: candidate}}, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		seen, err := (&ask.Origin{}).Ask(t.Context(), &round.Entries[1].Question, nil)
		if got := checks.Assess(&round.Entries[1].Probe, &seen); err != nil || got.Outcome != want {
			t.Errorf("%s: %+v, %v; want %s", candidate, got, err, want)
		}
	}
}

func TestAnErrorPageThatWasCutIsNotRight(t *testing.T) {
	t.Parallel()
	target := "kind: url, url: " + serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = w.Write(make([]byte, 30<<10))
	})
	send(t, &ask.Origin{}, target, "checks: [{status: 403}]").want(t, "right")
	send(t, &ask.Origin{}, target, "checks: [{status: 403}], limits: {size: 20KiB}").want(t, "wrong cut")
	send(t, &ask.Origin{}, target, "limits: {size: 20KiB}").want(t, "blocked")
}
