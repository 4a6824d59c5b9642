package ingest

import (
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"slices"

	"holdout/ingest/internal/input"
	"holdout/internal/secret"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/schemas/value"
)

// A layout settles after a pass or two; each refuted key costs one more.
const maxPasses = 50

// errAgain ends a pass whose events are void, because it came on evidence against the way it read them.
var errAgain = errors.New("the files must be read again")

// fileReader turns a file of one format into events.
type fileReader interface {
	// source describes the file, or is nil if it holds nothing.
	source() *schemas.Source
	// read hands the file's events and bad rows to the pass. It is called once a pass.
	read(ctx context.Context, p *pass, file *input.File, report *Report) error
	// settle is called once all files are read, and completes the report. It gives errAgain if the
	// file has to be read another way.
	settle(all []fileReader, report *Report) error
}

// job is the files of one command, surveyed and ready for passes over them.
type job struct {
	log     Log
	key     *secret.Key
	options Options
	files   *input.Listing
	// Each reader has the file at its place in items.
	readers []fileReader
	items   []*input.Item
	// earlier are the log's sources, and then those of the files surveyed so far.
	earlier  []*schemas.Source
	logged   int // sources
	onSurvey func(int64)
	// newPersonal are the fields of personal data that this command is the first to name.
	newPersonal []string
}

// Files appends the events of the files that the log lacks: of all files, or on an error of none. The
// caller must be the log's only writer. beforeCommit is called once nothing is left but to commit.
func Files(ctx context.Context, log Log, key *secret.Key, paths []string, options Options, beforeCommit func() error) ([]Report, error) {
	j, err := survey(ctx, log, key, paths, options)
	if err != nil {
		return nil, err
	}
	defer j.files.Close()
	appendAll := log.Append
	if options.DryRun {
		appendAll, beforeCommit = discard, func() error { return nil }
	}
	var reports []Report
	err = repeat(func() error {
		return appendAll(ctx, func(add func([]schemas.Event) error) error {
			p := newPass(j, add)
			p.copies = !options.DryRun
			if err := p.loadIDs(ctx); err != nil {
				return err
			}
			run := func(rejects io.Writer) (err error) {
				p.rejects = rejects
				if reports, err = p.run(ctx); err != nil || p.added == 0 {
					return err
				}
				return beforeCommit()
			}
			if options.Rejects == "" {
				return run(nil)
			}
			if options.DryRun {
				return run(io.Discard)
			}
			return workspace.WritePrivate(options.Rejects, run)
		})
	})
	if err != nil {
		return nil, err
	}
	return reports, nil
}

func discard(_ context.Context, fill func(add func([]schemas.Event) error) error) error {
	return fill(func([]schemas.Event) error { return nil })
}

// Read yields the events of the files, with the ids that Files would give them, whether the log has them
// or not, and appends nothing. Their sources are numbered after the log's. The caller may keep them.
func Read(ctx context.Context, log Log, key *secret.Key, paths []string, options Options) iter.Seq2[*schemas.Event, error] {
	return func(yield func(*schemas.Event, error) bool) {
		stopped := errors.New("stopped")
		run := func(j *job, add func([]schemas.Event) error) error {
			_, err := newPass(j, add).run(ctx)
			return err
		}
		j, err := survey(ctx, log, key, paths, options)
		if err == nil { // what has been yielded can't be taken back, so the layouts are settled first
			defer j.files.Close()
			err = repeat(func() error { return run(j, func([]schemas.Event) error { return nil }) })
		}
		if err == nil {
			err = run(j, func(events []schemas.Event) error {
				for _, event := range events {
					if !yield(j.keep(event), nil) {
						return stopped
					}
				}
				return nil
			})
		}
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, err)
		}
	}
}

// keep frees an event of the memory that the next batch reuses, and numbers its source.
func (j *job) keep(event schemas.Event) *schemas.Event {
	if event.Source.Number == 0 {
		j.logged++
		event.Source.Number = int32(j.logged)
	}
	if event.Call == nil {
		event.Fields = value.Object(event.Fields.Names(), slices.Clone(event.Fields.Items()))
	}
	return &event
}

func repeat(pass func() error) error {
	for range maxPasses {
		if err := pass(); !errors.Is(err, errAgain) {
			return err
		}
	}
	return &schemas.InputError{Cause: "no one way of reading the files fits all their rows", Advice: "give --as, --key and --time, or see whether they are still being written"}
}

// survey gives a job whose files the caller closes.
func survey(ctx context.Context, log Log, key *secret.Key, paths []string, options Options) (*job, error) {
	if err := checkOptions(&options); err != nil {
		return nil, err
	}
	earlier, err := log.Sources(ctx)
	if err != nil {
		return nil, err
	}
	newPersonal, err := namePersonal(key, &options, earlier)
	if err != nil {
		return nil, err
	}
	files, err := input.List(paths, options.Stdin, options.Encoding)
	if err != nil {
		return nil, err
	}
	j := &job{log: log, key: key, options: options, files: files, earlier: slices.Clip(earlier), logged: len(earlier), newPersonal: newPersonal}
	if err := j.surveyAll(ctx); err != nil {
		files.Close()
		return nil, err
	}
	return j, nil
}

func (j *job) surveyAll(ctx context.Context) error {
	if err := j.checkRejects(); err != nil {
		return err
	}
	onRead, done := j.progress("Surveying", j.files.Items)
	defer done()
	for _, item := range j.files.Items {
		left := item.Size // a file may be opened many times here, and counts once
		j.onSurvey = func(n int64) {
			onRead(min(n, left))
			left -= min(n, left)
		}
		readers, err := j.surveyFile(ctx, item)
		if err != nil {
			return err
		}
		for _, reader := range readers {
			j.readers, j.items = append(j.readers, reader), append(j.items, item)
		}
	}
	return nil
}

// checkRejects keeps the rejects from replacing one of the inputs, or anything that isn't a plain file.
func (j *job) checkRejects() error {
	target, err := os.Lstat(j.options.Rejects)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to replace
	}
	isInput := slices.ContainsFunc(j.files.Items, func(item *input.Item) bool { return item.Info != nil && os.SameFile(item.Info, target) })
	if isInput || !target.Mode().IsRegular() {
		return &schemas.InputError{File: j.options.Rejects, Cause: "--rejects would replace this, which is an input or not a plain file", Advice: "name a new file"}
	}
	return nil
}

func (j *job) progress(label string, items []*input.Item) (add func(int64), done func()) {
	if j.options.Progress == nil {
		return func(int64) {}, func() {}
	}
	size := int64(0)
	for _, item := range items {
		size += item.Size
	}
	return j.options.Progress(label, size)
}
