package main

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"holdout/internal/plain"
	"holdout/schemas"
)

func finishCommand(g *globals) *cobra.Command {
	var (
		file   string
		asJSON bool
	)
	command := &cobra.Command{
		Use:     "finish [RUN] --report FILE",
		Short:   "End a hosted run with the agent's report",
		Long:    "Finish hands the report to a run that `holdout host` keeps open, by default the only one. That command prints the audit.",
		Example: "  holdout finish --report report.txt",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			report, err := readReportFile(file, c.InOrStdin())
			if err != nil {
				return err
			}
			finished, err := g.env().Runner().Finish(c.Context(), cmp.Or(args...), report)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(g.stdout, finished)
			}
			_, err = fmt.Fprintf(g.stdout, "Run %s is stored: %s, score %s\n", finished.RunID, finished.Status, points(finished.Score))
			return err
		},
	}
	command.Flags().StringVar(&file, "report", "", "the `file` with the agent's report, or - for stdin")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func readReportFile(file string, stdin io.Reader) ([]byte, error) {
	switch file {
	case "":
		return nil, &schemas.InputError{Cause: "no report was given", Advice: "name its file with --report; an empty file will do if the agent wrote none"}
	case "-":
		return io.ReadAll(stdin)
	}
	report, err := os.ReadFile(file)
	if err != nil {
		return nil, &schemas.InputError{File: file, Cause: "the report can't be read: " + plain.Cause(err)}
	}
	return report, nil
}
