// Holdout rebuilds a business system from its logs, proves the copy, lets an agent work there, and audits it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // the first signal asks for a clean stop; a second ends the process
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
