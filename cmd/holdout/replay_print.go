package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"holdout/internal/plain"
	"holdout/schemas"
)

// The JSON report has all causes, and more examples of each.
const (
	shownCauses   = 10
	shownExamples = 3
)

func printFidelity(w io.Writer, report *schemas.Fidelity) {
	for i := range report.Histories {
		printHistoryFidelity(w, &report.Histories[i])
	}
	if report.Calls != nil {
		printCallFidelity(w, report.Calls)
	}
	if !report.Proven {
		fmt.Fprintf(w, "NOTHING WAS PROVEN: %d of %d held-out updates matched, but the copy had no change to predict.\n", report.Matched, report.Total)
		return
	}
	fmt.Fprintf(w, "Fidelity %s: of %d held-out events, %d were covered and %d matched.\n",
		plain.Percent(report.Matched, report.Total), report.Total, report.Covered, report.Matched)
}

func printHistoryFidelity(w io.Writer, h *schemas.HistoryFidelity) {
	fmt.Fprintf(w, "%s: %d held-out updates, each applied to the real row before it\n", safe(h.Entity), h.Total)
	rows := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	count := func(label string, n int) { fmt.Fprintf(rows, "  %s\t%d\t%s\n", label, n, plain.Percent(n, h.Total)) }
	count("covered", h.Covered)
	count("matched", h.Matched)
	if len(h.Weak) > 0 {
		count("matched if the weak rules counted too", h.WithWeakRules)
	}
	count(`"nothing changes" would match`, h.Baseline)
	_ = rows.Flush() // stdout is checked once, at the end
	printFieldRates(w, "Predicted", h.Predicted)
	printFieldRates(w, "Too weak to count", h.Weak)
	fmt.Fprintf(w, "\n  Echoed, not predicted: %s\n  Given: %s\n", safe(strings.Join(h.Echoed, ", ")), safe(strings.Join(h.Given, ", ")))
	fmt.Fprintf(w, "  Counted apart: %d creations, of which %d were covered and %d matched; %d deletions\n",
		h.Creations.Total, h.Creations.Covered, h.Creations.Matched, h.Deletions)
	printCauses(w, "Mismatches", h.Mismatches)
	printCauses(w, "Uncovered", h.Uncovered)
	fmt.Fprintln(w)
}

func printFieldRates(w io.Writer, heading string, fields []schemas.FieldFidelity) {
	if len(fields) == 0 {
		return
	}
	rows := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(rows, "\n  %s\tright\t\"nothing changes\"\n", heading)
	for _, f := range fields {
		fmt.Fprintf(rows, "    %s\t%s\t%s\n", safe(f.Field), plain.Percent(f.Right, f.Of), plain.Percent(f.Baseline, f.Of))
	}
	_ = rows.Flush()
}

func printCauses(w io.Writer, heading string, causes []schemas.Cause) {
	if len(causes) == 0 {
		return
	}
	fmt.Fprintf(w, "\n  %s\n", heading)
	for _, cause := range causes[:min(len(causes), shownCauses)] {
		fmt.Fprintf(w, "    %d × %s\n", cause.Count, safe(cause.Cause))
		for _, example := range cause.Examples[:min(len(cause.Examples), shownExamples)] {
			line := fmt.Sprintf("%s:%d: %s: %s", example.File, example.Line, example.Subject, example.Detail)
			fmt.Fprintf(w, "        %s\n", safe(strings.TrimSuffix(line, ": ")))
		}
	}
	if more := len(causes) - shownCauses; more > 0 {
		fmt.Fprintf(w, "    and %d smaller causes, which --json lists\n", more)
	}
}

func printCallFidelity(w io.Writer, c *schemas.CallFidelity) {
	rows := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	tally := func(label string, t schemas.Tally) {
		fmt.Fprintf(rows, "  %s\t%d\t%d\t%d\t%s\n", safe(label), t.Total, t.Covered, t.Matched, plain.Percent(t.Matched, t.Total))
	}
	fmt.Fprint(rows, "Calls\ttotal\tcovered\tmatched\t\n")
	for _, op := range c.Operations {
		tally(op.Route, op.Tally)
	}
	fmt.Fprint(rows, "\t\t\t\t\n")
	tally("reads", c.Reads)
	tally("  of records written in the held-out part", c.ReadsOfWritten)
	tally("writes", c.Writes)
	tally("errors", c.Errors)
	tally("all, free-running", c.Tally)
	tally("all, resynchronised after each call", c.Resynchronised)
	fmt.Fprintf(rows, "  record-and-replay would match\t\t\t%d\t%s\n", c.Baseline, plain.Percent(c.Baseline, c.Total))
	_ = rows.Flush()
	if c.Tools != nil {
		printToolFidelity(w, c.Tools)
	}
	for i, loose := range c.Loose {
		if i == 0 {
			fmt.Fprint(w, "\n  Not compared exactly (and on how many calls)")
		}
		if i == 0 || loose.How != c.Loose[i-1].How {
			fmt.Fprintf(w, "\n    %s:", loose.How)
		}
		fmt.Fprintf(w, " %s (%d)", safe(loose.Field), loose.Calls)
	}
	fmt.Fprintln(w)
	printCauses(w, "Mismatches when resynchronised", c.Mismatches)
	if c.KnockOn > 0 {
		fmt.Fprintf(w, "\n  %d calls failed in the free run only, after an earlier failure.\n", c.KnockOn)
	}
	printCauses(w, "Uncovered", c.Uncovered)
	if c.Skeleton != "" {
		fmt.Fprintf(w, "\n  %s has overrides to fill in for these.\n", safe(c.Skeleton))
	}
	fmt.Fprintln(w)
}

func printToolFidelity(w io.Writer, t *schemas.ToolFidelity) {
	how := "as one history"
	if t.Episodes {
		how = "each from the exported state"
	}
	fmt.Fprintf(w, "\n  %d conversations, replayed %s. By kind of tool, errors included:\n", t.Conversations, how)
	rows := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(rows, "  \ttotal\tmatched\t\tstored answers would match\tmatched, of calls with new arguments\n")
	for i, kind := range []schemas.ToolTally{t.Lookups, t.Writes, t.Others} {
		if kind.Total > 0 {
			fmt.Fprintf(rows, "  %s\t%d\t%d\t%s\t%d (%s)\t%d of %d\n", []string{"look-ups", "writes", "others"}[i], kind.Total, kind.Matched,
				plain.Percent(kind.Matched, kind.Total), kind.Baseline, plain.Percent(kind.Baseline, kind.Total), kind.Unseen.Matched, kind.Unseen.Total)
		}
	}
	_ = rows.Flush()
}
