package fleet

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v4"

	"holdout/internal/plain"
	"holdout/internal/wellformed"
	"holdout/schemas"
)

// Access is how to reach a hub.
type Access struct {
	URL string
	// The token is in the file, or else in the variable.
	TokenFile, TokenVariable string
	// CA is a PEM file with further certificates to trust.
	CA string
	// NoTLS allows plain HTTP to a hub on another machine.
	NoTLS bool
}

// Client speaks to a hub.
type Client struct {
	URL   *url.URL
	token string
	http  *http.Client
}

// Connect checks the settings. It sends nothing yet.
func (a Access) Connect() (*Client, error) {
	token := os.Getenv(a.TokenVariable)
	if a.TokenFile != "" {
		data, err := os.ReadFile(a.TokenFile)
		if err != nil {
			return nil, &schemas.InputError{File: a.TokenFile, Cause: "the token can't be read: " + plain.Cause(err)}
		}
		token = strings.TrimPrefix(string(data), "\ufeff")
	}
	if token = strings.TrimSpace(token); token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		return nil, &schemas.InputError{Cause: "there is no token for the hub", Advice: "put what `holdout hub add` printed into " + a.TokenVariable + ", or into a file for --token-file"}
	}
	return a.WithToken(token)
}

// WithToken is Connect with the token in hand.
func (a Access) WithToken(token string) (*Client, error) {
	u := wellformed.URL(a.URL)
	if u == nil || u.User != nil {
		return nil, &schemas.InputError{Cause: "--hub is missing, or is no URL", Advice: "write it like https://hub.example.com:8750"}
	}
	address, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "http" && !a.NoTLS && !address.IsLoopback() && u.Hostname() != "localhost" {
		return nil, &schemas.InputError{Cause: "over plain HTTP, tokens and credentials could be read on the way", Advice: "use https://, or add --no-tls within a VPN or tunnel"}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true) // a request that times out takes its dead connection with it
	var err error
	if transport.TLSClientConfig, err = trust(a.CA); err != nil {
		return nil, err
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{URL: u, token: token, http: &http.Client{Transport: transport, CheckRedirect: stay, Timeout: 4 * MaxHold}}, nil
}

func trust(file string) (*tls.Config, error) {
	if file == "" {
		return &tls.Config{}, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if data, err := os.ReadFile(file); err != nil || !roots.AppendCertsFromPEM(data) {
		return nil, &schemas.InputError{File: file, Cause: "no certificate can be read here", Advice: "give --ca a PEM file"}
	}
	return &tls.Config{RootCAs: roots}, nil
}

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// StatusError is an answer other than a success.
type StatusError struct {
	Status int
	// FromHub is false for what a proxy or a captive portal may have said.
	FromHub bool
	Text    string
}

func (e *StatusError) Error() string { return fmt.Sprintf("the hub answers %d: %s", e.Status, e.Text) }

// Final turns a refusal that no retry will mend into a *schemas.InputError, and gives nil for any other error.
func Final(err error) error {
	if e, ok := errors.AsType[*StatusError](err); ok && e.FromHub && e.Status/100 == 4 && e.Status != http.StatusRequestTimeout {
		return &schemas.InputError{Cause: "the hub refuses: " + e.Text}
	}
	return nil
}

// Header marks every answer of a hub, so that no page from elsewhere is taken for a receipt.
const Header = "Holdout-Hub"

// Call posts a request, or gets the route if that is nil, and reads the answer.
func Call[In, Out any](ctx context.Context, c *Client, route string, in *In, out *Out) error {
	const most = 1 << 30
	method, body := http.MethodGet, &bytes.Buffer{}
	if in != nil {
		method = http.MethodPost
		encoder := json.NewEncoder(body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL.JoinPath(route).String(), body)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.Header.Get(Header) == "" {
		return &StatusError{Status: response.StatusCode, Text: "this is not a hub's answer"}
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, most))
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		var problem Problem
		_ = json.Unmarshal(data, &problem) // the status stands without it
		return &StatusError{Status: response.StatusCode, FromHub: true, Text: problem.Error}
	}
	return json.Unmarshal(data, out)
}

// Get is Call with no request.
func Get[Out any](ctx context.Context, c *Client, route string, out *Out) error {
	return Call[struct{}](ctx, c, route, nil, out)
}

// Retry tries until there is a success, a final refusal, or ctx ends. It tells of the first failure.
func Retry(ctx context.Context, try func() error, tell func(error)) error {
	const longest = 15 * time.Second
	pauses := backoff.NewExponentialBackOff(backoff.WithInitialInterval(100*time.Millisecond), backoff.WithMaxInterval(longest), backoff.WithMaxElapsedTime(0))
	told := false
	return backoff.RetryNotify(func() error {
		err := try()
		if final := Final(err); final != nil {
			return backoff.Permanent(final)
		}
		return err
	}, backoff.WithContext(pauses, ctx), func(err error, _ time.Duration) {
		if !told {
			tell(err)
		}
		told = true
	})
}
