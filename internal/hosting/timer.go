package hosting

import (
	"net/http"
	"sync"
	"time"

	"holdout/internal/front"
)

// Timer is a copy with a time limit, which counts from the first call: people may take hours to hand a run over.
type Timer struct {
	*front.Front
	limit        time.Duration
	restartClock bool

	mu          sync.Mutex
	first, last time.Time
	late        bool
}

// NewTimer limits a copy. With restartClock, the copy's clock starts at the first call too.
func NewTimer(served *front.Front, limit time.Duration, restartClock bool) *Timer {
	return &Timer{Front: served, limit: limit, restartClock: restartClock}
}

func (t *Timer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if t.admit() {
		t.Front.ServeHTTP(w, r)
	} else {
		t.Deny(w, http.StatusServiceUnavailable)
	}
}

func (t *Timer) admit() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if t.first.IsZero() {
		if t.first = now; t.restartClock {
			t.RestartClock()
		}
	}
	if t.late = now.Sub(t.first) > t.limit; !t.late {
		t.last = now
	}
	return !t.late
}

// End gives the time from the first call to the last that was taken, and whether one came too late.
func (t *Timer) End() (took time.Duration, late bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.last.Sub(t.first), t.late
}
