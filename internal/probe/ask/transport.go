package ask

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptrace"
	"net/url"
	"strings"
	"time"

	"holdout/internal/probe"
)

const (
	maxRedirects   = 10
	maxHeaderBytes = 256 << 10
)

// answerKey marks the context of a request whose body is the answer, with no tokens to tell apart in it.
type answerKey struct{}

func asAnswer(ctx context.Context) context.Context { return context.WithValue(ctx, answerKey{}, true) }

// transport is what every request of an exchange goes through, redirects and those of the MCP client included.
type transport struct {
	*exchange
	inner *http.Transport
}

// connect makes the exchange's client.
func (x *exchange) connect() (disconnect func()) {
	inner := &http.Transport{
		Proxy: x.origin.Proxy,
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			return x.dial(address)
		},
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			return tunnelFailure(response.StatusCode)
		},
		TLSClientConfig:   &tls.Config{RootCAs: x.origin.Roots},
		ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeaderBytes,
	}
	jar, _ := cookiejar.New(nil) // which can't fail
	x.client = &http.Client{Transport: transport{x, inner}, Jar: jar, CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return failed(probe.Unreachable, "redirect", "more than %d redirects", maxRedirects)
		}
		return nil
	}}
	return inner.CloseIdleConnections
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(t.meter.ctx, cancel) // the MCP client detaches its contexts
	release := func() { stop(); cancel() }
	r = r.Clone(t.trace(ctx))
	var last attempt
	response, err := t.send(r, &last)
	if last.err = err; r.Method != http.MethodDelete { // which only ends an MCP session
		t.meter.locked(func() { t.meter.last, t.meter.heard = last, t.meter.now() })
	}
	if err != nil {
		release()
		return nil, err
	}
	answers := r.Context().Value(answerKey{}) != nil && success(response.StatusCode)
	response.Body = &meteredBody{ReadCloser: response.Body, meter: t.meter, answers: answers, release: release}
	return response, nil
}

func (t transport) send(r *http.Request, last *attempt) (*http.Response, error) {
	if err := t.admit(r); err != nil {
		if r.Body != nil {
			_ = r.Body.Close() // it is in memory
		}
		return nil, err
	}
	if t.origin.Proxy != nil {
		proxy, err := t.origin.Proxy(r)
		if err != nil { // whose text may hold the proxy's password
			return nil, failed(probe.NodeFault, "proxy", "the proxy in the environment can't be used")
		}
		last.proxied = proxy != nil
	}
	t.meter.locked(func() { t.meter.last.proxied = last.proxied })
	response, err := t.inner.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	last.status = response.StatusCode
	// Only without TLS can something on the way answer in the target's place.
	gated := last.status == http.StatusNetworkAuthenticationRequired || last.status == http.StatusProxyAuthRequired && last.proxied
	if gated && r.URL.Scheme == "http" {
		_ = response.Body.Close()
		return nil, failed(probe.NodeFault, "proxy", "the origin's proxy or network wants a login (status %d)", last.status)
	}
	return response, nil
}

// admit gives the request its headers, and waits for the guard.
func (t transport) admit(r *http.Request) error {
	if err := t.meter.ctx.Err(); err != nil {
		return err
	}
	if !sameSite(t.address, r.URL) && len(t.target.Variables()) > 0 {
		return failed(probe.Unreachable, "redirect", "a redirect leads to %s://%s, where the target's credentials may not go", r.URL.Scheme, r.URL.Host)
	}
	if r.Response != nil && t.isBase(r.URL) {
		return failed(probe.Unreachable, "redirect", "the candidate redirects to the base")
	}
	r.Header.Set("User-Agent", "holdout-probe/1")
	for name, text := range t.target.Headers {
		r.Header.Set(name, t.header(text))
	}
	return t.meter.paused(func() error { return t.origin.Guard.Admit(r.Context(), r.URL) })
}

// isBase reports whether a URL is on the host of a gate's base or, where the candidate shares that host, is the base's.
func (t transport) isBase(u *url.URL) bool {
	base, err := url.Parse(t.secrets.Expand(t.target.NotAt, url.QueryEscape))
	if err != nil || t.target.NotAt == "" || !sameSite(base, u) {
		return false
	}
	endpoint := func(u *url.URL) string {
		return strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), completions) + "?" + u.RawQuery
	}
	return !sameSite(t.address, u) || endpoint(base) == endpoint(u)
}

var usualPort = map[string]string{"http": "80", "https": "443"}

// sameSite allows the same scheme, host and port, and the step from HTTP to HTTPS on the usual ports.
func sameSite(from, to *url.URL) bool {
	port := func(u *url.URL) string { return cmp.Or(u.Port(), usualPort[u.Scheme]) }
	same := from.Scheme == to.Scheme && port(from) == port(to)
	upgraded := to.Scheme == "https" && port(from) == "80" && port(to) == "443"
	return strings.EqualFold(from.Hostname(), to.Hostname()) && (same || upgraded)
}

func (t transport) trace(ctx context.Context) context.Context {
	var started time.Time
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		TLSHandshakeStart: func() { started = time.Now() },
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) {
			if err == nil {
				t.meter.note(&t.meter.seen.Timings.TLS, time.Since(started))
			}
		},
	})
}
