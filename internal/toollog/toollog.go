// Package toollog reads the logs that agents and their tools leave: chat messages, MCP's JSON-RPC and
// OpenTelemetry spans. docs/tool-calls.md lists the layouts. Nothing here is redacted yet.
package toollog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdout/schemas"
)

// Log is the content of one file.
type Log struct {
	Conversations []*Conversation
	// Skipped counts the calls that were left out, by reason.
	Skipped map[string]int
	// Bad are the lines that are no JSON.
	Bad []Bad
}

// Bad is a line that can't be read.
type Bad struct {
	Line        int64
	Cause, Text string
}

// The reasons to leave a call out.
const (
	NoAnswer     = "the call has no recorded answer"
	NoCall       = "the answer has no recorded call"
	NoArguments  = "the arguments were not recorded, or are no JSON object"
	NotByAgent   = "the call was made by the user, not the agent"
	NotText      = "the answer is not text"
	InLaterEntry = "a later entry repeats the call"
)

// Conversation is the calls of one conversation, session or trace, in order.
type Conversation struct {
	// ID and Task are as the file gives them, and may be empty.
	ID, Task string
	Calls    []*Call
	// Opening is the user's first message, and Closing the agent's last.
	Opening, Closing string
	// Brief and Reference are the task's instructions and right calls. Reference is nil if the file has none.
	Brief     string
	Reference []schemas.ToolCall

	// grows means that the entry may be one request of many, each of which repeats the conversation so far.
	// Such entries are told apart by thread, which unlike ID is never the number of a request.
	grows  bool
	thread string
	start  time.Time
	// waiting are the calls that have no answer yet.
	waiting []*Call
}

// Call is a call with its answer.
type Call struct {
	schemas.ToolCall
	Answer string
	Failed bool
	// Sent is zero if the file has no times.
	Sent time.Time
	Took time.Duration
	// Position counts the calls of the file, and Line is where the call's entry starts.
	Position, Line int64

	id       string
	answered bool
	// turn is shared by the calls in one message's list, and is 0 for others.
	turn int64
	// timed means that Sent is the call's own, and not its conversation's.
	timed bool
	// skip is why the call is left out.
	skip string
}

// digests gives a hash of each beginning of the conversation.
func (c *Conversation) digests(seed string) [][sha256.Size]byte {
	var (
		all  [][sha256.Size]byte
		last = sha256.Sum256([]byte(seed))
	)
	for _, call := range c.Calls {
		last = sha256.Sum256(fmt.Appendf(last[:], "%q %q %q %q", call.id, call.Name, call.Arguments.Key(), call.Answer))
		all = append(all, last)
	}
	return all
}

// Name tells a conversation with calls from all others, in whatever file it is. Where calls have times, it stays
// the same as the conversation grows.
func (c *Conversation) Name() string {
	var sum [sha256.Size]byte
	if first := c.Calls[0]; first.timed {
		sum = sha256.Sum256(fmt.Appendf(nil, "%q %d %q %q %q", c.ID, first.Sent.UnixMicro(), first.id, first.Name, first.Arguments.Key()))
	} else {
		sum = c.digests(c.ID + "\x00" + c.Opening)[len(c.Calls)-1]
	}
	return hex.EncodeToString(sum[:10])
}

func (l *Log) skip(reason string, n int) {
	if n > 0 {
		l.Skipped[reason] += n
	}
}

// finish leaves out what can't be replayed, and keeps times from running backwards.
func (l *Log) finish() {
	for _, c := range l.Conversations {
		c.Calls = slices.DeleteFunc(c.Calls, func(call *Call) bool {
			if call.skip == "" && !call.answered {
				call.skip = NoAnswer
			}
			if call.skip != "" {
				l.skip(call.skip, 1)
			}
			return call.skip != ""
		})
		last := c.start
		if at := slices.IndexFunc(c.Calls, func(call *Call) bool { return call.timed }); at >= 0 {
			last = c.Calls[at].Sent
		}
		for _, call := range c.Calls {
			if call.Sent.Before(last) {
				call.Sent = last
			}
			last = call.Sent
			call.Failed = call.Failed || saysError(call.Answer)
		}
	}
	l.dropBeginnings()
}

// saysError knows the errors of layouts that have no flag for one.
func saysError(answer string) bool {
	if rest, ok := strings.CutPrefix(strings.ToLower(answer[:min(len(answer), 6)]), "error"); ok {
		return rest == "" || rest == ":" || rest == " "
	}
	if !strings.HasPrefix(answer, "{") || !strings.Contains(answer, `"error"`) {
		return false
	}
	object := parsed(answer)
	cause := object.Get("error")
	// A record may have a field of that name.
	return len(object.Names()) <= 4 && (cause.IsTrue() || len(cause.Names()) > 0 || text(cause) != "")
}

// dropBeginnings keeps only the longest of the entries that hold one conversation.
func (l *Log) dropBeginnings() {
	longest := map[[sha256.Size]byte]*Conversation{}
	whole := map[*Conversation][sha256.Size]byte{}
	for _, c := range l.Conversations {
		if !c.grows {
			continue
		}
		for _, digest := range c.digests(c.thread + "\x00" + c.Opening) {
			if other := longest[digest]; other == nil || len(other.Calls) <= len(c.Calls) {
				longest[digest] = c
			}
			whole[c] = digest
		}
	}
	l.Conversations = slices.DeleteFunc(l.Conversations, func(c *Conversation) bool {
		digest, grows := whole[c]
		if grows && longest[digest] != c {
			l.skip(InLaterEntry, len(c.Calls))
			return true
		}
		return false
	})
}
