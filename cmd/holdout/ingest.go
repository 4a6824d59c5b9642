package main

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"holdout/ingest"
	"holdout/schemas"
)

type ingestFlags struct {
	options                    ingest.Options
	as, actor, at              string
	dayFirst, monthFirst       bool
	newestFirst, oldestFirst   bool
	decimalComma, decimalPoint bool
	partial                    bool
	mapping                    []string
	json                       bool
}

func ingestCommand(g *globals) *cobra.Command {
	var f ingestFlags
	command := &cobra.Command{
		Use:   "ingest FILE...",
		Short: "Add histories, exports and recorded traffic to the log",
		Long: "Ingest reads tables (CSV, xlsx, JSON, Parquet), histories (audit logs, field changes, Debezium, XES, OCEL) and\n" +
			"traffic (HAR, access logs, tool calls), and adds the events that the log lacks. A FILE may be a folder, - for\n" +
			"standard input, or packed with gzip, zstd or zip.\n" +
			"It guesses what isn't given, and prints its guesses. If one file fails, none is added.",
		Example: "  holdout ingest audit.csv.gz --entity ticket --key number --time updated_at --actor updated_by\n" +
			"  holdout ingest --as export --at 2026-01-05T08:00:00Z export/*.jsonl\n" +
			"  holdout ingest --dry-run export.zip\n" +
			"  holdout ingest traffic.har --host api.example.com --pseudonym email --drop phone",
		Args: func(command *cobra.Command, files []string) error {
			if len(f.options.Drop)+len(f.options.Pseudonym) > 0 { // which can be named ahead of any file
				return nil
			}
			return cobra.MinimumNArgs(1)(command, files)
		},
		RunE: func(command *cobra.Command, files []string) error {
			if err := f.complete(command); err != nil {
				return err
			}
			reports, err := g.env().Pipelines().Ingest(command.Context(), files, f.options)
			if err != nil {
				return err
			}
			return printIngest(g, reports, &f)
		},
	}
	f.bind(command)
	command.Flags().BoolVar(&f.options.DryRun, "dry-run", false, "show how the files would be read, and change nothing")
	command.Flags().BoolVar(&f.json, "json", false, "print the result as JSON")
	return command
}

// bind gives a command the flags that say how to read files.
func (f *ingestFlags) bind(command *cobra.Command) {
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	flags.StringVar(&f.as, "as", "", "the `kind` of file: history, export or traffic")
	flags.StringVar(&o.Entity, "entity", "", "the `name` of the records (default: the file's name)")
	flags.StringArrayVar(&o.Key, "key", nil, "the `column` that tells records apart; for several, repeat it or use commas")
	flags.StringVar(&o.Time, "time", "", "the `column` that says when a history's row was written")
	flags.StringVar(&f.actor, "actor", "", "the `column` that says who wrote it; '' for none")
	flags.StringVar(&f.at, "at", "", "the `time` at which an export was taken, or of tool calls that have none")
	flags.BoolVar(&o.Full, "full", false, "the export holds every record, so those it lacks were deleted; needs --at")
	flags.BoolVar(&f.partial, "partial", false, "the export holds some records, and the others stay as they are (the default)")
	flags.StringArrayVar(&o.Tables, "table", nil, "of a file with several tables or sheets, read the one of this `name`; repeat it for more")
	flags.IntVar(&o.HeaderLine, "header-line", 0, "the `line` of CSV, or row of a sheet, that has the column names")
	flags.StringVar(&o.Encoding, "encoding", "", "the `name` of the text's encoding, such as windows-1251")
	flags.StringVar(&o.Zone, "zone", "", "the `zone` of the files' times that name none, such as Europe/Rome (default UTC)")
	flags.BoolVar(&f.dayFirst, "day-first", false, "read 03/04/2016 as 3 April")
	flags.BoolVar(&f.monthFirst, "month-first", false, "read 03/04/2016 as March 4")
	flags.BoolVar(&f.decimalComma, "decimal-comma", false, "read 1.200 as twelve hundred, and 1,200 as 1.2")
	flags.BoolVar(&f.decimalPoint, "decimal-point", false, "read 1,200 as twelve hundred, and 1.200 as 1.2")
	flags.BoolVar(&f.newestFirst, "newest-first", false, "of a history's rows with one time, the upper is the later")
	flags.BoolVar(&f.oldestFirst, "oldest-first", false, "of a history's rows with one time, the upper is the earlier")
	flags.StringArrayVar(&o.Nulls, "null", nil, "a `text` that means null, in place of those guessed; repeat it for more, '' for none")
	flags.StringArrayVar(&o.Text, "text", nil, "a `column` that stays text, whatever it looks like; repeat it for more")
	flags.StringArrayVar(&f.mapping, "map", nil, "as `role=name`, where an access log has a part of the call, or a history of changed fields its field, old or new")
	flags.StringArrayVar(&o.Hosts, "host", nil, "a `host` whose calls are the system's; repeat it for more, * for any text")
	flags.StringSliceVar(&o.Drop, "drop", nil, "never store this `field`, now or later; for several, repeat it or use commas")
	flags.StringSliceVar(&o.Pseudonym, "pseudonym", nil, "store a stable pseudonym for this `field`, now and later")
	flags.StringVar(&o.Rejects, "rejects", "", "write bad rows to this `file` and go on without them")
	command.MarkFlagsMutuallyExclusive("full", "partial")
	command.MarkFlagsMutuallyExclusive("decimal-comma", "decimal-point")
	command.MarkFlagsMutuallyExclusive("day-first", "month-first")
	command.MarkFlagsMutuallyExclusive("newest-first", "oldest-first")
}

// complete fills in the options whose flags must be told from their absence.
func (f *ingestFlags) complete(command *cobra.Command) error {
	f.options.As, f.options.Stdin, f.options.Map = schemas.SourceKind(f.as), command.InOrStdin(), map[string]string{}
	for _, pair := range f.mapping {
		role, name, ok := strings.Cut(pair, "=")
		if !ok {
			return &schemas.InputError{Cause: "--map " + strconv.Quote(pair) + " has no =", Advice: "write it like --map url=request.uri"}
		}
		f.options.Map[role] = name
	}
	if f.decimalComma || f.decimalPoint {
		f.options.DecimalComma = &f.decimalComma
	}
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
