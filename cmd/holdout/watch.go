package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/settings"
)

func watchCommand(g *globals) *cobra.Command {
	var (
		options = commands.WatchOptions{Window: time.Hour, Lateness: time.Minute}
		from    string
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "watch",
		Short: "Check each new event against the copy, and alert when fidelity falls",
		Long: "Watch follows the log, which ingest, record and follow write. It checks each event that the model did not\n" +
			"learn from before applying it, stores fidelity by window, and alerts when that falls below what\n" +
			"`holdout replay` proved. Stop it with Ctrl-C or SIGTERM; it goes on where it left off.",
		Example: "  holdout watch --window 15m --slack SLACK_URL\n  holdout watch --window 1d --once",
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Var((*lengthFlag)(&options.Window), "window", "the `length` of a window of event time, such as 30s, 15m or 1d")
	flags.Var((*lengthFlag)(&options.Lateness), "lateness", "the `length` of time by which events may be out of order")
	flags.Float64Var(&options.Tolerance, "tolerance", 0.01, "the `share` of failures, beyond the proof's, that raises no alert")
	flags.StringVar(&from, "from", "", "count no event from before this `time`")
	flags.BoolVar(&options.Once, "once", false, "check what the log holds and end, with 1 if an alert is open")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:8710", "the `address` of /metrics and /healthz; empty for none, as is the default with --once")
	hooks := webhookFlags(command)
	flags.BoolVar(&asJSON, "json", false, "print a line of JSON for each window and alert, and the summary")
	command.RunE = func(c *cobra.Command, _ []string) (err error) {
		if options.Hooks, err = hooks(); err != nil {
			return err
		}
		if options.From, err = timeFlag("--from", from); err != nil {
			return err
		}
		if options.Once && !flags.Changed("listen") {
			options.Listen = ""
		}
		out := watchPrinter{g.stdout, asJSON}
		options.OnWindow, options.OnNotice = out.window, out.notice
		summary, err := g.env().Watch(c.Context(), options)
		if summary == nil {
			return err
		}
		if err = errors.Join(err, out.summary(summary)); err == nil && options.Once && len(summary.Open) > 0 {
			err = fmt.Errorf("%w: fidelity is below what was proven", errGate)
		}
		return err
	}
	return command
}

// lengthFlag is a duration that may also be given in days.
type lengthFlag time.Duration

func (f *lengthFlag) Type() string   { return "length" }
func (f *lengthFlag) String() string { return time.Duration(*f).String() }

func (f *lengthFlag) Set(text string) error {
	length, ok := settings.ParseLength(text)
	if !ok {
		return errors.New("write it like 30s, 15m, 6h or 1d")
	}
	*f = lengthFlag(length)
	return nil
}
