package alert

import "context"

// Redact passes the text of each kept alert through edit, and drops the records for which gone is true.
// Incidents stay open, and unsent alerts are still sent.
func (b *Box) Redact(ctx context.Context, edit func(string) string, gone func(Record) bool) (changed bool, err error) {
	redact := func(a *Alert) {
		set := func(text *string) {
			edited := edit(*text)
			*text, changed = edited, changed || edited != *text
		}
		set(&a.Title)
		for i := range a.Lines {
			set(&a.Lines[i])
		}
		var kept []Record
		for _, record := range a.Records {
			if !gone(record) {
				kept = append(kept, record)
			}
		}
		a.Records, changed = kept, changed || len(kept) != len(a.Records)
	}
	return b.change(ctx, func(c *contents) bool {
		for i := range c.Open {
			redact(&c.Open[i])
		}
		for i := range c.Unsent {
			redact(&c.Unsent[i].Alert)
		}
		return changed
	})
}
