package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"holdout/internal/agent"
	"holdout/internal/disguise"
	"holdout/internal/proxy"
	"holdout/schemas"
	"holdout/score"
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

	// dir is the agent's working folder, if not ours, and hidden has more files to keep from it there.
	dir    string
	hidden []string
}

// trials are the runs of one local agent on one duty.
type trials struct {
	Env
	*setting
	options     RunOptions
	environment *agent.Environment
	folder      *disguise.Folder
	// rules is nil without a proxy.
	rules *proxy.Rules
}

// Run seals a duty's key, and for each trial runs the agent on a fresh copy, audits and stores what it did,
// and calls each, for one trial at a time. If ctx ends, the trials in progress are still audited and stored.
func (e Env) Run(ctx context.Context, options RunOptions, each func(*schemas.Run) error) error {
	t, err := e.prepare(ctx, options)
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
			run, err := t.trial(ctx, trial)
			if err != nil {
				return err
			}
			finishing.Lock()
			defer finishing.Unlock()
			// A result that can't be stored is still worth showing.
			return errors.Join(t.store(ctx, run), each(run), ctx.Err())
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// prepare checks all that can be checked before an agent starts.
func (e Env) prepare(ctx context.Context, options RunOptions) (*trials, error) {
	environment, err := agent.NewEnvironment(options.Env)
	if err := errors.Join(err, agent.Check(options.anchored()), options.check(environment)); err != nil {
		return nil, err
	}
	t := &trials{Env: e.shared(), options: options, environment: environment}
	if t.setting, err = e.setUp(ctx, options.Duty); err != nil {
		return nil, err
	}
	if t.folder, err = e.surveyFolder(ctx, &options, t.key.Files()); err != nil {
		return nil, err
	}
	t.template.AgentVersion, t.template.AgentHash, t.template.Set = options.Version, options.setupHash(), score.NewID(time.Now())
	if options.Proxy {
		t.rules, err = proxy.NewRules(append(append([]string{}, t.model.Origins...), options.SystemHosts...), options.AllowHosts)
	}
	return t, err
}

func (o *RunOptions) check(environment *agent.Environment) error {
	switch {
	case o.Trials < 1:
		return &schemas.InputError{Cause: fmt.Sprintf("the number of trials is %d", o.Trials), Advice: "give 1 or more"}
	case o.Parallel < 0:
		return &schemas.InputError{Cause: fmt.Sprintf("--parallel is %d", o.Parallel), Advice: "give 1 or more"}
	case !o.Proxy && len(o.SystemHosts)+len(o.AllowHosts) > 0:
		return &schemas.InputError{Cause: "--system-host and --allow-host are the proxy's, and there is none", Advice: "add --proxy"}
	}
	for _, name := range proxy.Reserved() {
		if o.Proxy && environment != nil && environment.Lists(name) {
			return &schemas.InputError{Cause: "--env " + name + ": with --proxy this variable is the run's, so that the agent can't miss the copy", Advice: "leave it out"}
		}
	}
	return nil
}

// agentName is the program's name, with that of its script or settings if it is given one.
func agentName(command []string) string {
	name := filepath.Base(command[0])
	for _, arg := range command[1:min(3, len(command))] {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			return name + " " + filepath.Base(arg)
		}
	}
	return name
}

func (t *trials) trial(ctx context.Context, trial int) (*schemas.Run, error) {
	s := t.stage(cmp.Or(t.options.Agent, agentName(t.options.Command)), trial)
	dir, err := t.folder.Open()
	if err != nil {
		return nil, err
	}
	defer t.closeFolder(t.folder, dir)
	access, stop, err := t.admit(s)
	if err != nil {
		return nil, err
	}
	outcome, err := agent.Run(ctx, &agent.Spec{
		Command: t.folder.Command(dir), Dir: cmp.Or(dir, t.options.dir),
		Env: t.environment.For(access), Input: s.instructions, TimeLimit: t.duty.TimeLimit, Stderr: t.Stderr,
	})
	run := s.run
	run.Took = time.Since(run.Started) + t.ahead
	if stop(); err != nil {
		return nil, err
	}

	redact := t.environment.Redactor(access)
	run.Status, run.Ending, run.Report, run.ReportCut = outcome.Status, outcome.Ending, redact.Replace(outcome.Report), outcome.ReportCut
	for _, arg := range t.options.Command {
		run.Command = append(run.Command, redact.Replace(arg))
	}
	return run, s.conclude(ctx)
}

// shared gives an Env whose Stderr can be written to from several goroutines. A file can already, and agents inherit it.
func (e Env) shared() Env {
	if _, file := e.Stderr.(*os.File); !file && e.Stderr != nil {
		e.Stderr = &lockedWriter{to: e.Stderr}
	}
	return e
}

type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
