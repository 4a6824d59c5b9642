// Package tell puts comparisons into words: for a terminal, an alert, JUnit and Markdown.
//
// What this file gives is plain text with users' text in it, which each format escapes.
package tell

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"holdout/internal/compare"
	"holdout/internal/plain"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Points spells a score. It rounds down, so that only a perfect one reads 100.
func Points(score float64) string {
	return strconv.FormatFloat(plain.Floor(score), 'f', 1, 64)
}

func count(n int, one, several string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + several
}

// Name says who did what.
func Name(c *compare.Comparison) string {
	if runs := c.Before.Runs; len(runs) > 0 && runs[0].Agent != c.Agent {
		return runs[0].Agent + " → " + c.Agent + " on " + c.Duty
	}
	return c.Agent + " on " + c.Duty
}

// Verdict is the verdict in a word or two.
func Verdict(r compare.Result) string {
	words := strings.ReplaceAll(string(r.Verdict), "_", " ")
	if r.Verdict == compare.First {
		words = "first run"
	}
	if r.Accepted {
		words += ", now the baseline"
	}
	return words
}

// Headline says what happened to the score and the records.
func Headline(c *compare.Comparison) string {
	var parts []string
	switch {
	case c.After.Trials == 0:
		return c.Reason
	case c.Before.Trials == 0:
		parts = append(parts, "score "+mean(c.After.Summary))
	default:
		parts = append(parts, "score "+mean(c.Before.Summary)+" → "+mean(c.After.Summary))
	}
	if n := len(c.Broke); n > 0 {
		parts = append(parts, count(n, "record", "records")+" broke")
	}
	for _, list := range []section{{"healed", c.Healed}, {"flaky", c.Flaky}, {"no longer in the key", c.Dropped}} {
		if n := len(list.records); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, list.title))
		}
	}
	return strings.Join(parts, ", ")
}

func mean(s compare.Summary) string {
	if s.RawMean < 0 {
		return Points(s.Mean) + " (raw " + Points(s.RawMean) + ")"
	}
	return Points(s.Mean)
}

// Scores gives the mean, the spread and pass^k of several trials, or the score of one.
func Scores(s compare.Summary) string {
	switch s.Trials {
	case 0:
		return "no trial"
	case 1:
		return "score " + mean(s)
	}
	return fmt.Sprintf("mean %s ± %.1f in %d trials, from %s to %s; %s", mean(s), s.Spread, s.Trials, Points(s.Lowest), Points(s.Highest), PassK(s))
}

// PassK gives the chance that one trial passes, and that all of several do.
func PassK(s compare.Summary) string {
	var parts []string
	for _, k := range slices.Compact([]int{1, (s.Trials + 1) / 2, s.Trials}) {
		if k >= 1 && k <= len(s.PassK) {
			parts = append(parts, fmt.Sprintf("pass^%d %.2f", k, math.Floor(s.PassK[k-1]*100+1e-9)/100))
		}
	}
	return strings.Join(parts, ", ")
}

// changeLines says in a line each what differs between the two sides' inputs.
func changeLines(c *compare.Comparison) []string {
	if c.Before.Trials == 0 || c.After.Trials == 0 {
		return nil
	}
	var lines []string
	for _, change := range c.Changed {
		most := 200
		if slices.Contains([]string{"setup", "file", "answers", "model", "data"}, change.What) {
			change.Before, change.After = change.Before[:min(8, len(change.Before))], change.After[:min(8, len(change.After))]
		}
		lines = append(lines, fmt.Sprintf("the %s's %s: %s → %s",
			change.Part, change.What, plain.Cut(cmp.Or(change.Before, "none"), most), plain.Cut(cmp.Or(change.After, "none"), most)))
	}
	if len(lines) == 0 {
		return []string{"nothing on record: the agent's version, command and setup, the duty, the key and the copy are the same"}
	}
	return lines
}

type section struct {
	title   string
	records []compare.Record
}

func sections(c *compare.Comparison) []section {
	all := []section{{"broke", c.Broke}, {"healed", c.Healed}, {"flaky", c.Flaky}, {"no longer in the key", c.Dropped}}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.records) == 0 })
}

// RecordName names a record.
func RecordName(r compare.Record) string { return r.Entity + " " + cmp.Or(r.Key, "(new)") }

// outcomes says how a record ended on both sides.
func outcomes(r compare.Record) string {
	if r.Before.Trials == 1 && r.After.Trials == 1 {
		return fmt.Sprintf("%s → %s", r.Before.Outcome, r.After.Outcome)
	}
	return fmt.Sprintf("%s → %s; wrong in %d of %d → %d of %d trials", r.Before.Outcome, r.After.Outcome, r.Before.Wrong, r.Before.Trials, r.After.Wrong, r.After.Trials)
}

// atFault gives the side on which a record is the more wrong.
func atFault(r compare.Record) (s compare.State, earlier bool) {
	if r.After.Outcome == schemas.OutcomeWorse || r.After.Outcome == schemas.OutcomeMissed && r.Before.Outcome != schemas.OutcomeWorse {
		return r.After, false
	}
	return r.Before, true
}

// wrongFields names the fields that don't hold their right value.
func wrongFields(s compare.State) (names []string) {
	if s.Is.Kind() != value.KindObject || s.Right.Kind() != value.KindObject {
		return nil
	}
	for name, v := range s.Is.Members {
		if !v.Equal(s.Right.Get(name)) {
			names = append(names, name)
		}
	}
	return names
}

// fate says what became of a record as a whole, or gives "" if it is its fields that are wrong.
func fate(s compare.State) string {
	switch {
	case s.Damage == schemas.DamageMerged && !s.Survivor.IsAbsent():
		return "merged into " + s.Survivor.String()
	case s.Damage != "" && s.Damage != schemas.DamageChanged:
		return string(s.Damage)
	case s.Outcome == schemas.OutcomeMissed && s.Demand != "" && s.Demand != schemas.DemandChange:
		return "not " + string(s.Demand) + "d"
	}
	return ""
}

// faultLines says in a line each what is wrong with a record, or was.
func faultLines(r compare.Record) (lines []string) {
	s, earlier := atFault(r)
	lead, verb := "", "is"
	if earlier {
		lead, verb = "before: ", "was"
	}
	switch whole := fate(s); {
	case s.Damage == schemas.DamageCreated:
		return []string{lead + whole + " " + spell(s.Is, 160)}
	case s.Demand == schemas.DemandCreate:
		return []string{lead + cmp.Or(whole, "wanted") + " " + spell(s.Right, 160)}
	case whole != "":
		return []string{lead + whole}
	}
	for _, name := range wrongFields(s) {
		lines = append(lines, fmt.Sprintf("%s%s %s %s, right is %s", lead, name, verb, spell(s.Is.Get(name), 80), spell(s.Right.Get(name), 80)))
	}
	return lines
}

// spell gives a value as JSON, so that null, "null" and "" differ.
func spell(v value.V, most int) string { return plain.Cut(string(v.AppendJSON(nil)), most) }

// callLines gives in a line each the calls that touched a record: at most so many on each side.
func callLines(r compare.Record, most int) (lines []string) {
	for i, s := range []compare.State{r.Before, r.After} {
		side := [...]string{"before", "after"}[i]
		for _, call := range s.Calls[:min(most, len(s.Calls))] {
			request := plain.Cut(call.Method+" "+call.Path, 160)
			if !call.Body.IsNil() {
				request += " " + spell(call.Body, 160)
			}
			lines = append(lines, fmt.Sprintf("%s, call %d: %s → %d", side, call.Seq, request, call.Status))
		}
		if more := len(s.Calls) - most; more > 0 {
			lines = append(lines, fmt.Sprintf("%s: %s more", side, count(more, "call", "calls")))
		}
	}
	if len(r.After.Calls) == 0 && r.After.Outcome == schemas.OutcomeMissed {
		lines = append(lines, "after: no call touched it")
	}
	return lines
}

// Totals sums up results in a sentence.
func Totals(results []compare.Result) string {
	counts := map[compare.Verdict]int{}
	for _, r := range results {
		counts[r.Verdict]++
	}
	var parts []string
	for _, v := range []struct {
		verdict      compare.Verdict
		one, several string
	}{
		{compare.Regression, "regression", "regressions"}, {compare.Incomplete, "incomplete", "incomplete"}, {compare.NotRun, "not run", "not run"},
		{compare.NoBaseline, "with no baseline", "with no baseline"}, {compare.Improved, "improved", "improved"},
		{compare.Unchanged, "unchanged", "unchanged"}, {compare.First, "first run", "first runs"},
	} {
		if n := counts[v.verdict]; n > 0 {
			parts = append(parts, count(n, v.one, v.several))
		}
	}
	return strings.Join(parts, ", ")
}

// ReportLines gives the start of an agent's report.
func ReportLines(report string) []string {
	const most = 5
	if report = strings.TrimSpace(report); report == "" {
		return nil
	}
	lines := strings.SplitN(report, "\n", most+1)
	if len(lines) > most {
		lines[most] = "…"
	}
	for i, line := range lines {
		lines[i] = plain.Cut(strings.TrimSuffix(line, "\r"), 160)
	}
	return lines
}

// Fidelity says how far the copy of the results' later trials was proven.
func Fidelity(results []compare.Result) string {
	var all []string
	for _, r := range results {
		if r.After.Trials > 0 && !slices.Contains(all, r.After.Runs[0].DescribeFidelity()) {
			all = append(all, r.After.Runs[0].DescribeFidelity())
		}
	}
	return "The copy's fidelity: " + cmp.Or(strings.Join(all, ", or "), "unknown")
}
