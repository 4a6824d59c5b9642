package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"
)

const retries = 3

// Deliver sends the unsent alerts to every hook, oldest first, with retries, and counts the messages taken.
// What it can't send is kept for the next call, and the error says why: a warning, as nothing is lost.
// It may take a minute if a hook stalls. With nothing to send it only reads a file.
func (b *Box) Deliver(ctx context.Context) (sent int, err error) {
	if c, err := b.read(); err != nil || len(c.Unsent) == 0 || len(b.Hooks) == 0 {
		return 0, err
	}
	// This is not the contents' lock, so that a slow hook keeps nobody from raising an alert.
	unlock, err := b.lock(ctx, "sending")
	if err != nil {
		return 0, err
	}
	defer unlock()
	c, err := b.read()
	faults := []error{err}
	for _, hook := range b.Hooks {
		n, err := b.deliverTo(ctx, hook, c.Unsent)
		if sent += n; err != nil {
			faults = append(faults, fmt.Errorf("alerts for %s are kept, to be sent later: %w", hook, err))
		}
	}
	// A hook that was the last to lack an alert may have been taken out since.
	_, err = b.change(context.WithoutCancel(ctx), b.dropSent)
	return sent, errors.Join(append(faults, err)...)
}

func (b *Box) deliverTo(ctx context.Context, hook Hook, unsent []pending) (sent int, err error) {
	var held []string
	var refused error
	for _, p := range unsent {
		if slices.Contains(p.Taken, hook.id()) || slices.Contains(held, p.Alert.Incident) {
			continue
		}
		err := b.retry(ctx, func() error { return hook.post(ctx, p.Alert) })
		if answer := (*refusal)(nil); errors.As(err, &answer) && answer.ofThisAlert() {
			// Other incidents must not wait behind it, and its own keeps its order.
			held, refused = append(held, p.Alert.Incident), err
			continue
		}
		if err == nil {
			sent++
			err = b.markTaken(context.WithoutCancel(ctx), p.Alert.ID, hook)
		}
		if err != nil {
			return sent, err
		}
	}
	return sent, refused
}

func (b *Box) markTaken(ctx context.Context, id string, hook Hook) error {
	_, err := b.change(ctx, func(c *contents) bool {
		at := slices.IndexFunc(c.Unsent, func(p pending) bool { return p.Alert.ID == id })
		if at >= 0 {
			c.Unsent[at].Taken = append(c.Unsent[at].Taken, hook.id())
		}
		return at >= 0
	})
	return err
}

func (b *Box) dropSent(c *contents) bool {
	before := len(c.Unsent)
	c.Unsent = slices.DeleteFunc(c.Unsent, func(p pending) bool {
		return !slices.ContainsFunc(b.Hooks, func(h Hook) bool { return !slices.Contains(p.Taken, h.id()) })
	})
	return len(c.Unsent) < before
}

func (b *Box) retry(ctx context.Context, attempt func() error) error {
	pace := &asked{BackOff: backoff.NewExponentialBackOff(backoff.WithInitialInterval(cmp.Or(b.Pause, time.Second)), backoff.WithMultiplier(2))}
	return backoff.Retry(func() error {
		err := attempt()
		answer := (*refusal)(nil)
		if pace.least = 0; !errors.As(err, &answer) {
			return err
		}
		if pace.least = answer.retryAfter; !answer.passing() {
			return backoff.Permanent(err)
		}
		return err
	}, backoff.WithContext(backoff.WithMaxRetries(pace, retries), ctx))
}

// asked waits at least as long as the receiver asked.
type asked struct {
	backoff.BackOff
	least time.Duration
}

func (a *asked) NextBackOff() time.Duration { return max(a.BackOff.NextBackOff(), a.least) }
