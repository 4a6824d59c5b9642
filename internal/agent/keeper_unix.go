//go:build unix

package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// An agent runs under a keeper: this program again, under another name. The keeper adopts the agent's
// orphans, and stops them all when its lifeline closes, as that does even if Holdout is killed outright.
const (
	keeperName = "holdout-keeper"
	lifelineFD = 3
	verdictFD  = 4
)

func init() {
	if len(os.Args) > 1 && os.Args[0] == keeperName {
		syscall.CloseOnExec(lifelineFD)
		syscall.CloseOnExec(verdictFD)
		end := keep(os.Args[1:], os.NewFile(lifelineFD, "lifeline"))
		_ = json.NewEncoder(os.NewFile(verdictFD, "verdict")).Encode(end) // fails only if nobody is left to tell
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
	var end ending
	if json.NewDecoder(verdict).Decode(&end) != nil {
		end = ending{Stopped: ctx.Err() != nil, Failure: fmt.Sprint("its keeper ended early: ", lost)}
	}
	return end, nil
}

// keep is all that the keeper does.
func keep(command []string, lifeline io.Reader) ending {
	stop, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, lifeline) // however it ends, Holdout wants no more
		cancel()
	}()
	adoptOrphans()
	agent := exec.Command(command[0], command[1:]...)
	agent.Stdin, agent.Stdout, agent.Stderr = os.Stdin, os.Stdout, os.Stderr
	agent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := agent.Start(); err != nil {
		return ending{NotStarted: true, Failure: err.Error()}
	}
	exited := make(chan syscall.WaitStatus, 1)
	go reap(agent.Process.Pid, exited)
	defer stopAll(agent.Process.Pid)
	select {
	case <-stop.Done():
		return ending{Stopped: true}
	case status := <-exited:
		switch {
		case status.Signaled():
			return ending{Failure: "signal: " + status.Signal().String()}
		case status.ExitStatus() != 0:
			return ending{Failure: fmt.Sprint("exit status ", status.ExitStatus())}
		}
		return ending{}
	}
}

// reap waits for every child, own or adopted, until there is none.
func reap(agent int, exited chan<- syscall.WaitStatus) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if pid == agent {
			exited <- status
			agent = 0
		}
	}
}

// stopAll asks the agent's processes to stop, and kills those that haven't when the grace is over.
func stopAll(group int) {
	start := time.Now()
	for alive := signalAll(group, syscall.SIGTERM); alive && time.Since(start) < 2*grace; {
		time.Sleep(10 * time.Millisecond)
		next := syscall.Signal(0) // only asks whether they are there
		if time.Since(start) > grace {
			next = syscall.SIGKILL
		}
		alive = signalAll(group, next)
	}
}
