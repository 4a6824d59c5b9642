package alert

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"

	"holdout/internal/wellformed"
	"holdout/schemas"
)

// Format is the shape of what a hook is sent.
type Format string

// The formats.
const (
	JSON  Format = "json"
	Slack Format = "slack"
)

const (
	attemptLimit = 15 * time.Second
	// longestWait is the most that a Retry-After is waited for. Past it, the alert is kept.
	longestWait = 30 * time.Second
)

// Hook is a webhook. Its address is often a secret, so it is never stored, and messages give only its host.
type Hook struct {
	// Either URL is the address, or Variable names the environment variable that holds it.
	URL, Variable string
	// Format is by default JSON.
	Format Format
}

// Check gives a *schemas.InputError if nothing could be sent to the hook.
func (h Hook) Check() error {
	if h.Format != "" && h.Format != JSON && h.Format != Slack {
		return &schemas.InputError{Cause: fmt.Sprintf("%q is not a format of webhooks", h.Format), Advice: "give json or slack"}
	}
	if h.Variable != "" && h.address() == "" {
		return &schemas.InputError{Cause: "the variable " + h.Variable + " is not set", Advice: "set it to the webhook's URL"}
	}
	if wellformed.URL(h.address()) == nil {
		return &schemas.InputError{Cause: "the address of " + h.String() + " is not a URL", Advice: "give one that starts with https:// or http://"}
	}
	return nil
}

func (h Hook) String() string {
	if h.Variable != "" {
		return "the webhook in $" + h.Variable
	}
	if u, err := url.Parse(h.URL); err == nil && u.Host != "" {
		return "the webhook at " + u.Host
	}
	return "the webhook"
}

func (h Hook) address() string {
	if h.Variable != "" {
		return strings.TrimSpace(os.Getenv(h.Variable))
	}
	return h.URL
}

func (h Hook) id() string {
	sum := sha256.Sum256([]byte(string(cmp.Or(h.Format, JSON)) + " " + cmp.Or(h.Variable, h.URL)))
	return fmt.Sprintf("%x", sum[:8])
}

func (h Hook) body(a Alert) ([]byte, error) {
	if h.Format == Slack {
		return json.Marshal(slackMessageOf(a))
	}
	return json.Marshal(struct {
		Format int `json:"format"`
		Alert
	}{1, a})
}

// A redirect would turn the POST into a GET, whose success says nothing.
var client = &http.Client{Timeout: attemptLimit, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (h Hook) post(ctx context.Context, a Alert) error {
	body, err := h.body(a)
	if err := errors.Join(err, h.Check()); err != nil {
		return backoff.Permanent(errors.New(err.Error())) // not bad input of whatever command is delivering
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.address(), bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(withoutAddress(err))
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"holdout"}, "Idempotency-Key": {a.ID}}
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	return &refusal{response.StatusCode, time.Duration(seconds) * time.Second}
}

func withoutAddress(err error) error {
	if withURL := (*url.Error)(nil); errors.As(err, &withURL) {
		return withURL.Err
	}
	return err
}

// refusal is any answer but a success.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status)))
}

func (r *refusal) passing() bool {
	return r.retryAfter <= longestWait && (r.status >= 500 || r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout)
}

func (r *refusal) ofThisAlert() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusRequestEntityTooLarge || r.status == http.StatusUnprocessableEntity
}
