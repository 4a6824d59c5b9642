package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"

	"holdout/internal/probe"
	"holdout/internal/probe/cause"
	"holdout/internal/probe/verdict"
)

var verdictWords = map[verdict.Verdict]string{verdict.Pass: "pass", verdict.Fail: "FAIL", verdict.TooFew: "TOO FEW", verdict.NotAsked: "not trusted"}

// roundSummary is the JSON of a round.
type roundSummary struct {
	Round    string                     `json:"round"`
	Passed   bool                       `json:"passed"`
	Grid     []verdict.Cell             `json:"grid"`
	Causes   map[string][]cause.Finding `json:"causes,omitempty"`
	Advisory []probe.Opinion            `json:"advisory,omitempty"`
}

func printRound(w io.Writer, record *verdict.Record, asJSON bool) error {
	cells, n := record.Cells(), len(record.Round.Origins)
	if asJSON {
		return printJSON(w, roundSummary{record.Round.ID, verdict.Passed(cells), cells, record.Causes, record.Opinions})
	}
	for i, entry := range record.Round.Entries {
		fmt.Fprintf(w, "%s  %s\n", safe(entry.Name), safe(entry.Question.Target.URL))
		printProbeCells(w, cells[i*n:(i+1)*n])
		for _, finding := range record.Causes[entry.Name] {
			if !finding.Past {
				fmt.Fprintf(w, "  Cause: %s\n", safe(finding.Text))
			}
		}
		if !entry.Checked() {
			fmt.Fprintln(w, "  No rule checks this probe, so \"right\" only means that it was answered.")
		}
		printOpinions(w, entry.Name, record.Opinions)
		fmt.Fprintln(w)
	}
	_, err := fmt.Fprintf(w, "Round %s: %s\n", safe(record.Round.ID), verdict.Word(verdict.Passed(cells)))
	return err
}

func printProbeCells(out io.Writer, cells []verdict.Cell) {
	const most, examples = 20, 3
	shown := cells
	if len(cells) > most { // a large fleet shows its trouble first
		rank := map[verdict.Verdict]int{verdict.Fail: -2, verdict.TooFew: -1}
		shown = slices.SortedStableFunc(slices.Values(cells), func(a, b verdict.Cell) int { return rank[a.Verdict] - rank[b.Verdict] })[:most]
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "  Origin\tVerdict\tResults\tDNS\tConnect\tTLS\tFirst token\tTotal (median ms)")
	for _, c := range shown {
		t := c.Median
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", safe(c.Origin.Name), verdictWords[c.Verdict], c.Tally, ms(t.DNS), ms(t.Connect), ms(t.TLS), ms(t.FirstToken), ms(t.Total))
	}
	_ = w.Flush() // the last line meets the same error
	if len(shown) < len(cells) {
		counts := map[verdict.Verdict]int{}
		for _, c := range cells {
			counts[c.Verdict]++
		}
		fmt.Fprintf(out, "  Of all %d origins, %d pass, %d fail and %d have too few results; --json lists them.\n", len(cells), counts[verdict.Pass], counts[verdict.Fail], counts[verdict.TooFew])
	}
	var details []string
	for _, c := range shown {
		if c.Example != nil && len(details) < examples && !slices.Contains(details, c.Example.Detail) {
			details = append(details, c.Example.Detail)
			printProbeExample(out, "  ", c.Example)
		}
	}
}

func ms(took float64) string {
	switch {
	case took == 0:
		return "-"
	case took < 10:
		return strconv.FormatFloat(took, 'f', 1, 64)
	}
	return strconv.FormatFloat(took, 'f', 0, 64)
}

func printProbeExample(w io.Writer, indent string, r *probe.Result) {
	if r == nil {
		return
	}
	detail, answer := verdict.Describe(r)
	fmt.Fprintf(w, "%sFrom %s: %s\n", indent, safe(r.Origin.Name), safe(detail))
	if answer != "" {
		fmt.Fprintf(w, "%s  > %s\n", indent, safe(answer))
	}
}

func printOpinions(w io.Writer, name string, opinions []probe.Opinion) {
	counts, doubt, model := map[string]int{}, "", ""
	for _, o := range opinions {
		if o.Probe != name {
			continue
		}
		if counts[o.Advisory], model = counts[o.Advisory]+1, o.Model; o.Advisory != "yes" {
			doubt = cmp.Or(doubt, fmt.Sprintf(" From %s, %s: %s", o.Origin, o.Advisory, o.Reason))
		}
	}
	if len(counts) > 0 {
		fmt.Fprintf(w, "  Advisory opinion of %s, which doesn't count: %d yes, %d no, %d unsure, %d not given.%s\n",
			safe(model), counts["yes"], counts["no"], counts["unsure"], counts["error"], safe(doubt))
	}
}
