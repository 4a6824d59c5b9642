package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func playCommand(g *globals) *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:   "play LOG",
		Short: "Be the agent of a run, by making the calls of a recorded conversation",
		Long: "Play makes a conversation's tool calls at MCP_URL, in order and whatever they answer, and prints the recorded\n" +
			"agent's last message as its report. A duty written by `holdout duties` tells it which conversation to take.",
		Example: "  holdout run duties/task-18.yaml --agent finetuned -- holdout play runs.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			report, err := g.env().Runner().Play(c.Context(), args[0], name, c.InOrStdin())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(g.stdout, safeLines(strings.ReplaceAll(report, "\r\n", "\n")))
			return err
		},
	}
	command.Flags().StringVar(&name, "conversation", "", "the conversation's task, id or `number` from 1")
	return command
}
