package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"holdout/internal/fleet"
	"holdout/internal/probe/plan"
	"holdout/internal/probe/verdict"
)

// Order has a hub run a round, and waits for its record, also while the hub restarts.
func Order(ctx context.Context, client *fleet.Client, order plan.Order, notef func(string, ...any)) (*verdict.Record, error) {
	const grace = 10 * time.Minute
	var started fleet.Progress
	if err := fleet.Call(ctx, client, fleet.RouteRounds, &order, &started); err != nil {
		return nil, cmp.Or(fleet.Final(err), fmt.Errorf("start a round: %w", err))
	}
	notef("Round %s: %d tasks for the fleet", started.Round, started.Tasks)
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(started.Deadline), 0)+grace)
	defer cancel()
	for done := 0; ; {
		var s state
		err := fleet.Retry(ctx, func() error { return fleet.Get(ctx, client, fleet.RouteRounds+"/"+started.Round, &s) },
			func(err error) { notef("Waiting for the hub: %q", err.Error()) })
		switch {
		case err != nil:
			return nil, fmt.Errorf("wait for round %s: %w", started.Round, err)
		case s.Record != nil && s.Record.Round != nil:
			return s.Record, nil
		case s.Progress == nil:
			return nil, errors.New("the hub says nothing of the round")
		case s.Progress.Done > done:
			done = s.Progress.Done
			notef("%d of %d results", done, started.Tasks)
		}
	}
}
