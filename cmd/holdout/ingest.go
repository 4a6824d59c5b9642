package main

import (
	"github.com/spf13/cobra"

	"holdout/ingest"
	"holdout/schemas"
)

type ingestFlags struct {
	options                  ingest.Options
	as, actor, at            string
	dayFirst, monthFirst     bool
	newestFirst, oldestFirst bool
	json                     bool
}

func ingestCommand(g *globals) *cobra.Command {
	var f ingestFlags
	command := &cobra.Command{
		Use:   "ingest FILE...",
		Short: "Add histories, exports and recorded traffic to the log",
		Long: "Ingest reads CSV, JSON Lines and HAR files, plain or gzip, and adds the events that the log lacks.\n" +
			"It guesses what isn't given, and prints its guesses. If one file fails, none is added.",
		Example: "  holdout ingest audit.csv.gz --entity ticket --key number --time updated_at --actor updated_by\n" +
			"  holdout ingest --as export --at 2026-01-05T08:00:00Z export/*.jsonl\n" +
			"  holdout ingest traffic.har",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			if err := f.complete(command); err != nil {
				return err
			}
			reports, err := g.env().Ingest(command.Context(), files, f.options)
			if err != nil {
				return err
			}
			return printIngest(g, reports, &f)
		},
	}
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	flags.StringVar(&f.as, "as", "", "the `kind` of file: history, export or traffic")
	flags.StringVar(&o.Entity, "entity", "", "the `name` of the records (default: the file's name)")
	flags.StringArrayVar(&o.Key, "key", nil, "the `column` that tells records apart; for several, repeat it or use commas")
	flags.StringVar(&o.Time, "time", "", "the `column` that says when a history's row was written")
	flags.StringVar(&f.actor, "actor", "", "the `column` that says who wrote it; '' for none")
	flags.StringVar(&f.at, "at", "", "the `time` at which an export was taken")
	flags.StringVar(&o.Zone, "zone", "", "the `zone` of the files' times that name none, such as Europe/Rome (default UTC)")
	flags.BoolVar(&f.dayFirst, "day-first", false, "read 03/04/2016 as 3 April")
	flags.BoolVar(&f.monthFirst, "month-first", false, "read 03/04/2016 as March 4")
	flags.BoolVar(&f.newestFirst, "newest-first", false, "of a history's rows with one time, the upper is the later")
	flags.BoolVar(&f.oldestFirst, "oldest-first", false, "of a history's rows with one time, the upper is the earlier")
	flags.StringArrayVar(&o.Nulls, "null", nil, "a `text` that means null in CSV, in place of those guessed; repeat it for more, '' for none")
	flags.StringArrayVar(&o.Text, "text", nil, "a `column` that stays text, whatever it looks like; repeat it for more")
	flags.StringVar(&o.Rejects, "rejects", "", "write bad rows to this `file` and go on without them")
	flags.BoolVar(&f.json, "json", false, "print the result as JSON")
	command.MarkFlagsMutuallyExclusive("day-first", "month-first")
	command.MarkFlagsMutuallyExclusive("newest-first", "oldest-first")
	return command
}

// complete fills in the options whose flags must be told from their absence.
func (f *ingestFlags) complete(command *cobra.Command) error {
	f.options.As = schemas.SourceKind(f.as)
	if command.Flags().Changed("actor") {
		f.options.Actor = &f.actor
	}
	if f.dayFirst || f.monthFirst {
		f.options.DayFirst = &f.dayFirst
	}
	if f.newestFirst || f.oldestFirst {
		f.options.NewestFirst = &f.newestFirst
	}
	if f.at == "" {
		return nil
	}
	at, err := timeFlag("--at", f.at)
	f.options.At = &at
	return err
}
