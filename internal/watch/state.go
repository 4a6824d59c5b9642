package watch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"time"

	"holdout/internal/drift"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const stateFormat = 1

// never is before every event, and far enough from the end of the range to subtract from.
const never = math.MinInt64 / 2

// state is all that outlasts the process. Times are in microseconds since 1970.
//
// An event is in a stored window exactly if it lies before Offsets and is dated from Floor up to Closed.
type state struct {
	Format int `json:"format"`
	// Generation is the log's, in which Offsets count.
	Generation string        `json:"generation"`
	Offsets    map[int]int64 `json:"offsets"`
	Floor      int64         `json:"floor"`
	Closed     int64         `json:"closed"`
	Grid       grid          `json:"grid"`

	// Proof is kept from the first watch of a model's Rules, so that a later replay can't make a fall the new normal.
	Model  string        `json:"model"`
	Rules  string        `json:"rules"`
	Proof  drift.Tally   `json:"proof"`
	Tracks []drift.Track `json:"tracks"`

	// Outbox is written here first, and then handed on until that has surely been done.
	Outbox outbox `json:"outbox,omitzero"`
}

type outbox struct {
	Batch   string   `json:"batch,omitempty"`
	Windows []Window `json:"windows,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
}

func loadState(path string) (*state, error) {
	s := &state{Format: stateFormat, Floor: never, Closed: never}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, s); err != nil {
		return nil, &schemas.InputError{File: path, Cause: "the file is damaged: " + err.Error(), Advice: "delete it; watching then goes on after the last stored window"}
	}
	if s.Format != stateFormat {
		return nil, &schemas.InputError{File: path, Cause: fmt.Sprintf("the file has format %d, and this release reads format %d", s.Format, stateFormat), Advice: "upgrade Holdout"}
	}
	return s, nil
}

func (s *state) save(path string) error {
	return workspace.WriteJSON(path, s)
}

// grid lays out the windows. It has a step for each length that they have had, so that none overlap.
type grid []gridStep

type gridStep struct {
	Since  int64 `json:"since"`
	Length int64 `json:"length"`
}

// with gives a grid whose windows have a length from a time on.
func (g grid) with(since int64, length time.Duration) grid {
	if n := len(g); n > 0 && g[n-1].Since == since {
		g = g[:n-1]
	}
	if n := len(g); n > 0 && g[n-1].Length == length.Microseconds() {
		return g
	}
	return append(g, gridStep{since, length.Microseconds()})
}

// window gives the bounds of the window that holds a time. Windows start at multiples of their length.
func (g grid) window(t int64) (start, end int64) {
	i := len(g) - 1
	for i > 0 && g[i].Since > t {
		i--
	}
	length := g[i].Length
	start = t - (t%length+length)%length
	end = start + length
	if i > 0 {
		start = max(start, g[i].Since)
	}
	return start, end
}
