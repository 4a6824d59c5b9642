// Package front puts a copy behind HTTP, with a clock, a journal and a control port.
package front

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"holdout/internal/secret"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

// maxBody is the size of the largest request body.
const maxBody = 8 << 20

const documentPath = "/openapi.json"

// Engine is a copy; *twin.Copy is the one there is.
type Engine interface {
	Do(r *schemas.Request, now time.Time) twin.Result
	Changes() []schemas.Change
	Reset()
}

// Front answers HTTP requests from a copy.
type Front struct {
	model *schemas.Model
	key   *secret.Key

	// mu keeps the journal in the order in which the copy took the calls, and makes a reset whole.
	mu      sync.Mutex
	engine  Engine
	clock   clock
	journal []schemas.Action
	// tokens has, for the hash of each minted token, the recorded credential that it stands for.
	tokens map[string]string
}

// New starts a copy's clock at its moment.
func New(model *schemas.Model, engine Engine, key *secret.Key, moment time.Time) *Front {
	// A recorded API shows times in its own format. The standard API shows what it is given.
	tick := time.Microsecond
	if isStandard(model) {
		tick = time.Second
	}
	f := &Front{model: model, key: key, engine: engine, clock: clock{moment: moment.UTC(), tick: tick}, tokens: map[string]string{}}
	f.clock.restart()
	return f
}

func isStandard(model *schemas.Model) bool { return len(model.Origins) == 0 }

// Mint makes a token that stands for a caller, or with nil for nobody, as long as this Front lasts.
func (f *Front) Mint(caller *schemas.Caller) string {
	var random [20]byte
	_, _ = rand.Read(random[:]) // never fails
	token := hex.EncodeToString(random[:])
	if caller != nil && len(caller.Credentials) > 0 {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.tokens[f.key.Hash(token)] = caller.Credentials[0]
	}
	return token
}

// Outcome gives the calls so far and their net changes, both as of the same instant.
func (f *Front) Outcome() ([]schemas.Action, []schemas.Change) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clip(f.journal), f.engine.Changes()
}

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, own := f.parse(w, r)
	if own == nil && isStandard(f.model) && request.Method == http.MethodGet && request.Path == documentPath {
		document := describe(f.model, request.Origin)
		own = &document
	}
	response, now := f.call(&request, own)
	w.Header().Set("Date", now.Format(http.TimeFormat))
	send(w, &response)
}

// parse gives a response if the request is too broken to reach the copy.
func (f *Front) parse(w http.ResponseWriter, r *http.Request) (schemas.Request, *schemas.Response) {
	var request schemas.Request
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err == nil {
		if request, err = f.key.Request(r, body); err == nil {
			return request, nil
		}
	}
	refusal := failure(http.StatusBadRequest, "the request can't be read: "+err.Error())
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		refusal = failure(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d MiB", maxBody>>20))
	}
	return schemas.Request{Method: r.Method, Path: f.key.SweepText(r.URL.EscapedPath())}, &refusal
}

// call asks the copy, unless the front has its own answer, and writes the journal.
func (f *Front) call(request *schemas.Request, own *schemas.Response) (schemas.Response, time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.clock.now()
	var result twin.Result
	if own != nil {
		result.Response = *own
	} else {
		result = f.ask(request, now)
	}
	f.journal = append(f.journal, schemas.Action{
		Seq: len(f.journal) + 1, Time: now, Method: request.Method, Path: request.Path, Query: request.Query, Body: request.Body,
		Status: result.Response.Status, Route: result.Route, Caller: result.Caller, Uncovered: result.Uncovered, Changes: result.Changes,
	})
	return result.Response, now
}

func (f *Front) ask(request *schemas.Request, now time.Time) (result twin.Result) {
	defer func() {
		// Uncovered, so that a run which meets a fault of ours is not blamed on its agent.
		if cause := recover(); cause != nil {
			result.Uncovered = fmt.Sprint("the copy failed: ", cause)
			result.Response = failure(http.StatusInternalServerError, result.Uncovered)
		}
	}()
	for i, credential := range request.Credentials {
		if recorded, minted := f.tokens[credential]; minted {
			request.Credentials[i] = recorded
		}
	}
	return f.engine.Do(request, now)
}

func failure(status int, message string) schemas.Response {
	return jsonResponse(status, value.Absent().With("error", value.Text(message)))
}

func jsonResponse(status int, body value.V) schemas.Response {
	return schemas.Response{Status: status, Headers: schemas.Headers{{Name: "Content-Type", Value: "application/json"}}, Body: body}
}

// ownHeaders describe this connection and this clock, whatever the recorded ones said.
var ownHeaders = []string{"Connection", "Content-Encoding", "Content-Length", "Date", "Keep-Alive", "Transfer-Encoding"}

func send(w http.ResponseWriter, response *schemas.Response) {
	w.Header()["Content-Type"] = nil // or net/http would guess one
	for _, header := range response.Headers {
		if !slices.Contains(ownHeaders, http.CanonicalHeaderKey(header.Name)) {
			w.Header().Add(header.Name, header.Value)
		}
	}
	var body []byte
	switch {
	case response.Raw:
		body = []byte(response.Body.String())
	case !response.Body.IsAbsent():
		body = response.Body.AppendJSON(nil)
	}
	if len(body) > 0 {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	w.WriteHeader(response.Status)
	_, _ = w.Write(body) // a client that has left needs no answer
}
