package ask

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"holdout/internal/probe"
)

var (
	errTime    = errors.New("time limit")
	errSilence = errors.New("silence limit")
	errSize    = errors.New("size limit")
)

// meter times an exchange and cuts it at its limits. Its clock stands still while the origin waits for its own
// rate limit, which is not the target's doing.
type meter struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	limits probe.Limits

	mu    sync.Mutex
	timer *time.Timer
	// began is when the first request was let out.
	began, since time.Time
	// run is the clock's reading at since, and heard its reading at the last sign of life.
	run, heard time.Duration
	pauses     int
	bytes      int64
	seen       probe.Observation
	last       attempt
}

// attempt is how the latest request went.
type attempt struct {
	status  int
	err     error
	proxied bool
}

func newMeter(ctx context.Context, limits probe.Limits) *meter {
	m := &meter{since: time.Now(), limits: probe.Limits{
		Time: min(limits.Time, probe.MaxLimits.Time), Silence: limits.Silence, Bytes: min(limits.Bytes, probe.MaxLimits.Bytes),
	}}
	m.ctx, m.cancel = context.WithCancelCause(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timer = time.AfterFunc(min(m.limits.Time, m.limits.Silence), func() { m.locked(m.watch) })
	return m
}

func (m *meter) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

func (m *meter) now() time.Duration {
	if m.pauses > 0 {
		return m.run
	}
	return m.run + time.Since(m.since)
}

func (m *meter) watch() {
	switch now := m.now(); {
	case m.pauses > 0 || m.ctx.Err() != nil:
	case now-m.heard >= m.limits.Silence:
		m.cancel(errSilence)
	case now >= m.limits.Time:
		m.cancel(errTime)
	default:
		m.timer.Reset(min(m.limits.Time, m.heard+m.limits.Silence) - now)
	}
}

// paused runs wait with the clock stopped.
func (m *meter) paused(wait func() error) error {
	m.locked(func() { m.run, m.pauses = m.now(), m.pauses+1 })
	defer m.locked(func() {
		m.since, m.pauses, m.heard = time.Now(), m.pauses-1, m.run
		m.began = cmp.Or(m.began, m.since)
		m.watch()
	})
	return wait()
}

// note keeps the first measure of a step.
func (m *meter) note(step *float64, took time.Duration) {
	m.locked(func() { *step = cmp.Or(*step, milliseconds(took)) })
}

func (m *meter) mark(step *float64) {
	m.locked(func() { *step = cmp.Or(*step, milliseconds(m.now())) })
}

func (m *meter) token()  { m.mark(&m.seen.Timings.FirstToken) }
func (m *meter) finish() { m.mark(&m.seen.Timings.Total) }

func (m *meter) latest() (last attempt) {
	m.locked(func() { last = m.last })
	return last
}

func (m *meter) observation() (seen probe.Observation) {
	m.locked(func() {
		seen = m.seen
		seen.Started = cmp.Or(m.began, m.since).UTC()
	})
	return seen
}

// slept reports whether the wall clock has run ahead of the monotonic one, as it does when a laptop is shut.
func (m *meter) slept() (slept bool) {
	const margin = 5 * time.Second
	m.locked(func() {
		now := time.Now()
		slept = !m.began.IsZero() && now.Round(0).Sub(m.began.Round(0))-now.Sub(m.began) > margin
	})
	return slept
}

func (m *meter) close() {
	m.cancel(nil)
	m.timer.Stop()
}

// meteredBody counts a response's bytes, after any decompression, against the limit.
type meteredBody struct {
	io.ReadCloser
	meter *meter
	// answers means that its first byte counts as the first token.
	answers bool
	release func()
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	m := b.meter
	if n > 0 && b.answers {
		m.token()
	}
	m.locked(func() {
		m.heard = m.now()
		if room := max(m.limits.Bytes-m.bytes, 0); int64(n) > room {
			n, err = int(room), errSize
			m.cancel(errSize)
		}
		m.bytes += int64(n)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
			m.last.err = err
		}
	})
	return n, err
}

func (b *meteredBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
