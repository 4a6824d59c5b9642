package commands

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"holdout/internal/compare"
	"holdout/internal/config"
	"holdout/internal/history"
	"holdout/internal/practice/helpdesk"
	"holdout/internal/workspace"
)

const (
	demoNights = 7
	// demoBreak is the night, counted from 0, from which the agent is the updated one.
	demoBreak = 5
	demoHour  = 2 * time.Hour
)

// DemoWeek runs an agent on three of the help desk's duties for a week of nights, dated so that the last was
// this morning. It runs only those that an earlier demo has not stored, and gives all of them, oldest first.
func (e Env) DemoWeek(ctx context.Context, agent []string) ([]*compare.Night, error) {
	c := config.Default()
	c.Dir, c.Confirm = filepath.Join(e.Dir, demoFolder), false // the agent does the same in every trial
	for _, name := range slices.Sorted(maps.Keys(helpdesk.NightDuties)) {
		c.Duties = append(c.Duties, filepath.Join(c.Dir, name))
		if err := workspace.WriteBytes(filepath.Join(c.Dir, name), helpdesk.NightDuties[name]); err != nil {
			return nil, err
		}
	}
	nights, err := e.storedNights(ctx)
	if err != nil {
		return nil, err
	}
	first := time.Now().Add(-demoHour).Truncate(24*time.Hour).Add(demoHour).UTC().AddDate(0, 0, 1-demoNights)
	if len(nights) > 0 {
		first = nights[0].Started
	}
	quiet := e
	quiet.Stderr = nil // the demo tells of each night itself
	for n := len(nights); n < demoNights; n++ {
		c.Agents = []config.Agent{{Name: "desk-agent", Command: agent}}
		if n >= demoBreak {
			c.Agents[0].Env = []string{helpdesk.UpdatedVariable + "=1"}
		}
		night, err := quiet.Nightly(ctx, c, NightlyOptions{At: first.AddDate(0, 0, n), NoAlerts: true})
		if err != nil {
			return nil, err
		}
		nights = append(nights, night)
	}
	return nights, nil
}

func (e Env) storedNights(ctx context.Context) ([]*compare.Night, error) {
	w, err := e.Warehouse()
	if err != nil {
		return nil, err
	}
	reader, err := history.Open(ctx, w)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	ids, err := reader.Select(ctx, "SELECT night_id FROM nights ORDER BY started_at")
	if err != nil {
		return nil, err
	}
	nights := make([]*compare.Night, min(len(ids.Rows), demoNights))
	for i := range nights {
		if nights[i], err = reader.Night(ctx, ids.Rows[i][0].String(), nil); err != nil {
			return nil, err
		}
	}
	return nights, nil
}
