// Package recorder is a reverse proxy that keeps a copy of each call, and never makes a client wait for that.
package recorder

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"holdout/internal/secret"
	"holdout/internal/wellformed"
	"holdout/schemas"
)

// Options configure a Recorder.
type Options struct {
	// To is the real system: a scheme, a host and perhaps a port.
	To string
	// Host, if set, replaces the Host header that clients send.
	Host string
	// ReadOnly answers writes with 403 in place of passing them on.
	ReadOnly bool
}

// Recorder is an http.Handler. Its owner takes the calls with Waiting and Release.
type Recorder struct {
	queue
	options   Options
	target    *url.URL
	transport *http.Transport
	arrivals  atomic.Int64
	active    sync.WaitGroup
}

// New checks the options.
func New(options Options) (*Recorder, error) {
	target := wellformed.URL(options.To)
	if target == nil || target.User != nil || strings.Trim(target.Path, "/") != "" || target.RawQuery != "" {
		return nil, &schemas.InputError{Cause: "--to must be a scheme, a host and perhaps a port", Advice: "write it like https://desk.example.com; clients send the path and their credentials"}
	}
	if host, err := url.Parse("//" + options.Host); err != nil || host.Host != options.Host {
		return nil, &schemas.InputError{Cause: fmt.Sprintf("--host %q is not a host", options.Host), Advice: "write it like desk.example.com"}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = nil
	transport.DisableCompression = true // or it would ask for gzip on the client's behalf
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &Recorder{queue: queue{limit: MaxWaiting, dropped: map[string]int64{}}, options: options, target: target, transport: transport}, nil
}

// Target is the real system's host and port.
func (r *Recorder) Target() string { return r.target.Host }

// Close waits, as long as ctx allows, for the calls of a server that has been closed to be queued or counted.
func (r *Recorder) Close(ctx context.Context) {
	idle := make(chan struct{})
	go func() {
		r.active.Wait()
		close(idle)
	}()
	select {
	case <-idle:
	case <-ctx.Done():
	}
	r.transport.CloseIdleConnections()
}

func (r *Recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.active.Add(1)
	defer r.active.Done()
	call := &Call{Exchange: secret.NewExchange(request), Sent: time.Now(), Number: r.arrivals.Add(1)}
	// The log has the address that the system saw, since that is what its links are built from.
	host := cmp.Or(r.options.Host, request.Host, r.target.Host)
	call.URL, call.RequestHeaders[0].Value = r.target.Scheme+"://"+host+request.URL.RequestURI(), host

	sent := &tap{ReadCloser: request.Body, queue: &r.queue, length: request.ContentLength}
	if r.options.ReadOnly && strings.EqualFold(request.Header.Get("Upgrade"), "h2c") {
		request.Header.Del("Upgrade") // some clients offer it on every read, and writes could hide in it
	}
	if r.options.ReadOnly && mayWrite(request) {
		r.block(w, call, sent)
		return
	}
	var answer *tap
	defer func() { r.record(call, sent, answer) }() // also when the proxy aborts a broken answer by panicking
	proxy := &httputil.ReverseProxy{
		Transport: r.transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(p *httputil.ProxyRequest) { r.rewrite(p, host, sent) },
		ModifyResponse: func(response *http.Response) error {
			answer = r.tapAnswer(w, response, call)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "holdout record: no answer from "+r.target.Host+": "+err.Error(), http.StatusBadGateway)
		},
	}
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 is so already
	proxy.ServeHTTP(w, request)
}

// rewrite puts back what ReverseProxy takes out or respells.
func (r *Recorder) rewrite(p *httputil.ProxyRequest, host string, sent *tap) {
	out := p.Out
	out.URL.Scheme, out.URL.Host, out.URL.RawQuery, out.Host = r.target.Scheme, r.target.Host, p.In.URL.RawQuery, host
	if path, _, _ := strings.Cut(p.In.RequestURI, "?"); strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") {
		out.URL.Opaque = path
	}
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := p.In.Header[name]; ok {
			out.Header[name] = values
		}
	}
	if out.Body != nil {
		sent.ReadCloser, out.Body = out.Body, sent
	}
}

func (r *Recorder) tapAnswer(w http.ResponseWriter, response *http.Response, call *Call) *tap {
	for _, name := range []string{"Date", "Content-Type"} {
		if _, ok := response.Header[name]; !ok {
			w.Header()[name] = nil // or the server would add it
		}
	}
	call.Status, call.ResponseHeaders = response.StatusCode, secret.Headers(response.Header)
	answer := &tap{ReadCloser: response.Body, queue: &r.queue, length: response.ContentLength}
	if response.StatusCode == http.StatusSwitchingProtocols { // its body is the connection itself
		answer.ended = true
	} else {
		response.Body = answer
	}
	return answer
}

func (r *Recorder) record(call *Call, sent, answer *tap) {
	var sentCause, answerCause string
	call.Took = time.Since(call.Sent)
	call.RequestBody, sentCause = sent.take()
	if answerCause = Unanswered; answer != nil {
		call.ResponseBody, answerCause = answer.take()
	}
	call.held = len(call.RequestBody) + len(call.ResponseBody)
	r.finish(call, cmp.Or(answerCause, sentCause))
}

// mayWrite also knows the ways in which a GET asks to be taken for another method, or to become a socket.
func mayWrite(request *http.Request) bool {
	methods := []string{request.Method}
	for _, name := range []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"} {
		methods = append(methods, request.Header.Values(name)...)
	}
	for part := range strings.FieldsFuncSeq(request.URL.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		if query, _ := url.ParseQuery(part); query.Has("_method") {
			methods = append(methods, query.Get("_method"))
		}
	}
	return request.Header.Get("Upgrade") != "" || slices.ContainsFunc(methods, func(method string) bool {
		return !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, strings.ToUpper(method))
	})
}

func (r *Recorder) block(w http.ResponseWriter, call *Call, sent *tap) {
	_, _ = io.CopyN(io.Discard, sent, secret.MaxBody+1)
	call.Blocked = true
	call.RequestBody, _ = sent.take() // a blocked write is worth noting even without its body
	call.held = len(call.RequestBody)
	r.finish(call, "")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusForbidden)
	_, _ = io.WriteString(w, `{"error":"this connection is read-only; nothing was changed"}`+"\n")
}
