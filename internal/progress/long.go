package progress

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// lineEvery is how often a Long writes a line where there is no terminal.
const lineEvery = 5 * time.Second

// Long shows work that may take hours: a bar on a terminal, and elsewhere a line now and then, for a job's log.
// Both give the time left. It is safe for concurrent use.
type Long struct {
	bar   *Bar
	out   io.Writer
	label string
	total int64
	now   func() time.Time

	mu           sync.Mutex
	count        int64
	start, shown time.Time
}

// NewLong starts with nothing done of total. w may be nil.
func NewLong(w io.Writer, label string, total int64) *Long {
	now := time.Now()
	return &Long{bar: New(w, label, total), out: w, label: label, total: total, now: time.Now, start: now, shown: now}
}

// Add counts n more units as done.
func (l *Long) Add(n int64) {
	if l.bar != nil || l.out == nil {
		l.bar.Add(n)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	if l.count += n; now.Sub(l.shown) < lineEvery || l.count <= 0 || l.count >= l.total {
		return
	}
	l.shown = now
	left := time.Duration(float64(now.Sub(l.start)) * float64(l.total-l.count) / float64(l.count))
	_, _ = fmt.Fprintf(l.out, "%s: %d%%, about %s left\n", l.label, 100*l.count/l.total, left.Round(time.Second))
}

// Done wipes the bar.
func (l *Long) Done() { l.bar.Done() }
