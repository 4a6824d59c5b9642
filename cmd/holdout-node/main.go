// Holdout-node is `holdout node` alone. It needs no cgo, so it builds for Linux, macOS and Windows from any of them.
package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"holdout/internal/cli"
	"holdout/internal/fleet/nodecmd"
)

func main() {
	os.Exit(cli.Execute(cli.Interruptible(), os.Args[1:], os.Stdout, os.Stderr, rootCommand))
}

func rootCommand(io.Writer) *cobra.Command {
	root := nodecmd.Command("holdout-node")
	cli.AddStandard(root, map[string]int{})
	cli.CompleteFlags(root, nil)
	return root
}
