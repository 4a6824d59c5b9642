package main

import (
	"errors"
	"fmt"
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
