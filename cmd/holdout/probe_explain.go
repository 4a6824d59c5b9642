package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/probe/fares"
	"holdout/schemas"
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

func probePracticeCommand(g *globals) *cobra.Command {
	var (
		faults  fares.Faults
		address string
		seed    uint64
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "practice",
		Short: "Serve an invented airline's agent, to try probes on",
		Long: "The agent has no model in it. It answers at /ask, /v1/chat/completions and /mcp, and depends on /prices.\n" +
			`PUT /faults with {"wrong_from": [...], "wrong_share": 0.2, "prices_down": true} changes its faults while it runs.`,
		Example: "  holdout probe practice --wrong-from 127.0.0.3",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if !(faults.WrongShare >= 0 && faults.WrongShare <= 1) {
				return &schemas.InputError{Cause: "--wrong-share is a share from 0 to 1"}
			}
			return commands.ServeFares(c.Context(), address, faults, seed, announce(g, "the practice agent", asJSON))
		},
	}
	flags := command.Flags()
	flags.StringVar(&address, "listen", "127.0.0.1:8760", "the `address` to serve on; port 0 picks a free one")
	flags.StringSliceVar(&faults.WrongFrom, "wrong-from", nil, "give clients at these `addresses` a wrong fare")
	flags.Float64Var(&faults.WrongShare, "wrong-share", 0, "give this `share` of all fares wrong, at random")
	flags.BoolVar(&faults.PricesDown, "prices-down", false, "have /prices fail, and the agent invent a fare")
	flags.Uint64Var(&seed, "seed", 1, "the `number` that chance starts from")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// announce prints where a server is, once it is ready.
func announce(g *globals, what string, asJSON bool) func(url string) error {
	return func(url string) error {
		if asJSON {
			return printJSON(g.stdout, map[string]string{"url": url})
		}
		_, err := fmt.Fprintf(g.stdout, "Serving %s at %s\n", what, url)
		return err
	}
}
