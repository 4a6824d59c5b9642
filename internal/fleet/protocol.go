// Package fleet is the protocol between a hub, its nodes and its operators: JSON over HTTP, with a bearer token on every route.
package fleet

import (
	"time"

	"holdout/internal/probe"
)

// The routes. The first three take a node's token, the others an operator's.
const (
	RouteSelf    = "/v1/self"
	RouteWork    = "/v1/work"
	RouteResults = "/v1/results"
	RouteRounds  = "/v1/rounds"
)

// MaxHold is the longest that a hub keeps a request waiting for news.
const MaxHold = 25 * time.Second

// Self tells a node who its token says it is.
type Self struct {
	// Fleet tells hubs apart, wherever they are served.
	Fleet  string       `json:"fleet"`
	Origin probe.Origin `json:"origin"`
}

// Poll asks for work.
type Poll struct {
	// Holding names the rounds that the node has taken already.
	Holding []string `json:"holding,omitempty"`
	// Full means that it only says that it is alive.
	Full bool `json:"full,omitempty"`
}

// Work answers a Poll.
type Work struct {
	Now time.Time `json:"now"`
	// Open names the rounds that have not ended.
	Open        []string     `json:"open,omitempty"`
	Assignments []Assignment `json:"assignments,omitempty"`
}

// Assignment is a node's part of a round.
type Assignment struct {
	Round string `json:"round"`
	// Lasts is how long from now tasks may be started.
	Lasts time.Duration `json:"lasts_ns"`
	// Task n is to ask question n modulo their number. Those that the node is not to ask are nil.
	Tasks     []int             `json:"tasks"`
	Questions []*probe.Question `json:"questions"`
	Secrets   probe.Secrets     `json:"secrets,omitempty"`
}

// Report is what a node saw in one task.
type Report struct {
	Round string            `json:"round"`
	Node  string            `json:"node"`
	Task  int               `json:"task"`
	Seen  probe.Observation `json:"seen"`
}

// Delivery is some reports. Sending one again does no harm.
type Delivery struct {
	Reports []Report `json:"reports"`
}

// MaxReports is how many a Delivery may hold.
const MaxReports = 200

// Receipt says that the reports of a Delivery are in the log, but for those refused.
type Receipt struct {
	// Refused gives the reasons, by position in the Delivery.
	Refused map[int]string `json:"refused,omitempty"`
}

// Progress is the state of a round that has not ended.
type Progress struct {
	Round    string    `json:"round"`
	Deadline time.Time `json:"deadline"`
	Tasks    int       `json:"tasks"`
	Done     int       `json:"done"`
}

// Problem is the body of any refusal.
type Problem struct {
	Error string `json:"error"`
}
