package secret

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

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

// urlParts is the parts of a URL.
type urlParts struct{ scheme, userInfo, host, path, query string }

// splitURL is laxer than net/url, which refuses stray percent signs that real servers accept.
func splitURL(url string) (a urlParts, ok bool) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	a.scheme, url, ok = strings.Cut(url, "://")
	url, _, _ = strings.Cut(url, "#")
	a.host, a.query, _ = strings.Cut(url, "?")
	if at := strings.IndexByte(a.host, '/'); at >= 0 {
		a.host, a.path = a.host[:at], a.host[at:]
	}
	if at := strings.LastIndexByte(a.host, '@'); at >= 0 {
		a.userInfo, a.host = a.host[:at], a.host[at+1:]
	}
	return a, ok && a.scheme != "" && strings.Contains(letters, a.scheme[:1]) && strings.TrimLeft(a.scheme, letters+"0123456789_+.-") == ""
}

var usualPorts = map[string]string{"http": ":80", "https": ":443"}

// Call parses and scrubs an exchange.
func (s *Scrubber) Call(x *Exchange) (*schemas.Call, error) {
	a, ok := splitURL(x.URL)
	if !ok || x.Method == "" {
		return nil, errors.New("the request has no method or no absolute URL")
	}
	if !httpguts.ValidHeaderFieldName(x.Method) { // both are tokens
		return nil, errors.New("the request's method is not one word")
	}
	scheme, userInfo, host, path, query := strings.ToLower(a.scheme), a.userInfo, strings.ToLower(a.host), a.path, a.query
	if path == "" {
		path = "/"
	}
	var found credentials
	request := schemas.Request{
		Method:  strings.ToUpper(x.Method),
		Origin:  scheme + "://" + strings.TrimSuffix(host, usualPorts[scheme]),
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
