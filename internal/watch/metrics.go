package watch

import (
	"encoding/json"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"holdout/internal/drift"
)

// stalledAfter is how long the watcher may make no progress and still pass for healthy.
const stalledAfter = 2 * time.Minute

// Metrics serve /metrics and /healthz. No value of a record is in them.
type Metrics struct {
	http.Handler
	// DeadLetters and Unsent are for the caller to set.
	DeadLetters, Unsent prometheus.Gauge

	events                        *prometheus.CounterVec
	late, repeats, windows        prometheus.Counter
	lagEvents, lagSeconds, latest prometheus.Gauge
	fidelity, proven, drifting    *prometheus.GaugeVec
	// progress is when something last moved, in microseconds. ready is set once the backlog is done.
	progress atomic.Int64
	ready    atomic.Bool
}

// NewMetrics has a registry of its own.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	opts := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Namespace: "holdout", Subsystem: "watch", Name: name, Help: help}
	}
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts(opts(name, help)))
	}
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return add.NewGaugeVec(prometheus.GaugeOpts(opts(name, help)), labels)
	}
	gauge := func(name, help string) prometheus.Gauge { return gauges(name, help).WithLabelValues() }
	m := &Metrics{
		events:      add.NewCounterVec(prometheus.CounterOpts(opts("events_total", "Changes and calls, by how the copy did.")), []string{"operation", "result"}),
		late:        counter("late_events_total", "Events that came after their turn."),
		repeats:     counter("repeated_events_total", "Repeats of an event, which were dropped."),
		windows:     counter("windows_total", "Windows stored."),
		lagEvents:   gauge("lag_events", "Events in the log that have not been checked yet."),
		lagSeconds:  gauge("lag_seconds", "Age of the oldest of those, by its own time."),
		latest:      gauge("window_end_timestamp_seconds", "End of the latest window stored."),
		fidelity:    gauges("fidelity_ratio", "Matched over total in the latest window.", "operation"),
		proven:      gauges("proven_fidelity_ratio", "Matched over total in the proof.", "operation"),
		drifting:    gauges("drifting", "1 while an alert is open.", "operation", "field"),
		DeadLetters: gauge("dead_letters", "Messages that holdout follow could not read."),
		Unsent:      gauge("unsent_alerts", "Alerts that a webhook has yet to take."),
	}
	m.alive()
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", m.health)
	m.Handler = mux
	return m
}

// allOperations labels the sum. No operation has this name, since each has a space in its own.
const allOperations = "all"

func label(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func (m *Metrics) alive() { m.progress.Store(time.Now().UnixMicro()) }

func (m *Metrics) caughtUp() { m.ready.Store(true) }

func (m *Metrics) health(w http.ResponseWriter, _ *http.Request) {
	last, status, code := time.UnixMicro(m.progress.Load()).UTC(), "watching", http.StatusOK
	switch {
	case time.Since(last) > stalledAfter:
		status, code = "stalled", http.StatusServiceUnavailable
	case !m.ready.Load():
		status = "catching up"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(map[string]string{"status": status, "last_progress": last.Format(time.RFC3339)}) // the client has gone
}

func (m *Metrics) behind(waiting queue, unread int) {
	m.alive()
	m.lagEvents.Set(float64(len(waiting) + unread))
	age := 0.0
	if len(waiting) > 0 {
		age = math.Max(0, float64(time.Now().UnixMicro()-waiting[0].Time)/1e6)
	}
	m.lagSeconds.Set(age)
}

func (m *Metrics) count(check drift.Check, late bool) {
	result := "matched"
	switch {
	case check.Unchecked:
		result = "unchecked"
	case !check.Covered:
		result = "uncovered"
	case len(check.Wrong) > 0:
		result = "mismatched"
	}
	if check.Unknown { // paths would make labels without end
		check.Operation = drift.Other
	}
	if m.events.WithLabelValues(label(check.Operation), result).Inc(); late {
		m.late.Inc()
	}
}

func (m *Metrics) stored(w *Window) {
	if w.Addition {
		return
	}
	m.windows.Inc()
	m.latest.Set(float64(w.End.UnixMilli()) / 1e3)
	m.fidelity.Reset()
	for _, op := range w.Operations {
		if op.Total > 0 && !op.Unknown {
			m.fidelity.WithLabelValues(label(op.Name)).Set(op.Rate())
		}
	}
	if w.Total > 0 {
		m.fidelity.WithLabelValues(allOperations).Set(w.Rate())
	}
}

func (m *Metrics) judged(s *state) {
	m.proven.Reset()
	for _, op := range s.Proof {
		if op.Total > 0 {
			m.proven.WithLabelValues(label(op.Name)).Set(op.Rate())
		}
	}
	m.proven.WithLabelValues(allOperations).Set(s.Proof.Sum().Rate())
	m.drifting.Reset()
	for _, subject := range s.open() {
		m.drifting.WithLabelValues(label(subject.Operation), label(subject.Field)).Set(1)
	}
}
