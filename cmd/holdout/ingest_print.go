package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"holdout/ingest"
	"holdout/schemas"
)

type ingestResult struct {
	Added      int64           `json:"added"`
	Duplicates int64           `json:"duplicates"`
	Rejected   int64           `json:"rejected"`
	Skipped    int64           `json:"skipped"`
	DryRun     bool            `json:"dry_run,omitempty"`
	Files      []ingest.Report `json:"files"`
}

func printIngest(g *globals, reports []ingest.Report, f *ingestFlags) error {
	result := ingestResult{Files: append([]ingest.Report{}, reports...), DryRun: f.options.DryRun}
	var out strings.Builder
	for _, r := range reports {
		result.Added, result.Duplicates, result.Rejected = result.Added+r.Added, result.Duplicates+r.Duplicates, result.Rejected+r.Rejected
		for _, n := range r.Skipped {
			result.Skipped += n
		}
		for _, warning := range r.Warnings {
			_, _ = fmt.Fprintln(g.stderr, safe("warning: "+reportName(&r)+": "+warning))
		}
		describeFile(&out, &r, f)
	}
	if result.Rejected > 0 && !result.DryRun {
		_, _ = fmt.Fprintf(g.stderr, "warning: %d rejected; see %s\n", result.Rejected, safe(f.options.Rejects))
	}
	if f.json {
		return printJSON(g.stdout, result)
	}
	if len(reports) > 1 {
		files := slices.CompactFunc(slices.Clone(reports), func(a, b ingest.Report) bool { return a.File == b.File })
		what := map[bool]string{true: "files", false: "tables"}[len(files) == len(reports)]
		fmt.Fprintf(&out, "%d %s: %d %s\n", len(reports), what, result.Added, f.added())
	}
	dropped, pseudonyms := f.options.Drop, f.options.Pseudonym
	if len(reports) > 0 {
		dropped, pseudonyms = reports[0].Dropped, reports[0].Pseudonyms
	}
	if len(dropped) > 0 {
		fmt.Fprintf(&out, "Dropped in this workspace: %s\n", safe(strings.Join(dropped, ", ")))
	}
	if len(pseudonyms) > 0 {
		fmt.Fprintf(&out, "Replaced by pseudonyms in this workspace: %s\n", safe(strings.Join(pseudonyms, ", ")))
	}
	if result.DryRun {
		out.WriteString("This was a dry run: nothing was stored.\n")
	}
	_, err := io.WriteString(g.stdout, out.String())
	return err
}

func (f *ingestFlags) added() string {
	if f.options.DryRun {
		return "to add"
	}
	return "added"
}

func reportName(r *ingest.Report) string {
	if r.Table == "" {
		return r.File
	}
	return r.File + " (" + r.Table + ")"
}

func describeFile(out *strings.Builder, r *ingest.Report, f *ingestFlags) {
	counts := fmt.Sprintf("%d %s", r.Added, f.added())
	if r.Duplicates > 0 {
		counts += fmt.Sprintf(", %d already in the log", r.Duplicates)
	}
	if r.Rejected > 0 {
		counts += fmt.Sprintf(", %d rejected", r.Rejected)
	}
	fmt.Fprintf(out, "%s: %s\n", safe(reportName(r)), counts)
	line := func(label, text string) {
		if why := r.Guessed[label]; why != "" && text != "" {
			text += "  (guessed: " + why + ")"
		}
		if text != "" {
			fmt.Fprintf(out, "  %-8s %s\n", label, safe(text))
		}
	}
	if f.options.DryRun || r.Encoding != "" {
		line("format", strings.TrimSuffix(r.Format+", "+r.Encoding, ", "))
	}
	line("as", string(r.As))
	line("entity", r.Entity)
	line("key", strings.Join(r.Key, ", "))
	line("time", r.Time)
	if r.As == schemas.SourceHistory {
		line("actor", cmp.Or(r.Actor, "none"))
		line("order", map[bool]string{false: "oldest first", true: "newest first"}[r.NewestFirst])
	}
	if r.At != nil {
		line("at", r.At.Format(time.RFC3339Nano))
		line("holds", map[bool]string{true: "all records: those it lacks count as deleted", false: "some records: those it lacks stay as they are  (see --full)"}[r.Full])
	}
	line("hosts", strings.Join(r.Hosts, ", "))
	var roles []string
	for _, role := range slices.Sorted(maps.Keys(r.Map)) {
		roles = append(roles, role+"="+r.Map[role])
	}
	line("map", strings.Join(roles, ", "))
	line("zone", r.Zone)
	if r.RowNumber != "" {
		line("rows", r.RowNumber+" only numbers them")
	}
	describeColumns(r.Columns, line)
	line("skipped", tally(r.Skipped))
	for _, record := range r.First {
		line("first", fmt.Sprintf("%.600s", record))
	}
}

// describeColumns groups the columns by type, by null marker and by date order.
func describeColumns(columns []schemas.SourceColumn, line func(label, text string)) {
	types, nulls, orders := map[string][]string{}, map[string][]string{}, map[string][]string{}
	marks := map[string][]string{}
	for _, c := range columns {
		if c.Numbers != "" {
			marks[c.Numbers] = append(marks[c.Numbers], c.Name)
		}
		kind := cmp.Or(string(c.Type), "empty")
		types[kind] = append(types[kind], c.Name)
		for _, marker := range c.Nulls {
			nulls[marker] = append(nulls[marker], c.Name)
		}
		if c.Dates != "" {
			orders[c.Dates] = append(orders[c.Dates], c.Name)
		}
	}
	for _, order := range slices.Sorted(maps.Keys(orders)) {
		line("dates", strings.Replace(order, "-", " ", 1)+" in "+strings.Join(orders[order], ", "))
	}
	for _, mark := range slices.Sorted(maps.Keys(marks)) {
		line("numbers", strings.Replace(mark, "-", " ", 1)+" in "+strings.Join(marks[mark], ", "))
	}
	for _, marker := range slices.Sorted(maps.Keys(nulls)) {
		line("null", `"`+marker+`" in `+strings.Join(nulls[marker], ", "))
	}
	for _, kind := range slices.Sorted(maps.Keys(types)) {
		line("type", kind+": "+strings.Join(types[kind], ", "))
	}
}

// tally lists counts by their cause, as in "3 static asset, 1 no answer".
func tally(counts map[string]int64) string {
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[why], why))
	}
	return strings.Join(parts, ", ")
}
