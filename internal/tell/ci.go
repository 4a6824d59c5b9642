package tell

import (
	"fmt"
	"io"
	"strings"
	"time"

	"holdout/internal/compare"
	"holdout/internal/junit"
	"holdout/internal/markdown"
)

// JUnit writes a suite for each agent, with a case for each duty. A problem of the copy is a case of its own.
func JUnit(w io.Writer, results []compare.Result, problem string) error {
	var suites []junit.Suite
	places := map[string]int{}
	for _, r := range results {
		if _, known := places[r.Agent]; !known {
			places[r.Agent], suites = len(suites), append(suites, junit.Suite{Name: r.Agent})
		}
		suite := &suites[places[r.Agent]]
		if suite.At.IsZero() && r.After.Trials > 0 {
			suite.At = r.After.Runs[0].Started
		}
		suite.Cases = append(suite.Cases, caseOf(r))
	}
	if problem != "" {
		failure := &junit.Problem{Message: problem, Type: "copy"}
		suites = append(suites, junit.Suite{Name: "copy", Cases: []junit.Case{{Class: "copy", Name: "build and proof", Failure: failure}}})
	}
	return junit.Write(w, "holdout", suites...)
}

func caseOf(r compare.Result) junit.Case {
	c := junit.Case{Class: r.Agent, Name: r.Duty}
	for _, run := range r.After.Runs {
		c.Took += time.Duration(run.Seconds * float64(time.Second))
	}
	switch details := Details(r, false); {
	case !r.Fails():
		c.Output = details
	case r.Verdict == compare.Regression:
		c.Failure = &junit.Problem{Message: Headline(r.Comparison), Type: string(r.Verdict), Details: details}
	default:
		c.Error = &junit.Problem{Message: r.Reason, Type: string(r.Verdict), Details: details}
	}
	return c
}

// Markdown gives a summary that fits a comment on a pull request.
func Markdown(results []compare.Result, problem string) string {
	var out strings.Builder
	outcome := "passed"
	if !compare.Passed(results) || problem != "" {
		outcome = "failed"
	}
	fmt.Fprintf(&out, "## Holdout %s\n\n", outcome)
	if problem != "" {
		fmt.Fprintf(&out, "**The copy:** %s\n\n", markdown.Text(problem))
	}
	if len(results) == 0 {
		return out.String()
	}
	var rows [][]string
	for _, r := range results {
		row := cells(r, markdown.Code)
		if r.Fails() {
			row[len(row)-1] = "**" + row[len(row)-1] + "**"
		}
		rows = append(rows, row)
	}
	fmt.Fprintf(&out, "%s. %s.\n\n%s", Totals(results), Fidelity(results), markdown.Table(columns, rows))
	// Failures come first, since a long summary loses its end.
	for _, failed := range []bool{true, false} {
		for _, r := range results {
			if r.Fails() == failed && (failed || len(r.Broke)+len(r.Healed)+len(r.Dropped) > 0) {
				markdownDetails(&out, r)
			}
		}
	}
	return markdown.Fit(out.String())
}

func markdownDetails(out *strings.Builder, r compare.Result) {
	fmt.Fprintf(out, "\n### %s on %s: %s\n\n", markdown.Code(r.Agent), markdown.Code(r.Duty), Verdict(r))
	if r.Reason != "" {
		fmt.Fprintf(out, "- Problem: %s\n", markdown.Text(r.Reason))
	}
	if r.After.Trials > 0 {
		fmt.Fprintf(out, "- Before: %s\n- After: %s\n", Scores(r.Before.Summary), Scores(r.After.Summary))
	}
	for _, change := range changeLines(r.Comparison) {
		fmt.Fprintf(out, "- Changed: %s\n", markdown.Text(change))
	}
	for _, s := range sections(r.Comparison) {
		most := min(len(s.records), listed[s.title], 50)
		var rows [][]string
		for _, record := range s.records[:most] {
			rows = append(rows, []string{markdown.Code(RecordName(record)), outcomes(record), codeLines(faultLines(record)), codeLines(callLines(record, 2))})
		}
		fmt.Fprintf(out, "\n**%d %s**\n\n%s", len(s.records), s.title, markdown.Table([]string{"Record", "Outcome", "What is wrong", "Calls"}, rows))
		if more := len(s.records) - most; more > 0 {
			fmt.Fprintf(out, "\nand %d more.\n", more)
		}
	}
	if lines := ReportLines(r.Report); len(lines) > 0 {
		fmt.Fprintf(out, "\nThe agent's report:<br>%s\n", codeLines(lines))
	}
}

func codeLines(lines []string) string {
	spans := make([]string, len(lines))
	for i, line := range lines {
		spans[i] = markdown.Code(line)
	}
	return strings.Join(spans, "<br>")
}
