package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

func probeExplainCommand(g *globals) *cobra.Command {
	var (
		history time.Duration
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "explain [PROBE...]",
		Short: "Say why probes have failed, from the stored results",
		Long: "Explain sends nothing. It tests whether failures go with an origin, a kind of network, a time or a dependency,\n" +
			"and says so if they are random, or too few to tell.",
		Example: "  holdout probe explain fare --history 168h",
		RunE: func(c *cobra.Command, args []string) error {
			all, err := g.env().ExplainProbes(c.Context(), args, history)
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(g.stdout, all)
			}
			for _, each := range all {
				fmt.Fprintln(g.stdout, safe(each.Probe))
				for _, finding := range each.Findings {
					_, err = fmt.Fprintf(g.stdout, "  %s%s\n", map[bool]string{true: "Earlier: "}[finding.Past], safe(finding.Text))
				}
			}
			return err
		},
	}
	historyFlag(command, &history)
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
