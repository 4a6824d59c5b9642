package pipelines

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"holdout/internal/runner"
	"holdout/schemas"
)

// RunOptions say who does which duty.
type RunOptions struct {
	// Duty is the path of its file.
	Duty string
	// Agent is the name to store the runs under; by default it comes from the command.
	Agent   string
	Command []string
	// Version is a label for the agent's version, of the user's choosing.
	Version string
	// Env lists more variables for the agent, each as NAME or NAME=VALUE.
	Env    []string
	Trials int
	// Parallel is how many trials run at once; 0 means 1.
	Parallel int
	// Proxy leads the agent's requests for the recorded hosts and SystemHosts to the copy, passes on those
	// for AllowHosts, and refuses all others.
	Proxy                   bool
	SystemHosts, AllowHosts []string
}

// Run seals a duty's key, and for each trial runs the agent on a fresh copy, audits and stores what it did,
// and calls each, for one trial at a time. If ctx ends, the trials in progress are still audited and stored.
func (e Env) Run(ctx context.Context, options RunOptions, each func(*schemas.Run) error) error {
	t, err := runner.Env{Env: e.site()}.Prepare(ctx, runner.Options{
		Duty: options.Duty, Agent: options.Agent, Command: options.Command, Version: options.Version, Env: options.Env,
		Trials: options.Trials, Parallel: options.Parallel, Proxy: options.Proxy, SystemHosts: options.SystemHosts, AllowHosts: options.AllowHosts,
	})
	if err != nil {
		return err
	}
	var finishing sync.Mutex
	// A failure starts no more trials, but lets the others end: stopped, they would be stored as crashed.
	group, going := errgroup.WithContext(ctx)
	group.SetLimit(max(1, options.Parallel))
	for trial := 1; trial <= options.Trials && going.Err() == nil; trial++ {
		group.Go(func() error {
			if going.Err() != nil {
				return going.Err()
			}
			run, err := t.Trial(ctx, trial)
			if run == nil {
				return err
			}
			finishing.Lock()
			defer finishing.Unlock()
			// A result that can't be stored is still worth showing.
			return errors.Join(err, each(run), ctx.Err())
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
