package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"holdout/internal/schedule"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// overdue gives the times that were due since the last night ended, but for one that is still in its grace.
func (a *alerter) overdue(last, now time.Time) schedule.Missed {
	if a.config.Schedule == nil || last.IsZero() {
		return schedule.Missed{}
	}
	due := a.config.Schedule.Between(last, now)
	if due.Count > 0 && now.Sub(due.Last) <= a.config.Grace {
		due = a.config.Schedule.Between(last, due.Last.Add(-time.Nanosecond))
	}
	return due
}

// missed raises an alert for the nights that are overdue.
func (a *alerter) missed(ctx context.Context, last, now time.Time) (schedule.Missed, error) {
	due := a.overdue(last, now)
	if due.Count == 0 {
		return due, nil
	}
	return due, a.raiseMissed(ctx, due, now, "The last one ended at "+site.Stamp(last.Truncate(time.Second))+".", "The schedule is "+a.config.Schedule.String()+".")
}

func (a *alerter) raiseMissed(ctx context.Context, due schedule.Missed, now time.Time, lines ...string) error {
	out := a.titled(a.about(now, alertMissed), missedTitle(due))
	a.Notef("%s.", missedTitle(due))
	out.Lines = lines
	_, err := a.box.Raise(ctx, out)
	return err
}

func missedTitle(due schedule.Missed) string {
	if due.Count > 1 {
		return fmt.Sprintf("%d nights did not run, from %s to %s", due.Count, site.Stamp(due.First), site.Stamp(due.Last))
	}
	return "The night of " + site.Stamp(due.First) + " did not run"
}

const untoldFormat = 1

// untold are the missed nights that came before a night with no alerts. Without it, that night would hide them.
type untold struct {
	Format int       `json:"format"`
	Count  int       `json:"count"`
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
}

func (a *alerter) untoldFile() string { return filepath.Join(a.box.Dir, "missed.json") }

func (a *alerter) readUntold() (u untold, err error) {
	u.Format = untoldFormat
	data, err := workspace.ReadIfThere(a.untoldFile())
	if err == nil && data != nil {
		err = json.Unmarshal(data, &u)
	}
	if err == nil && u.Format != untoldFormat {
		return untold{}, &schemas.InputError{File: a.untoldFile(), Cause: fmt.Sprintf("the file has format %d, from a newer release", u.Format), Advice: "upgrade Holdout"}
	}
	if err != nil {
		return untold{}, fmt.Errorf("read the missed nights in %s: %w", a.untoldFile(), err)
	}
	return u, nil
}

// keepUntold leaves missed nights for the next command that alerts.
func (a *alerter) keepUntold(due schedule.Missed) error {
	if due.Count == 0 {
		return nil
	}
	u, err := a.readUntold()
	if err != nil {
		return err
	}
	if u.Count == 0 {
		u.First = due.First
	}
	u.Count, u.Last = u.Count+due.Count, due.Last
	a.Notef("%s. The next night with alerts, or `holdout alerts check`, will tell of it.", missedTitle(due))
	return errors.Join(os.MkdirAll(a.box.Dir, 0o777), workspace.WriteJSON(a.untoldFile(), u))
}

// tellUntold opens their incident, unless a check has, and closes it, since a night has run.
func (a *alerter) tellUntold(ctx context.Context, now time.Time) (count int, err error) {
	u, err := a.readUntold()
	if err != nil || u.Count == 0 {
		return 0, err
	}
	if err := a.raiseMissed(ctx, schedule.Missed{Count: u.Count, First: u.First, Last: u.Last}, now, "A night with no alerts has run since."); err != nil {
		return 0, err
	}
	if _, err := a.box.Recover(ctx, a.titled(a.about(now, alertMissed), "A night has run since, with no alerts")); err != nil {
		return 0, err
	}
	return u.Count, workspace.WriteOrRemove(a.untoldFile(), nil)
}
