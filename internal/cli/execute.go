// Package cli is what the command lines of holdout and holdout-node share: exit codes, version, help and completion.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"holdout/internal/plain"
	"holdout/schemas"
)

// The exit codes besides 0.
const (
	ExitGate    = 1
	ExitInput   = 2
	ExitFailure = 3
)

// ErrGate makes the exit code ExitGate, wrapped or as it is.
var ErrGate = errors.New("a gate failed")

// Interruptible gives a context that the first SIGINT or SIGTERM cancels. A second ends the process.
func Interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

// Execute runs a command line and gives its exit code. The commands must print to the writer that build is given,
// so that a result that could not be written is a failure, whether or not its command noticed.
func Execute(ctx context.Context, args []string, stdout, stderr io.Writer, build func(stdout io.Writer) *cobra.Command) int {
	out := &checkedWriter{to: stdout}
	root := build(out)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(out)
	root.SetErr(stderr)
	root.SetArgs(args)
	started := false
	Walk(root, func(command *cobra.Command) {
		if run := command.RunE; run != nil {
			command.RunE = func(c *cobra.Command, args []string) error {
				started = true
				return run(c, args)
			}
		}
	})
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		if started, err = true, out.failure(); err == nil {
			return 0
		}
	}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	fmt.Fprintf(stderr, "%s: %s\n", root.Name(), plain.Lines(err.Error()))
	if !started { // any error before a command's own work is one of usage
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return ExitInput
	}
	if errors.Is(err, ErrGate) {
		return ExitGate
	}
	if _, bad := errors.AsType[*schemas.InputError](err); bad {
		return ExitInput
	}
	return ExitFailure
}

// Walk visits a command, and then all below it.
func Walk(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, child := range command.Commands() {
		Walk(child, visit)
	}
}

// checkedWriter remembers the first write that failed.
type checkedWriter struct {
	to  io.Writer
	mu  sync.Mutex
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	n, err := w.to.Write(p)
	if w.err == nil {
		w.err = err
	}
	return n, err
}

func (w *checkedWriter) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}
