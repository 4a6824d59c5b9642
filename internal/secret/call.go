package secret

import (
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Exchange is a request and its answer as they were sent, credentials included. Bodies are not compressed.
type Exchange struct {
	Method, URL                     string
	RequestHeaders, ResponseHeaders schemas.Headers
	RequestBody, ResponseBody       []byte
	Status                          int
}

// NewExchange starts an Exchange from a request that a server received, and leaves its body to the caller.
func NewExchange(r *http.Request) Exchange {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	if r.URL.Scheme != "" {
		scheme = r.URL.Scheme
	}
	return Exchange{
		Method:         r.Method,
		URL:            scheme + "://" + r.Host + r.URL.RequestURI(),
		RequestHeaders: append(schemas.Headers{{Name: "Host", Value: r.Host}}, Headers(r.Header)...),
	}
}

// Headers lists headers by name, since net/http doesn't keep their order.
func Headers(header http.Header) (list schemas.Headers) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, text := range header[name] {
			list = append(list, schemas.Pair{Name: name, Value: text})
		}
	}
	return list
}

// Request parses and redacts a live request exactly as ingest does a recorded one, and learns nothing
// from it. A body that is neither JSON nor a form comes back as text. An error is the client's fault.
func (k *Key) Request(r *http.Request, body []byte) (schemas.Request, error) {
	exchange := NewExchange(r)
	var err error
	if exchange.RequestBody, err = Decompress(r.Header.Get("Content-Encoding"), body); err != nil {
		return schemas.Request{}, err
	}
	call, err := k.Scrubber().Call(&exchange)
	if err != nil {
		return schemas.Request{}, err
	}
	k.SweepCall(call)
	return call.Request, nil
}

// This is laxer than net/url, which refuses stray percent signs that real servers accept.
var urlParts = regexp.MustCompile(`(?s)^([a-zA-Z][\w+.-]*)://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?`)

// Call parses and scrubs an exchange.
func (s *Scrubber) Call(x *Exchange) (*schemas.Call, error) {
	parts := urlParts.FindStringSubmatch(x.URL)
	if parts == nil || x.Method == "" {
		return nil, errors.New("the request has no method or no absolute URL")
	}
	scheme, userInfo, host, path, query := strings.ToLower(parts[1]), parts[2], strings.ToLower(parts[3]), parts[4], parts[5]
	if path == "" {
		path = "/"
	}
	var found credentials
	request := schemas.Request{
		Method:  strings.ToUpper(x.Method),
		Origin:  scheme + "://" + strings.TrimSuffix(host, map[string]string{"http": ":80", "https": ":443"}[scheme]),
		Path:    s.Text(path),
		Headers: s.headers(x.RequestHeaders, &found),
		Query:   s.query(query, &found),
	}
	if userInfo != "" {
		user, pass, _ := strings.Cut(userInfo, ":")
		found.header = append(found.header, s.basic(unescape(user), unescape(pass))...)
	}
	request.Body, _ = s.body(x.RequestHeaders.Get("Content-Type"), x.RequestBody, true)
	for name, item := range request.Body.Members {
		if item.Kind() == value.KindText && isHash(item.String()) && telltale(name) && tell(name) != password {
			found.other = append(found.other, item.String())
		}
	}
	request.Credentials = found.strongestFirst()

	response := schemas.Response{Status: x.Status, Headers: s.headers(x.ResponseHeaders, &credentials{})}
	response.Body, response.Raw = s.body(x.ResponseHeaders.Get("Content-Type"), x.ResponseBody, false)
	return &schemas.Call{Request: request, Response: response}, nil
}

func (s *Scrubber) query(text string, found *credentials) (query []schemas.Pair) {
	for _, pair := range splitQuery(text) {
		hash, ok := s.named(pair.Name, pair.Value, inQuery)
		switch {
		case !ok:
			query = append(query, schemas.Pair{Name: pair.Name, Value: s.Text(pair.Value)})
		case incidental.MatchString(pair.Name):
			found.other = append(found.other, hash)
		default:
			found.query = append(found.query, hash)
		}
	}
	return query
}

func splitQuery(text string) (query []schemas.Pair) {
	for part := range strings.SplitSeq(text, "&") {
		if name, item, _ := strings.Cut(part, "="); part != "" {
			query = append(query, schemas.Pair{Name: validText(unescape(name)), Value: validText(unescape(item))})
		}
	}
	return query
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
