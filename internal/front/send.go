package front

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"holdout/schemas"
	"holdout/schemas/value"
)

func failure(status int, message string) schemas.Response {
	return jsonResponse(status, value.Absent().With("error", value.Text(message)))
}

func jsonResponse(status int, body value.V) schemas.Response {
	return schemas.Response{Status: status, Headers: schemas.Headers{{Name: "Content-Type", Value: "application/json"}}, Body: body}
}

// ownHeaders describe this connection and this clock, whatever the recorded ones said.
var ownHeaders = []string{"Connection", "Content-Encoding", "Content-Length", "Date", "Keep-Alive", "Transfer-Encoding"}

// bodies are buffers for answers. One that has grown beyond maxKeptBody is not used again.
var bodies = sync.Pool{New: func() any { return new([]byte) }}

const maxKeptBody = 1 << 20

func send(w http.ResponseWriter, response *schemas.Response) {
	headers := w.Header()
	headers["Content-Type"] = nil // or net/http would guess one
	for _, header := range response.Headers {
		if !slices.ContainsFunc(ownHeaders, func(own string) bool { return len(own) == len(header.Name) && strings.EqualFold(own, header.Name) }) {
			headers[header.Name] = append(headers[header.Name], header.Value) // in the recorded spelling
		}
	}
	buffer := bodies.Get().(*[]byte)
	body := (*buffer)[:0]
	switch {
	case response.Raw:
		body = append(body, response.Body.String()...)
	case !response.Body.IsAbsent():
		body = response.Body.AppendJSON(body)
	}
	if len(body) > 0 {
		headers["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	w.WriteHeader(response.Status)
	_, _ = w.Write(body) // a client that has left needs no answer
	if *buffer = body; cap(body) <= maxKeptBody {
		bodies.Put(buffer)
	}
}
