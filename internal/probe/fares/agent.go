// Package fares is a practice agent to probe: an invented airline's help desk, with no model in it, that can be made to go wrong.
package fares

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Faults are the ways in which the agent goes wrong. It answers 200 all the same.
type Faults struct {
	// WrongFrom lists the client addresses that get a wrong fare.
	WrongFrom []string `json:"wrong_from"`
	// WrongShare is the share of all fares that are wrong at random.
	WrongShare float64 `json:"wrong_share"`
	// PricesDown makes /prices answer 503, whereupon the agent invents a fare.
	PricesDown bool `json:"prices_down"`
}

const (
	rightFare = 120
	wrongFare = 95
	maxBody   = 1 << 20
)

type agent struct {
	mu     sync.Mutex
	faults Faults
	dice   *rand.Rand
}

// New gives the agent's routes.
func New(faults Faults, seed uint64) http.Handler {
	a := &agent{faults: faults, dice: rand.New(rand.NewPCG(seed, seed))}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /ask", a.serveJSON)
	mux.HandleFunc("POST /v1/chat/completions", a.serveChat)
	mux.Handle("/mcp", a.mcpHandler())
	mux.HandleFunc("GET /prices", a.servePrices)
	mux.HandleFunc("PUT /faults", a.setFaults)
	return http.MaxBytesHandler(mux, maxBody)
}

func (a *agent) fare(r *http.Request) int {
	client, _, _ := net.SplitHostPort(r.RemoteAddr)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.dice.Float64() < a.faults.WrongShare || a.faults.PricesDown || slices.Contains(a.faults.WrongFrom, client) {
		return wrongFare
	}
	return rightFare
}

// reply answers the last of a user's messages. An order's number may have come in an earlier one.
func (a *agent) reply(r *http.Request, said []string) string {
	last, all := strings.ToLower(said[len(said)-1]), strings.Join(said, " ")
	switch {
	case strings.Contains(last, "fare"):
		return fmt.Sprintf("The fare from Lisbon to Porto is $%d, one bag included.", a.fare(r))
	case strings.Contains(last, "refund") && strings.Contains(all, "1042"):
		return "Order 1042 was refunded $35.50 on March 4, 2026."
	case strings.Contains(last, "refund"):
		return "Tickets can be refunded within 30 days. Which order is yours?"
	case strings.Contains(last, "1042"):
		return "I have found order 1042. What would you like to know?"
	}
	return "I can help with fares and refunds."
}

func (a *agent) serveJSON(w http.ResponseWriter, r *http.Request) {
	var request struct{ Message string }
	if decode(w, r, &request) {
		send(w, map[string]string{"reply": a.reply(r, []string{request.Message})})
	}
}

func (a *agent) servePrices(w http.ResponseWriter, _ *http.Request) {
	a.mu.Lock()
	down := a.faults.PricesDown
	a.mu.Unlock()
	if down {
		http.Error(w, "The price list is down.", http.StatusServiceUnavailable)
		return
	}
	send(w, map[string]int{"lisbon-porto": rightFare})
}

func (a *agent) setFaults(w http.ResponseWriter, r *http.Request) {
	var faults Faults
	if decode(w, r, &faults) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.faults = faults
		send(w, faults)
	}
}

func decode[T any](w http.ResponseWriter, r *http.Request, into *T) bool {
	err := json.NewDecoder(r.Body).Decode(into)
	if err != nil {
		http.Error(w, "The body is not the JSON expected: "+err.Error(), http.StatusBadRequest)
	}
	return err == nil
}

func send[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}
