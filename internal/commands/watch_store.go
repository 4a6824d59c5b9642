package commands

import (
	"context"
	"maps"
	"slices"
	"time"

	"holdout/internal/alert"
	"holdout/internal/drift"
	"holdout/internal/watch"
	"holdout/internal/workspace"
	"holdout/score"
)

const (
	// watchChores is how often unsent alerts are tried again, and dead letters counted.
	watchChores = 10 * time.Second
	// lastDelivery is what a stop leaves for webhooks. It is under the ten seconds that Docker waits.
	lastDelivery = 5 * time.Second
)

// watchStore puts windows in the warehouse, and notices in the box of alerts.
type watchStore struct {
	env       Env
	options   *WatchOptions
	warehouse *score.Warehouse
	box       *alert.Box
	metrics   *watch.Metrics
	raised    chan struct{}
	// unmodelled has the operations that were warned of.
	unmodelled []string
}

func (e Env) newWatchStore(w *workspace.Workspace, options *WatchOptions, metrics *watch.Metrics) (*watchStore, error) {
	warehouse, err := e.Warehouse()
	box := &alert.Box{Dir: w.Path("alerts", watchDir), Hooks: options.Hooks}
	return &watchStore{env: e, options: options, warehouse: warehouse, box: box, metrics: metrics, raised: make(chan struct{}, 1)}, err
}

func (s *watchStore) Windows(ctx context.Context, batch string, windows []watch.Window) error {
	var counts, fields []score.Row
	now := time.Now()
	for _, w := range windows {
		for _, op := range w.Operations {
			counts = append(counts, score.Row{
				"window_start": w.Start, "window_end": w.End, "stored_at": now, "model_hash": w.Model, "proven": w.Proven,
				"kind": string(op.Kind), "operation": op.Name, "total": op.Total, "covered": op.Covered, "matched": op.Matched,
				"baseline": op.Baseline, "late": op.Late, "unchecked": op.Unchecked,
			})
			for _, field := range slices.Sorted(maps.Keys(op.Wrong)) {
				fields = append(fields, score.Row{"window_start": w.Start, "operation": op.Name, "field": field, "wrong": op.Wrong[field]})
			}
		}
	}
	return s.warehouse.Append(ctx, batch, score.Batch{"window_counts": counts, "window_field_counts": fields})
}

func (s *watchStore) End(ctx context.Context) (time.Time, error) {
	t, err := s.warehouse.Select(ctx, "SELECT max(window_end) FROM window_counts")
	if err != nil || t.Rows[0][0].IsNil() {
		return time.Time{}, err
	}
	return t.Rows[0][0].Time(), nil
}

func (s *watchStore) onWindow(w *watch.Window) {
	for _, op := range w.Operations {
		if op.Unknown && op.Kind == drift.Update && op.Unchecked > 0 && !slices.Contains(s.unmodelled, op.Name) {
			s.unmodelled = append(s.unmodelled, op.Name)
			s.env.Notef("warning: %q is NOT CHECKED and can raise no alert: the model has no entity of that name and key. "+
				"Take its events in with the model's --entity and --key, or run `holdout infer`.", op.Name)
		}
	}
	if s.options.OnWindow != nil {
		s.options.OnWindow(w)
	}
}

func (s *watchStore) Notice(ctx context.Context, n watch.Notice) error {
	reader, err := s.warehouse.Reader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	a := alert.Alert{
		Incident: "drift/" + n.Operation + "/" + n.Field, Kind: "drift", Title: n.Title, Lines: n.Lines,
		Labels: map[string]string{"operation": n.Operation, "field": n.Field},
	}
	if system := reader.System(); system != "" {
		a.Title, a.Labels["system"] = system+": "+a.Title, system
	}
	if !n.Window.IsZero() {
		a.Labels["window"] = n.Window.Format(time.RFC3339)
	}
	change := s.box.Recover
	if n.Fell {
		change = s.box.Raise
	}
	if _, err := change(ctx, a); err != nil {
		return err
	}
	select {
	case s.raised <- struct{}{}:
	default:
	}
	if s.options.OnNotice != nil {
		s.options.OnNotice(n)
	}
	return nil
}

// tend does what must never hold up the stream.
func (s *watchStore) tend(ctx context.Context) {
	for failing := false; ; {
		_, err := s.box.Deliver(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.env.Notef("warning: %v", err)
		}
		failing = err != nil
		if unsent, err := s.box.Unsent(); err == nil && len(s.box.Hooks) > 0 {
			s.metrics.Unsent.Set(float64(len(unsent)))
		}
		if n, err := s.env.CountDeadLetters(ctx); err == nil { // a log that can't be reached stops the watcher anyway
			s.metrics.DeadLetters.Set(float64(n))
		}
		select {
		case <-ctx.Done():
			return
		case <-s.raised:
		case <-time.After(watchChores):
		}
	}
}

func (s *watchStore) deliverLast(ctx context.Context) {
	if ctx.Err() != nil {
		var cancel func()
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastDelivery)
		defer cancel()
	}
	if _, err := s.box.Deliver(ctx); err != nil {
		s.env.Notef("warning: %v", err)
	}
}
