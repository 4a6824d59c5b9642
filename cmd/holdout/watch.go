package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/drift"
	"holdout/internal/plain"
	"holdout/internal/watch"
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
	if number, isDays := strings.CutSuffix(text, "d"); isDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			text = strconv.FormatUint(24*days, 10) + "h"
		}
	}
	length, err := time.ParseDuration(text)
	if err != nil {
		return errors.New("write it like 30s, 15m, 6h or 1d")
	}
	*f = lengthFlag(length)
	return nil
}

// watchPrinter leaves errors to the summary: a closed stdout must not stop windows from being stored.
type watchPrinter struct {
	w      io.Writer
	asJSON bool
}

type watchLine struct {
	Window  *watch.Window  `json:"window,omitempty"`
	Alert   *watch.Notice  `json:"alert,omitempty"`
	Summary *watch.Summary `json:"summary,omitempty"`
}

func (p watchPrinter) window(w *watch.Window) {
	if p.asJSON {
		_ = printJSON(p.w, watchLine{Window: w})
		return
	}
	parts := []string{matchedOf(w.Matched, w.Total)}
	created, unchecked, wrong := drift.Operation{}, 0, map[string]int{}
	for _, op := range w.Operations {
		if unchecked += op.Unchecked; op.Kind == drift.Creation {
			created.Add(op.Tally)
		}
		for field, n := range op.Wrong {
			wrong[field] += n
		}
	}
	if w.Covered < w.Total {
		parts = append(parts, fmt.Sprint(w.Total-w.Covered, " uncovered"))
	}
	if created.Total > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d creations", created.Matched, created.Total))
	}
	if unchecked > 0 {
		parts = append(parts, fmt.Sprint(unchecked, " unchecked"))
	}
	maps.DeleteFunc(wrong, func(_ string, n int) bool { return n == 0 })
	if fields := slices.Sorted(maps.Keys(wrong)); len(fields) > 0 {
		slices.SortStableFunc(fields, func(a, b string) int { return wrong[b] - wrong[a] })
		parts = append(parts, fmt.Sprintf("most often wrong: %s (%d)", safe(fields[0]), wrong[fields[0]]))
	}
	if w.Addition {
		parts[0] = "late, " + parts[0]
	}
	fmt.Fprintf(p.w, "%s  %s\n", w.Start.Format(time.RFC3339), strings.Join(parts, "; "))
}

func matchedOf(matched, total int) string {
	if total == 0 {
		return "no updates or calls"
	}
	return fmt.Sprintf("%d of %d matched (%s)", matched, total, plain.Percent(matched, total))
}

func (p watchPrinter) notice(n watch.Notice) {
	if p.asJSON {
		_ = printJSON(p.w, watchLine{Alert: &n})
		return
	}
	fmt.Fprintln(p.w, safe(n.Title))
	for _, line := range n.Lines {
		fmt.Fprintln(p.w, "  "+safe(line))
	}
}

func (p watchPrinter) summary(s *watch.Summary) error {
	if p.asJSON {
		return printJSON(p.w, watchLine{Summary: s})
	}
	text := fmt.Sprintf("Windows stored: %d, with %s. Alerts raised: %d.\n", s.Windows, matchedOf(s.Matched, s.Total), s.Alerts)
	if s.Late+s.Unchecked > 0 {
		text += fmt.Sprintf("Late: %d. Unchecked: %d.\n", s.Late, s.Unchecked)
	}
	if s.Waiting > 0 {
		text += fmt.Sprintf("Events that wait for their turn: %d.\n", s.Waiting)
	}
	for _, subject := range s.Open {
		text += "Still below its proof: " + safe(subject.String()) + "\n"
	}
	_, err := fmt.Fprint(p.w, text)
	return err
}
