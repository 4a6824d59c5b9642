// Package front puts a copy behind HTTP, with a clock, a journal and a control port.
package front

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"holdout/internal/front/journal"
	"holdout/internal/pace"
	"holdout/internal/secret"
	"holdout/internal/shift"
	"holdout/internal/twin"
	"holdout/schemas"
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

// Options say how a copy appears to its clients. The zero value serves it as it is.
type Options struct {
	// Discreet is for an agent under test: no answer explains a gap of the copy, or shows a credential's hash as one.
	Discreet bool
	// Shift moves the times that clients see and send. The journal keeps the copy's own.
	Shift shift.Shift
	// Latency and Limit may be nil.
	Latency *pace.Latency
	Limit   *pace.Limit
	// Uncovered, if set, is told of each uncovered call, one at a time.
	Uncovered func(*schemas.Action)
}

// Front answers HTTP requests from a copy.
type Front struct {
	model *schemas.Model
	// standard means that the model has the standard API, and no recorded one.
	standard bool
	key      *secret.Key
	options  Options
	times    *shift.Calls

	// mu keeps the journal in the order in which the copy took the calls, and makes a reset whole.
	mu      sync.Mutex
	engine  Engine
	clock   clock
	dates   dates
	journal journal.Journal
	// tokens has, for the hash of each minted token, the recorded credential that it stands for.
	tokens  map[string]string
	veil    veil
	limiter *pace.Limiter
	random  *mathrand.Rand
}

// New starts a copy's clock at its moment.
func New(model *schemas.Model, engine Engine, key *secret.Key, moment time.Time, options Options) *Front {
	// A recorded API shows times in its own format. The standard API shows what it is given.
	tick := time.Microsecond
	if !model.Recorded() {
		tick = time.Second
	}
	f := &Front{
		model: model, standard: !model.Recorded(), key: key, options: options, times: options.Shift.Calls(model),
		engine: engine, clock: clock{moment: moment.UTC(), tick: tick}, tokens: map[string]string{}, veil: veil{key, map[string]string{}},
	}
	f.restart()
	return f
}

func (f *Front) restart() {
	f.clock.restart()
	f.journal, f.limiter = journal.Journal{}, f.options.Limit.Start()
	f.random = mathrand.New(mathrand.NewPCG(1, 0)) // so that the same calls wait alike in every run
}

// RestartClock sets the clock back to the copy's moment.
func (f *Front) RestartClock() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clock.restart()
}

// Now is the time as clients see it.
func (f *Front) Now() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.clock.now().Add(f.options.Shift.By())
}

func (f *Front) date() string { return f.Now().Format(http.TimeFormat) }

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
	var calls []schemas.Action
	var unpacking sync.WaitGroup
	unpacking.Go(func() { calls = slices.AppendSeq(slices.Grow(calls, f.journal.Len()), f.journal.After(0)) })
	changes := f.engine.Changes()
	unpacking.Wait()
	return calls, changes
}

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	request, own := f.parse(w, r)
	if own == nil && f.standard && request.Method == http.MethodGet && request.Path == documentPath {
		document := describe(f.model, request.Origin)
		own = &document
	}
	f.times.Request(&request)
	response, date, takes := f.call(&request, own)
	if takes > 0 {
		select {
		case <-time.After(takes - time.Since(arrived)):
		case <-r.Context().Done():
		}
		date = f.date()
	}
	w.Header()["Date"] = []string{date}
	send(w, &response)
}

// Refused writes into the journal a call that was too faulty to become a request.
func (f *Front) Refused(method, path string, body []byte) {
	request := schemas.Request{Method: method, Path: f.key.SweepText(path)}
	exchange := secret.Exchange{Method: method, URL: "http://host/", RequestBody: body}
	if call, err := f.key.Scrubber().Call(&exchange); err == nil {
		f.key.SweepCall(call)
		request.Body = call.Request.Body
	}
	f.times.Request(&request)
	f.call(&request, &schemas.Response{Status: http.StatusBadRequest})
}

// parse gives a response if the request is too broken to reach the copy.
func (f *Front) parse(w http.ResponseWriter, r *http.Request) (schemas.Request, *schemas.Response) {
	var request schemas.Request
	body, err := readBody(w, r)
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

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.Body == http.NoBody {
		return nil, nil
	}
	return io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
}

// call asks the copy, unless the front has its own answer, and writes the journal. It gives the answer as
// the client is to see it, its date, and how long the real system might take over it.
func (f *Front) call(request *schemas.Request, own *schemas.Response) (response schemas.Response, date string, takes time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.clock.now()
	f.identify(request)
	var (
		result  twin.Result
		limits  schemas.Headers
		refusal *schemas.Response
	)
	if f.limiter != nil {
		limits, refusal = f.limiter.Take(pace.Caller(request), now.Add(f.options.Shift.By()))
	}
	switch {
	case refusal != nil:
		result.Response = f.tooMany(refusal, request.Origin)
	case own != nil:
		result.Response = f.plain(own, false)
	default:
		if result = f.ask(request, now); f.inOwnWords(&result) {
			result.Response = f.plain(&result.Response, result.Uncovered != "")
		}
		if f.options.Latency != nil {
			takes = f.options.Latency.Draw(result.Route, f.random)
		}
	}
	f.record(request, &result, now)
	response = result.Response
	if f.times.Response(&response); f.options.Discreet && !f.standard {
		f.veil.cover(&response)
	}
	response.Headers = override(response.Headers, limits)
	return response, f.dates.format(now.Add(f.options.Shift.By())), takes
}

// identify gives a request the recorded credentials that its tokens stand for.
func (f *Front) identify(request *schemas.Request) {
	f.veil.uncover(request)
	for i, credential := range request.Credentials {
		if recorded, minted := f.tokens[credential]; minted {
			request.Credentials[i] = recorded
		}
	}
}

func (f *Front) record(request *schemas.Request, result *twin.Result, now time.Time) {
	action := schemas.Action{
		Time: now, Method: request.Method, Path: request.Path, Query: request.Query, Body: request.Body,
		Status: result.Response.Status, Route: result.Route, Caller: result.Caller, Uncovered: result.Uncovered, Changes: result.Changes,
	}
	if f.journal.Add(&action); action.Uncovered != "" && f.options.Uncovered != nil {
		told := action // so that other calls leave none on the heap
		f.options.Uncovered(&told)
	}
}

func (f *Front) ask(request *schemas.Request, now time.Time) (result twin.Result) {
	defer func() {
		// Uncovered, so that a run which meets a fault of ours is not blamed on its agent.
		if cause := recover(); cause != nil {
			result.Uncovered = fmt.Sprint("the copy failed: ", cause)
			result.Response = failure(http.StatusInternalServerError, result.Uncovered)
		}
	}()
	return f.engine.Do(request, now)
}
