package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
)

func practiceStaffCommand(g *globals) *cobra.Command {
	var (
		seed   uint64
		rate   float64
		asJSON bool
	)
	command := &cobra.Command{
		Use:   "staff URL",
		Short: "Keep the practice CRM busy until stopped",
		Long: "Staff does the everyday chores of `practice traffic` at a steady rate, on whatever contacts are there, as a\n" +
			"live stream for `holdout watch`. It writes nothing unless it first finds the practice CRM's users at URL.",
		Example: "  holdout practice staff http://127.0.0.1:8700 --rate 20",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			calls, err := commands.StaffPractice(c.Context(), args[0], seed, rate)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(g.stdout, map[string]int{"calls": calls})
			}
			_, err = fmt.Fprintln(g.stdout, calls, "calls sent")
			return err
		},
	}
	command.Flags().Float64Var(&rate, "rate", 10, "the `number` of calls a second")
	practiceFlags(command, &seed, &asJSON)
	return command
}
