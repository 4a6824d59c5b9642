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

func dutiesCommand(g *globals) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "duties LOG FOLDER",
		Short: "Write a duty for each task or conversation in a log of tool calls",
		Long: "Duties writes one file for each task of the log, with the task's reference calls as its answer key.\n" +
			"In a log without tasks, each conversation is taken to be right, and its own calls are the key.",
		Example: "  holdout duties runs.json duties",
		Args:    cobra.ExactArgs(2),
		RunE: func(c *cobra.Command, args []string) error {
			written, err := g.env().Runner().WriteDuties(c.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			for _, duty := range written {
				if duty.Uncovered != "" {
					fmt.Fprintf(g.stderr, "%s can't be run until overrides cover its calls: %s.\n", safe(duty.File), safe(duty.Uncovered))
				}
			}
			if asJSON {
				return printJSON(g.stdout, written)
			}
			_, err = fmt.Fprintf(g.stdout, "Wrote %d duties to %s.\n", len(written), safe(args[1]))
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
