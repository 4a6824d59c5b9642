package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

func agentCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "agent SETTINGS.yaml",
		Short: "Be the agent of a run, with a model at an OpenAI-compatible endpoint",
		Long: "Agent reads instructions from stdin, lets a model call the tools at MCP_URL, and prints the model's report.\n" +
			"The file has endpoint and model, and may have api_key_env, system, max_steps and options.",
		Example: "  holdout run duty.yaml --env MODEL_API_KEY -- holdout agent model-a.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			report, err := g.env().Runner().Agent(c.Context(), args[0], c.InOrStdin())
			if report != "" {
				_, unwritten := fmt.Fprintln(g.stdout, safeLines(strings.ReplaceAll(report, "\r\n", "\n")))
				err = errors.Join(err, unwritten)
			}
			return err
		},
	}
}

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
