package watch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"holdout/internal/drift"
	"holdout/internal/logcore"
	"holdout/schemas"
)

// world is a log of three partitions, a copy that fails the events marked for it, and a store that can fail.
type world struct {
	*testing.T
	dir        string
	generation string
	model      string
	partitions [3][]schemas.Event
	events     int64
	// onPoll runs before each look at the log.
	onPoll func()

	// taken has the seconds of the events that the latest copy took, in order.
	taken   []int64
	batches map[string][]Window
	open    map[Subject]bool
	told    []string
	// fails, if set, says whether a store fails. It is asked before the store's work and after.
	fails   func() bool
	metrics *Metrics
}

var (
	source    = &schemas.Source{Number: 1, Kind: schemas.SourceHistory}
	errKilled = errors.New("killed")
)

func newWorld(t *testing.T) *world {
	t.Parallel()
	return &world{T: t, dir: t.TempDir(), model: "m1", batches: map[string][]Window{}, open: map[Subject]bool{}, onPoll: func() {}}
}

func (w *world) add(partition int, second int64, wrong string) schemas.Event {
	w.events++
	e := schemas.Event{Source: source, Time: second * 1e6, Position: w.events, Episode: wrong}
	copy(e.ID[:], fmt.Sprint(w.events))
	w.partitions[partition] = append(w.partitions[partition], e)
	return e
}

func (w *world) Extent(context.Context) (logcore.Extent, error) {
	w.onPoll()
	extent := logcore.Extent{Generation: w.generation}
	for i, events := range w.partitions {
		extent.Spans = append(extent.Spans, logcore.Span{Partition: i, To: int64(len(events))})
	}
	return extent, nil
}

func (w *world) Scan(_ context.Context, span logcore.Span) iter.Seq2[logcore.Chunk, error] {
	return func(yield func(logcore.Chunk, error) bool) {
		next := span.From
		for events := range slices.Chunk(w.partitions[span.Partition][span.From:span.To], 500) {
			if next += int64(len(events)); !yield(logcore.Chunk{Events: slices.Clone(events), Next: next}, nil) {
				return
			}
		}
	}
}

func (w *world) Learned(e *schemas.Event) bool { return e.Time < 0 }
func (w *world) Has(e *schemas.Event) bool     { return e.Time < -3e6 }
func (w *world) Predicted(string) []string     { return nil }

func (w *world) Take(events []*schemas.Event, each func(*schemas.Event, drift.Check)) {
	for _, e := range events {
		if w.taken = append(w.taken, e.Time/1e6); each != nil {
			each(e, drift.Check{Kind: drift.Update, Operation: "update t", Covered: true, Wrong: strings.Fields(e.Episode)})
		}
	}
}

func (w *world) store(work func()) error {
	if w.fails != nil && w.fails() {
		return errKilled
	}
	if work(); w.fails != nil && w.fails() {
		return errKilled
	}
	return nil
}

func (w *world) Windows(_ context.Context, batch string, windows []Window) error {
	return w.store(func() { w.batches[batch] = windows })
}

func (w *world) Notice(_ context.Context, n Notice) error {
	return w.store(func() {
		if w.open[n.Subject] != n.Fell {
			w.open[n.Subject], w.told = n.Fell, append(w.told, n.Title)
		}
	})
}

func (w *world) End(context.Context) (end time.Time, err error) {
	for _, windows := range w.batches {
		if last := windows[len(windows)-1].End; last.After(end) {
			end = last
		}
	}
	return end, nil
}

func (w *world) config() Config {
	w.metrics = NewMetrics()
	return Config{
		Log: w, Store: w, StateFile: filepath.Join(w.dir, "state.json"), Metrics: w.metrics, OnWindow: func(*Window) {},
		Load: func(context.Context) (*Copy, error) {
			proof := drift.Tally{}
			proof.Of(drift.Update, "update t").Tally, w.taken = schemas.Tally{Total: 10000, Covered: 10000, Matched: 10000}, nil
			return &Copy{Checker: w, Model: w.model, Rules: w.model, Proof: proof, Proven: true}, nil
		},
		Replaced: func(model string) bool { return model != w.model },
		Window:   100 * time.Second, Lateness: 10 * time.Second, Quiet: time.Hour,
	}
}

// watch does one step before each look at the log, and stops after the last.
func (w *world) watch(config Config, steps ...func()) error {
	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	w.onPoll = func() {
		if len(steps) == 0 {
			stop()
			return
		}
		steps[0]()
		steps = steps[1:]
	}
	_, err := Run(ctx, config)
	return err
}

func (w *world) must(config Config, steps ...func()) {
	w.Helper()
	if err := w.watch(config, steps...); err != nil {
		w.Fatal(err)
	}
}

func (w *world) once() {
	w.Helper()
	config := w.config()
	config.Once = true
	w.must(config, func() {})
}

// want compares the totals of the stored windows, by their bounds in seconds.
func (w *world) want(totals map[string]int) {
	w.Helper()
	got := map[string]int{}
	for _, windows := range w.batches {
		for _, window := range windows {
			got[fmt.Sprint(window.Start.Unix(), "-", window.End.Unix())] += window.Total
		}
	}
	if diff := cmp.Diff(totals, got); diff != "" {
		w.Errorf("windows (-want +got):\n%s", diff)
	}
}

func (w *world) scrape(path string) string {
	answer := httptest.NewRecorder()
	w.metrics.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	return fmt.Sprint(answer.Code, " ", answer.Body)
}

func TestEventsTakeTheirTurnByTime(t *testing.T) {
	w := newWorld(t)
	var first schemas.Event
	w.must(w.config(),
		func() {
			w.add(0, -5, "")
			w.add(0, -2, "")
			first = w.add(2, 50, "")
			w.add(0, 99, "")
			w.add(1, 20, "")
		},
		func() { w.add(1, 105, ""); w.add(2, 95, "") },
		func() { w.want(map[string]int{}); w.add(0, 110, "") },
		func() {
			w.want(map[string]int{"0-100": 4})
			w.add(1, 30, "")
			w.partitions[2] = append(w.partitions[2], first)
		},
	)
	w.want(map[string]int{"0-100": 5})
	if want := []int64{-2, 20, 50, 95, 99, 30}; !slices.Equal(w.taken, want) {
		t.Errorf("took %v, want %v", w.taken, want)
	}
	for _, line := range []string{
		"late_events_total 1", "repeated_events_total 1", "lag_events 2", "windows_total 1", `fidelity_ratio{operation="all"} 1`,
		`events_total{operation="update t",result="matched"} 5`, "dead_letters 0",
	} {
		if !strings.Contains(w.scrape("/metrics"), "\nholdout_watch_"+line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestHealthFailsWhenNothingMoves(t *testing.T) {
	w := newWorld(t)
	w.once()
	if got := w.scrape("/healthz"); !strings.HasPrefix(got, "200") || !strings.Contains(got, "watching") {
		t.Error(got)
	}
	w.metrics.progress.Add(-2 * stalledAfter.Microseconds())
	if got := w.scrape("/healthz"); !strings.HasPrefix(got, "503") {
		t.Error(got)
	}
}

func TestAnEventFromTheFutureClosesNothing(t *testing.T) {
	w := newWorld(t)
	w.must(w.config(), func() { w.add(0, 10, ""); w.add(0, time.Now().Unix()+3600, "") }, func() { w.add(0, 20, "") })
	w.want(map[string]int{})
	w.once()
	w.want(map[string]int{"0-100": 2})
}

func TestSilenceClosesTheLastWindow(t *testing.T) {
	w := newWorld(t)
	config := w.config()
	config.Lateness, config.Quiet = 0, time.Millisecond
	w.must(config, func() { w.add(0, 10, "") }, func() { time.Sleep(2 * time.Millisecond) })
	w.want(map[string]int{"0-100": 1})
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	w := newWorld(t)
	random, want, second := rand.New(rand.NewPCG(5, 5)), map[string]int{}, int64(0)
	feed := func() {
		for range 30 {
			second++
			at, wrong := second-random.Int64N(8), ""
			if random.IntN(20) == 0 {
				at -= 300
			}
			if at >= 1000 && at < 1500 {
				wrong = "priority"
			}
			partition := random.IntN(3)
			if e := w.add(partition, at, wrong); random.IntN(10) == 0 {
				w.partitions[partition] = append(w.partitions[partition], e)
			}
			if at >= 0 {
				want[fmt.Sprint(at/100*100, "-", at/100*100+100)]++
			}
		}
	}
	kills := 0
	for w.fails = func() bool { return random.IntN(4) == 0 }; second < 2500; {
		if err := w.watch(w.config(), feed, feed, feed); errors.Is(err, errKilled) {
			kills++
		} else if err != nil {
			t.Fatal(err)
		}
	}
	w.fails = nil
	w.once()
	w.want(want)
	if got := strings.Join(w.told, "; "); kills < 10 || got != "Fidelity fell: priority in update t; Fidelity recovered: priority in update t" {
		t.Errorf("after %d kills: %s", kills, got)
	}
}

func TestABacklogIsTakenInOrderAndInPieces(t *testing.T) {
	w := newWorld(t)
	const events = 5 * keptEvents
	for i := range int64(events) {
		w.add(int(i%3), i/100, "")
	}
	w.add(0, 0, "") // an old event at the very end must not make the watcher hold all others
	watcher := &watcher{Config: w.config()}
	if err := watcher.resume(t.Context()); err != nil {
		t.Fatal(err)
	}
	c, _ := watcher.Load(t.Context())
	s := watcher.newSession(c)
	if err := s.poll(t.Context()); err != nil {
		t.Fatal(err)
	}
	if len(w.taken)+len(s.waiting) != events+1 || !slices.IsSorted(w.taken) || cap(s.waiting) > events/3 {
		t.Errorf("took %d, in order: %v; room for %d was needed", len(w.taken), slices.IsSorted(w.taken), cap(s.waiting))
	}
}

func TestWindowsNeverOverlap(t *testing.T) {
	w := newWorld(t)
	w.add(0, 150, "")
	w.once()
	w.add(0, 160, "")
	w.add(0, 250, "")
	config := w.config()
	config.Once, config.Window = true, 1000*time.Second
	w.must(config, func() {})
	w.want(map[string]int{"100-200": 2, "200-1000": 1})

	if err := os.Remove(config.StateFile); err != nil {
		t.Fatal(err)
	}
	w.add(0, 1010, "")
	w.once()
	w.want(map[string]int{"100-200": 2, "200-1000": 1, "1000-1100": 1})
}

func TestARewrittenLogAndANewModel(t *testing.T) {
	w := newWorld(t)
	w.must(w.config(),
		func() {
			for i := range int64(50) {
				w.add(0, i, "priority")
			}
			w.add(0, 120, "")
		},
		func() { w.generation, w.partitions[0], w.partitions[1] = "purged", nil, w.partitions[0][10:] },
		func() { w.model = "m2" },
		func() { w.add(2, 300, "") },
	)
	w.want(map[string]int{"0-100": 50, "100-200": 1})
	if got := strings.Join(w.told, "; "); got != "Fidelity fell: priority in update t; Closed by a new model: priority in update t" {
		t.Error(got)
	}
}

func TestALogThatLostEventsIsRefused(t *testing.T) {
	w := newWorld(t)
	w.add(0, 1, "")
	w.once()
	w.partitions[0] = nil
	if err := w.watch(w.config(), func() {}); err == nil || !strings.Contains(err.Error(), "events were deleted") {
		t.Errorf("got %v", err)
	}
}
