package tell

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"holdout/internal/compare"
	"holdout/internal/plain"
)

// How many records of each kind are listed, unless all are asked for.
var listed = map[string]int{"broke": 100, "healed": 20, "flaky": 10, "no longer in the key": 10}

// Details gives one result in full, for a terminal.
func Details(r compare.Result, all bool) string {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(plain.Line(fmt.Sprintf(format, args...)) + "\n") }
	line("%s: %s; %s", Name(r.Comparison), Verdict(r), Headline(r.Comparison))
	for i, side := range []compare.Side{r.Before, r.After} {
		if side.Trials > 0 {
			line("  %-8s  %s; %s", [...]string{"Before", "After"}[i], Scores(side.Summary), describeRuns(side.Runs))
		}
	}
	if r.After.Trials > 0 {
		line("  Fidelity  %s", r.After.Runs[0].DescribeFidelity())
	}
	label := "Changed"
	for _, change := range changeLines(r.Comparison) {
		line("  %-8s  %s", label, change)
		label = ""
	}
	if r.Reason != "" && r.After.Trials > 0 {
		line("  Problem   %s", r.Reason)
	}
	if r.StillWrong > 0 {
		line("  Also      %s wrong alike on both sides", count(r.StillWrong, "record is", "records are"))
	}
	for _, s := range sections(r.Comparison) {
		out.WriteString(s.text(all))
	}
	for i, text := range ReportLines(r.Report) {
		if i == 0 {
			out.WriteString("\nThe agent's report\n")
		}
		line("  | %s", text)
	}
	return out.String()
}

func describeRuns(runs []compare.Trial) string {
	last := runs[len(runs)-1]
	text := "run " + last.RunID
	if len(runs) > 1 {
		text = "last " + text
	}
	if last.RescoredFrom != "" {
		text += ", rescored"
	}
	return text
}

func (s section) text(all bool) string {
	most, calls := listed[s.title], 3
	if all {
		most, calls = math.MaxInt, math.MaxInt
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\n%d %s\n", len(s.records), s.title)
	for _, r := range s.records[:min(most, len(s.records))] {
		fmt.Fprintf(&out, "  %s: %s\n", plain.Line(RecordName(r)), outcomes(r))
		for _, line := range append(faultLines(r), callLines(r, calls)...) {
			fmt.Fprintf(&out, "      %s\n", plain.Line(line))
		}
	}
	if more := len(s.records) - most; more > 0 {
		fmt.Fprintf(&out, "  and %d more; --all lists them\n", more)
	}
	return out.String()
}

// Text gives results for a terminal: those that changed in full, then a table of all. With all set, it lists every record.
func Text(results []compare.Result, all bool) string {
	var out strings.Builder
	for _, r := range results {
		if r.Verdict.Fails() || r.Verdict == compare.Improved || len(r.Dropped) > 0 || all && len(r.Flaky) > 0 {
			out.WriteString(Details(r, all) + "\n")
		}
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ToUpper(strings.Join(columns, "\t")))
	for _, r := range results {
		fmt.Fprintln(table, strings.Join(cells(r, plain.Line), "\t"))
	}
	_ = table.Flush() // it writes to memory
	return out.String()
}

var columns = []string{"Agent", "Duty", "Before", "After", "Trials", "Pass^k", "Broke", "Healed", "Flaky", "Verdict"}

func cells(r compare.Result, escape func(string) string) []string {
	score := func(s compare.Summary) string {
		switch {
		case s.Trials == 0:
			return "-"
		case s.Spread == 0:
			return Points(s.Mean)
		}
		return fmt.Sprintf("%s ± %.1f", Points(s.Mean), s.Spread)
	}
	passes := "-"
	if n := r.After.Trials; n > 0 {
		passes = fmt.Sprintf("%.0f (%d of %d)", r.After.PassK[n-1], r.After.Passes, n)
	}
	return []string{
		escape(r.Agent), escape(r.Duty), score(r.Before.Summary), score(r.After.Summary), fmt.Sprint(r.After.Trials), passes,
		fmt.Sprint(len(r.Broke)), fmt.Sprint(len(r.Healed)), fmt.Sprint(len(r.Flaky)), Verdict(r),
	}
}
