//go:build unix

package agent

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"holdout/schemas"
)

func shell(script string, limit time.Duration) *Spec {
	return &Spec{Command: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}, Input: "the duty\n", TimeLimit: limit}
}

func run(ctx context.Context, t *testing.T, spec *Spec) *Outcome {
	t.Helper()
	outcome, err := Run(ctx, spec)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func alive(t *testing.T, pid string) bool {
	t.Helper()
	n, err := strconv.Atoi(pid)
	if err != nil {
		t.Fatal(err)
	}
	return syscall.Kill(n, 0) == nil
}

func TestEveryEndingTakesTheChildrenAlong(t *testing.T) {
	children := `sleep 60 & echo $!; (trap '' TERM; exec sleep 60) & echo $!; `
	if runtime.GOOS == "linux" {
		children += `(setsid sleep 60 & echo $!); ` // a daemon: no parent, and a session of its own
	}
	for name, c := range map[string]struct {
		script string
		status schemas.RunStatus
		ending string
	}{
		"exit":        {"true", schemas.RunComplete, ""},
		"failure":     {"exit 7", schemas.RunCrashed, "exit status 7"},
		"signal":      {"kill -9 $$", schemas.RunCrashed, "signal: killed"},
		"limit":       {"trap 'exit 0' TERM; wait", schemas.RunTimedOut, "stopped at its time limit of 3s"},
		"interrupted": {"wait", schemas.RunCrashed, "interrupted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			spec := shell(children+"echo ready >&2; "+c.script, 3*time.Second)
			if name == "interrupted" {
				spec.Stderr = onWrite(cancel)
			}
			outcome := run(ctx, t, spec)
			if outcome.Status != c.status || outcome.Ending != c.ending {
				t.Errorf("got %s (%s)", outcome.Status, outcome.Ending)
			}
			pids := strings.Fields(outcome.Report)
			if len(pids) < 2 || slices.ContainsFunc(pids, func(pid string) bool { return alive(t, pid) }) {
				t.Errorf("of the children %v, some live on", pids)
			}
		})
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestAgentDoesNotOutliveAKilledHoldout(t *testing.T) {
	const variable = "AGENT_TEST_AS_HOLDOUT"
	if os.Getenv(variable) != "" {
		spec := shell("echo $$ >&2; exec sleep 60", time.Minute)
		spec.Stderr = os.Stdout
		run(t.Context(), t, spec)
		return
	}
	holdout := exec.Command(os.Args[0], "-test.run="+t.Name())
	holdout.Env = append(os.Environ(), variable+"=1")
	out, _ := holdout.StdoutPipe()
	if err := holdout.Start(); err != nil {
		t.Fatal(err)
	}
	line := make([]byte, 32)
	n, _ := out.Read(line)
	_, _ = holdout.Process.Kill(), holdout.Wait()
	for start := time.Now(); alive(t, strings.TrimSpace(string(line[:n]))); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 10*time.Second {
			t.Fatal("the agent lives on")
		}
	}
}

func TestReportIsStdoutAndBounded(t *testing.T) {
	if outcome := run(t.Context(), t, shell("cat; echo noise >&2", time.Minute)); outcome.Report != "the duty\n" || outcome.ReportCut {
		t.Errorf("%+v", outcome)
	}
	spec := shell("head -c 5000000 /dev/zero", time.Minute)
	spec.Input = strings.Repeat("never read ", 100_000)
	if outcome := run(t.Context(), t, spec); len(outcome.Report) != MaxReport || !outcome.ReportCut || outcome.Status != schemas.RunComplete {
		t.Errorf("%s with %d bytes", outcome.Status, len(outcome.Report))
	}
}

func TestRelativeCommandsRunAndBrokenOnesAreInputErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, mode := range map[string]os.FileMode{"good": 0o700, "plain": 0o600} {
		if err := os.WriteFile(name, []byte("#!/bin/sh\necho \"$1\""), mode); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile("headless", []byte("echo"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got := run(t.Context(), t, &Spec{Command: []string{"./good", "$HOME; x"}, TimeLimit: time.Minute}).Report; got != "$HOME; x\n" {
		t.Errorf("got %q", got)
	}
	for _, program := range []string{"./missing", "./plain", "./headless", "good", filepath.Dir(".")} {
		var input *schemas.InputError
		if _, err := Run(t.Context(), &Spec{Command: []string{program}, TimeLimit: time.Minute}); !errors.As(err, &input) {
			t.Errorf("%s: %v", program, err)
		}
	}
}

func TestEnvironmentHoldsOnlyWhatIsListed(t *testing.T) {
	t.Setenv("PRODUCTION_URL", "https://production.example")
	t.Setenv("BASE_URL", "https://production.example")
	t.Setenv("MODEL_KEY", "key-123456789")
	environment, err := NewEnvironment([]string{"MODEL_KEY", "DESK={BASE_URL}/api?x=${NOW}", `OPTIONS={"a":1}`})
	if err != nil {
		t.Fatal(err)
	}
	access := Access{BaseURL: "http://copy", Token: "0123456789abcdef", Now: "noon", MCPURL: "http://tools", MCPCommand: "/mcp"}
	report := run(t.Context(), t, &Spec{Command: []string{"env"}, Env: environment.For(access), TimeLimit: time.Minute}).Report
	got := slices.DeleteFunc(strings.Fields(environment.Redactor(access).Replace(report)), func(line string) bool {
		name, _, _ := strings.Cut(line, "=")
		return slices.Contains(basics, name)
	})
	want := []string{"API_TOKEN=[API_TOKEN]", "BASE_URL=http://copy", "DESK=http://copy/api?x=noon", "MCP_COMMAND=/mcp", "MCP_URL=http://tools", "MODEL_KEY=[MODEL_KEY]", "NOW=noon", `OPTIONS={"a":1}`}
	if !slices.Equal(got, want) || !strings.Contains(report, "MODEL_KEY=key-123456789") || !strings.Contains(report, "PATH=") {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, setting := range []string{"BASE_URL", "API_TOKEN=x", "NEVER_SET_BY_ANYONE", "A B", "=x", "A={BASEURL}"} {
		if _, err := NewEnvironment([]string{setting}); err == nil {
			t.Errorf("%s was accepted", setting)
		}
	}
}
