package runner

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"holdout/internal/front"
	"holdout/internal/shift"
	"holdout/internal/site"
	"holdout/internal/toolset"
	"holdout/schemas"
)

// setting is an assignment with what it takes to serve it. It is safe for concurrent use.
type setting struct {
	*assignment
	manner front.Options
	tools  *toolset.Set
}

func (e Env) setUp(ctx context.Context, dutyFile string) (*setting, error) {
	a, err := e.assign(ctx, dutyFile)
	if err != nil {
		return nil, err
	}
	s := &setting{assignment: a}
	if s.manner, err = e.RecordedPace(ctx, a.model, a.duty.Latency, a.duty.RateLimits); err != nil {
		return nil, err
	}
	s.manner.Discreet = true
	s.tools, err = toolset.New(a.model)
	return s, err
}

// stage is one trial's fresh copy, and what its agent is told.
type stage struct {
	*setting
	run   *schemas.Run
	front *front.Front
	token string
	// side starts the paths that are not the system's. Nobody can guess it, so the system shows no route of ours.
	side              string
	now, instructions string
}

func (s *setting) stage(agent string, trial int) *stage {
	engine := s.freshCopy()
	run, manner := s.begin(agent, trial), s.manner
	if s.duty.ShiftToToday {
		manner.Shift = shift.To(s.duty.AsOf, run.Started)
	}
	run.Shift = manner.Shift.By()
	served, now := front.New(s.model, engine, s.secrets, s.duty.AsOf, manner), site.Stamp(s.duty.AsOf.Add(run.Shift))
	return &stage{
		setting: s, run: run, front: served, token: served.Mint(s.caller), side: "/" + strings.ToLower(rand.Text()), now: now,
		instructions: fmt.Sprintf("The date and time is %s.\n\n%s\n", now, manner.Shift.Prose(s.duty.Instructions)),
	}
}

// handler serves a copy at an origin, and beside it the copy's tools.
func (s *stage) handler(origin string, served toolset.Copy) http.Handler {
	tools := s.tools.Handler(toolset.Target{Copy: served, Origin: origin, Token: s.token, Guarded: true})
	return beside(served, s.side+MCPPath, s.front.Dated(tools))
}

// beside gives one path to another handler. A ServeMux would clean the other paths, which the real system may not.
func beside(main http.Handler, path string, other http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.TrimSuffix(r.URL.Path, "/") == path {
			other.ServeHTTP(w, r)
		} else {
			main.ServeHTTP(w, r)
		}
	})
}

// MCPPath is where a copy's tools are served.
const MCPPath = "/mcp"
