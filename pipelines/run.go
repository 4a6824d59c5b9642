package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"holdout/internal/agent"
	"holdout/internal/front"
	"holdout/schemas"
)

// RunOptions say who does which duty.
type RunOptions struct {
	// Duty is the path of its file.
	Duty string
	// Agent is the name to store the runs under; by default it comes from the command.
	Agent   string
	Command []string
	// Env lists more variables for the agent, each as NAME or NAME=VALUE.
	Env    []string
	Trials int
}

// Run seals a duty's key, and for each trial runs the agent on a fresh copy, audits and stores what it did,
// and calls each. If ctx ends, the trial in progress is still audited and stored.
func (e Env) Run(ctx context.Context, options RunOptions, each func(*schemas.Run) error) error {
	if options.Trials < 1 {
		return &schemas.InputError{Cause: fmt.Sprintf("the number of trials is %d", options.Trials), Advice: "give 1 or more"}
	}
	environment, err := agent.NewEnvironment(options.Env)
	if err := errors.Join(err, agent.Check(options.Command)); err != nil {
		return err
	}
	a, err := e.assign(ctx, options.Duty)
	if err != nil {
		return err
	}
	for trial := 1; trial <= options.Trials; trial++ {
		run, err := e.trial(ctx, a, options, environment, trial)
		if err != nil {
			return err
		}
		// A result that can't be stored is still worth showing.
		if err := errors.Join(a.store(ctx, run), each(run), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// agentName is the program's name, with its script's if it is given one.
func agentName(command []string) string {
	name := filepath.Base(command[0])
	if len(command) > 1 {
		if info, err := os.Stat(command[1]); err == nil && info.Mode().IsRegular() {
			name += " " + filepath.Base(command[1])
		}
	}
	return name
}

func (e Env) trial(ctx context.Context, a *assignment, options RunOptions, environment *agent.Environment, trial int) (*schemas.Run, error) {
	run, duty := a.begin(cmp.Or(options.Agent, agentName(options.Command)), trial), a.duty
	served := front.New(a.model, a.freshCopy(), a.secrets, duty.AsOf, front.Options{Discreet: true})
	server, err := front.Listen(":0", served)
	if err != nil {
		return nil, err
	}
	access := agent.Access{BaseURL: server.URL, Token: served.Mint(a.caller), Now: stamp(duty.AsOf)}
	outcome, err := agent.Run(ctx, &agent.Spec{
		Command: options.Command, Env: environment.For(access), TimeLimit: duty.TimeLimit, Stderr: e.Stderr,
		Input: fmt.Sprintf("The date and time is %s.\n\n%s\n", access.Now, duty.Instructions),
	})
	run.Took = time.Since(run.Started)
	server.Close()
	if err != nil {
		return nil, err
	}

	redact := environment.Redactor(access)
	run.Status, run.Ending, run.Report, run.ReportCut = outcome.Status, outcome.Ending, redact.Replace(outcome.Report), outcome.ReportCut
	for _, arg := range options.Command {
		run.Command = append(run.Command, redact.Replace(arg))
	}
	journal, changes := served.Outcome()
	run.Journal = journal
	return run, a.audit(ctx, run, changes)
}
