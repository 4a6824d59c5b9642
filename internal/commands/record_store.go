package commands

import (
	"context"
	"encoding/json"
	"time"

	"holdout/ingest"
	"holdout/internal/recorder"
	"holdout/internal/secret"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Blocked writes are kept out of the log, so that nothing can take the proxy's refusal for the system's answer.
const blockedFile = "blocked.jsonl"

// callStore moves calls from the proxy to the workspace. It holds the lock only while it writes, so that
// other commands can work during a recording.
type callStore struct {
	env    Env
	w      *workspace.Workspace
	log    ingest.Log
	proxy  *recorder.Recorder
	source *schemas.Source
	report RecordReport
}

type blockedWrite struct {
	Time        time.Time      `json:"time"`
	Method      string         `json:"method"`
	Path        string         `json:"path"`
	Query       []schemas.Pair `json:"query,omitempty"`
	Credentials []string       `json:"credentials,omitempty"`
	Body        value.V        `json:"body,omitzero"`
}

// callBatch is the calls of one flush, without their credentials.
type callBatch struct {
	events           []schemas.Event
	blocked          []blockedWrite
	skipped, dropped []string
}

func (s *callStore) flushWithin(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return s.flush(ctx)
}

// flush gives up waiting for the lock when ctx ends, but finishes a write that it has begun.
func (s *callStore) flush(ctx context.Context) error {
	if len(s.proxy.Waiting()) == 0 {
		return nil
	}
	unlock, err := s.w.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	key, err := secret.Load(s.w) // anew, since another command may have made or taught it
	if err != nil {
		return err
	}
	calls := s.proxy.Waiting()
	var batch callBatch
	for _, call := range calls {
		batch.add(key, call, s.source)
	}
	if key.Used() {
		s.source.KeyPrint = key.Fingerprint()
	}
	if err := s.commit(context.WithoutCancel(ctx), key, batch.events); err != nil {
		return err
	}
	s.proxy.Release(len(calls))
	s.count(&batch)
	return s.noteBlocked(batch.blocked)
}

func (b *callBatch) add(key *secret.Key, call *recorder.Call, source *schemas.Source) {
	x := call.Exchange
	var requestErr, responseErr error
	x.RequestBody, requestErr = secret.Decompress(x.RequestHeaders.Get("Content-Encoding"), x.RequestBody)
	x.ResponseBody, responseErr = secret.Decompress(x.ResponseHeaders.Get("Content-Encoding"), x.ResponseBody)
	if call.Blocked {
		write := blockedWrite{Time: call.Sent.UTC(), Method: x.Method}
		scrubber := key.Scrubber()
		if parsed, err := scrubber.Call(&x); err == nil {
			key.Learn(scrubber.Found)
			key.SweepCall(parsed)
			key.Personal().Masker().Call(parsed)
			write.Path, write.Query, write.Credentials, write.Body = parsed.Request.Path, parsed.Request.Query, parsed.Request.Credentials, parsed.Request.Body
		}
		b.blocked = append(b.blocked, write)
		return
	}
	switch event, skip := ingest.LiveCall(key, &x, call.Sent, call.Took, call.Number); {
	case skip != "":
		b.skipped = append(b.skipped, skip)
	case requestErr != nil || responseErr != nil:
		b.dropped = append(b.dropped, "body can't be unpacked")
	default:
		event.Source = source
		b.events = append(b.events, event)
	}
}

func (s *callStore) commit(ctx context.Context, key *secret.Key, events []schemas.Event) error {
	saver := site.NewKeySaver(s.w, s.log, key)
	if err := saver.Save(ctx); err != nil {
		return err
	}
	err := s.log.Append(ctx, func(add func([]schemas.Event) error) error { return add(events) })
	if err != nil && saver.TakeBack(ctx) && s.env.Kafka == nil {
		return nil // trying again would store them twice; a log on Kafka has other writers, and sees to that itself
	}
	return err
}

func (s *callStore) count(batch *callBatch) {
	s.report.Recorded += int64(len(batch.events))
	s.report.Blocked += int64(len(batch.blocked))
	for _, why := range batch.skipped {
		s.report.Skipped[why]++
	}
	for _, why := range batch.dropped {
		s.report.Dropped[why]++
	}
}

func (s *callStore) noteBlocked(writes []blockedWrite) error {
	if len(writes) == 0 {
		return nil
	}
	var lines []byte
	for _, write := range writes {
		s.env.Notef("blocked %s %q", write.Method, write.Path)
		line, err := json.Marshal(write)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	return workspace.AppendLines(s.w.Path(blockedFile), 0o666, lines)
}
