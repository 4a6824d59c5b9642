package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/schemas"
)

// wholeFileFlags are those of ingest that mean nothing for single messages.
var wholeFileFlags = []string{"at", "full", "partial", "table", "header-line", "encoding", "newest-first", "oldest-first", "rejects"}

func followCommand(g *globals) *cobra.Command {
	var (
		options commands.FollowOptions
		read    ingestFlags
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "follow FILE | --topic TOPIC",
		Short: "Take a growing file or a topic of raw messages into the log",
		Long: "Follow reads JSON rows, HAR entries or Debezium changes, one to a line or a message, and appends their\n" +
			"events to the log. What it can't read goes to the dead letters. Stop it with Ctrl-C or SIGTERM; it goes\n" +
			"on where it left off, and adds nothing twice.",
		Example: "  holdout follow changes.jsonl --entity ticket\n" +
			"  holdout --kafka localhost:9092 follow --topic shop.public.orders\n" +
			"  holdout --kafka localhost:9092 follow --topic api-calls --from 2024-03-01 --to 2024-04-01",
		Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) > 0 {
				options.File = args[0]
			}
			for _, name := range wholeFileFlags {
				if c.Flags().Changed(name) {
					return &schemas.InputError{Cause: "--" + name + " is for whole files", Advice: "leave it out, or use `holdout ingest`"}
				}
			}
			if err := read.complete(c); err != nil {
				return err
			}
			options.Read = read.options
			report, err := g.env().Follow(c.Context(), options)
			switch {
			case report == nil:
				return err
			case asJSON:
				return errors.Join(err, printJSON(g.stdout, report))
			}
			return errors.Join(err, printFollow(g.stdout, report))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Topic, "topic", "", "the `topic` to read, at the brokers of --kafka")
	flags.BoolVar(&options.Once, "once", false, "stop at the present end")
	flags.StringVar(&options.From, "from", "", "start the topic at this `place`: a time, an offset, offsets such as 0:100,1:250, or end")
	flags.StringVar(&options.To, "to", "", "stop before this `place`")
	flags.BoolVar(&options.Again, "again", false, "read from the start, whatever was read before")
	flags.BoolVar(&options.SkipExpired, "skip-expired", false, "go on past offsets that have expired, and count them")
	flags.BoolVar(&options.LocalLog, "local-log", false, "use --kafka only to read the topic, and keep the log in the workspace")
	read.bind(command)
	for _, name := range wholeFileFlags {
		_ = flags.MarkHidden(name) // it exists
	}
	flags.BoolVar(&asJSON, "json", false, "print the closing counts as JSON")
	return command
}

func printFollow(w io.Writer, r *commands.FollowReport) error {
	text := fmt.Sprintf("%s: %d read, %d added, %d already in the log\n", safe(r.Name), r.Messages, r.Added, r.Duplicates)
	if len(r.Skipped) > 0 {
		text += "  skipped: " + tally(r.Skipped) + "\n"
	}
	if r.Unreadable > 0 {
		text += fmt.Sprintf("  unreadable: %d, listed in %s\n", r.Unreadable, safe(r.DeadLetters))
	}
	if r.Expired > 0 {
		text += fmt.Sprintf("  expired: %d offsets\n", r.Expired)
	}
	_, err := fmt.Fprint(w, text)
	return err
}
