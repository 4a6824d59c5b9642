package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"holdout/internal/probe/plan"
	"holdout/internal/probe/verdict"
	"holdout/schemas"
)

func probeGateCommand(g *globals) *cobra.Command {
	var (
		f       roundFlags
		bar     verdict.Bar
		comment string
	)
	f.Order.Gate = &plan.Gate{}
	command := &cobra.Command{
		Use:   "gate [FILE] --candidate URL",
		Short: "Compare a candidate endpoint with the base, region by region",
		Long: "Gate asks one target's probes at both URLs from each origin, at least 10 times by default. It exits with 1 unless every\n" +
			"region passes. An origin with no results, or too few, fails its region.",
		Example: "  holdout probe gate --hub https://hub.example.com:8750 --candidate https://pr-12.preview.example.com/ask \\\n    --junit gate.xml --markdown gate.md",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := f.settle(c, args); err != nil {
				return err
			}
			if !(bar.Min >= 0 && bar.Min <= 1 && bar.Margin >= 0 && bar.Margin <= 1) {
				return &schemas.InputError{Cause: "--min and --margin are shares from 0 to 1"}
			}
			record, err := f.run(c.Context(), g)
			if err != nil {
				return err
			}
			gate := record.Gate(bar)
			if err := errors.Join(printProbeGate(g.stdout, gate, f.asJSON), saveIfNamed(f.junit, gate.JUnit), saveIfNamed(comment, gate.Markdown)); err != nil || gate.Passed {
				return err
			}
			return fmt.Errorf("%w: the candidate doesn't pass in every region", errGate)
		},
	}
	f.add(command)
	flags := command.Flags()
	flags.StringVar(&f.Order.Gate.Candidate, "candidate", "", "the candidate's `URL`, in place of the target's")
	flags.StringVar(&f.Order.Gate.Base, "base", "", "the base's `URL` (default the target's own)")
	flags.StringVar(&f.Order.Gate.Target, "target", "", "the `name` of the target, if the file has several")
	flags.Float64Var(&bar.Min, "min", 0.9, "the least `share` of right answers to each probe at each origin")
	flags.Float64Var(&bar.Margin, "margin", 0.1, "how far that `share` may lie below the base's")
	flags.StringVar(&comment, "markdown", "", "write a comment for the pull request to this `file`")
	return command
}

func printProbeGate(out io.Writer, gate *verdict.Gate, asJSON bool) error {
	if asJSON {
		return printJSON(out, gate)
	}
	fmt.Fprintf(out, "Base       %s\nCandidate  %s\n\n", safe(gate.Base), safe(gate.Candidate))
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Region\tProbe\tVerdict\tBase\tCandidate")
	for _, region := range gate.Regions {
		for _, c := range region.Probes {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", safe(region.Name), safe(c.Probe), verdictWords[c.Verdict], c.Base, c.Candidate)
		}
	}
	_ = w.Flush() // the last line meets the same error
	fmt.Fprintln(out)
	for _, region := range gate.Regions {
		fmt.Fprintf(out, "%s: %s\n", safe(region.Name), verdict.Word(region.Passed))
		for _, c := range region.Probes {
			if c.Verdict != verdict.Pass {
				fmt.Fprintf(out, "  %s: %s\n", safe(c.Probe), safe(c.Why))
				printProbeExample(out, "    ", c.Example)
			}
		}
	}
	_, err := fmt.Fprintf(out, "\nGate: %s\n", verdict.Word(gate.Passed))
	return err
}
