package probe

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Round is the plan of one pass over probes and origins. Its facts are fixed, and it holds no credential.
type Round struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	Repeats int       `json:"repeats"`
	Min     float64   `json:"min"`
	Entries []Entry   `json:"entries"`
	Origins []Member  `json:"origins"`
}

// Entry is a probe on one side.
type Entry struct {
	Probe
	Side Side `json:"side"`
}

// Member is an origin in a round.
type Member struct {
	Origin
	// Barred names the targets whose credentials it isn't trusted with.
	Barred []string `json:"barred,omitempty"`
}

// Asks reports whether the origin is to send a probe.
func (m *Member) Asks(e *Entry) bool { return !slices.Contains(m.Barred, e.Question.Target.Name) }

// NewRoundID gives an id that sorts by time.
func NewRoundID(now time.Time) string {
	return now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8])
}

// Tasks numbers what an origin is to do. Repeats are outermost, so that a dependency, or the other side of a gate,
// is asked at about the same time.
func (r *Round) Tasks(m *Member) []int {
	var tasks []int
	for task := range r.Repeats * len(r.Entries) {
		if m.Asks(r.Entry(task)) {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// Entry gives the probe of a task.
func (r *Round) Entry(task int) *Entry { return &r.Entries[task%len(r.Entries)] }

// Repeat gives the repeat of a task, from 1.
func (r *Round) Repeat(task int) int { return task/len(r.Entries) + 1 }

// ResultID names the result of an origin's task.
func (r *Round) ResultID(origin string, task int) string {
	return r.ID + "/" + origin + "/" + strconv.Itoa(task)
}
