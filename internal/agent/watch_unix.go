//go:build unix

package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// keep is all that the keeper does.
func keep(command []string, lifeline io.Reader, verdict io.Writer) {
	stop, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer cancel()
	if group := watchedEarly(); group > 0 {
		go reap(0, nil)
		stopAll(group)
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, lifeline) // however it ends, Holdout wants no more
		cancel()
	}()
	group, failure, status := watch(stop, command)
	fmt.Fprintln(verdict, int(failure), status)
	if failure == 0 {
		stopAll(group)
	}
}

// watch starts the agent, and waits until it ends or ctx does.
func watch(ctx context.Context, command []string) (group int, failure syscall.Errno, status int) {
	adoptOrphans()
	agent := exec.Command(command[0], command[1:]...)
	agent.Stdin, agent.Stdout, agent.Stderr = os.Stdin, os.Stdout, os.Stderr
	agent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := agent.Start(); err != nil {
		if !errors.As(err, &failure) {
			failure = syscall.ENOENT // it is not on the agent's PATH
		}
		return 0, failure, 0
	}
	exited := make(chan syscall.WaitStatus, 1)
	go reap(agent.Process.Pid, exited)
	select {
	case <-ctx.Done():
		return agent.Process.Pid, 0, stillRunning
	case status := <-exited:
		return agent.Process.Pid, 0, int(status)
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
