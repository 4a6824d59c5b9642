package commands

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"holdout/internal/alert"
	"holdout/internal/config"
	"holdout/internal/schedule"
)

// AlertState is where the alerts of nightly runs stand.
type AlertState struct {
	Open   []alert.Alert `json:"open"`
	Unsent []alert.Alert `json:"unsent"`
	// Missed counts the nights that are overdue or were not told of yet, and Sent the messages that a check sent.
	Missed int `json:"missed"`
	Sent   int `json:"sent"`
}

// Alerts lists the open incidents and the unsent alerts.
func (e Env) Alerts() (*AlertState, error) {
	box := e.alerter(config.Default()).box
	open, err := box.Open()
	unsent, _ := box.Unsent() // it fails as the call above does
	return &AlertState{Open: append([]alert.Alert{}, open...), Unsent: append([]alert.Alert{}, unsent...)}, err
}

// CheckAlerts raises an alert if a night is overdue, and sends what is unsent. A scheduler that has died can't do so itself.
func (e Env) CheckAlerts(ctx context.Context, c *config.Config) (*AlertState, error) {
	a := e.alerter(c)
	running, err := e.nightIsRunning()
	if err != nil {
		return nil, err
	}
	last, err := e.lastWholeNight(ctx)
	if err != nil {
		return nil, err
	}
	earlier, err := a.tellUntold(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	var missed schedule.Missed
	switch {
	case c.Schedule == nil || last.IsZero():
		e.Notef("No night can be overdue until there is a schedule and a first night has run.")
	case running && c.Schedule.Between(last, time.Now()).Count < 2: // one that outlasts the next time may be stuck
		e.Notef("A night is running.")
	default:
		if missed, err = a.missed(ctx, last, time.Now()); err != nil {
			return nil, err
		}
	}
	sent := a.deliver(ctx)
	state, err := e.Alerts()
	state.Missed, state.Sent = earlier+missed.Count, sent
	return state, err
}

func (e Env) nightIsRunning() (bool, error) {
	lock, err := e.nightLock()
	if err != nil {
		return false, err
	}
	defer lock.Close()
	free, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free, err
}

// TestAlerts sends a message to each of a configuration's webhooks, and keeps nothing.
func (e Env) TestAlerts(ctx context.Context, c *config.Config) (sent int, err error) {
	if len(c.Alerts) == 0 {
		return 0, c.Problem("alerts", "there is no webhook", "list one under `alerts`")
	}
	for _, hook := range c.Alerts {
		err = errors.Join(err, hook.Check())
	}
	if err != nil {
		return 0, err
	}
	a := e.alerter(c)
	if a.box.Dir, err = os.MkdirTemp("", "holdout-"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(a.box.Dir)
	if _, err := a.box.Raise(ctx, a.titled(a.about(time.Now(), "test"), "This is a test of Holdout's alerts; nothing is wrong")); err != nil {
		return 0, err
	}
	if sent, err = a.box.Deliver(ctx); err != nil {
		err = fmt.Errorf("the test failed: %w", err)
	}
	return sent, err
}
