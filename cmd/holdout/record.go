package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
)

func recordCommand(g *globals) *cobra.Command {
	var options commands.RecordOptions
	var asJSON bool
	command := &cobra.Command{
		Use:   "record --to URL",
		Short: "Stand in front of a real system and write its traffic to the log",
		Long: "Record is a reverse proxy. Point clients at it: each call is passed on unchanged, and written to the\n" +
			"log with its credentials hashed. Stop it with Ctrl-C or SIGTERM.",
		Example: "  holdout record --to http://127.0.0.1:3000\n" +
			"  holdout record --to https://desk.example.com --host desk.example.com --read-only",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.Ready = func(url string) {
				_, _ = fmt.Fprintf(g.stderr, "Recording on %s, in front of %s\n", url, safe(options.To))
			}
			report, err := g.env().Record(command.Context(), options)
			if report == nil {
				return err
			}
			if asJSON {
				return errors.Join(err, printJSON(g.stdout, report))
			}
			return errors.Join(err, printRecord(g, report))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.To, "to", "", "the real system's `URL`: scheme, host and port")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:8700", "the `address` that clients call")
	flags.StringVar(&options.Host, "host", "", "the Host header to send (default: the client's own `name` for the recorder)")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "answer writes with 403, and list them in blocked.jsonl in the workspace")
	flags.BoolVar(&asJSON, "json", false, "print the closing counts as JSON")
	_ = command.MarkFlagRequired("to") // the flag exists
	return command
}

func printRecord(g *globals, report *commands.RecordReport) error {
	text := fmt.Sprintf("%d recorded\n", report.Recorded)
	if report.Blocked > 0 {
		text += fmt.Sprintf("%d blocked\n", report.Blocked)
	}
	if len(report.Skipped) > 0 {
		text += "skipped: " + tally(report.Skipped) + "\n"
	}
	if len(report.Dropped) > 0 {
		text += "dropped: " + tally(report.Dropped) + "\n"
	}
	_, err := fmt.Fprint(g.stdout, text)
	return err
}
