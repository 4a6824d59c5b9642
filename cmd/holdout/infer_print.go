package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"holdout/internal/plain"
	"holdout/pipelines"
	"holdout/schemas"
)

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
