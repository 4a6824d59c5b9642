package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/pages"
	"holdout/schemas"
)

func reportCommand(g *globals) *cobra.Command {
	var (
		options pages.FileOptions
		pairs   []string
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "report [FILE]",
		Short: "Write the results as one HTML file, for people who don't read logs",
		Long: "The report shows scores over time, the records that broke, each run beside what its agent claimed, and how\n" +
			"far the copy can be trusted. It needs no other file and no network. FILE is holdout-report.html unless named.",
		Example: "  holdout report\n  holdout report monday.html --compare RUN,RUN",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			for _, pair := range pairs {
				earlier, later, found := strings.Cut(pair, ",")
				if !found {
					return &schemas.InputError{Cause: fmt.Sprintf("--compare %q names one run", pair), Advice: "give two, the earlier first, with a comma between them"}
				}
				options.Compare = append(options.Compare, [2]string{earlier, later})
			}
			if options.Pages < 0 {
				return &schemas.InputError{Cause: "--pages is negative", Advice: "give 0 or more"}
			}
			file := append(args, "holdout-report.html")[0]
			count, err := g.env().Report(c.Context(), file, options)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(g.stdout, struct {
					File  string `json:"file"`
					Pages int    `json:"pages"`
				}{file, count})
			}
			_, err = fmt.Fprintf(g.stdout, "Wrote %d pages to %s. It holds the contents of records.\n", count, safe(file))
			return err
		},
	}
	flags := command.Flags()
	flags.IntVar(&options.Pages, "pages", commands.DefaultReportPages, "how many pages of earlier runs and comparisons to include")
	flags.StringArrayVar(&options.Runs, "run", nil, "include the `run` with this id, however old; may be repeated")
	flags.StringArrayVar(&pairs, "compare", nil, "include a comparison of two `runs`, as EARLIER,LATER; may be repeated")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
