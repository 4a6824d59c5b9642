//go:build unix

package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// An agent runs under a keeper: this program again, under another name. The keeper adopts the agent's
// orphans, and stops them all when its lifeline closes, as that does even if Holdout is killed outright.
const (
	keeperName = "holdout-keeper"
	lifelineFD = 3
	// The verdict is two numbers: the errno of starting the agent, and its wait status or stillRunning.
	verdictFD    = 4
	stillRunning = -1
)

func init() {
	if len(os.Args) > 1 && os.Args[0] == keeperName {
		syscall.CloseOnExec(lifelineFD)
		syscall.CloseOnExec(verdictFD)
		keep(os.Args[1:], os.NewFile(lifelineFD, "lifeline"), os.NewFile(verdictFD, "verdict"))
		os.Exit(0)
	}
}

func supervise(ctx context.Context, command []string, configure func(*exec.Cmd)) (ending, error) {
	self, err := os.Executable()
	if err != nil {
		return ending{}, err
	}
	lifelineOut, lifeline, err := os.Pipe()
	if err != nil {
		return ending{}, err
	}
	defer lifeline.Close()
	defer lifelineOut.Close()
	verdict, verdictIn, err := os.Pipe()
	if err != nil {
		return ending{}, err
	}
	defer verdict.Close()

	keeper := exec.CommandContext(ctx, self)
	configure(keeper)
	keeper.Args = append([]string{keeperName}, command...)
	keeper.ExtraFiles = []*os.File{lifelineOut, verdictIn}
	keeper.Cancel = lifeline.Close
	keeper.WaitDelay += 2 * grace // the keeper needs its own time first
	// A session of its own: Ctrl-C reaches only Holdout, and the terminal can't suspend the agent.
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = keeper.Start()
	_ = verdictIn.Close() // the keeper has its own, and nothing was written to this
	if errors.Is(err, context.DeadlineExceeded) {
		return ending{Stopped: true}, nil
	}
	if err != nil {
		return ending{}, fmt.Errorf("start the agent's keeper: %w", err)
	}
	lost := keeper.Wait()
	var failure, status int
	if _, err := fmt.Fscan(verdict, &failure, &status); err == nil {
		return endingOf(syscall.Errno(failure), status), nil
	}
	return ending{Stopped: ctx.Err() != nil, Failure: fmt.Sprint("its keeper ended early: ", lost)}, nil
}

func endingOf(failure syscall.Errno, status int) ending {
	switch end := syscall.WaitStatus(status); {
	case failure != 0:
		return ending{NotStarted: true, Failure: failure.Error()}
	case status == stillRunning:
		return ending{Stopped: true}
	case end.Signaled():
		return ending{Failure: "signal: " + end.Signal().String()}
	case end.ExitStatus() != 0:
		return ending{Failure: fmt.Sprint("exit status ", end.ExitStatus())}
	}
	return ending{}
}
