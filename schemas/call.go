package schemas

import (
	"strings"
	"time"

	"holdout/schemas/value"
)

// SecretPrefix starts the keyed hash that stands where a credential stood.
const SecretPrefix = "redacted-"

// Call is a request with its answer. Credentials in it are keyed hashes.
type Call struct {
	Request  Request
	Response Response
	// Took is the time from the event's own time, when the request was sent, to the end of the answer.
	Took time.Duration
}

// Pair is a header or a query parameter.
type Pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Headers keep their order and spelling.
type Headers []Pair

// Get gives the first header of that name, in any letter case.
func (h Headers) Get(name string) string {
	for _, header := range h {
		if strings.EqualFold(header.Name, name) {
			return header.Value
		}
	}
	return ""
}

// Request is what a client sent.
type Request struct {
	Method string
	// Origin is the scheme, host and port that the client addressed.
	Origin string
	// Path is as sent, with its escapes.
	Path string
	// Query is decoded, in the order sent, without credentials.
	Query   []Pair
	Headers Headers
	// Credentials are the hashes of the tokens, passwords and session cookies that came with it.
	Credentials []string
	// Body is the JSON document, an object of texts for a form, text for anything else, or absent.
	Body value.V
}

// Response is what a system answered.
type Response struct {
	Status  int
	Headers Headers
	// Body is the JSON document, or absent. When it isn't JSON, Raw is set and Body is its text.
	Body value.V
	Raw  bool
}
