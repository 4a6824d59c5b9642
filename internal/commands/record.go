package commands

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"holdout/internal/front"
	"holdout/internal/recorder"
	"holdout/internal/secret"
	"holdout/schemas"
)

const (
	recordFlushEvery = time.Second
	// On a stop, calls under way get the first to finish, and then a locked log gets the second to come free.
	recordDrainTime = 5 * time.Second
	recordLastFlush = 15 * time.Second
)

// RecordOptions configure Record.
type RecordOptions struct {
	// To is the real system's scheme, host and port.
	To     string
	Listen string
	// Host, if set, replaces the Host header that clients send.
	Host     string
	ReadOnly bool
	// Ready, if set, is given the URL for clients once it is served.
	Ready func(url string)
}

// RecordReport counts every request that the proxy received.
type RecordReport struct {
	Recorded int64 `json:"recorded"`
	Blocked  int64 `json:"blocked"`
	// Skipped calls say nothing of the system's behaviour. Dropped ones might have, and are lost.
	Skipped map[string]int64 `json:"skipped"`
	Dropped map[string]int64 `json:"dropped"`
}

// Record passes calls on to a real system and writes them to the log, until ctx ends. Once it has begun to
// serve, it gives a report even with an error.
func (e Env) Record(ctx context.Context, options RecordOptions) (*RecordReport, error) {
	proxy, err := recorder.New(recorder.Options{To: options.To, Host: options.Host, ReadOnly: options.ReadOnly})
	if err != nil {
		return nil, err
	}
	store, err := e.newCallStore(ctx, proxy)
	if err != nil {
		return nil, err
	}
	listener, err := front.Open(options.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if listener.Addr().String() == proxy.Target() {
		_ = listener.Close()
		return nil, &schemas.InputError{Cause: "--to is the recorder's own address", Advice: "give the real system's"}
	}
	server := &http.Server{Handler: proxy, ReadHeaderTimeout: time.Minute, DisableGeneralOptionsHandler: true}
	serving, failed := context.WithCancelCause(ctx)
	defer failed(nil)
	go func() { failed(server.Serve(listener)) }()
	if options.Ready != nil {
		options.Ready("http://" + listener.Addr().String())
	}
	e.flushUntilDone(serving, store)
	if ctx.Err() == nil {
		err = context.Cause(serving)
	}
	return &store.report, errors.Join(err, stopRecording(context.WithoutCancel(ctx), server, store))
}

func (e Env) newCallStore(ctx context.Context, proxy *recorder.Recorder) (*callStore, error) {
	w, log, err := e.Open()
	if err != nil {
		return nil, err
	}
	// A wrong key or a damaged log should stop the recorder before any client depends on it.
	if _, err := secret.Load(w); err != nil {
		return nil, err
	}
	if _, err := log.Sources(ctx); err != nil {
		return nil, err
	}
	return &callStore{
		env: e, w: w, log: log, proxy: proxy,
		source: &schemas.Source{Name: "recording of " + proxy.Target(), Kind: schemas.SourceTraffic},
		report: RecordReport{Skipped: map[string]int64{}, Dropped: map[string]int64{}},
	}, nil
}

// flushUntilDone keeps trying through failures, which must not take the proxy down.
func (e Env) flushUntilDone(ctx context.Context, store *callStore) {
	ticker := time.NewTicker(recordFlushEvery)
	defer ticker.Stop()
	failing, warned := false, map[string]bool{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := store.flush(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			e.Notef("warning: writing calls failed: %v", err)
		}
		failing = err != nil
		for cause := range store.proxy.Dropped() {
			if !warned[cause] {
				e.Notef("warning: a call was not recorded: %s", cause)
			}
			warned[cause] = true
		}
	}
}

func stopRecording(ctx context.Context, server *http.Server, store *callStore) error {
	_ = store.flushWithin(ctx, recordFlushEvery) // what is finished needn't wait for what isn't; it is tried again below
	draining, cancel := context.WithTimeout(ctx, recordDrainTime)
	defer cancel()
	if server.Shutdown(draining) != nil {
		_ = server.Close() // the calls that this cuts short are counted
	}
	closing, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	store.proxy.Close(closing)
	err := store.flushWithin(ctx, recordLastFlush)
	maps.Copy(store.report.Dropped, store.proxy.Dropped())
	if lost := len(store.proxy.Waiting()); lost > 0 {
		store.report.Dropped["log not writable"] = int64(lost)
		return fmt.Errorf("the last %d calls are not in the log: %w", lost, err)
	}
	return nil
}
