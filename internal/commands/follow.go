package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"holdout/ingest"
	"holdout/internal/broker"
	"holdout/internal/feed"
	"holdout/internal/progress"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const (
	followDir  = "follow"
	followPoll = 250 * time.Millisecond
	// followLinger lets a writer finish with a file that was rotated away.
	followLinger = time.Second
)

// FollowOptions name a Topic or a File, and say how much of it to take in.
type FollowOptions struct {
	Topic, File string
	// From and To bound a topic's range: a time, an offset, offsets by partition as in "0:100,1:250", or
	// "end". Each range has a stored place of its own. To is not included, and implies Once.
	From, To string
	// Once ends at the present end.
	Once bool
	// Again reads from the start of the range or the file, whatever was read before.
	Again bool
	// SkipExpired goes on past offsets that are gone.
	SkipExpired bool
	// LocalLog uses Kafka only to read the topic. A workspace that has a local log implies it.
	LocalLog bool
	// Wait takes turns with another process that follows the same, which is otherwise refused.
	Wait bool
	Read ingest.Options
}

// FollowReport counts the messages of one Follow.
type FollowReport struct {
	Name     string `json:"name"`
	Messages int64  `json:"messages"`
	// Added and Duplicates count events: the new ones, and those that the log had.
	Added      int64            `json:"added"`
	Duplicates int64            `json:"duplicates"`
	Skipped    map[string]int64 `json:"skipped"`
	// Unreadable messages are told of in DeadLetters, a topic or a file.
	Unreadable  int64  `json:"unreadable"`
	DeadLetters string `json:"dead_letters,omitempty"`
	// Expired counts the offsets that were passed over.
	Expired int64 `json:"expired"`
}

// check comes first, so that a mistake leaves no workspace behind.
func (o *FollowOptions) check(ctx context.Context, e Env) error {
	usage := func(cause, advice string) error { return &schemas.InputError{Cause: cause, Advice: advice} }
	switch {
	case (o.Topic == "") == (o.File == ""):
		return usage("there must be one thing to follow", "name a file, or give --topic")
	case o.Topic != "" && e.Kafka == nil:
		return usage("a topic is read from Kafka", "name its brokers with --kafka")
	case o.File != "" && (o.From != "" || o.To != "" || o.SkipExpired || o.LocalLog):
		return usage("--from, --to, --skip-expired and --local-log are for topics", "leave them out")
	case filepath.Base(o.File) == site.DeadLettersFile || strings.HasSuffix(o.Topic, site.DeadLettersTopic):
		return usage("Holdout doesn't follow its own dead letters", "name the source of raw messages")
	case o.File != "":
		return feed.CheckFile(o.File)
	}
	_, err := e.Kafka.Bounds(ctx, o.Topic)
	return err
}

// Follow appends to the log the messages of a user's topic, or the lines of a growing file, until ctx ends,
// which is no error unless there was an end to reach. Once it has begun, it gives a report even with an error.
func (e Env) Follow(ctx context.Context, options FollowOptions) (*FollowReport, error) {
	if err := options.check(ctx, e); err != nil {
		return nil, err
	}
	client := e.Kafka
	if _, err := os.Stat(filepath.Join(e.Dir, workspace.LogDir)); options.Topic != "" && (options.LocalLog || err == nil) {
		e.Kafka = nil
	}
	options.Once = options.Once || options.To != ""
	store, err := e.newFeedStore(ctx, &options)
	if err != nil {
		return nil, err
	}
	cursor, unlock, err := claimFeed(ctx, store.w, &options)
	if err != nil {
		return nil, err
	}
	defer unlock()
	store.marker = strings.TrimSuffix(cursor, ".json") + ".added"
	if err := store.forgetIfWithdrawn(cursor); err != nil {
		return nil, err
	}
	source, err := e.openFeed(ctx, client, &options, cursor)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	err = e.drain(ctx, source, store, options.Once)
	if topic, ok := source.(*feed.Topic); ok {
		store.report.Expired = topic.Expired
	}
	if r := &store.report; err == nil && options.Once && r.Unreadable > 0 && r.Unreadable == r.Messages && !store.continues {
		err = &schemas.InputError{File: r.Name, Cause: "no message could be read: " + store.firstCause, Advice: "mend that, and give --again"}
	}
	if !options.Once && ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = nil
	}
	return &store.report, err
}

// claimFeed gives the file of the feed's place, which one process uses at a time.
func claimFeed(ctx context.Context, w *workspace.Workspace, options *FollowOptions) (cursor string, unlock func(), err error) {
	what := fmt.Sprintf("topic %q %q %q", options.Topic, options.From, options.To)
	if options.File != "" {
		if what, err = filepath.Abs(options.File); err != nil {
			return "", nil, err
		}
	}
	name := site.ShortHash([]byte(what))
	for {
		unlock, err = lockAlone(w.Path(followDir), name+".lock", "another `holdout follow` is reading the same into this workspace")
		if _, taken := errors.AsType[*schemas.InputError](err); !taken || !options.Wait {
			return w.Path(followDir, name+".json"), unlock, err
		}
		if err := pause(ctx, followPoll); err != nil {
			return "", nil, err
		}
	}
}

func (e Env) openFeed(ctx context.Context, client *broker.Client, o *FollowOptions, cursor string) (feed.Feed, error) {
	if o.File != "" {
		return feed.OpenFile(feed.FileOptions{Path: o.File, Once: o.Once, Linger: followLinger, Cursor: cursor, Again: o.Again, Notef: e.Notef})
	}
	if prefix, err := e.KafkaPrefix(); err == nil && o.Topic == broker.EventsTopic(prefix) {
		return nil, &schemas.InputError{Cause: o.Topic + " is the log itself", Advice: "name a topic of raw messages"}
	}
	return feed.OpenTopic(ctx, feed.TopicOptions{
		Client: client, Name: o.Topic, From: o.From, To: o.To, Once: o.Once, SkipExpired: o.SkipExpired, Cursor: cursor, Again: o.Again, Notef: e.Notef,
	})
}

// drain stores each batch, and only then the feed's place.
func (e Env) drain(ctx context.Context, source feed.Feed, store *feedStore, once bool) error {
	var bar *progress.Bar
	left := source.Left()
	if once {
		bar = progress.New(e.Stderr, "Reading", left)
		defer bar.Done()
	}
	for begun := false; ; begun = true {
		messages, idle, err := source.Next(ctx)
		if err == io.EOF { //nolint:errorlint // a wrapped one is a lost connection
			return source.Commit()
		}
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = store.take(ctx, messages)
		}
		if err == nil {
			err = source.Commit()
		}
		if err != nil {
			return err
		}
		if !begun && !once {
			e.Notef("Following %q", store.report.Name)
		}
		now := source.Left()
		bar.Add(left - now)
		if left = now; idle {
			_ = pause(ctx, followPoll) // the next round ends it
		}
	}
}
