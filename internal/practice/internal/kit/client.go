// Package kit has what the practice systems share: a JSON client, seeded choices and CSV.
package kit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Client calls a JSON API.
type Client struct{ BaseURL, Token string }

// Session is all that a run tells an agent.
type Session struct {
	Client
	Now time.Time
}

// Agent does a duty and gives its report.
type Agent struct {
	Name string
	Work func(context.Context, Session) (report string, err error)
}

// Fields is the body of a write.
type Fields map[string]any

// RefusedError is an answer with a status of 300 or more.
type RefusedError struct {
	Request string
	Status  int
	Body    string
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("%s: status %d: %.200s", e.Request, e.Status, e.Body)
}

var httpClient = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Call sends fields, unless they are nil, and decodes the answer, if there is one.
func Call[Answer any](ctx context.Context, c Client, method, path string, fields Fields) (answer Answer, err error) {
	var body []byte
	if fields != nil {
		if body, err = json.Marshal(fields); err != nil {
			return answer, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.BaseURL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	if fields != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	switch body, err = io.ReadAll(response.Body); {
	case err != nil:
		return answer, err
	case response.StatusCode >= http.StatusMultipleChoices:
		return answer, &RefusedError{method + " " + path, response.StatusCode, string(bytes.TrimSpace(body))}
	case len(body) > 0:
		err = json.Unmarshal(body, &answer)
	}
	return answer, err
}

// Records reads every page of a list of the standard API.
func Records[Record any](ctx context.Context, c Client, entity string, filter url.Values) (records []Record, err error) {
	for {
		filter.Set("offset", strconv.Itoa(len(records)))
		page, err := Call[struct{ Records []Record }](ctx, c, http.MethodGet, "/"+entity+"?"+filter.Encode(), nil)
		if err != nil || len(page.Records) == 0 {
			return records, err
		}
		records = append(records, page.Records...)
	}
}

// Update changes a record through the standard API.
func Update(ctx context.Context, c Client, entity, key string, fields Fields) error {
	_, err := Call[struct{}](ctx, c, http.MethodPatch, "/"+entity+"/"+url.PathEscape(key), fields)
	return err
}
