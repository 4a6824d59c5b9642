package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"holdout/internal/drift"
	"holdout/internal/plain"
	"holdout/internal/watch"
)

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
