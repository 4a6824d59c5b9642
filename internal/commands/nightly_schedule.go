package commands

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"holdout/internal/alert"
	"holdout/internal/compare"
	"holdout/internal/config"
	"holdout/internal/plain"
	"holdout/internal/schedule"
	"holdout/internal/site"
)

// resendEvery is how often unsent alerts are tried between nights.
const resendEvery = 5 * time.Minute

// NightlyOnSchedule runs a night whenever one is due, and calls each, until ctx ends. If one came due while nothing
// was running, it starts with that. Each night reads the configuration anew. One that fails raises an alert.
func (e Env) NightlyOnSchedule(ctx context.Context, c *config.Config, options NightlyOptions, each func(*compare.Night) error) error {
	if c.Schedule == nil {
		return c.Problem("schedule", "there is no schedule", `add one such as schedule: "30 2 * * *"`)
	}
	if _, err := planNight(c, options); err != nil {
		return err
	}
	from, err := e.lastWholeNight(ctx)
	if err != nil {
		return err
	}
	if from.IsZero() {
		from = time.Now()
	}
	for e.awaitNight(ctx, c, c.Schedule.Next(from), !options.NoAlerts) {
		var night *compare.Night
		if c, err = reread(c); err == nil {
			night, err = e.Nightly(ctx, c, options)
		}
		if night != nil {
			err = errors.Join(err, each(night))
		}
		if from = time.Now(); err != nil && ctx.Err() == nil {
			if e.Notef("The night failed: %s", plain.Lines(err.Error())); !options.NoAlerts {
				e.failedNight(ctx, c, err)
			}
		}
	}
	return nil
}

// reread gives the configuration as it was, if its file is faulty now.
func reread(c *config.Config) (*config.Config, error) {
	if c.File == "" {
		return c, nil
	}
	fresh, err := config.Read(c.File)
	if err == nil && fresh.Schedule == nil {
		err = fresh.Problem("schedule", "the schedule is gone", "restore it, or stop `holdout nightly --schedule`")
	}
	if err != nil {
		return c, err
	}
	return fresh, nil
}

// awaitNight reports whether a night is due, as opposed to ctx having ended.
func (e Env) awaitNight(ctx context.Context, c *config.Config, due time.Time, resend bool) bool {
	if ctx.Err() == nil && time.Until(due) > 0 {
		e.Notef("The next night is at %s.", site.Stamp(due))
	}
	for time.Until(due) > resendEvery && schedule.Wait(ctx, time.Now().Add(resendEvery)) == nil {
		if resend {
			e.alerter(c).deliver(ctx)
		}
	}
	return schedule.Wait(ctx, due) == nil
}

func (e Env) failedNight(ctx context.Context, c *config.Config, cause error) {
	a := e.alerter(c)
	out := a.titled(a.about(time.Now(), alertMissed), "The night failed")
	out.Lines = strings.Split(cause.Error(), "\n")
	if _, err := a.box.Raise(ctx, out); err != nil {
		e.Notef("The alert of the failed night is lost: %v", err)
	}
	a.deliver(ctx)
}

func (e Env) lastWholeNight(ctx context.Context) (time.Time, error) {
	reader, err := e.results(ctx)
	if err != nil {
		return time.Time{}, err
	}
	defer reader.Close()
	return reader.LastWholeNight(ctx)
}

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
