package pipelines

import (
	"context"
	"iter"

	"holdout/ingest"
	"holdout/internal/progress"
	"holdout/internal/secret"
	"holdout/internal/site"
	"holdout/schemas"
)

// Ingest appends to the log what is new in the files: in all of them or, on an error, in none.
func (e Env) Ingest(ctx context.Context, files []string, options ingest.Options) ([]ingest.Report, error) {
	w, log, err := e.site().Open()
	if err != nil {
		return nil, err
	}
	if !options.DryRun {
		unlock, err := w.Lock(ctx)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	key, err := secret.Load(w)
	if err != nil {
		return nil, err
	}
	if options.Progress == nil {
		options.Progress = e.fileProgress
	}
	saver := site.NewKeySaver(w, log, key)
	reports, err := ingest.Files(ctx, log, key, files, options, func() error { return saver.Save(ctx) })
	if err != nil {
		saver.TakeBack(ctx)
	} else if !options.DryRun && len(options.Drop)+len(options.Pseudonym) > 0 { // they hold even if nothing was added
		_, err = key.Save(w)
	}
	return reports, err
}

// readFiles yields the files' events as Ingest would store them, numbered after the log's sources and
// read as the log's matching source was. It appends nothing.
func (e Env) readFiles(ctx context.Context, files []string) iter.Seq2[*schemas.Event, error] {
	w, log, err := e.site().Open()
	var key *secret.Key
	if err == nil {
		key, err = secret.Load(w)
	}
	if err != nil {
		return func(yield func(*schemas.Event, error) bool) { yield(nil, err) }
	}
	return ingest.Read(ctx, log, key, files, ingest.Options{Progress: e.fileProgress})
}

func (e Env) fileProgress(label string, total int64) (add func(int64), done func()) {
	bar := progress.New(e.Stderr, label, total)
	return bar.Add, bar.Done
}
