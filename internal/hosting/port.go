// Package hosting has the parts of a run whose agent is somewhere else: its port, its time limit, and the desk that takes its report.
package hosting

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"holdout/internal/authority"
	"holdout/internal/front"
	"holdout/schemas"
)

// Options say where to listen, and with which certificate.
type Options struct {
	Listen, URL      string
	Certificate, Key string
	NoTLS            bool
	// Lasts is how long a certificate that is made must be valid.
	Lasts time.Duration
}

// Port is an address that is open, and not yet served.
type Port struct {
	// URL is where the agent reaches it.
	URL string
	// Authority is the PEM certificate to trust, if one was made.
	Authority []byte

	listener net.Listener
	secure   *tls.Config
	// public is set if URL was given, and so may lead through a tunnel that changes scheme and host.
	public *url.URL
}

// Open checks the options and takes the address.
func Open(options Options) (*Port, error) {
	switch {
	case (options.Certificate == "") != (options.Key == ""):
		return nil, &schemas.InputError{Cause: "--tls-cert and --tls-key go together"}
	case options.NoTLS && options.Certificate != "":
		return nil, &schemas.InputError{Cause: "--no-tls and --tls-cert contradict each other"}
	}
	listener, err := front.Open(options.Listen)
	if err != nil {
		return nil, err
	}
	p := &Port{listener: listener}
	host, err := p.locate(&options)
	if err == nil && !options.NoTLS {
		err = p.certify(&options, host)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return p, nil
}

func (p *Port) locate(options *Options) (host string, err error) {
	address := p.listener.Addr().(*net.TCPAddr)
	if options.URL == "" {
		if address.IP.IsUnspecified() {
			return "", &schemas.InputError{Cause: "--listen " + options.Listen + " names no address to hand out", Advice: "add --url with the one that the agent will use"}
		}
		if p.URL = "https://" + address.String(); options.NoTLS {
			p.URL = "http://" + address.String()
		}
		return address.IP.String(), nil
	}
	p.URL = strings.TrimSuffix(options.URL, "/")
	p.public, err = url.Parse(p.URL)
	if err != nil || p.public.Hostname() == "" || p.URL != "https://"+p.public.Host && (!options.NoTLS || p.URL != "http://"+p.public.Host) {
		return "", &schemas.InputError{Cause: fmt.Sprintf("--url %q is not https:// and a host", options.URL), Advice: "write it like https://desk.example.com:8443, with no path"}
	}
	return p.public.Hostname(), nil
}

func (p *Port) certify(options *Options, host string) error {
	p.secure = &tls.Config{MinVersion: tls.VersionTLS12}
	if options.Certificate != "" {
		certificate, err := tls.LoadX509KeyPair(options.Certificate, options.Key)
		if err != nil {
			return &schemas.InputError{File: options.Certificate, Cause: err.Error(), Advice: "give a certificate and its key as PEM files"}
		}
		if err := certificate.Leaf.VerifyHostname(host); err != nil {
			return &schemas.InputError{File: options.Certificate, Cause: err.Error(), Advice: "give --url with a name that the certificate is for"}
		}
		p.secure.Certificates = []tls.Certificate{certificate}
		return nil
	}
	signer, err := authority.New(options.Lasts)
	if err != nil {
		return err
	}
	certificate, err := signer.Issue(host)
	if err != nil {
		return err
	}
	p.Authority, p.secure.Certificates = signer.PEM(), []tls.Certificate{*certificate}
	return nil
}

// Unprotected reports whether other machines can reach the port without TLS.
func (p *Port) Unprotected() bool {
	return p.secure == nil && !p.listener.Addr().(*net.TCPAddr).IP.IsLoopback()
}

// Serve serves the port. The handler sees each request as one for URL, so that links in answers lead there.
func (p *Port) Serve(handler http.Handler) *front.Server {
	return front.Serve(p.listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.public != nil {
			r = r.Clone(r.Context())
			r.URL.Scheme, r.Host = p.public.Scheme, p.public.Host
		}
		handler.ServeHTTP(w, r)
	}), p.secure)
}

// Close frees the address, if serving hasn't.
func (p *Port) Close() { _ = p.listener.Close() }
