package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"holdout/schemas"
)

func replayCommand(g *globals) *cobra.Command {
	var (
		least  float64
		asJSON bool
	)
	command := &cobra.Command{
		Use:   "replay [FILE...]",
		Short: "Test the copy on events that it never saw",
		Long: "Replay tests the copy on the log's held-out events, or on those of the files, and stores the report.\n" +
			"Events that the model learned from are never counted, and the files are not added to the log.",
		Example: "  holdout replay\n  holdout replay heldout.har.gz --min 0.98",
		RunE: func(c *cobra.Command, files []string) error {
			if !(least >= 0 && least <= 1) {
				return &schemas.InputError{Cause: fmt.Sprintf("--min is %v", least), Advice: "give a share from 0 to 1, such as 0.98"}
			}
			report, err := g.env().Pipelines().Replay(c.Context(), files)
			if err != nil {
				return err
			}
			err = printResult(g, asJSON, report, printFidelity)
			for _, warning := range report.Warnings {
				fmt.Fprintln(g.stderr, safe(warning))
			}
			if err == nil && report.Rate() < least {
				err = fmt.Errorf("%w: %d of %d matched, which is below --min %v", errGate, report.Matched, report.Total, least)
			}
			return err
		},
	}
	command.Flags().Float64Var(&least, "min", 0, "exit with 1 unless this `share` of all events matches")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
