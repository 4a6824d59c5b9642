package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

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
