package probe

import (
	"strings"
	"time"
)

// Outcome is the verdict on one probe from one origin.
type Outcome string

// The outcomes. A NodeFault says nothing about the target, and counts neither for nor against it.
const (
	Right       Outcome = "right"
	Wrong       Outcome = "wrong"
	Blocked     Outcome = "blocked"
	Unreachable Outcome = "unreachable"
	NodeFault   Outcome = "node_fault"
)

// Timings are in milliseconds. A step that didn't happen has 0.
type Timings struct {
	DNS        float64 `json:"dns_ms,omitempty"`
	Connect    float64 `json:"connect_ms,omitempty"`
	TLS        float64 `json:"tls_ms,omitempty"`
	FirstToken float64 `json:"first_token_ms,omitempty"`
	Total      float64 `json:"total_ms,omitempty"`
}

// Reply is the target's answer in one turn.
type Reply struct {
	Status int    `json:"status"`
	Text   string `json:"text"`
	// JSON is the document around the text, if there is one.
	JSON string `json:"json,omitempty"`
	// Cut means that an error page didn't arrive whole.
	Cut bool `json:"cut,omitempty"`
}

// Failure is why a probe was not right.
type Failure struct {
	Outcome Outcome `json:"outcome"`
	// Reason is one word to group by, and Detail a sentence to read.
	Reason string `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Observation is what an origin saw, before any check.
type Observation struct {
	Started time.Time `json:"started"`
	Timings Timings   `json:"timings"`
	// Address is what the origin connected to: the target, or its proxy.
	Address string  `json:"address,omitempty"`
	Replies []Reply `json:"replies,omitempty"`
	// Failure is set if the exchange broke off. The last reply may then be a part of one.
	Failure *Failure `json:"failure,omitempty"`
}

// Side tells the two endpoints of a gate apart from each other and from the live one.
type Side string

// The sides.
const (
	Live      Side = "live"
	Base      Side = "base"
	Candidate Side = "candidate"
)

// Result is a checked observation. It is what the log stores.
type Result struct {
	// ID is the same however often the result is delivered.
	ID      string    `json:"id"`
	Round   string    `json:"round"`
	Probe   string    `json:"probe"`
	Version string    `json:"version"`
	Side    Side      `json:"side"`
	URL     string    `json:"url"`
	Origin  Origin    `json:"origin"`
	Repeat  int       `json:"repeat"`
	Started time.Time `json:"started"`
	Outcome Outcome   `json:"outcome"`
	Reason  string    `json:"reason,omitempty"`
	Detail  string    `json:"detail,omitempty"`
	// Checked is false for a probe with no rule, where Right only means that it was answered.
	Checked   bool     `json:"checked"`
	DependsOn []string `json:"depends_on,omitempty"`
	Status    int      `json:"status,omitempty"`
	Address   string   `json:"address,omitempty"`
	Timings   Timings  `json:"timings"`
	Answers   []string `json:"answers,omitempty"`
}

// Clip cuts text to about so many bytes, and makes it valid UTF-8.
func Clip(text string, bytes int) string {
	if len(text) <= bytes {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// Opinion is what a model thinks of an answer. It is advisory, and is stored apart from results.
type Opinion struct {
	Result string `json:"result"`
	Round  string `json:"round"`
	Probe  string `json:"probe"`
	Origin string `json:"origin"`
	Model  string `json:"model"`
	// Advisory is "yes", "no" or "unsure" to the probe's question, or "error" if the judge gave none of them.
	Advisory string `json:"advisory"`
	Reason   string `json:"reason"`
}
