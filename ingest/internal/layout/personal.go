package layout

import (
	"slices"

	"holdout/ingest/internal/rows"
	"holdout/internal/secret"
	"holdout/schemas"
	"holdout/schemas/value"
)

func (l *Layout) treatment(name string) secret.Treatment {
	return l.key.Personal().Of(name, l.Source.Entity)
}

// checkPersonal refuses to lose the key or the time. The actor can be done without.
func (l *Layout) checkPersonal() error {
	for _, name := range l.Source.Key {
		if !l.MadeKey && l.treatment(name) == secret.Drop {
			return l.fault("give it a --pseudonym, or name another --key", "the column %q is the key, so it can't be dropped", name)
		}
	}
	if l.Source.Time != "" && l.treatment(l.Source.Time) != secret.Keep {
		return l.fault("name another --time", "the column %q is the time, so it has to be kept as it is", l.Source.Time)
	}
	if l.Source.Actor != "" && l.treatment(l.Source.Actor) == secret.Drop {
		l.Source.Actor = ""
	}
	return nil
}

// describePersonal gives a column as it is stored, or false if it isn't.
func (l *Layout) describePersonal(c schemas.SourceColumn) (schemas.SourceColumn, bool) {
	treatment := l.treatment(c.Name)
	if treatment == secret.Pseudonym && (c.Type == schemas.TypeTime || c.Type == schemas.TypeDecimal) {
		c.Type = schemas.TypeText
	}
	return c, treatment != secret.Drop
}

// mask gives a cell its value without personal data.
func (c *converter) mask(r *reader) {
	c.masker.Named = false
	r.last = c.masker.Field(r.name, r.last, c.Source.Entity)
	if r.named = c.masker.Named; r.dropped {
		r.named, r.meaning = false, value.Absent()
	}
}

// dropColumns takes them out of a row that has been read, and reports whether other personal data went into its id.
func (c *converter) dropColumns(row *rows.Row) (named bool) {
	kept := row.Cells[:0]
	for at, r := range c.readers {
		if named = named || r.named; !r.dropped {
			kept = append(kept, row.Cells[at])
		}
	}
	row.Names, row.Cells = c.stored, slices.Clip(kept)
	return named
}
