package main

import (
	"github.com/spf13/cobra"

	"holdout/pipelines"
	"holdout/schemas"
)

func inferCommand(g *globals) *cobra.Command {
	var (
		options pipelines.InferOptions
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "infer",
		Short: "Build the copy's tables and model from the log",
		Long: "Infer builds tables from all events, and learns the model from all but the last share of them,\n" +
			"which `holdout replay` then tests it on. Overrides are kept until they are replaced or cleared.",
		Example: "  holdout infer\n  holdout infer --hold-out 0 --overrides overrides.yaml",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if options.ClearOverrides && options.Overrides != "" {
				return &schemas.InputError{Cause: "--overrides and --clear-overrides contradict each other", Advice: "give one of them"}
			}
			result, err := g.env().Pipelines().Infer(c.Context(), options)
			if err != nil {
				return err
			}
			return printResult(g, asJSON, result, printInference)
		},
	}
	flags := command.Flags()
	flags.Float64Var(&options.HoldOut, "hold-out", 0.25, "the `share` of changes and calls, the latest, to keep for replay")
	flags.StringVar(&options.Overrides, "overrides", "", "a YAML `file` to lay over the inferred model")
	flags.BoolVar(&options.ClearOverrides, "clear-overrides", false, "forget the overrides that the workspace keeps")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
