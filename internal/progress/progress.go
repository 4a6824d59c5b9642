// Package progress shows a bar on a terminal, and nothing anywhere else.
package progress

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Work that ends sooner than this shows no bar.
const patience = 300 * time.Millisecond

// Bar is safe for concurrent use. A nil Bar shows nothing.
type Bar struct {
	out   io.Writer
	label string
	total int64
	start time.Time

	mu    sync.Mutex
	count int64
	shown *progressbar.ProgressBar
}

// New starts a bar that is full at total. With a total of 0 or less it only shows that work goes on.
func New(w io.Writer, label string, total int64) *Bar {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	if total <= 0 {
		total = -1
	}
	return &Bar{out: w, label: label, total: total, start: time.Now()}
}

// Add counts n more units as done.
func (b *Bar) Add(n int64) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.count += n
	if b.shown == nil {
		if time.Since(b.start) < patience {
			return
		}
		b.shown = progressbar.NewOptions64(b.total, progressbar.OptionSetWriter(b.out), progressbar.OptionSetDescription(b.label),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = b.shown.Set64(b.count) // a bar that can't be drawn is no reason to stop
}

// Done wipes the bar.
func (b *Bar) Done() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.shown != nil {
		_ = b.shown.Finish()
	}
}
