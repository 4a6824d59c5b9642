// Package har reads the entries of HTTP archives.
package har

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"holdout/ingest/internal/dates"
	"holdout/internal/secret"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Entry is a call as it was recorded, credentials included.
type Entry struct {
	secret.Exchange
	Sent int64
	Took time.Duration
	// Skip, if not empty, is why the entry says nothing of how the system behaves.
	Skip string
}

type entry struct {
	Started string  `json:"startedDateTime"`
	Time    float64 `json:"time"`
	Request struct {
		message
		Method   string `json:"method"`
		URL      string `json:"url"`
		PostData body   `json:"postData"`
	} `json:"request"`
	Response struct {
		message
		Status  int  `json:"status"`
		Content body `json:"content"`
	} `json:"response"`
}

type message struct {
	Headers  schemas.Headers `json:"headers"`
	Cookies  []schemas.Pair  `json:"cookies"`
	BodySize float64         `json:"bodySize"`
}

type body struct {
	MimeType string      `json:"mimeType"`
	Size     *float64    `json:"size"`
	Text     *string     `json:"text"`
	Encoding string      `json:"encoding"`
	Params   []parameter `json:"params"`
}

type parameter struct {
	Name     string `json:"name"`
	Value    string `json:"value"`
	FileName string `json:"fileName"`
}

// IsEntry reports whether a record is an entry.
func IsEntry(record value.V) bool {
	return !record.Get("startedDateTime").IsAbsent() && record.Get("request").Kind() == value.KindObject
}

// Parse reads one entry. Its errors quote nothing that could be a credential.
func Parse(data []byte) (*Entry, error) {
	var e entry
	if err := json.Unmarshal(data, &e, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		where := "it"
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
			where = string(semantic.JSONPointer)
		}
		return nil, fmt.Errorf("%s is not of the type that HAR gives it", where)
	}
	date, ok := dates.Parse(e.Started)
	if !ok || date.Open {
		return nil, fmt.Errorf("its startedDateTime %.40q is not an ISO 8601 time", e.Started)
	}
	if e.Request.URL == "" || e.Request.Method == "" {
		return nil, errors.New("its request has no method or no URL")
	}
	parsed := &Entry{Took: time.Duration(min(max(e.Time, 0), 1e12) * float64(time.Millisecond))}
	parsed.Sent, _ = date.Micros(dates.MonthFirst, time.UTC)
	parsed.Exchange = secret.Exchange{
		Method: e.Request.Method, URL: e.Request.URL, Status: e.Response.Status,
		RequestHeaders: e.Request.headers(e.Request.PostData), ResponseHeaders: e.Response.headers(e.Response.Content),
	}
	if parsed.RequestHeaders.Get("Cookie") == "" {
		for _, cookie := range e.Request.Cookies {
			parsed.RequestHeaders = append(parsed.RequestHeaders, schemas.Pair{Name: "Cookie", Value: cookie.Name + "=" + cookie.Value})
		}
	}
	if parsed.Skip = Skip(&parsed.Exchange); parsed.Skip != "" {
		return parsed, nil
	}
	return parsed, e.bodies(parsed)
}

func (e *entry) bodies(parsed *Entry) (err error) {
	if parsed.RequestBody, err = e.Request.PostData.bytes(parsed.RequestHeaders); err != nil {
		return fmt.Errorf("its request: %w", err)
	}
	if len(parsed.RequestBody) == 0 && len(e.Request.PostData.Params) > 0 {
		parsed.RequestBody = formOf(e.Request.PostData.Params)
		if !strings.Contains(parsed.RequestHeaders.Get("Content-Type"), "urlencoded") {
			parsed.RequestHeaders = slices.DeleteFunc(parsed.RequestHeaders, func(h schemas.Pair) bool { return strings.EqualFold(h.Name, "Content-Type") })
			parsed.RequestHeaders = append(parsed.RequestHeaders, schemas.Pair{Name: "Content-Type", Value: "application/x-www-form-urlencoded"})
		}
	}
	if parsed.ResponseBody, err = e.Response.Content.bytes(parsed.ResponseHeaders); err != nil {
		return fmt.Errorf("its response: %w", err)
	}
	requestLost := len(parsed.RequestBody) == 0 && (e.Request.BodySize > 0 || hasLength(parsed.RequestHeaders))
	if requestLost || len(parsed.ResponseBody) == 0 && e.answerLost(parsed.ResponseHeaders) {
		parsed.Skip = NoBody
	}
	return nil
}

// answerLost tells a body that the tool left out from one that was empty.
func (e *entry) answerLost(headers schemas.Headers) bool {
	content := e.Response.Content
	switch status := e.Response.Status; {
	case status == http.StatusNoContent, status == http.StatusResetContent, strings.EqualFold(e.Request.Method, http.MethodHead):
		return false
	case status >= 300 && status < 400: // browsers never keep a redirect's body, and no client reads it
		return false
	case headers.Get("Content-Length") == "0":
		return false
	case content.Size != nil && *content.Size > 0, hasLength(headers) && headers.Get("Content-Encoding") == "":
		return true
	case content.Text != nil:
		return false
	}
	// With no text at all, a size of 0 is believed unless a successful read claims a type for its body.
	return content.Size == nil || *content.Size < 0 || e.Response.Status == http.StatusOK && strings.Contains(headers.Get("Content-Type"), "json")
}

func hasLength(headers schemas.Headers) bool {
	return strings.TrimLeft(headers.Get("Content-Length"), "0 ") != ""
}

// headers adds the Content-Type that some tools give only beside the body.
func (m message) headers(b body) schemas.Headers {
	if m.Headers.Get("Content-Type") == "" && strings.Contains(b.MimeType, "/") {
		return append(m.Headers, schemas.Pair{Name: "Content-Type", Value: b.MimeType})
	}
	return m.Headers
}

func (b body) bytes(headers schemas.Headers) ([]byte, error) {
	if b.Text == nil {
		return nil, nil
	}
	if b.Encoding != "base64" {
		return []byte(*b.Text), nil
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*b.Text, "=\r\n"))
	if err != nil {
		return nil, errors.New("the body is not valid base64")
	}
	// HAR wants bodies unpacked, but some proxies save what was on the wire.
	if unpacked, err := secret.Decompress(headers.Get("Content-Encoding"), data); err == nil {
		return unpacked, nil
	}
	return data, nil
}

func formOf(parameters []parameter) []byte {
	fields := make([]schemas.Pair, len(parameters))
	for i, p := range parameters {
		fields[i] = schemas.Pair{Name: p.Name, Value: cmp.Or(p.FileName, p.Value)}
	}
	return []byte(Form(fields))
}

// Form spells fields as a query or a form's body, in their order.
func Form(fields []schemas.Pair) string {
	parts := make([]string, len(fields))
	for i, field := range fields {
		parts[i] = url.QueryEscape(field.Name) + "=" + url.QueryEscape(field.Value)
	}
	return strings.Join(parts, "&")
}
