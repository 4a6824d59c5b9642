package main

import (
	"bytes"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"
)

// daemon is a command that runs until it is stopped.
type daemon struct {
	command *exec.Cmd
	mu      sync.Mutex
	output  bytes.Buffer
	ended   chan struct{}
	err     error
}

func (d *daemon) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.Write(p)
}

func (d *daemon) String() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.output.String()
}

func startDaemon(t testing.TB, command *exec.Cmd) *daemon {
	t.Helper()
	d := &daemon{command: command, ended: make(chan struct{})}
	command.Stdout, command.Stderr, command.WaitDelay = d, d, time.Second
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { d.err = command.Wait(); close(d.ended) }()
	t.Cleanup(d.kill)
	return d
}

func (d *daemon) kill() {
	_ = d.command.Process.Kill() // it may have ended
	<-d.ended
}

// stop demands a clean end on SIGTERM.
func (d *daemon) stop(t testing.TB) {
	t.Helper()
	_ = d.command.Process.Signal(syscall.SIGTERM) // if it has ended, err says how
	if <-d.ended; d.err != nil {
		t.Errorf("%v: %v\n%s", d.command.Args, d.err, d)
	}
}

func (d *daemon) await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		select {
		case <-d.ended:
			t.Fatalf("%v ended before %s: %v\n%s", d.command.Args, what, d.err, d)
		default:
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s\n%s", what, d)
		}
	}
}

func (d *daemon) awaitOutput(t testing.TB, pattern string) []string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	d.await(t, pattern, func() bool { return wanted.MatchString(d.String()) })
	return wanted.FindStringSubmatch(d.String())
}

func pageAt(url string) string {
	answer, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	return answer.Status + "\n" + string(body)
}
