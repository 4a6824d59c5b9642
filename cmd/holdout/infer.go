package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/plain"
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
			if asJSON {
				return printJSON(g.stdout, result)
			}
			printInference(g.stdout, result)
			return nil
		},
	}
	flags := command.Flags()
	flags.Float64Var(&options.HoldOut, "hold-out", 0.25, "the `share` of changes and calls, the latest, to keep for replay")
	flags.StringVar(&options.Overrides, "overrides", "", "a YAML `file` to lay over the inferred model")
	flags.BoolVar(&options.ClearOverrides, "clear-overrides", false, "forget the overrides that the workspace keeps")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printInference(w io.Writer, result *pipelines.Inference) {
	fmt.Fprintf(w, "Learned from %d changes and calls, up to %s; held out %d.\n", result.Learned, result.Cut.Format(time.RFC3339), result.HeldOut)
	for _, entity := range result.Entities {
		fmt.Fprintf(w, "\n%s: %d records in %d versions, %d fields\n", safe(entity.Name), entity.Records, entity.Versions, entity.Fields)
		heading := ""
		for _, section := range findingSections {
			for _, finding := range result.Findings {
				if finding.Entity != entity.Name || sectionOf(finding) != section {
					continue
				}
				if heading != section {
					heading = section
					fmt.Fprintf(w, "  %s\n", heading)
				}
				fmt.Fprintf(w, "    %s%s\n", safe(finding.Field+" "+finding.Says), evidence(finding.Support))
			}
		}
	}
	printAPI(w, result)
	fmt.Fprintf(w, "\nThe model, with %d operations, is %s.\n", result.Operations, safe(result.Model))
	if result.Overrides != "" {
		fmt.Fprintf(w, "The overrides in %s lie over what is listed here.\n", safe(result.Overrides))
	}
	switch result.Fidelity {
	case "stale":
		fmt.Fprintln(w, "The stored fidelity is stale: it is of an earlier model. Run `holdout replay` again.")
	case "none":
		fmt.Fprintln(w, "The copy is unproven until `holdout replay` has tested it.")
	}
}

// printAPI prints what belongs to no one entity.
func printAPI(w io.Writer, result *pipelines.Inference) {
	if len(result.Callers) > 0 {
		fmt.Fprintf(w, "\nCallers: %s\n", safe(strings.Join(result.Callers, ", ")))
	}
	heading := "\nDoubts about operations\n"
	for _, finding := range result.Findings {
		if finding.Entity == "" {
			fmt.Fprintf(w, "%s  %s%s\n", heading, safe(finding.Field+" "+finding.Says), evidence(finding.Support))
			heading = ""
		}
	}
}

var findingSections = []string{"Set by the system", "Set by the system, by rules too weak or too little proven to count", "Hidden", "New records", "Warnings"}

func sectionOf(finding schemas.Finding) string {
	switch {
	case finding.Kind == schemas.FindingWarning:
		return findingSections[4]
	case finding.Kind == string(schemas.RuleDefault):
		return findingSections[3]
	case finding.Kind == schemas.FindingLeak:
		return findingSections[2]
	case finding.Role == schemas.RoleEstimated:
		return findingSections[1]
	}
	return findingSections[0]
}

func evidence(support *schemas.Support) string {
	switch {
	case support == nil:
		return ""
	case support.Baseline == 0:
		return fmt.Sprintf(" (%s of %d)", plain.Percent(support.Right, support.Of), support.Of)
	}
	return fmt.Sprintf(` (%s of %d; "nothing changes" %s)`, plain.Percent(support.Right, support.Of), support.Of, plain.Percent(support.Baseline, support.Of))
}
