package layout

import (
	"cmp"
	"fmt"
	"slices"

	"holdout/internal/secret"
	"holdout/schemas"
)

// Warnings names the columns that may not have been read as the user expects.
func (l *Layout) Warnings() []string {
	warnings := slices.Concat(l.table.Notes, l.changedColumns(), l.daylightWarning(), l.keyWarnings())
	for _, name := range l.profile.names {
		if plain(name) == "id" && l.Source.Kind == schemas.SourceExport && l.Guessed["key"] != "" && l.Source.Key[0] != name && len(l.kin) == 0 {
			warnings = append(warnings, fmt.Sprintf("column %q is not taken as the key, since records share it or lack it", name))
		}
	}
	for _, name := range l.profile.names {
		if l.treatment(name) != secret.Keep {
			continue
		}
		if warning := cmp.Or(l.numberWarning(name, l.profile.columns[name], l.columns[name]), l.columnWarning(name)); warning != "" && !slices.Contains(l.options.Text, name) {
			warnings = append(warnings, fmt.Sprintf("column %q %s", name, warning))
		}
		if kept := l.markers.list(l.profile.columns[name].markers &^ l.columns[name].nulls); len(kept) > 0 {
			warnings = append(warnings, fmt.Sprintf("column %q keeps %q as a value; if it means null, say so with --null", name, kept[0]))
		}
	}
	return warnings
}

// changedColumns compares a CSV header with that of the entity's last file.
func (l *Layout) changedColumns() (warnings []string) {
	if l.table.Ragged || len(l.kin) == 0 {
		return nil
	}
	last, known := l.kin[len(l.kin)-1], map[string]bool{}
	for _, c := range last.Columns {
		if known[c.Name] = true; l.profile.columns[c.Name] == nil {
			warnings = append(warnings, fmt.Sprintf("column %q of %s is missing here", c.Name, last.Name))
		}
	}
	for _, name := range l.profile.names {
		if !known[name] && l.treatment(name) != secret.Drop {
			warnings = append(warnings, fmt.Sprintf("column %q is new since %s", name, last.Name))
		}
	}
	return warnings
}

func (l *Layout) columnWarning(name string) string {
	c, s := l.columns[name], l.profile.columns[name]
	texts := s.counts[classText]
	switch {
	case c.kind == schemas.TypeTime && s.saw(sawShortYear):
		return "has two-digit years, which are taken to come last and to lie between 1969 and 2068"
	case c.kind != schemas.TypeText:
		return ""
	case !l.json && l.earlier(name).Type != "" && l.earlier(name).Type != schemas.TypeText && texts > 0:
		return fmt.Sprintf("was of type %s, and is text from now on because of %.40q (line %d)", l.earlier(name).Type, s.firstText.text, s.firstText.line)
	case s.dayFirst > 0 && s.monthFirst > 0 && s.counts[classDate] > texts:
		return "stays text: it mixes day-first and month-first dates"
	case !l.json && texts == 0 && s.counts[classDate] > 0 && l.mayBeDays(name, s):
		return "stays text: among its dates are numbers, which may be a spreadsheet's dates; if so, format them as dates and save again"
	case l.json || texts == 0:
		return ""
	case !s.saw(sawProse):
		return fmt.Sprintf("stays text: numbers such as %.40q (line %d) are read only when written like 1234.5", s.firstText.text, s.firstText.line)
	case s.counts[classDate] >= texts:
		return fmt.Sprintf("stays text: %.40q (line %d) is not a date", s.firstText.text, s.firstText.line)
	case s.counts[classDecimal]+s.counts[classStyled]+s.counts[classBool] > texts || s.counts[classInt] > 20*texts || texts == 1 && s.counts[classInt] > 2:
		return fmt.Sprintf("stays text: %.40q (line %d) is not like its other values", s.firstText.text, s.firstText.line)
	}
	return ""
}
