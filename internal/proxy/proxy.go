// Package proxy is an HTTP(S) proxy for agents whose host name is fixed: it answers for the system's host
// from the copy, passes listed hosts on unread, and refuses all others.
package proxy

import (
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"holdout/internal/authority"
	"holdout/internal/front"
)

// Options say what a proxy does.
type Options struct {
	Rules *Rules
	// Copy answers for the system's hosts, and for CopyURL, its own address.
	Copy      http.Handler
	CopyURL   string
	Authority *authority.Authority
	// Refused is told once of each host and port that is refused.
	Refused func(address string)
	// Dial reaches the listed hosts; by default, directly.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Proxy is a running proxy, on loopback.
type Proxy struct {
	URL string

	options   Options
	own       place
	outer     *front.Server
	inner     *front.Server
	tunnels   *handover
	transport *http.Transport
	onward    *httputil.ReverseProxy
	told      sync.Map
	// open ends with the proxy, and takes the tunnels with it.
	open  context.Context
	close context.CancelFunc
}

// Start starts a proxy on a free port.
func Start(options Options) (*Proxy, error) {
	listener, err := front.Open(":0")
	if err != nil {
		return nil, err
	}
	if options.Dial == nil {
		options.Dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	p := &Proxy{options: options, transport: &http.Transport{DialContext: options.Dial, DisableCompression: true}}
	p.own, _ = parsePlace(options.CopyURL) // with none, it matches nothing
	p.open, p.close = context.WithCancel(context.Background())
	p.onward = &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: p.transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
	p.tunnels = newHandover(listener.Addr())
	p.inner, p.outer = front.Serve(p.tunnels, options.Copy, nil), front.Serve(listener, http.HandlerFunc(p.serve), nil)
	p.URL = p.outer.URL
	return p, nil
}

// Close ends the proxy and its tunnels.
func (p *Proxy) Close() {
	p.outer.Close()
	p.inner.Close()
	p.close()
	p.transport.CloseIdleConnections()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	to := p.decide(r.URL)
	switch {
	case to == refused:
		http.Error(w, http.StatusText(http.StatusForbidden), http.StatusForbidden)
	case r.Method == http.MethodConnect:
		p.connect(w, r, to)
	case to == toCopy:
		p.options.Copy.ServeHTTP(w, r)
	default:
		_ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) // a model may take long; without support there is no deadline
		p.onward.ServeHTTP(w, r)
	}
}

func (p *Proxy) decide(target *url.URL) destination {
	if target.Host == "" { // a request for the proxy itself
		return refused
	}
	port := cmp.Or(target.Port(), map[string]string{"http": "80"}[target.Scheme], "443")
	at := newPlace(target.Hostname(), port)
	if at == p.own {
		return toCopy
	}
	to := p.options.Rules.decide(at)
	if to == refused && p.options.Refused != nil {
		if _, told := p.told.LoadOrStore(at, true); !told {
			p.options.Refused(net.JoinHostPort(target.Hostname(), port))
		}
	}
	return to
}
