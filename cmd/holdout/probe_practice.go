package main

import (
	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/probe/fares"
	"holdout/schemas"
)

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
