// Holdout-node is `holdout node` alone. It needs no cgo, so it builds for Linux, macOS and Windows from any of them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"holdout/internal/fleet/nodecmd"
	"holdout/internal/plain"
	"holdout/schemas"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal asks for a clean stop; a second ends the process
	command := nodecmd.Command("holdout-node")
	command.SilenceErrors, command.SilenceUsage = true, true
	started := false
	command.PreRun = func(*cobra.Command, []string) { started = true }
	err := command.ExecuteContext(ctx)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "holdout-node:", plain.Lines(err.Error()))
	if _, bad := errors.AsType[*schemas.InputError](err); bad || !started {
		os.Exit(2)
	}
	os.Exit(3)
}
