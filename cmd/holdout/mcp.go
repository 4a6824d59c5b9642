package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"
)

func mcpCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp [URL]",
		Short: "Offer a served copy's MCP tools on stdin and stdout",
		Long: "MCP is for clients that start their servers as commands. It passes each call on to URL, by default MCP_URL,\n" +
			"with the token in API_TOKEN if that is set. In a run, MCP_COMMAND names a program that does this with no settings.",
		Example: "  holdout mcp http://127.0.0.1:8082/mcp",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			return g.env().Runner().BridgeMCP(c.Context(), cmp.Or(args...), os.Stdin, g.stdout)
		},
	}
}
