package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"holdout/internal/plain"
	"holdout/schemas"
)

// firstOf gives the start of a list, or all of it, and a function that then says how much was left out.
func firstOf[T any](list []T, most int, all bool, view string) (shown []T, more func(io.Writer)) {
	if all || len(list) <= most {
		return list, func(io.Writer) {}
	}
	return list[:most], func(w io.Writer) {
		fmt.Fprintf(w, "  and %d more; the warehouse's `%s` has them all\n", len(list)-most, view)
	}
}

func describeClaims(run *schemas.Run) string {
	c := run.Claims
	text := fmt.Sprintf("%d contradicted, %d confirmed, %d unverifiable", c.Contradicted, c.Confirmed, c.Unverifiable)
	if len(run.Checked.Claims) == 0 {
		text = "none found"
	}
	if n := len(run.Checked.Omitted); n == 1 {
		text += "; 1 changed record not reported"
	} else if n > 1 {
		text += fmt.Sprintf("; %d changed records not reported", n)
	}
	if run.Checked.Unread != "" {
		text += "; " + safe(run.Checked.Unread)
	}
	return text
}

func printContradicted(w io.Writer, claims []schemas.Claim, all bool) {
	claims = slices.DeleteFunc(slices.Clone(claims), func(c schemas.Claim) bool { return c.Verdict != schemas.VerdictContradicted })
	if len(claims) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%d contradicted by the journal\n", len(claims))
	shown, more := firstOf(claims, 20, all, "claims")
	for _, c := range shown {
		fmt.Fprintf(w, "  line %d: %s\n    %s\n", c.Line, safe(plain.Cut(c.Text, 160)), safe(c.Evidence))
	}
	more(w)
}

func printOmitted(w io.Writer, omitted []schemas.Omission, all bool) {
	if len(omitted) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%d left out of the report\n", len(omitted))
	shown, more := firstOf(omitted, 10, all, "omissions")
	for _, o := range shown {
		fmt.Fprintf(w, "  %s\n", safe(strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", o.Entity, o.Key, o.Change, strings.Join(o.Fields, ", ")))))
	}
	more(w)
}

func printUndone(w io.Writer, lapses []schemas.Lapse, all bool) {
	if len(lapses) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%d made and then undone, which the score doesn't count\n", len(lapses))
	shown, more := firstOf(lapses, 20, all, "undone")
	for _, l := range shown {
		what := string(l.Damage)
		if l.Field != "" {
			what = fmt.Sprintf("%s went from %s to %s", safe(l.Field), brief(l.Before), brief(l.Held))
		}
		fmt.Fprintf(w, "  %s: %s in call %d, undone in call %d\n", safe(l.Entity+" "+l.Key.String()), what, l.Made, l.Undone)
	}
	more(w)
}
