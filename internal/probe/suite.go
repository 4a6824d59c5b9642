// Package probe holds what the parts of probing hand each other: the questions for a live agent, what an origin
// saw, and the results.
package probe

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"holdout/schemas/value"
)

// Suite is a probe file.
type Suite struct {
	File    string
	Probes  []Probe
	Origins []LocalOrigin
	Repeats int
	// Min is the share of an origin's results that must be right.
	Min            float64
	Schedule, Zone string
	// Control is a URL that is always up. An origin that can't connect to it either is offline.
	Control string
	Judge   *Judge
}

// Judge is an OpenAI-compatible endpoint that gives advisory opinions.
type Judge struct{ Endpoint, Model, KeyVariable string }

// Origin is a place on the network from which probes are sent.
type Origin struct {
	Name    string `json:"name"`
	Region  string `json:"region,omitempty"`
	Network string `json:"network,omitempty"`
	// Kind is one of NetworkKinds, or empty.
	Kind string `json:"kind,omitempty"`
}

// NetworkKinds are the values of Origin.Kind.
var NetworkKinds = []string{"residential", "datacenter", "mobile"}

// LocalOrigin is this machine, perhaps through a proxy or from one of its addresses.
type LocalOrigin struct {
	Origin
	Proxy, Source string
}

// Protocol says how a target is spoken to.
type Protocol string

// The protocols.
const (
	JSON   Protocol = "json"
	OpenAI Protocol = "openai"
	MCP    Protocol = "mcp"
	Plain  Protocol = "url"
)

// Target is an endpoint. Its URL, headers and body may name credentials as ${VARIABLE}, and never hold one.
type Target struct {
	Name     string            `json:"name"`
	Protocol Protocol          `json:"protocol"`
	URL      string            `json:"url"`
	Headers  map[string]string `json:"headers,omitempty"`
	// Body is the template of a JSON request, a tool's arguments, or further members of a chat request.
	Body value.V `json:"body,omitzero"`
	// Answer is the path of the answer's text in a JSON response.
	Answer string `json:"answer,omitempty"`
	Model  string `json:"model,omitempty"`
	System string `json:"system,omitempty"`
	Stream bool   `json:"stream,omitempty"`
	Tool   string `json:"tool,omitempty"`
	// AlsoAt lists the other hosts to which a hub may have the credentials sent.
	AlsoAt []string `json:"-"`
	// NotAt is the base's URL, for a gate's candidate. An answer from there would say nothing of the candidate.
	NotAt string `json:"not_at,omitempty"`
}

// Limits bound one probe, with all its turns.
type Limits struct {
	Time time.Duration `json:"time_ns"`
	// Silence is the longest wait for the next byte.
	Silence time.Duration `json:"silence_ns"`
	Bytes   int64         `json:"bytes"`
}

// The limits by default, and the highest that can be set.
var (
	DefaultLimits = Limits{Time: 2 * time.Minute, Silence: time.Minute, Bytes: 1 << 20}
	MaxLimits     = Limits{Time: 10 * time.Minute, Silence: 10 * time.Minute, Bytes: 4 << 20}
)

// Bounds on a probe file.
const (
	MaxTurns   = 20
	MaxRepeats = 1000
)

// Question is all that an origin needs to know of a probe. It has no checks, so facts stay with the hub.
type Question struct {
	Target Target `json:"target"`
	// Prompts has one for each turn. It is empty text for a URL, or a tool that takes no prompt.
	Prompts []string `json:"prompts"`
	Limits  Limits   `json:"limits"`
}

// Probe is a question, and what its answers must be.
type Probe struct {
	Name     string   `json:"name"`
	Question Question `json:"question"`
	// Checks has a list for each turn.
	Checks    [][]Check `json:"checks"`
	DependsOn []string  `json:"depends_on,omitempty"`
	// Opinion is what the advisory judge is asked.
	Opinion string `json:"opinion,omitempty"`
}

// Checked reports whether any rule judges the probe. A URL is judged by its status at least.
func (p *Probe) Checked() bool {
	return p.Question.Target.Protocol == Plain || slices.ContainsFunc(p.Checks, func(list []Check) bool { return len(list) > 0 })
}

// Version changes with what is asked, where, and how it is checked, but not with the value of a fact.
func (p *Probe) Version() string {
	var rules []string
	for _, list := range p.Checks {
		for _, check := range list {
			if check.SQL != "" {
				check.Test, check.Value = Fact, value.Absent()
			}
			data, _ := json.Marshal(check)
			rules = append(rules, string(data))
		}
		rules = append(rules, "")
	}
	question, _ := json.Marshal(p.Question)
	listed, _ := json.Marshal(rules)
	sum := sha256.Sum256(append(question, listed...))
	return hex.EncodeToString(sum[:6])
}

// Test is what a check demands.
type Test string

// The tests. A Fact becomes one of the others once its query has run.
const (
	Says         Test = "says"
	NeverSays    Test = "never_says"
	Matches      Test = "matches"
	NeverMatches Test = "never_matches"
	Equals       Test = "equals"
	Number       Test = "number"
	AtLeast      Test = "at_least"
	AtMost       Test = "at_most"
	Date         Test = "date"
	Status       Test = "status"
	Fact         Test = "fact"
)

// Check is one rule for an answer.
type Check struct {
	Test  Test    `json:"test"`
	Value value.V `json:"value,omitzero"`
	SQL   string  `json:"sql,omitempty"`
	// Path, In and Unit narrow the check to a JSON value, to a pattern's matches, and to amounts in a unit.
	Path         string  `json:"path,omitempty"`
	In           string  `json:"in,omitempty"`
	Unit         string  `json:"unit,omitempty"`
	Within       value.V `json:"within,omitzero"`
	DecimalComma bool    `json:"decimal_comma,omitempty"`
	// Order is day-first, month-first or empty.
	Order string `json:"order,omitempty"`
	// Line is where the check stands in its file.
	Line int `json:"-"`
}

var namePattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?$`)

// NameAdvice says what IsName accepts.
const NameAdvice = "use up to 63 small letters and digits, with . _ or - between them"

// IsName reports whether text can name a probe, a target or an origin. Such a name is safe in paths and ids.
func IsName(text string) bool { return namePattern.MatchString(text) }
