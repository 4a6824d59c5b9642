//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// lab is what every benchmark works with.
type lab struct {
	holdout string // the built binary
	dir     string
	scale   float64
	rounds  int
	soak    time.Duration
}

func (l *lab) open(ctx context.Context) (done func(), err error) {
	done = func() {}
	if l.dir == "" {
		if l.dir, err = os.MkdirTemp("", "holdout-bench-"); err != nil {
			return nil, err
		}
		done = func() { _ = os.RemoveAll(l.dir) }
	}
	if l.dir, err = filepath.Abs(l.dir); err == nil {
		err = os.MkdirAll(l.dir, 0o755)
	}
	if err == nil && l.holdout == "" {
		l.holdout = filepath.Join(l.dir, "holdout")
		note("Building the binary")
		_, err = timed(exec.CommandContext(ctx, "go", "build", "-o", l.holdout, "./cmd/holdout"))
	}
	if err == nil {
		l.holdout, err = filepath.Abs(l.holdout)
	}
	if err != nil {
		done()
		return nil, err
	}
	return done, nil
}

// size scales one of a benchmark's sizes.
func (l *lab) size(n int) int { return max(1, int(float64(n)*l.scale)) }

// fresh gives an empty folder.
func (l *lab) fresh(name string) (string, error) {
	dir := filepath.Join(l.dir, name)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o755)
}

// once makes a file or folder unless an earlier benchmark, or a run with the same --keep, has finished it.
func (l *lab) once(name string, build func(path string) error) (string, error) {
	path := filepath.Join(l.dir, name)
	if _, err := os.Stat(path + ".done"); err == nil {
		return path, nil
	}
	note("Making %s", name)
	if err := os.RemoveAll(path); err != nil {
		return "", err
	}
	if err := build(path); err != nil {
		return "", err
	}
	return path, os.WriteFile(path+".done", nil, 0o644)
}

// command is the binary in a workspace.
func (l *lab) command(ctx context.Context, workspace string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, l.holdout, append([]string{"--dir", workspace}, args...)...)
}

// duckdb is the stock client running a script, and printing CSV without a header.
func duckdb(ctx context.Context, script string) *exec.Cmd {
	command := exec.CommandContext(ctx, "duckdb", "-bail", "-csv", "-noheader")
	command.Stdin = strings.NewReader("SET TimeZone = 'UTC';\n" + script)
	return command
}

// quoted makes a path an SQL string.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// peerFile is a file that bench/run installed.
func peerFile(name string) (string, error) {
	path := filepath.Join(os.Getenv("HOLDOUT_BENCH_TOOLS"), name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed: start the benchmarks with bench/run", name)
	}
	return path, nil
}

// cost is what a finished command took.
type cost struct {
	wall, cpu time.Duration
	peak      int64 // resident bytes, mapped files included
	stdout    []byte
}

// timed runs a command to its end, and keeps its output unless the caller sends that elsewhere.
func timed(command *exec.Cmd) (cost, error) {
	var stdout, stderr bytes.Buffer
	if command.Stdout == nil {
		command.Stdout = &stdout
	}
	command.Stderr = &stderr
	start := time.Now()
	if err := command.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", command, err, stderr.Bytes()[max(0, stderr.Len()-4000):])
	}
	state := command.ProcessState
	return cost{time.Since(start), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss << 10, stdout.Bytes()}, nil
}

func median[T time.Duration | float64 | int64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
