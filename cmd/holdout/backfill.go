package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/plain"
	"holdout/internal/site"
)

func backfillCommand(g *globals) *cobra.Command {
	var (
		options commands.BackfillOptions
		reading ingestFlags
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "backfill [FILE...]",
		Short: "Turn a long history into tables and the fidelity of each day",
		Long: "Backfill adds the files or the topic to the log, builds the tables in bounded memory, and replays every day.\n" +
			"It learns a model only if there is none. Run it again to resume, or to take in what is new;\n" +
			"run it several times at once, on one workspace, to share the work.",
		Example: "  holdout backfill history/*.csv.gz --entity ticket\n" +
			"  holdout --kafka localhost:9092 backfill --topic tickets --from 2025-01-01 --to 2026-01-01\n" +
			"  holdout sql \"select day, learned, fidelity from days order by day\"",
		RunE: func(c *cobra.Command, files []string) error {
			if err := reading.complete(c); err != nil {
				return err
			}
			options.Files, options.Read = files, reading.options
			options.Relearn = options.Relearn || c.Flags().Changed("hold-out") || options.Infer.Overrides != ""
			result, err := g.env().Backfill(c.Context(), options)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(g.stdout, result)
			}
			if len(files) > 0 {
				err = printIngest(g, result.Files, &reading)
			}
			if result.Topic != nil {
				err = errors.Join(err, printFollow(g.stdout, result.Topic))
			}
			return errors.Join(err, printBackfill(g.stdout, result))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Topic, "topic", "", "take in this `topic` of raw messages first, from the brokers of --kafka")
	flags.StringVar(&options.From, "from", "", "start the topic at this `place`: a time, an offset, or offsets such as 0:100,1:250")
	flags.StringVar(&options.To, "to", "", "stop before this `place` (default: the present end)")
	flags.BoolVar(&options.Relearn, "relearn", false, "learn a new model, as infer would, though there is one")
	flags.Float64Var(&options.Infer.HoldOut, "hold-out", 0.25, "the `share` of changes and calls, the latest, not to learn from; implies --relearn")
	flags.StringVar(&options.Infer.Overrides, "overrides", "", "a YAML `file` to lay over the inferred model; implies --relearn")
	flags.BoolVar(&options.TablesOnly, "tables-only", false, "don't replay the days, which takes most of the time")
	flags.IntVar(&options.Checkpoint, "checkpoint", site.SegmentEvents, "store progress after this many `events` of a partition, or sooner")
	reading.bind(command)
	flags.BoolVar(&asJSON, "json", false, "print JSON, with every day")
	return command
}

func printBackfill(w io.Writer, result *commands.Backfill) error {
	fmt.Fprintf(w, "%d events, from %s to %s.\n", result.Events, result.Start.Format(time.RFC3339), result.End.Format(time.RFC3339))
	for _, entity := range result.Entities {
		fmt.Fprintf(w, "%s: %d records in %d versions\n", safe(entity.Name), entity.Records, entity.Versions)
	}
	if err := printMonths(w, result.Days); err != nil {
		return err
	}
	if held := result.HeldOut; held.Total > 0 {
		fmt.Fprintf(w, "\nOf %d updates and calls that the model has not seen, %d matched (%s); %d gave it something to predict.\n",
			held.Total, held.Matched, plain.Percent(held.Matched, held.Total), held.Tested)
	}
	for _, warning := range result.Warnings {
		fmt.Fprintln(w, safe(warning))
	}
	did := "left the tables as they were"
	if result.Work.Inferred {
		did = "built the tables, learned the model"
	} else if result.Work.Built {
		did = "built the tables, kept the model"
	}
	fmt.Fprintf(w, "This worker read %d events, %s, and replayed %d.\n", result.Work.Read, did, result.Work.Checked)
	if len(result.Days) > 0 {
		fmt.Fprintln(w, `For each day: holdout sql "from days order by day"`)
	}
	return nil
}

// printMonths sums the days of each month, and keeps those that the model learned from apart.
func printMonths(w io.Writer, days []commands.BackfillDay) error {
	if len(days) == 0 {
		return nil
	}
	const month = len("2006-01")
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "\nDays\tEvents\tMatched\tWorst day\tThe model")
	for len(days) > 0 {
		n, sum, worst := 1, days[0].Tally, days[0]
		for ; n < len(days) && days[n].Day[:month] == days[0].Day[:month] && days[n].Learned == days[0].Learned; n++ {
			if sum.Add(days[n].Tally); days[n].Rate() < worst.Rate() {
				worst = days[n]
			}
		}
		seen, lowest := "has not seen them", "-"
		if days[0].Learned {
			seen = "learned from them"
		}
		if worst.Matched < worst.Total {
			lowest = worst.Day + " " + plain.Percent(worst.Matched, worst.Total)
		}
		fmt.Fprintf(out, "%s to %s\t%d\t%s\t%s\t%s\n", days[0].Day, days[n-1].Day, sum.Total, plain.Percent(sum.Matched, sum.Total), lowest, seen)
		days = days[n:]
	}
	return out.Flush()
}
