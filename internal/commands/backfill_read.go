package commands

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"holdout/internal/progress"
	"holdout/internal/segments"
	"holdout/internal/site"
)

// backfillPoll is how often a worker looks at what the others have stored.
const backfillPoll = 50 * time.Millisecond

// currentPlan gives the plan as the latest worker to start has extended it.
func (b *backfill) currentPlan(id string) (*segments.Plan, error) {
	plan, err := b.store.Plan()
	if err == nil && (plan == nil || plan.ID != id) {
		return nil, errNewPlan
	}
	return plan, err
}

// readAll does this worker's share of the reading, and returns when all workers' segments reach the plan's end.
func (b *backfill) readAll(ctx context.Context, plan *segments.Plan) error {
	remaining := func() (int64, error) {
		current, err := b.currentPlan(plan.ID)
		if err != nil {
			return 0, err
		}
		return b.store.Remaining(current)
	}
	left, err := remaining()
	if left == 0 {
		return err
	}
	bar := progress.NewLong(b.Stderr, "Reading the log", left)
	defer bar.Done()
	complete := errors.New("all is read")
	group, working := errgroup.WithContext(ctx)
	group.Go(func() error { return b.share(working, plan) })
	group.Go(func() error {
		for pause(working, backfillPoll) == nil {
			now, err := remaining()
			if err != nil {
				return err
			}
			if bar.Add(left - now); now == 0 {
				return complete
			}
			left = now
		}
		return working.Err()
	})
	if err := group.Wait(); !errors.Is(err, complete) {
		return err
	}
	return nil
}

// share reads the partitions that fall to this worker, until ctx ends.
func (b *backfill) share(ctx context.Context, plan *segments.Plan) error {
	reader := &segments.Reader{Store: b.store, Log: b.log, Every: b.options.Checkpoint, Stored: func(events int) { b.read.Add(int64(events)) }}
	slots := semaphore.NewWeighted(int64(min(runtime.GOMAXPROCS(0), site.MaxReaders)))
	once := func(ctx context.Context, partition int, commit func(int64) error) error {
		if err := slots.Acquire(ctx, 1); err != nil {
			return err
		}
		defer slots.Release(1)
		current, err := b.currentPlan(plan.ID)
		if err != nil {
			return err
		}
		return reader.Read(ctx, current, partition, commit)
	}
	work := func(ctx context.Context, partition int, commit func(int64) error) (err error) {
		for err == nil { // a worker that starts later may extend the plan
			if err = once(ctx, partition, commit); err == nil {
				err = pause(ctx, 10*backfillPoll)
			}
		}
		return err
	}
	// The group is named after the plan, so workers that don't share its folder don't wait for each other.
	if b.Kafka != nil {
		return b.ShareLog(ctx, "backfill-"+plan.ID, work)
	}
	lock := flock.New(b.w.Path(site.BackfillDir, "reader.lock"))
	if _, err := lock.TryLockContext(ctx, backfillPoll); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	return work(ctx, 0, nil)
}
