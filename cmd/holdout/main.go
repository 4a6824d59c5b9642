// Holdout rebuilds a business system from its logs, proves the copy, lets an agent work there, and audits it.
package main

import (
	"os"

	"holdout/internal/cli"
)

func main() { os.Exit(execute(cli.Interruptible(), os.Args[1:], os.Stdout, os.Stderr)) }
