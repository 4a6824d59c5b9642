package recorder

import (
	"io"
	"maps"
	"sync"
	"time"

	"holdout/internal/secret"
)

// MaxWaiting bounds the memory of calls that are under way or wait for the log.
const MaxWaiting = 256 << 20

// callOverhead stands for a call's URL and headers.
const callOverhead = 4 << 10

// Why a call that went through is not handed on.
const (
	Unanswered = "no answer"
	CutShort   = "cut short"
	TooLarge   = "body too large"
	LogBehind  = "log too slow"
)

// Call is an exchange as it was on the wire: its bodies may be compressed, and it holds credentials.
type Call struct {
	secret.Exchange
	Sent time.Time
	Took time.Duration
	// Number counts requests from 1, in the order of their arrival.
	Number int64
	// Blocked marks a write that never reached the system. It has no answer.
	Blocked bool

	held int
}

// queue holds finished calls. Nothing in it ever waits for the log.
type queue struct {
	mu      sync.Mutex
	calls   []*Call
	held    int
	limit   int
	dropped map[string]int64
}

func (q *queue) reserve(n int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held+n > q.limit {
		return false
	}
	q.held += n
	return true
}

// finish queues a call or, if there is a cause to drop it, counts it.
func (q *queue) finish(call *Call, cause string) {
	if cause == "" && !q.reserve(callOverhead) {
		cause = LogBehind
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if cause != "" {
		q.dropped[cause]++
		q.held -= call.held
		return
	}
	call.held += callOverhead
	q.calls = append(q.calls, call)
}

// Waiting gives the finished calls, oldest first. They stay until Release.
func (q *queue) Waiting() []*Call {
	q.mu.Lock()
	defer q.mu.Unlock()
	return append([]*Call(nil), q.calls...)
}

// Release forgets the n oldest calls.
func (q *queue) Release(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, call := range q.calls[:n] {
		q.held -= call.held
	}
	q.calls = append([]*Call(nil), q.calls[n:]...)
}

// Dropped counts the calls that were lost, by cause.
func (q *queue) Dropped() map[string]int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return maps.Clone(q.dropped)
}

// tap copies a body as it streams by. The transport may read it even after the handler has returned.
type tap struct {
	io.ReadCloser
	queue  *queue
	length int64 // as announced, or -1

	mu     sync.Mutex
	data   []byte
	ended  bool
	closed bool
	cause  string
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch t.ended = t.ended || err == io.EOF; {
	case t.closed || t.cause != "":
	case len(t.data)+n > secret.MaxBody:
		t.giveUp(TooLarge)
	case !t.queue.reserve(n):
		t.giveUp(LogBehind)
	default:
		t.data = append(t.data, p[:n]...)
	}
	return n, err
}

func (t *tap) giveUp(cause string) {
	t.queue.reserve(-len(t.data))
	t.data, t.cause = nil, cause
}

// take ends the copying, and gives the body, whose memory stays reserved, or why it isn't whole.
func (t *tap) take() (data []byte, cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed = true; t.cause == "" && !t.ended && int64(len(t.data)) != t.length {
		t.giveUp(CutShort)
	}
	return t.data, t.cause
}
