package ask

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"
)

// stagger is the head start of each address over the next, so that one dead route costs little.
const stagger = 300 * time.Millisecond

// dial resolves the name once and connects to an address that the guard has seen, so that a name which
// changes its answer leads nowhere else.
func (x *exchange) dial(hostPort string) (net.Conn, error) {
	m := x.meter
	host, port, err := splitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	addresses, looked, err := x.origin.resolve(m.ctx, host)
	if looked && err == nil {
		m.note(&m.seen.Timings.DNS, time.Since(started))
	}
	if err == nil {
		addresses, err = x.origin.Guard.Addresses(host, addresses)
	}
	if err != nil {
		return nil, err
	}
	started = time.Now()
	conn, err := x.origin.race(m.ctx, addresses, port)
	if err != nil {
		return nil, err
	}
	m.note(&m.seen.Timings.Connect, time.Since(started))
	m.locked(func() { m.seen.Address = conn.RemoteAddr().String() })
	context.AfterFunc(m.ctx, func() { _ = conn.Close() }) // a handshake that stalls would outlive its request
	return conn, nil
}

func splitHostPort(hostPort string) (string, uint16, error) {
	host, digits, err := net.SplitHostPort(hostPort)
	if err != nil {
		return "", 0, err
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	return host, uint16(port), err
}

func (o *Origin) resolve(ctx context.Context, host string) (addresses []netip.Addr, looked bool, err error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, false, nil
	}
	if o.Resolve != nil {
		addresses, err = o.Resolve(ctx, host)
	} else {
		addresses, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	return addresses, true, err
}

type dialled struct {
	conn net.Conn
	err  error
}

// race gives the first connection made. Of several errors it gives one that isn't this machine's own, if it can.
func (o *Origin) race(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes := make(chan dialled)
	var errs []error
	for started := 0; len(errs) < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go o.attempt(ctx, netip.AddrPortFrom(addresses[started].Unmap(), port), outcomes)
			started, next = started+1, time.After(stagger)
		}
		select {
		case outcome := <-outcomes:
			if outcome.err == nil {
				return outcome.conn, nil
			}
			errs = append(errs, outcome.err)
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return !isLocal(err) && !hasErrno(err, noRoute) }); i >= 0 {
		return nil, errs[i]
	}
	return nil, append(errs, errNoAddress)[0]
}

var errNoAddress = errors.New("the name has no address")

func (o *Origin) attempt(ctx context.Context, address netip.AddrPort, outcomes chan<- dialled) {
	var outcome dialled
	if o.Dial != nil {
		outcome.conn, outcome.err = o.Dial(ctx, address)
	} else {
		outcome.conn, outcome.err = dialerFrom(o.Source).DialContext(ctx, "tcp", address.String())
	}
	select {
	case outcomes <- outcome:
	case <-ctx.Done():
		if outcome.err == nil {
			_ = outcome.conn.Close() // another was faster
		}
	}
}

// dialerFrom connects from a source address, if that is valid.
func dialerFrom(source netip.Addr) *net.Dialer {
	dialer := &net.Dialer{}
	if source.IsValid() {
		dialer.LocalAddr = net.TCPAddrFromAddrPort(netip.AddrPortFrom(source, 0))
	}
	return dialer
}
