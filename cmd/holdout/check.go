package main

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"holdout/internal/runner"
	"holdout/schemas"
)

type checkSummary struct {
	Duty         string           `json:"duty"`
	OK           bool             `json:"ok"`
	KeyHash      string           `json:"key_hash"`
	Required     int              `json:"required"`
	IdleScore    float64          `json:"idle_score"`
	PerfectScore float64          `json:"perfect_score"`
	Hidden       []string         `json:"hidden"`
	Problems     []runner.Finding `json:"problems"`
	Warnings     []runner.Finding `json:"warnings"`
}

func summariseCheck(check *runner.DutyCheck) checkSummary {
	return checkSummary{
		check.Duty.Name, len(check.Problems) == 0, check.KeyHash, check.Idle.Required, check.Idle.Score, check.Perfect.Score,
		append([]string{}, check.Hidden...), append([]runner.Finding{}, check.Problems...), append([]runner.Finding{}, check.Warnings...),
	}
}

func checkCommand(g *globals) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "check DUTY.yaml",
		Short: "Test a duty's answer key before any agent does",
		Long: "Check scores an idle agent, and the key applied perfectly through the copy's operations. It reports records that\n" +
			"don't exist, what the operations can't do, and fields that may come from after as_of or give the key away.\n" +
			"A problem makes the exit code 1; a warning is for you to judge. Nothing is stored.",
		Example: "  holdout check duty.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			check, err := g.env().Runner().Check(c.Context(), args[0])
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(g.stdout, summariseCheck(check))
			} else {
				err = printCheck(g.stdout, check)
			}
			if err == nil && len(check.Problems) > 0 {
				return fmt.Errorf("%w: the duty is not fit to run", errGate)
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printCheck(out io.Writer, c *runner.DutyCheck) error {
	w, verdict := bufio.NewWriter(out), "the key is sound"
	if len(c.Problems) > 0 {
		verdict = "the key has problems"
	}
	fmt.Fprintf(w, "%s: %s\n", safe(c.Duty.Name), verdict)
	fmt.Fprintf(w, "  Required  %d, key %.12s\n", c.Idle.Required, c.KeyHash)
	fmt.Fprintf(w, "  Idle      scores %s\n", points(c.Idle.Score))
	fmt.Fprintf(w, "  Perfect   scores %s\n", points(c.Perfect.Score))
	if len(c.Hidden) > 0 {
		fmt.Fprintf(w, "  Hidden    %s\n", safe(strings.Join(c.Hidden, ", ")))
	}
	printFindings(w, "Problems", c.Problems)
	if left := slices.DeleteFunc(slices.Clone(c.Perfect.Items), func(item schemas.Item) bool { return item.Outcome == schemas.OutcomeFixed }); len(left) > 0 {
		fmt.Fprintln(w, "\nThe first records that a perfect agent can't get right")
		printItems(w, left[:min(len(left), 10)])
	}
	printFindings(w, "Warnings", c.Warnings)
	if slices.ContainsFunc(c.Warnings, func(f runner.Finding) bool { return f.Field != "" }) {
		fmt.Fprintln(w, "\nIf nobody could have known a field at as_of, list it under `hide`.")
	}
	return w.Flush()
}

func printFindings(w io.Writer, title string, findings []runner.Finding) {
	if len(findings) > 0 {
		fmt.Fprintf(w, "\n%s\n", title)
	}
	for _, f := range findings {
		says := f.Says
		if f.Field != "" {
			says = f.Entity + "." + f.Field + " " + says
		} else if f.Kind == "unproven" {
			says = f.Entity + ": " + says
		}
		fmt.Fprintf(w, "  %-9s  %s\n", f.Kind, safe(says))
	}
}
