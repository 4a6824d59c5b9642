// Package agent runs the command under test, and leaves none of its processes behind.
package agent

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"holdout/schemas"
)

const (
	// MaxReport is how much of an agent's stdout is kept.
	MaxReport = 1 << 20
	// grace is the time between asking an agent's processes to stop and killing them.
	grace = 2 * time.Second
)

// Spec says what to run.
type Spec struct {
	Command []string
	// Dir is the agent's working folder; by default ours.
	Dir string
	// Env is all of the agent's environment.
	Env       []string
	Input     string
	TimeLimit time.Duration
	// Stderr may be nil.
	Stderr io.Writer
}

// Outcome is how an agent ended.
type Outcome struct {
	// Status is complete, crashed or timed out. Ending says more, unless the agent exited with 0.
	Status schemas.RunStatus
	Ending string
	// Report is its stdout, or the start of that if ReportCut.
	Report    string
	ReportCut bool
}

// Check refuses a command that isn't there.
func Check(command []string) error {
	if len(command) == 0 {
		return &schemas.InputError{Cause: "no agent was given", Advice: "put its command after --"}
	}
	_, err := exec.LookPath(command[0])
	var failure *exec.Error
	if errors.As(err, &failure) {
		return notStarted(command[0], failure.Err.Error())
	}
	return err
}

func notStarted(program, cause string) error {
	return &schemas.InputError{
		Cause:  "can't start the agent " + strconv.Quote(program) + ": " + cause,
		Advice: "give a program on PATH, or a path such as ./my-agent to an executable file, which if a script starts with #!",
	}
}

// Run runs an agent until it exits, passes its time limit, or ctx ends. When Run
// returns, the processes that the agent started are gone too. An error means that it never ran.
func Run(ctx context.Context, spec *Spec) (*Outcome, error) {
	if err := errors.Join(ctx.Err(), Check(spec.Command)); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, spec.TimeLimit)
	defer cancel()
	var report capture
	end, err := supervise(limited, spec.Command, func(cmd *exec.Cmd) {
		cmd.Env = append([]string{}, spec.Env...) // nil would inherit everything
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(spec.Input), &report, spec.Stderr
		cmd.Dir, cmd.WaitDelay = spec.Dir, grace
	})
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Status: schemas.RunCrashed, Ending: end.Failure, Report: string(report.kept), ReportCut: report.cut}
	switch {
	case end.NotStarted:
		return nil, notStarted(spec.Command[0], end.Failure)
	case end.Stopped && ctx.Err() != nil:
		outcome.Ending = "interrupted"
	case end.Stopped && limited.Err() != nil:
		outcome.Status, outcome.Ending = schemas.RunTimedOut, "stopped at its time limit of "+spec.TimeLimit.String()
	case end.Stopped:
		outcome.Ending = "stopped by a signal"
	case end.Failure == "":
		outcome.Status = schemas.RunComplete
	}
	return outcome, nil
}

// ending is what became of an agent's process.
type ending struct {
	NotStarted bool
	// Stopped means that it was still running when it was told to stop.
	Stopped bool
	// Failure is empty if it exited with 0.
	Failure string
}

// capture keeps the start of a stream, and takes all of it so that the writer never blocks.
type capture struct {
	kept []byte
	cut  bool
}

func (c *capture) Write(p []byte) (int, error) {
	room := MaxReport - len(c.kept)
	c.kept, c.cut = append(c.kept, p[:min(room, len(p))]...), c.cut || len(p) > room
	return len(p), nil
}
