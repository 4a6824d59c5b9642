package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"holdout/internal/runner"
	"holdout/schemas"
)

// rescoreSummary is a run's line of JSON. The new result's members are at the top, as `run` prints them.
type rescoreSummary struct {
	*runSummary
	Agent   string     `json:"agent"`
	Added   bool       `json:"added"`
	Skipped string     `json:"skipped,omitempty"`
	Before  runSummary `json:"before"`
}

func rescoreCommand(g *globals) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "rescore DUTY.yaml [RUN...]",
		Short: "Audit stored runs again under a corrected key",
		Long: "Rescore audits the journals of the runs stored under the duty's name, or of the given runs, under the key that\n" +
			"the file has now. No agent runs. Each result is stored beside the first, which stays as it is.",
		Example: "  holdout rescore duty.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			var results []runner.Rescoring
			judged := false
			err := g.env().Runner().Rescore(c.Context(), args[0], args[1:], func(r runner.Rescoring) error {
				results, judged = append(results, r), judged || r.New != nil
				if asJSON {
					return printJSON(g.stdout, summariseRescoring(r))
				}
				return nil
			})
			if len(results) > 0 && !asJSON {
				err = errors.Join(err, printRescorings(g.stdout, results))
			}
			if err == nil && !judged {
				return &schemas.InputError{File: args[0], Cause: "no stored run had this duty's copy", Advice: "run the agents again"}
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, a line a run")
	return command
}

func summariseRescoring(r runner.Rescoring) rescoreSummary {
	summary := rescoreSummary{Agent: r.Old.Agent, Added: r.Added, Skipped: r.Skipped, Before: summariseRun(r.Old)}
	if r.New != nil {
		now := summariseRun(r.New)
		summary.runSummary = &now
	}
	return summary
}

func printRescorings(out io.Writer, results []runner.Rescoring) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "RUN\tAGENT\tSCORE\tRAW SCORE\tFIXED\tMISSED\tWORSE\tNEW RESULT")
	for _, r := range results {
		old := &r.Old.Audit
		fmt.Fprintf(w, "%s\t%s\t", r.Old.ID, safe(r.Old.Agent))
		if r.New == nil {
			fmt.Fprintf(w, "%s\t%s\t%d\t%d\t%d\tskipped: %s\n", points(old.Score), points(old.RawScore), old.Fixed, old.Missed, old.Worse, safe(r.Skipped))
			continue
		}
		now, stored := &r.New.Audit, r.New.ID
		if !r.Added {
			stored += " (stored before)"
		}
		fmt.Fprintf(w, "%s → %s\t%s → %s\t%d → %d\t%d → %d\t%d → %d\t%s\n", points(old.Score), points(now.Score),
			points(old.RawScore), points(now.RawScore), old.Fixed, now.Fixed, old.Missed, now.Missed, old.Worse, now.Worse, stored)
	}
	return w.Flush()
}
