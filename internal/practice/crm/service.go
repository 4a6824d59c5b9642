package crm

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	prefix  = "/api/v1"
	maxBody = 1 << 20
)

// service holds its records in memory, and takes one call at a time.
type service struct {
	mu sync.Mutex
	database
	settings settings
}

// settings are rules that can be changed while the service runs, so that a copy of it drifts.
type settings struct {
	DefaultStage string `json:"default_stage"`
}

// call is a request from a known user.
type call struct {
	*http.Request
	user user
	body []byte
	now  stamp
}

type reply struct {
	status int
	body   []byte
}

// NewService serves the data of a seed.
func NewService(seed uint64) http.Handler {
	s, mux := &service{database: Generate(seed).database, settings: settings{DefaultStage: stages[0]}}, http.NewServeMux()
	route := func(method, path string, handle func(*call) reply) {
		mux.Handle(method+" "+prefix+path, s.serve(handle))
	}
	route("GET", "/me", func(c *call) reply { return data(http.StatusOK, c.user) })
	route("GET", "/users", func(c *call) reply { return page(c, s.users.rows) })
	route("GET", "/companies", s.listCompanies)
	route("POST", "/companies", s.createCompany)
	route("GET", "/companies/{id}", with(&s.companies, "company", func(_ *call, r *company) reply { return data(http.StatusOK, r) }))
	route("GET", "/contacts", s.listContacts)
	route("POST", "/contacts", s.createContact)
	for _, r := range []struct {
		method, path string
		handle       func(*call, *contact) reply
	}{
		{"GET", "", s.showContact}, {"PATCH", "", s.updateContact}, {"DELETE", "", s.deleteContact},
		{"POST", "/merge", s.mergeContact}, {"GET", "/notes", s.listNotes}, {"POST", "/notes", s.createNote},
	} {
		route(r.method, "/contacts/{id}"+r.path, with(&s.contacts, "contact", r.handle))
	}
	mux.Handle("PATCH /settings", s.serve(s.changeSettings))
	mux.Handle("/", s.serve(func(*call) reply { return failure(http.StatusNotFound, "not_found", "no such route") }))
	return mux
}

func (s *service) serve(handle func(*call) reply) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := s.answer(r, handle)
		if answer.body != nil {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.body) // the client has gone
	})
}

func (s *service) answer(r *http.Request, handle func(*call) reply) reply {
	at := slices.IndexFunc(users, func(u user) bool { return r.Header.Get("Authorization") == "Bearer "+u.token() })
	if at < 0 {
		return failure(http.StatusUnauthorized, "unauthorized", "a valid token is required")
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody))
	if err != nil {
		return failure(http.StatusBadRequest, "bad_request", "the body is too large, or was cut short")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return handle(&call{Request: r, user: users[at], body: body, now: stampOf(time.Now())})
}

// with finds the record that the path names.
func with[T row](t *table[T], noun string, handle func(*call, *T) reply) func(*call) reply {
	return func(c *call) reply {
		id, _ := strconv.Atoi(c.PathValue("id")) // what is no number names no record
		if r := t.find(id); r != nil {
			return handle(c, r)
		}
		return failure(http.StatusNotFound, "not_found", fmt.Sprintf("%s %s does not exist", noun, c.PathValue("id")))
	}
}

func encode[T any](status int, body T) reply {
	text, _ := json.Marshal(body) // only plain structs get here
	return reply{status, append(text, '\n')}
}

func data[T any](status int, record T) reply { return encode(status, one[T]{record}) }

type one[T any] struct {
	Data T `json:"data"`
}

type many[T any] struct {
	Data []T `json:"data"`
	Meta struct {
		Page    int `json:"page"`
		PerPage int `json:"per_page"`
		Total   int `json:"total"`
	} `json:"meta"`
}

type fault struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func failure(status int, code, message string) reply {
	return encode(status, map[string]fault{"error": {code, message}})
}

func invalid(message string) reply {
	return failure(http.StatusUnprocessableEntity, "invalid", message)
}
