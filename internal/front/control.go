package front

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"holdout/internal/openapi"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Control gives the handler of the control port. origin is where the copy itself is served.
func (f *Front) Control(origin string) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(*http.Request) schemas.Response) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			response := answer(r)
			send(w, &response)
		})
	}
	handle("GET /clock", f.readClock)
	handle("PUT /clock", f.holdClock)
	handle("POST /reset", f.reset)
	mux.HandleFunc("GET /journal", f.sendJournal)
	handle("GET "+documentPath, func(*http.Request) schemas.Response { return describe(f.model, origin) })
	// A web page must not be able to reset the copy through its visitor's browser.
	return http.NewCrossOriginProtection().Handler(mux)
}

func (f *Front) readClock(*http.Request) schemas.Response {
	f.mu.Lock()
	defer f.mu.Unlock()
	return jsonResponse(http.StatusOK, value.Object([]string{"now", "held"}, []value.V{value.Time(f.clock.now()), value.Bool(f.clock.held != nil)}))
}

func (f *Front) holdClock(r *http.Request) schemas.Response {
	// A body that can't be read holds no time either.
	data, _ := io.ReadAll(io.LimitReader(r.Body, 1<<10))
	body, _ := value.ParseJSON(data)
	at, ok := value.ParseTime(body.Get("now").String())
	if !ok {
		return failure(http.StatusBadRequest, `the body must be like {"now": "2024-04-15T09:30:00Z"}`)
	}
	f.mu.Lock()
	f.clock.hold(at.Time())
	f.mu.Unlock()
	return f.readClock(r)
}

// longJournal is a number of calls whose memory is worth a collection of its own.
const longJournal = 10_000

func (f *Front) reset(r *http.Request) schemas.Response {
	f.mu.Lock()
	calls := f.journal.Len()
	f.engine.Reset()
	f.restart()
	f.mu.Unlock()
	if calls >= longJournal {
		go debug.FreeOSMemory() // an idle server would hold on to it for minutes
	}
	return f.readClock(r)
}

// sendJournal writes the calls one by one, since as JSON they take many times the memory.
func (f *Front) sendJournal(w http.ResponseWriter, r *http.Request) {
	after, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("after"), "0"))
	if err != nil || after < 0 {
		refusal := failure(http.StatusBadRequest, "after must be the seq of a call, or 0")
		send(w, &refusal)
		return
	}
	f.mu.Lock()
	calls := f.journal.After(after)
	f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	out := []byte{'['}
	for call := range calls {
		if call.Seq > after+1 {
			out = append(out, ',')
		}
		text, err := json.Marshal(&call)
		if out = append(out, text...); err == nil && len(out) >= journalChunk {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTime)) // or else the server's holds
			_, err = w.Write(out)
			out = out[:0]
		}
		if err != nil {
			panic(http.ErrAbortHandler) // so that no client takes a part for the whole
		}
	}
	_, _ = w.Write(append(out, ']')) // a client that has left needs no answer
}

const journalChunk = 64 << 10

func describe(model *schemas.Model, origin string) schemas.Response {
	return encoded(openapi.Document(model, origin))
}

func encoded(document []byte, err error) schemas.Response {
	if err != nil {
		return failure(http.StatusInternalServerError, err.Error())
	}
	response := jsonResponse(http.StatusOK, value.Text(string(document)))
	response.Raw = true
	return response
}
