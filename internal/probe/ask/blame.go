package ask

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"holdout/internal/probe"
	"holdout/internal/probe/guard"
)

// failureError is an error whose blame is settled where it arises.
type failureError struct{ probe.Failure }

func (e *failureError) Error() string { return e.Detail }

func failed(outcome probe.Outcome, reason, format string, args ...any) error {
	return &failureError{probe.Failure{Outcome: outcome, Reason: reason, Detail: fmt.Sprintf(format, args...)}}
}

func fault(reason, detail string) *probe.Failure {
	return &probe.Failure{Outcome: probe.NodeFault, Reason: reason, Detail: detail}
}

func unreachable(reason, detail string) *probe.Failure {
	return &probe.Failure{Outcome: probe.Unreachable, Reason: reason, Detail: detail}
}

// The numbers from 10000 are those of Windows sockets.
var (
	exhausted = []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.EADDRNOTAVAIL, syscall.EADDRINUSE,
		syscall.EACCES, syscall.EPERM, syscall.EINVAL, syscall.EAFNOSUPPORT, 10013, 10024, 10048, 10049, 10055}
	noRoute = []syscall.Errno{syscall.ENETUNREACH, syscall.ENETDOWN, 10050, 10051}
	refused = []syscall.Errno{syscall.ECONNREFUSED, syscall.ECONNRESET, 10054, 10061}
)

func hasErrno(err error, list []syscall.Errno) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(list, errno)
}

// isLocal reports whether this machine couldn't or wouldn't try.
func isLocal(err error) bool {
	_, mismatched := errors.AsType[*net.AddrError](err)
	return mismatched || hasErrno(err, exhausted)
}

// classify says whose fault an error is. Where the target may just be out of earshot, the control decides.
func (x *exchange) classify(ctx context.Context, err error) *probe.Failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL, which may hold a credential
	}
	failure, settled := x.atLimit()
	if failure == nil {
		failure, settled = x.byError(err)
	}
	switch {
	case settled:
		return failure
	case x.meter.slept():
		return fault("slept", "the machine slept during the probe")
	case x.origin.offline(ctx):
		return fault("offline", "the origin can't reach "+x.origin.Control.Host+" either: "+failure.Detail)
	}
	return failure
}

func (x *exchange) atLimit() (failure *probe.Failure, settled bool) {
	m := x.meter
	cause, seen := context.Cause(m.ctx), m.observation()
	limit := fmt.Sprintf("the time limit of %s", m.limits.Time)
	switch {
	case errors.Is(cause, errSize):
		return &probe.Failure{Outcome: probe.Wrong, Reason: "too_long", Detail: fmt.Sprintf("cut at the size limit of %d bytes", m.limits.Bytes)}, true
	case errors.Is(cause, errSilence):
		limit = fmt.Sprintf("the silence limit of %s", m.limits.Silence)
	case !errors.Is(cause, errTime):
		return nil, false
	}
	switch {
	case seen.Address == "" && m.latest().proxied:
		return fault("proxy", "no connection to the proxy within "+limit), true
	case seen.Address == "":
		return unreachable("connect", "no connection within "+limit), false
	case seen.Timings.FirstToken == 0:
		return unreachable("timeout", "no answer within "+limit), false
	case errors.Is(cause, errSilence):
		return unreachable("stalled", "the answer stalled, and was cut at "+limit), false
	}
	return &probe.Failure{Outcome: probe.Wrong, Reason: "too_slow", Detail: "the answer had not ended, and was cut at " + limit}, false
}

func (x *exchange) byError(err error) (failure *probe.Failure, settled bool) {
	if known, ok := errors.AsType[*failureError](err); ok {
		return &known.Failure, known.Reason != "connect" // a proxy that reaches nothing is offline
	}
	if refusal, ok := errors.AsType[*guard.RefusalError](err); ok {
		return fault("not_allowed", refusal.Error()), true
	}
	operation, _ := errors.AsType[*net.OpError](err)
	if operation != nil && operation.Op == "proxyconnect" {
		return fault("proxy", "the proxy can't be reached: "+operation.Err.Error()), true
	}
	if operation != nil && operation.Op == "socks connect" {
		failure := socksFailure(operation.Err)
		return failure, failure.Outcome == probe.NodeFault
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return x.byLookup(lookup)
	}
	if isLocal(err) || hasErrno(err, noRoute) && x.origin.Control == nil {
		return fault("local", err.Error()), true
	}
	if failure := x.byTLS(err); failure != nil {
		return failure, true
	}
	if operation != nil && operation.Op == "dial" {
		return unreachable("connect", err.Error()), hasErrno(err, refused)
	}
	return unreachable("broken", "the connection broke: "+err.Error()), hasErrno(err, refused)
}

// byLookup leaves a resolver's silence to the control, if that has a name to look up: the target's own name servers
// may be the slow ones. It doesn't repeat the error's text, which names the owner's resolver.
func (x *exchange) byLookup(lookup *net.DNSError) (failure *probe.Failure, settled bool) {
	control := x.origin.Control
	switch {
	case lookup.IsNotFound || strings.Contains(lookup.Err, "misbehaving"):
		return unreachable("dns", lookup.Name+" does not resolve: "+lookup.Err), false
	case control != nil && net.ParseIP(control.Hostname()) == nil:
		return unreachable("dns", "no name server answers for "+lookup.Name), false
	}
	return fault("resolver", "the origin's resolver gave no answer for "+lookup.Name), true
}

func (x *exchange) byTLS(err error) *probe.Failure {
	invalid, ok := errors.AsType[x509.CertificateInvalidError](err)
	if ok && invalid.Reason == x509.Expired && x.origin.ClockOff != nil && x.origin.ClockOff() {
		return fault("clock", "the origin's clock is wrong, so it can't tell whether the certificate is valid")
	}
	if _, ok := errors.AsType[x509.SystemRootsError](err); ok {
		return fault("local", err.Error())
	}
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	if unverified || errors.Is(err, http.ErrSchemeMismatch) || strings.Contains(err.Error(), "tls: ") {
		return unreachable("tls", err.Error())
	}
	return nil
}

// tunnelFailure reads an HTTP proxy's answer to CONNECT.
func tunnelFailure(status int) error {
	switch status {
	case http.StatusOK:
		return nil
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return failed(probe.Unreachable, "connect", "the proxy can't reach the target (status %d)", status)
	}
	return failed(probe.NodeFault, "proxy", "the proxy refuses the tunnel (status %d)", status)
}

// socksFailure goes by text, which is all that net/http gives of a SOCKS reply.
func socksFailure(err error) *probe.Failure {
	for _, reply := range []string{"host unreachable", "connection refused", "TTL expired"} {
		if err.Error() == "unknown error "+reply {
			return unreachable("connect", "the proxy can't reach the target: "+reply)
		}
	}
	return fault("proxy", "the proxy failed: "+strings.TrimPrefix(err.Error(), "unknown error "))
}

// offline reports whether the control's host is out of reach too. A refusal from it proves that the network works.
func (o *Origin) offline(ctx context.Context) bool {
	const patience = 5 * time.Second
	if o.Control == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if o.Proxy != nil {
		return o.offlineByProxy(ctx)
	}
	host, port, err := splitHostPort(net.JoinHostPort(o.Control.Hostname(), cmp.Or(o.Control.Port(), usualPort[o.Control.Scheme])))
	if err != nil {
		return false
	}
	addresses, _, err := o.resolve(ctx, host)
	if err != nil {
		return true
	}
	conn, err := o.race(ctx, addresses, port)
	if err == nil {
		_ = conn.Close() // nothing was sent
	}
	return err != nil && !hasErrno(err, refused)
}

func (o *Origin) offlineByProxy(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, o.Control.String(), nil)
	if err != nil {
		return false
	}
	way := &http.Transport{Proxy: o.Proxy, DialContext: dialerFrom(o.Source).DialContext, TLSClientConfig: &tls.Config{RootCAs: o.Roots}, DisableKeepAlives: true}
	response, err := way.RoundTrip(request)
	if err != nil {
		return true
	}
	_ = response.Body.Close() // it is empty
	return response.StatusCode >= http.StatusBadGateway
}
