package main

import (
	"cmp"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/compare"
	"holdout/internal/history"
	"holdout/schemas"
)

const defaultPinnedFile = "holdout.baseline.json"

func baselineCommand(g *globals) *cobra.Command {
	var (
		asJSON bool
		filter history.SetFilter
	)
	show := func(baselines []history.Baseline, err error) error {
		if err != nil {
			return err
		}
		return printBaselines(g, baselines, asJSON)
	}
	command := &cobra.Command{
		Use:     "baseline",
		Short:   "List, accept and pin the baselines that nights are held against",
		Example: "  holdout baseline\n  holdout baseline accept --duty close-resolved\n  holdout baseline pin",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return show(g.env().Baselines(c.Context())) },
	}
	command.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	accept := &cobra.Command{
		Use:   "accept [RUN...]",
		Short: "Make the latest trials the baseline",
		Long: "Accept makes a baseline of the latest trials of each agent on each duty, or of those that were run with the given runs.\n" +
			"It accepts nothing if one of them is not complete.",
		Example: "  holdout baseline accept --duty close-resolved --agent closer",
		RunE: func(c *cobra.Command, runs []string) error {
			if len(runs) > 0 && filter.Duty+filter.Agent != "" {
				return &schemas.InputError{Cause: "--duty and --agent choose runs, and runs are given"}
			}
			return show(g.env().Accept(c.Context(), runs, filter))
		},
	}
	accept.Flags().StringVar(&filter.Duty, "duty", "", "accept only for the duty of this `name`")
	accept.Flags().StringVar(&filter.Agent, "agent", "", "accept only for the agent of this `name`")
	command.AddCommand(accept, &cobra.Command{
		Use:     "pin [FILE]",
		Short:   "Write the accepted baselines to a file, to commit for CI",
		Long:    "Pin writes " + defaultPinnedFile + " or FILE. It has scores, hashes and the keys of wrong records, and no field's value.",
		Example: "  holdout baseline pin\n  holdout nightly --baseline " + defaultPinnedFile,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			file := append(args, defaultPinnedFile)[0]
			err := show(g.env().Pin(c.Context(), file))
			if err == nil {
				fmt.Fprintf(g.stderr, "Wrote %s.\n", safe(file))
			}
			return err
		},
	})
	return command
}

type baselineSummary struct {
	Agent    string    `json:"agent"`
	Duty     string    `json:"duty"`
	Version  string    `json:"agent_version,omitempty"`
	Set      string    `json:"set_id"`
	Accepted time.Time `json:"accepted_at"`
	How      string    `json:"how"`
	compare.Summary
}

func printBaselines(g *globals, baselines []history.Baseline, asJSON bool) error {
	all := make([]baselineSummary, len(baselines))
	for i, b := range baselines {
		all[i] = baselineSummary{b.Agent, b.Duty, b.Trials[0].Version, b.Trials[0].Set, b.Accepted, b.How, compare.Summarise(b.Trials)}
	}
	if asJSON {
		return printJSON(g.stdout, all)
	}
	if len(all) == 0 {
		_, err := fmt.Fprintln(g.stdout, "There is no baseline yet. The first `holdout nightly` sets them.")
		return err
	}
	w := tabwriter.NewWriter(g.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "AGENT\tDUTY\tVERSION\tMEAN\tTRIALS\tSINCE\tHOW")
	for _, b := range all {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n",
			safe(b.Agent), safe(b.Duty), safe(cmp.Or(b.Version, "-")), points(b.Mean), b.Trials, b.Accepted.Format(time.RFC3339), b.How)
	}
	return w.Flush()
}
