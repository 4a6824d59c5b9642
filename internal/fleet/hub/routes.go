package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"holdout/internal/fleet"
	"holdout/internal/fleet/roster"
	"holdout/internal/probe/plan"
	"holdout/internal/probe/verdict"
	"holdout/schemas"
)

// call is a request whose token is good.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	caller *roster.Member
	fleet  string
}

type refusalError struct {
	status int
	text   string
}

func (e *refusalError) Error() string { return e.text }

// ServeHTTP looks at the token before it looks at anything else.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(fleet.Header, "1")
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	c := &call{w: w, r: r}
	err := h.authenticate(c)
	if err == nil {
		err = h.route(c)
	}
	if err == nil {
		return
	}
	refusal, refused := errors.AsType[*refusalError](err)
	if !refused {
		// The cause may name files and brokers, which are not a node's business.
		refusal = &refusalError{http.StatusServiceUnavailable, "the hub can't do this now; its log says why"}
		if r.Context().Err() == nil && !errors.Is(err, errStopping) {
			h.Notef("Warning: %q failed: %q", r.URL.Path, err.Error())
		}
	}
	w.WriteHeader(refusal.status)
	_ = answer(c, fleet.Problem{Error: refusal.text})
}

func (h *Hub) authenticate(c *call) error {
	list, err := h.roster.Current()
	if err != nil {
		return err
	}
	token, _ := strings.CutPrefix(c.r.Header.Get("Authorization"), "Bearer ")
	if c.caller, c.fleet = list.Holder(token), list.Fleet; c.caller == nil {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return &refusalError{http.StatusUnauthorized, "the token is unknown or revoked"}
	}
	return nil
}

func (h *Hub) route(c *call) error {
	path, id := c.r.URL.Path, ""
	if rest, ok := strings.CutPrefix(path, fleet.RouteRounds+"/"); ok {
		path, id = fleet.RouteRounds, rest
	}
	if operators := path == fleet.RouteRounds; operators && !c.caller.Operator {
		return &refusalError{http.StatusForbidden, "this takes an operator's token, not a node's"}
	} else if !operators && c.caller.Operator {
		return &refusalError{http.StatusForbidden, "this takes a node's token, not an operator's"}
	}
	if c.caller.IsNode() {
		h.mu.Lock()
		h.heard[c.caller.Name] = time.Now()
		h.mu.Unlock()
	}
	switch c.r.Method + " " + path {
	case "GET " + fleet.RouteSelf:
		return answer(c, fleet.Self{Fleet: c.fleet, Origin: c.caller.Origin})
	case "POST " + fleet.RouteWork:
		return h.giveWork(c)
	case "POST " + fleet.RouteResults:
		return h.takeResults(c)
	case "POST " + fleet.RouteRounds:
		return h.startRound(c)
	case "GET " + fleet.RouteRounds:
		return h.showRound(c, id)
	}
	return &refusalError{http.StatusNotFound, "there is no such route"}
}

const smallBody = 1 << 20

func read[T any](c *call, most int64, into *T) error {
	err := json.NewDecoder(http.MaxBytesReader(c.w, c.r.Body, most)).Decode(into)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	_, large := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return nil
	case large:
		return &refusalError{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d bytes", most)}
	case malformed || mistyped:
		return &refusalError{http.StatusBadRequest, "the body can't be read: " + err.Error()}
	}
	return &refusalError{http.StatusRequestTimeout, "the body didn't arrive whole"}
}

func answer[T any](c *call, body T) error {
	_ = json.NewEncoder(c.w).Encode(body) // a caller that has gone asks again
	return nil
}

// hold waits for a signal, but not so long that a healthy node would seem silent. It then looks at the token again.
func (h *Hub) hold(c *call, signal <-chan struct{}) error {
	timer := time.NewTimer(min(fleet.MaxHold, h.Silence/3))
	defer timer.Stop()
	select {
	case <-signal:
	case <-timer.C:
	case <-c.r.Context().Done():
		return c.r.Context().Err()
	case <-h.stopped:
		return errStopping
	}
	return h.authenticate(c)
}

func (h *Hub) startRound(c *call) error {
	var order plan.Order
	if err := read(c, smallBody, &order); err != nil {
		return err
	}
	progress, err := h.Start(c.r.Context(), order, false)
	if _, ok := errors.AsType[*schemas.InputError](err); ok {
		return &refusalError{http.StatusUnprocessableEntity, err.Error()}
	} else if err != nil {
		return err
	}
	h.Notef("Round %s started for %s", progress.Round, c.caller.Name)
	return answer(c, progress)
}

// state has the record of a round that has ended, or else its progress.
type state struct {
	Progress *fleet.Progress `json:"progress,omitempty"`
	Record   *verdict.Record `json:"record,omitempty"`
}

func (h *Hub) showRound(c *call, id string) error {
	r, err := h.find(id)
	if err != nil {
		return err
	} else if r == nil {
		return &refusalError{http.StatusNotFound, "there is no such round"}
	}
	if err := h.hold(c, r.ended); err != nil {
		return err
	}
	var s state
	select {
	case <-r.ended:
		if s.Record, err = h.Backend.Record(c.r.Context(), r.Plan); err != nil {
			return err
		}
	default:
		h.mu.Lock()
		s.Progress = r.progress()
		h.mu.Unlock()
	}
	return answer(c, s)
}
