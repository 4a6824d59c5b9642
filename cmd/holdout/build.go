package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/config"
)

func configFlag(command *cobra.Command) *string {
	return command.Flags().String("config", config.DefaultFile, "the configuration's `file`")
}

type buildSummary struct {
	Passed bool `json:"passed"`
	*commands.Building
	Duties []checkSummary `json:"duties"`
}

func buildCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "build",
		Short: "Build the copy from holdout.yaml, and prove it",
		Long: "Build ingests what is new in the sources, infers the copy, replays the held-out events, and checks every duty.\n" +
			"It exits with 1 if the copy falls short of min_fidelity or a duty is not fit to run.",
		Example: "  holdout build\n  holdout --dir /var/lib/holdout build --config desk/holdout.yaml",
		Args:    cobra.NoArgs,
	}
	file, asJSON := configFlag(command), command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(c *cobra.Command, _ []string) error {
		settings, err := config.Read(*file)
		if err != nil {
			return err
		}
		building, err := g.env().Build(c.Context(), settings)
		if err != nil {
			return err
		}
		s, faults := buildSummary{Building: building, Duties: []checkSummary{}}, []error{}
		for _, duty := range settings.Duties {
			check, err := g.env().Runner().Check(c.Context(), duty)
			if faults = append(faults, err); err == nil {
				s.Duties = append(s.Duties, summariseCheck(check))
			}
		}
		if err = errors.Join(faults...); err == nil {
			err = s.gate()
		}
		s.Passed = err == nil
		return errors.Join(err, printResult(g, *asJSON, &s, func(w io.Writer, s *buildSummary) { s.print(w, g.stderr) }))
	}
	return command
}

func (s *buildSummary) gate() error {
	if s.Problem != "" {
		return fmt.Errorf("%w: %s", errGate, s.Problem)
	}
	for _, duty := range s.Duties {
		if !duty.OK {
			return fmt.Errorf("%w: the duty %q is not fit to run", errGate, duty.Duty)
		}
	}
	return nil
}

func (s *buildSummary) print(w, warnings io.Writer) {
	var files strings.Builder
	for i := range s.Files {
		describeFile(&files, &s.Files[i], &ingestFlags{})
		for _, warning := range s.Files[i].Warnings {
			fmt.Fprintln(warnings, safe(s.Files[i].File+": "+warning))
		}
	}
	fmt.Fprintln(w, files.String())
	printInference(w, s.Inference)
	if fmt.Fprintln(w); s.Fidelity == nil {
		fmt.Fprintln(w, "No event was held out, so the copy is unproven.")
	} else {
		printFidelity(w, s.Fidelity)
		for _, warning := range s.Fidelity.Warnings {
			fmt.Fprintln(warnings, safe(warning))
		}
	}
	for i, duty := range s.Duties {
		if i == 0 {
			fmt.Fprintln(w, "\nDuties (`holdout check FILE` says more)")
		}
		fmt.Fprintf(w, "  %s: %d required, %d problems, %d warnings\n", safe(duty.Duty), duty.Required, len(duty.Problems), len(duty.Warnings))
	}
}
