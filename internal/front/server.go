package front

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"holdout/schemas"
)

const (
	loopback = "127.0.0.1"
	// drainTime is how long calls in progress get when a server stops.
	drainTime = 2 * time.Second
	// writeTime is how long a client has to read an answer.
	writeTime = 2 * time.Minute
)

// Server is a port that is being served.
type Server struct {
	// URL is where it can be reached.
	URL string
	// Exposed is set if other machines may reach it too.
	Exposed bool
	// Failed gets the error if serving ends for another reason than Close.
	Failed <-chan error
	server *http.Server
}

// Listen serves an address. One without a host is on loopback, and port 0 picks a free one.
func Listen(address string, handler http.Handler) (*Server, error) {
	listener, err := Open(address)
	if err != nil {
		return nil, err
	}
	return Serve(listener, handler, nil), nil
}

// Open takes an address as Listen does, for a handler that must know it beforehand.
func Open(address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	if strings.HasPrefix(address, ":") {
		address = loopback + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, &schemas.InputError{Cause: err.Error(), Advice: "give a free address such as 127.0.0.1:8080, or port 0 for any"}
	}
	return listener, nil
}

// Serve serves a listener, with TLS if there is a configuration.
func Serve(listener net.Listener, handler http.Handler, secure *tls.Config) *Server {
	scheme := "http://"
	if secure != nil {
		scheme, listener = "https://", tls.NewListener(listener, secure)
	}
	failed := make(chan error, 1)
	s := &Server{
		URL: scheme + listener.Addr().String(), Exposed: !listener.Addr().(*net.TCPAddr).IP.IsLoopback(), Failed: failed,
		server: &http.Server{
			Handler: handler, MaxHeaderBytes: 256 << 10,
			ErrorLog:          log.New(io.Discard, "", 0), // a failed handshake is the client's to report
			ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: writeTime,
			// An agent may think for long between two calls on one connection.
			IdleTimeout: 30 * time.Minute,
		},
	}
	go func() {
		if err := s.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed <- err
		}
	}()
	return s
}

// Close lets calls in progress finish, briefly, and frees the port.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	if s.server.Shutdown(ctx) != nil {
		_ = s.server.Close() // only connections are left, and their errors tell nothing
	}
}
