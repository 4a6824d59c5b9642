package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"holdout/internal/agent"
	"holdout/internal/disguise"
	"holdout/internal/proxy"
	"holdout/schemas"
	"holdout/score"
)

// Options are those of pipelines.RunOptions, and two that only a night sets.
type Options struct {
	Duty, Agent, Version    string
	Command, Env            []string
	Trials, Parallel        int
	Proxy                   bool
	SystemHosts, AllowHosts []string
	// Dir is the agent's working folder, if not ours, and Hidden has more files to keep from it there.
	Dir    string
	Hidden []string
}

// Trials are the runs of one local agent on one duty.
type Trials struct {
	Env
	*setting
	options     Options
	environment *agent.Environment
	folder      *disguise.Folder
	// rules is nil without a proxy.
	rules *proxy.Rules
}

// Prepare checks all that can be checked before an agent starts.
func (e Env) Prepare(ctx context.Context, options Options) (*Trials, error) {
	environment, err := agent.NewEnvironment(options.Env)
	if err := errors.Join(err, agent.Check(options.anchored()), options.check(environment)); err != nil {
		return nil, err
	}
	t := &Trials{Env: Env{e.Shared()}, options: options, environment: environment}
	if t.setting, err = e.setUp(ctx, options.Duty); err != nil {
		return nil, err
	}
	if t.folder, err = e.surveyFolder(ctx, &options, t.key.Files()); err != nil {
		return nil, err
	}
	t.Template.AgentVersion, t.Template.AgentHash, t.Template.Set = options.Version, options.setupHash(), score.NewID(time.Now())
	if options.Proxy {
		t.rules, err = proxy.NewRules(append(append([]string{}, t.model.Origins...), options.SystemHosts...), options.AllowHosts)
	}
	return t, err
}

func (o *Options) check(environment *agent.Environment) error {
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

// AgentName is the program's name, with that of its script or settings if it is given one.
func AgentName(command []string) string {
	name := filepath.Base(command[0])
	for _, arg := range command[1:min(3, len(command))] {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			return name + " " + filepath.Base(arg)
		}
	}
	return name
}

// Trial runs the agent on a fresh copy, and audits and stores it. A run that can't be stored is given along with the error.
func (t *Trials) Trial(ctx context.Context, trial int) (*schemas.Run, error) {
	s := t.stage(cmp.Or(t.options.Agent, AgentName(t.options.Command)), trial)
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
		Command: t.folder.Command(dir), Dir: cmp.Or(dir, t.options.Dir),
		Env: t.environment.For(access), Input: s.instructions, TimeLimit: t.duty.TimeLimit, Stderr: t.Stderr,
	})
	run := s.run
	run.Took = time.Since(run.Started) + t.Ahead
	if stop(); err != nil {
		return nil, err
	}

	redact := t.environment.Redactor(access)
	run.Status, run.Ending, run.Report, run.ReportCut = outcome.Status, outcome.Ending, redact.Replace(outcome.Report), outcome.ReportCut
	for _, arg := range t.options.Command {
		run.Command = append(run.Command, redact.Replace(arg))
	}
	return s.conclude(ctx)
}
