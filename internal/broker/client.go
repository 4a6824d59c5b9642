package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/segmentio/kafka-go"

	"holdout/schemas"
)

const (
	clientID      = "holdout"
	firstPatience = 10 * time.Second
	laterPatience = time.Minute
	// requestTimeout is long enough for a full fetch over a slow link.
	requestTimeout = 30 * time.Second
	dialTimeout    = 10 * time.Second
)

// Client is safe for concurrent use. One is enough for a process.
type Client struct {
	config      Config
	compression kafka.Compression
	transport   *kafka.Transport
	api         *kafka.Client
	answered    atomic.Bool
	lastNote    atomic.Int64
}

// New checks the configuration, and connects to nothing yet.
func New(config Config) (*Client, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	config.Partitions = cmp.Or(config.Partitions, DefaultPartitions)
	c := &Client{config: config, transport: &kafka.Transport{ClientID: clientID, DialTimeout: dialTimeout, MetadataTTL: 15 * time.Second}}
	var err error
	if c.compression, err = config.compression(); err != nil {
		return nil, err
	}
	if c.transport.TLS, err = config.tlsConfig(); err != nil {
		return nil, err
	}
	if c.transport.SASL, err = config.mechanism(); err != nil {
		return nil, err
	}
	c.api = &kafka.Client{Addr: kafka.TCP(config.Brokers...), Transport: c.transport, Timeout: requestTimeout}
	return c, nil
}

// Config gives the configuration without its password.
func (c *Client) Config() Config {
	config := c.config
	config.Password = ""
	return config
}

// String gives the brokers as --kafka takes them.
func (c *Client) String() string { return strings.Join(c.config.Brokers, ",") }

// Close drops the connections and what is known of the cluster. The client can still be used.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

func (c *Client) notef(format string, args ...any) {
	if c.config.Notef != nil {
		c.config.Notef(format, args...)
	}
}

func (c *Client) patience() time.Duration {
	if c.answered.Load() {
		return cmp.Or(c.config.Patience, laterPatience)
	}
	return cmp.Or(c.config.Patience, firstPatience)
}

// retry repeats try while its error may pass, each time on new connections and with a new map of the
// cluster. what completes "could not ...".
func (c *Client) retry(ctx context.Context, what string, try func(context.Context) error) error {
	start, tries := time.Now(), 0
	policy := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(50*time.Millisecond), backoff.WithMaxInterval(2*time.Second), backoff.WithMaxElapsedTime(c.patience()))
	err := backoff.RetryNotify(func() error {
		tries++
		limited, cancel := context.WithTimeout(ctx, min(requestTimeout, max(c.patience(), 5*time.Second)))
		defer cancel()
		err := try(limited)
		if err != nil && !mayPass(err) {
			return backoff.Permanent(err)
		}
		return err
	}, backoff.WithContext(policy, ctx), func(err error, _ time.Duration) {
		c.Close()
		c.noteRetry(start, err)
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case mayPass(err):
		c.Close()
		what += fmt.Sprintf(" in %d tries over %s", tries, time.Since(start).Round(100*time.Millisecond))
	}
	return c.explain(what, err)
}

func (c *Client) noteRetry(since time.Time, err error) {
	now, last := time.Now().Unix(), c.lastNote.Load()
	if time.Since(since) > time.Second && now-last > 20 && c.lastNote.CompareAndSwap(last, now) {
		c.notef("Kafka at %s: %s; trying again for up to %s.", c, cause(err), c.patience())
	}
}

// final is an error that is already worded for the user, and that no retry mends.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

func mayPass(err error) bool {
	if code, ok := errors.AsType[kafka.Error](err); ok {
		return code.Temporary() || slices.Contains([]kafka.Error{kafka.BrokerNotAvailable, kafka.ReplicaNotAvailable, kafka.RebalanceInProgress}, code)
	}
	_, isFinal := errors.AsType[final](err)
	return !isFinal && !failsTLS(err)
}

func failsTLS(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return untrusted || notTLS || strings.Contains(err.Error(), "remote error: tls:")
}

// cause leaves out the names of kafka-go's functions.
func cause(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer came in time"
	}
	text := err.Error()
	if strings.HasPrefix(text, "kafka.(") {
		_, text, _ = strings.Cut(text, ": ")
	}
	return text
}

// failure wraps Kafka's code but no timeout, which a caller would take for the end of its own context.
type failure struct {
	text string
	code kafka.Error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.code }

func (c *Client) explain(what string, err error) error {
	if worded, ok := errors.AsType[final](err); ok {
		return worded.error
	}
	text := fmt.Sprintf("Kafka at %s: could not %s: %s", c, what, cause(err))
	code, _ := errors.AsType[kafka.Error](err)
	switch {
	case code == kafka.SASLAuthenticationFailed:
		return &schemas.InputError{
			Cause:  fmt.Sprintf("Kafka at %s refused the credentials of %q", c, c.config.User),
			Advice: "check " + UserVariable + ", " + PasswordVariable + " and --kafka-sasl",
		}
	case code == kafka.UnsupportedSASLMechanism || code == kafka.IllegalSASLState:
		return &schemas.InputError{Cause: fmt.Sprintf("Kafka at %s doesn't offer SASL %s", c, c.config.SASL), Advice: "check --kafka-sasl and the port"}
	case failsTLS(err):
		return &schemas.InputError{Cause: text, Advice: "check --kafka-ca, --kafka-cert and the port"}
	case denied(err):
		text += "; ask for that right"
	case code != 0:
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		text += "; the broker hung up, as it does when --kafka-tls or --kafka-sasl doesn't suit its port"
	default:
		text += "; check that the broker runs, and that the address it advertises can be reached from here"
	}
	return &failure{text, code}
}

func denied(err error) bool {
	return errors.Is(err, kafka.TopicAuthorizationFailed) || errors.Is(err, kafka.ClusterAuthorizationFailed) || errors.Is(err, kafka.GroupAuthorizationFailed)
}
