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
	Files      []ingest.Report `json:"files"`
}

func printIngest(g *globals, reports []ingest.Report, f *ingestFlags) error {
	result := ingestResult{Files: reports}
	var out strings.Builder
	for _, r := range reports {
		result.Added, result.Duplicates, result.Rejected = result.Added+r.Added, result.Duplicates+r.Duplicates, result.Rejected+r.Rejected
		for _, n := range r.Skipped {
			result.Skipped += n
		}
		for _, warning := range r.Warnings {
			_, _ = fmt.Fprintln(g.stderr, safe("warning: "+r.File+": "+warning))
		}
		describeFile(&out, &r)
	}
	if result.Rejected > 0 {
		_, _ = fmt.Fprintf(g.stderr, "warning: %d rejected; see %s\n", result.Rejected, safe(f.options.Rejects))
	}
	if f.json {
		return printJSON(g.stdout, result)
	}
	if len(reports) > 1 {
		fmt.Fprintf(&out, "%d files: %d added\n", len(reports), result.Added)
	}
	_, err := io.WriteString(g.stdout, out.String())
	return err
}

func describeFile(out *strings.Builder, r *ingest.Report) {
	counts := fmt.Sprintf("%d added", r.Added)
	if r.Duplicates > 0 {
		counts += fmt.Sprintf(", %d already in the log", r.Duplicates)
	}
	if r.Rejected > 0 {
		counts += fmt.Sprintf(", %d rejected", r.Rejected)
	}
	fmt.Fprintf(out, "%s: %s\n", safe(r.File), counts)
	line := func(label, text string) {
		if why := r.Guessed[label]; why != "" && text != "" {
			text += "  (guessed: " + why + ")"
		}
		if text != "" {
			fmt.Fprintf(out, "  %-8s %s\n", label, safe(text))
		}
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
	}
	line("zone", r.Zone)
	if r.RowNumber != "" {
		line("rows", r.RowNumber+" only numbers them")
	}
	describeColumns(r.Columns, line)
	line("skipped", tally(r.Skipped))
}

// describeColumns groups the columns by type, by null marker and by date order.
func describeColumns(columns []schemas.SourceColumn, line func(label, text string)) {
	types, nulls, orders := map[string][]string{}, map[string][]string{}, map[string][]string{}
	for _, c := range columns {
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
