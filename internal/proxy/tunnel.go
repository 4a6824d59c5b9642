package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// connect opens a tunnel. A client that prefers no reply gets none, and may start talking at once; node.cjs does.
func (p *Proxy) connect(w http.ResponseWriter, r *http.Request, to destination) {
	var far net.Conn
	if to == onward {
		var err error
		if far, err = p.options.Dial(p.open, "tcp", net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), "443"))); err != nil {
			http.Error(w, http.StatusText(http.StatusBadGateway), http.StatusBadGateway)
			return
		}
		defer far.Close()
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	// From here on a fault shows at the next read or write, which ends the tunnel.
	context.AfterFunc(p.open, func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Time{})
	if r.Header.Get("Prefer") != "no-reply" {
		_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n")
	}
	near := &tunnel{conn, buffered.Reader}
	if to == toCopy {
		p.tunnels.give(p.terminate(near, r.URL.Hostname()))
		return
	}
	defer conn.Close()
	defer context.AfterFunc(p.open, func() { _ = far.Close() })()
	go func() {
		_, _ = io.Copy(far, near)
		if half, ok := far.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
	}()
	_, _ = io.Copy(conn, far)
}

// terminate answers a TLS handshake as the host, if that is what the tunnel starts with.
func (p *Proxy) terminate(near *tunnel, host string) net.Conn {
	const handshake = 0x16
	if first, err := near.reader.Peek(1); err != nil || first[0] != handshake {
		return near
	}
	return tls.Server(near, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		return p.options.Authority.Issue(strings.TrimSuffix(strings.ToLower(host), "."))
	}})
}

// tunnel is a connection of which some bytes have been read ahead.
type tunnel struct {
	net.Conn
	reader *bufio.Reader
}

func (t *tunnel) Read(p []byte) (int, error) { return t.reader.Read(p) }

// handover is a listener whose connections come from give.
type handover struct {
	address net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func newHandover(address net.Addr) *handover {
	return &handover{address: address, conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (h *handover) give(conn net.Conn) {
	select {
	case h.conns <- conn:
	case <-h.closed:
	}
}

func (h *handover) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.closed:
		return nil, net.ErrClosed
	}
}

func (h *handover) Close() error {
	h.once.Do(func() { close(h.closed) })
	return nil
}

func (h *handover) Addr() net.Addr { return h.address }
