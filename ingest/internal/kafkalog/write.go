package kafkalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"holdout/internal/broker"
	"holdout/internal/logcore"
	"holdout/schemas"
)

const (
	maxAttempts = 8
	// minLimit leaves room for a key, the headers and some of an event.
	minLimit = 1 << 10
	// maxDoubted bounds the ids that an Append remembers in case its commit stays in doubt.
	maxDoubted = 1 << 18
)

var errOvertaken = errors.New("other writers kept changing the log first, so nothing was stored; repeat the command")

type topics struct {
	prefix          string
	events, control broker.Topic
}

// doubt is a commit that was sent but never confirmed. It may yet turn out to count, and a caller that
// tries the same events again must then not store them twice.
type doubt struct {
	id      string
	events  []schemas.EventID
	numbers map[*schemas.Source]int32
}

// prepare makes the topics and checks them, once.
func (l *Log) prepare(ctx context.Context) (*topics, error) {
	prefix, err := l.binding.Prefix(true)
	if err != nil || l.topics != nil && l.topics.prefix == prefix {
		return l.topics, err
	}
	t := &topics{prefix: prefix}
	if t.events, err = l.client.EnsureLasting(ctx, broker.EventsTopic(prefix), l.client.Config().Partitions); err != nil {
		return nil, err
	}
	if t.control, err = l.client.EnsureLasting(ctx, broker.ControlTopic(prefix), 1); err != nil {
		return nil, err
	}
	if t.control.Partitions != 1 {
		return nil, &schemas.InputError{Cause: fmt.Sprintf("the topic %s has %d partitions", t.control.Name, t.control.Partitions), Advice: "make it anew with one"}
	}
	if min(t.events.Limit, t.control.Limit) < minLimit {
		return nil, &schemas.InputError{Cause: fmt.Sprintf("the topics of %s take no message of %d bytes", prefix, minLimit), Advice: "raise their max.message.bytes"}
	}
	l.topics = t
	return t, nil
}

// attempt repeats change if another writer got in first, or with smaller batches if the broker's limit is
// lower than it was taken for.
func (l *Log) attempt(ctx context.Context, change func(*state) error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	for n := 1; ; n++ {
		s, err := l.refresh(ctx)
		if err == nil {
			err = change(s)
		}
		switch {
		case n == maxAttempts:
			return err
		case errors.Is(err, broker.ErrTooLarge) && l.topics != nil:
			for _, topic := range []*broker.Topic{&l.topics.events, &l.topics.control} {
				topic.Limit = max(topic.Room()/4, minLimit)
			}
		case !errors.Is(err, errOvertaken):
			return err
		}
	}
}

// Append stages the events, and commits them with one entry on the control topic.
func (l *Log) Append(ctx context.Context, fill func(add func([]schemas.Event) error) error) error {
	return l.attempt(ctx, func(s *state) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		a := l.newAppender(s)
		var failed error
		err := fill(func(events []schemas.Event) error {
			if failed == nil {
				failed = cmp.Or(ctx.Err(), a.add(ctx, events))
			}
			return failed
		})
		if err = cmp.Or(failed, err, ctx.Err()); err == nil {
			err = a.commit(ctx)
		}
		if err != nil {
			a.draft.Undo()
			return err
		}
		l.doubts = nil
		a.draft.Report(l.notef)
		return nil
	})
}

type appender struct {
	log    *Log
	state  *state
	draft  *logcore.Draft
	stage  *stage
	stored map[schemas.EventID]bool // by a commit that was in doubt
	doubt  doubt

	source *schemas.Source
	serial int32
}

func (l *Log) newAppender(s *state) *appender {
	a := &appender{log: l, state: s, draft: logcore.NewDraft(s.sources(), s.marks), stored: map[schemas.EventID]bool{}}
	a.doubt = doubt{id: rand.Text(), numbers: map[*schemas.Source]int32{}}
	for _, d := range l.doubts {
		if !slices.Contains(s.recent, d.id) { // should it still land, it overtakes this one, which then looks again
			continue
		}
		for _, id := range d.events {
			a.stored[id] = true
		}
		for source, number := range d.numbers {
			source.Number = number
		}
	}
	return a
}

func (a *appender) add(ctx context.Context, events []schemas.Event) error {
	for i := range events {
		event := &events[i]
		if a.stored[event.ID] || !a.draft.Take(event) {
			continue
		}
		if a.stage == nil {
			t, err := a.log.prepare(ctx)
			if err != nil {
				return err
			}
			a.stage = newStage(a.log.client, t.events)
		}
		if event.Source != a.source {
			a.source, a.serial = event.Source, a.state.serial(event.Source.Number)
			a.doubt.numbers[a.source] = a.source.Number
		}
		if len(a.doubt.events) < maxDoubted {
			a.doubt.events = append(a.doubt.events, event.ID)
		}
		if err := a.stage.add(ctx, a.serial, event); err != nil {
			return err
		}
	}
	return nil
}

func (a *appender) commit(ctx context.Context) error {
	if a.stage == nil {
		return nil
	}
	changed, err := a.draft.Finish(a.stage.topic.Name)
	if err != nil {
		return err
	}
	written, err := a.stage.finish(ctx)
	if err != nil {
		return err
	}
	err = a.log.submit(ctx, a.state, entry{Type: "commit", ID: a.doubt.id, Sources: a.state.stored(changed), Offsets: written})
	if err != nil && !errors.Is(err, errOvertaken) {
		a.log.doubts = append(a.log.doubts, &a.doubt)
	}
	return err
}

// submit writes an entry that is to follow s, and reads back whether it did. Once begun it isn't cancelled,
// so that the caller learns the outcome.
func (l *Log) submit(ctx context.Context, s *state, e entry) error {
	t, err := l.prepare(ctx)
	if err != nil {
		return err
	}
	e.Format, e.After, ctx = format, s.revision, context.WithoutCancel(ctx)
	messages, err := e.messages(t.control.Room() - broker.Overhead)
	if err != nil {
		return err
	}
	if err = l.client.Send(ctx, t.control, messages...); errors.Is(err, broker.ErrTooLarge) {
		return err
	}
	if err == nil {
		s, err = l.refresh(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w; the change is stored whole or not at all, and the command can be repeated", err)
	}
	if !slices.Contains(s.recent, e.ID) {
		return errOvertaken
	}
	return nil
}

func (e entry) messages(room int) (messages []broker.Message, err error) {
	data, err := json.Marshal(e)
	if err != nil || len(data) <= room {
		return []broker.Message{{Value: data}}, err
	}
	at := 0
	for part := range slices.Chunk(data, (room-150)*3/4) { // base64, and the other members
		message, err := json.Marshal(entry{Format: format, Type: "piece", ID: e.ID, At: at, Size: len(data), Data: part})
		if err != nil {
			return nil, err
		}
		messages, at = append(messages, broker.Message{Value: message}), at+len(part)
	}
	return messages, nil
}
