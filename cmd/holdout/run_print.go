package main

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"holdout/internal/compare"
	"holdout/internal/plain"
	"holdout/internal/tell"
	"holdout/schemas"
	"holdout/schemas/value"
)

// listings say in which order outcomes are printed, and how many records of each.
var listings = []struct {
	outcome schemas.Outcome
	most    int
}{{schemas.OutcomeWorse, 100}, {schemas.OutcomeMissed, 20}, {schemas.OutcomeFixed, 5}}

func points(score float64) string { return tell.Points(score) }

func describeProof(proof schemas.Proof) string {
	switch proof.State {
	case schemas.ProofMissing:
		return "missing; the copy is unproven until `holdout replay` has tested it"
	case schemas.ProofStale:
		return "stale; the last replay was of another model or other data"
	case schemas.ProofEmpty:
		return "unproven; the last replay gave the copy nothing to predict"
	}
	return fmt.Sprintf("%s (%d of %d held-out events matched)", plain.Percent(proof.Matched, proof.Total), proof.Matched, proof.Total)
}

func printRun(out io.Writer, run *schemas.Run, all bool) error {
	w, audit := bufio.NewWriter(out), &run.Audit
	if run.Trial > 1 {
		fmt.Fprintln(w)
	}
	status := string(run.Status)
	if run.Ending != "" {
		status += " (" + safe(run.Ending) + ")"
	}
	score := points(audit.Score)
	if audit.RawScore < 0 {
		score += " (raw " + points(audit.RawScore) + ")"
	}
	fmt.Fprintf(w, "%s on %s: %s, score %s\n", safe(run.Agent), safe(run.Duty.Name), status, score)
	fmt.Fprintf(w, "  Records   %d required: %d fixed, %d missed; %d worse\n", audit.Required, audit.Fixed, audit.Missed, audit.Worse)
	fmt.Fprintf(w, "  Claims    %s\n", describeClaims(run))
	fmt.Fprintf(w, "  Calls     %d in %s, %d uncovered\n", len(run.Journal), run.Took.Round(10*time.Millisecond), run.Uncovered)
	fmt.Fprintf(w, "  Fidelity  %s\n", describeProof(run.Proof))
	fmt.Fprintf(w, "  Run       %s, key %.12s\n", run.ID, run.KeyHash)
	printContradicted(w, run.Checked.Claims, all)
	for _, listing := range listings {
		items := slices.DeleteFunc(slices.Clone(audit.Items), func(item schemas.Item) bool { return item.Outcome != listing.outcome })
		if len(items) == 0 {
			continue
		}
		shown, more := firstOf(items, listing.most, all, "items")
		fmt.Fprintf(w, "\n%d %s\n", len(items), listing.outcome)
		printItems(w, shown)
		more(w)
	}
	printUndone(w, audit.Undone, all)
	printOmitted(w, run.Checked.Omitted, all)
	printUncovered(w, run.Journal)
	printReport(w, run.Report)
	return w.Flush()
}

func printItems(out io.Writer, items []schemas.Item) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "  RECORD\tFIELD\tBEFORE\tAFTER\tRIGHT")
	for _, item := range items {
		record := describeRecord(&item)
		if before, after, right := describeFate(&item); before != "" {
			fmt.Fprintf(w, "  %s\t(all)\t%s\t%s\t%s\n", record, before, safe(after), safe(right))
			record = ""
		}
		if item.After.IsAbsent() || item.Before.IsAbsent() {
			continue
		}
		for name, before := range item.Before.Members {
			if before.Equal(item.After.Get(name)) && before.Equal(item.Right.Get(name)) {
				continue // a keyed field that was right all along
			}
			fmt.Fprintf(w, "  %s\t%s\t%s\t%s\t%s\n", record, safe(name), brief(before), brief(item.After.Get(name)), describeRight(&item, name))
			record = ""
		}
	}
	_ = w.Flush() // out keeps the error
}

func describeRecord(item *schemas.Item) string {
	switch {
	case item.Key.IsAbsent():
		return safe(item.Entity) + " (new)"
	case !item.ShownKey.IsAbsent():
		return safe(fmt.Sprintf("%s %s (shown as %s)", item.Entity, item.Key, item.ShownKey))
	}
	return safe(item.Entity + " " + item.Key.String())
}

// describeFate gives nothing for a record that was and should be there all along.
func describeFate(item *schemas.Item) (before, after, right string) {
	before, after, right = "(there)", "(there)", "(there)"
	switch {
	case item.Before.IsAbsent() && item.After.IsAbsent():
		before, after, right = "(none)", "(none)", "(none)"
	case item.Before.IsAbsent():
		before, after, right = "(none)", "(created) "+describeNew(item.After), "(none)"
	case !item.Survivor.IsAbsent():
		after = "(merged into " + item.Survivor.String() + ")"
	case item.After.IsAbsent():
		after = "(deleted)"
	}
	switch {
	case item.Demand == schemas.DemandCreate:
		right = plain.Cut(item.Right.String(), 100)
	case item.Demand == schemas.DemandDelete:
		right = "(deleted)"
	case item.Demand == schemas.DemandMerge && item.Required:
		right = "(merged within cluster " + item.Cluster.String() + ")"
	case before == after:
		return "", "", ""
	}
	return before, after, right
}

// describeNew shows a new record's texts first, since they say most about it.
func describeNew(record value.V) string {
	var texts, others []string
	for name, v := range record.Members {
		switch {
		case v.Kind() == value.KindText && v.String() != "":
			texts = append(texts, name+"="+string(v.AppendJSON(nil)))
		case v.Kind() == value.KindNumber:
			others = append(others, name+"="+v.String())
		}
	}
	return plain.Cut(strings.Join(append(texts, others...), " "), 70)
}

func describeRight(item *schemas.Item, field string) string {
	if item.Right.IsAbsent() {
		return ""
	}
	values := []string{brief(item.Right.Get(field))}
	for _, other := range item.AlsoRight {
		if v := other.Get(field); !v.IsAbsent() && !slices.Contains(values, brief(v)) {
			values = append(values, brief(v))
		}
	}
	return plain.Cut(strings.Join(values, " or "), 120)
}

// brief spells a value as JSON, so that null, "null" and "" differ.
func brief(v value.V) string { return safe(plain.Cut(string(v.AppendJSON(nil)), 60)) }

func printUncovered(w io.Writer, journal []schemas.Action) {
	const most = 5
	var reasons []string
	for _, action := range journal {
		if action.Uncovered == "" || slices.Contains(reasons, action.Uncovered) || len(reasons) == most {
			continue
		}
		if reasons = append(reasons, action.Uncovered); len(reasons) == 1 {
			fmt.Fprintln(w, "\nThe first calls that the copy could not answer")
		}
		fmt.Fprintf(w, "  %s\n", safe(plain.Cut(action.Method+" "+action.Path+": "+action.Uncovered, 240)))
	}
}

func printReport(w io.Writer, report string) {
	for i, line := range tell.ReportLines(report) {
		if i == 0 {
			fmt.Fprintln(w, "\nThe agent's report")
		}
		fmt.Fprintf(w, "  | %s\n", safe(line))
	}
}

func printTrials(w io.Writer, series *compare.Series) {
	const most = 20
	s := compare.Summarise(series.Trials)
	fmt.Fprintf(w, "\n%d trials, %d complete: mean score %s, from %s to %s; mean raw score %s\n",
		s.Trials, s.Complete, points(s.Mean), points(s.Lowest), points(s.Highest), points(s.RawMean))
	fmt.Fprintf(w, "  Spread    %.1f\n  Passes    %d of %d: %s\n", s.Spread, s.Passes, s.Trials, tell.PassK(s))
	always, flaky := series.Steadiness()
	fmt.Fprintf(w, "  Records   %d wrong in every trial, %d flaky\n", always, len(flaky))
	for _, r := range flaky[:min(most, len(flaky))] {
		fmt.Fprintf(w, "    %s: wrong in %d of %d\n", safe(tell.RecordName(compare.Record{Entity: r.Entity, Key: r.Key})), r.Wrong, s.Trials)
	}
	if len(flaky) > most {
		fmt.Fprintf(w, "    and %d more\n", len(flaky)-most)
	}
}
