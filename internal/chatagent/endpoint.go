package chatagent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	attempts  = 6
	maxAnswer = 32 << 20
	maxWait   = 2 * time.Minute
)

// choice is the model's turn. Message goes back as it came, since some endpoints need members of their own in it.
type choice struct {
	Message      json.RawMessage `json:"message"`
	FinishReason string          `json:"finish_reason"`
}

type usage struct {
	In  int `json:"prompt_tokens"`
	Out int `json:"completion_tokens"`
}

type completion struct {
	Choices []choice `json:"choices"`
	Usage   usage    `json:"usage"`
}

// transientError is a failure that may pass. wait is negative unless the endpoint named one.
type transientError struct {
	error
	wait time.Duration
}

// complete asks the model for its next turn, and tries again while the endpoint is busy or out of reach.
func (c *Config) complete(ctx context.Context, messages, tools []json.RawMessage) (*completion, error) {
	members := map[string]json.RawMessage{"model": encode(c.Model), "messages": encode(messages), "tools": encode(tools)}
	maps.Copy(members, c.options)
	body := encode(members)
	for attempt := 1; ; attempt++ {
		answer, err := c.post(ctx, body)
		passing, retry := errors.AsType[transientError](err)
		if !retry || attempt == attempts {
			return answer, err
		}
		if passing.wait < 0 {
			passing.wait = time.Second << (attempt - 1)
		}
		select {
		case <-time.After(min(passing.wait, maxWait)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Config) post(ctx context.Context, body []byte) (*completion, error) {
	address, _ := url.Parse(c.Endpoint) // checked when it was read
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.JoinPath("chat", "completions").String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, transientError{err, -1}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, transientError{err, -1}
	}
	answer := &completion{}
	if response.StatusCode == http.StatusOK && json.Unmarshal(data, answer) == nil && len(answer.Choices) > 0 {
		return answer, nil
	}
	text := string(data)
	if c.key != "" {
		text = strings.ReplaceAll(text, c.key, "["+c.KeyVariable+"]")
	}
	err = fmt.Errorf("the endpoint gave no completion, but %s: %.500s", response.Status, text)
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode < http.StatusInternalServerError {
		return nil, err
	}
	if seconds, unreadable := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); unreadable == nil {
		return nil, transientError{err, time.Duration(seconds) * time.Second}
	}
	return nil, transientError{err, -1}
}

// encode is for values that came from JSON, or hold only text.
func encode[T any](v T) json.RawMessage {
	data, _ := json.Marshal(v)
	return data
}
