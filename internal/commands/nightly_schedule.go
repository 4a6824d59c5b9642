package commands

import (
	"context"
	"errors"
	"strings"
	"time"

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
