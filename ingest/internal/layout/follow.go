package layout

import (
	"slices"
	"strings"

	"holdout/ingest/internal/dates"
	"holdout/internal/fold"
	"holdout/schemas"
	"holdout/schemas/value"
)

// followNames gives columns the spelling that they have in the entity's earlier files, in the sample and from now on.
func (l *Layout) followNames(s *sample) {
	exact, alike := map[string]bool{}, map[string]string{}
	for _, source := range l.kin {
		for _, c := range source.Columns {
			exact[c.Name], alike[fold.Name(c.Name)] = true, c.Name
		}
	}
	l.renames = map[string]string{}
	rename := func(name, earlier string) {
		if earlier != "" && l.profile.columns[earlier] == nil {
			l.renames[name], l.profile.columns[earlier] = earlier, l.profile.columns[name]
			delete(l.profile.columns, name)
		}
	}
	if key := l.Source.Key; l.table.Says.KeyFollows && len(l.kin) > 0 && len(key) == 1 && len(l.kin[0].Key) == 1 && exact[l.kin[0].Key[0]] {
		rename(key[0], l.kin[0].Key[0])
	}
	for _, name := range l.profile.names {
		if !exact[name] && l.renames[name] == "" {
			rename(name, alike[fold.Name(name)])
		}
	}
	if len(l.renames) == 0 {
		return
	}
	l.profile.names, l.Source.Key, l.options.Text = l.renamed(l.profile.names), l.renamed(l.Source.Key), l.renamed(l.options.Text)
	roles := l.renamed([]string{l.Source.Time, l.Source.Actor})
	l.Source.Time, l.Source.Actor = roles[0], roles[1]
	var before, after []string
	for i := range s.rows {
		if !slices.Equal(before, s.rows[i].Names) {
			before, after = s.rows[i].Names, l.renamed(s.rows[i].Names)
		}
		s.rows[i].Names = after
	}
}

func (l *Layout) renamed(names []string) []string {
	if len(l.renames) == 0 {
		return names
	}
	out := slices.Clone(names)
	for i, name := range names {
		if other, ok := l.renames[name]; ok && !slices.Contains(names, other) {
			out[i] = other
		}
	}
	return out
}

// followTypes prepares for JSON that holds the cells of CSV as strings, as converters and connectors write it.
func (l *Layout) followTypes() {
	if !l.json {
		return
	}
	l.untyped = map[string]schemas.SourceColumn{}
	for _, source := range l.kin {
		for _, c := range source.Columns {
			if source.Untyped {
				l.untyped[c.Name] = l.earlier(c.Name)
			}
		}
	}
}

// asEarlier reads a JSON string as the entity's files of text read its column, and as --null says.
func (c *converter) asEarlier(r *reader, raw value.V) value.V {
	earlier, known := c.untyped[r.name]
	text := strings.TrimSpace(raw.String())
	if known && text == "" || slices.Contains(earlier.Nulls, text) || slices.Contains(c.options.Nulls, text) {
		return value.Null()
	}
	if !known || r.asText || earlier.Type == schemas.TypeText {
		return raw
	}
	var found cell
	found.classify(text, c.markers)
	switch isNumber := earlier.Type == schemas.TypeInteger || earlier.Type == schemas.TypeDecimal; {
	case found.class == classMarker && earlier.Type != "":
		return value.Null()
	case found.class == classDate && r.keep && !r.eventTime && (earlier.Dates != "" || !found.date.Ambiguous()):
		if micros, ok := found.date.Micros(dates.Order(earlier.Dates), c.zone); ok {
			return value.Micros(micros)
		}
	case found.class == classBool && earlier.Type == schemas.TypeBoolean, found.class > classBool && found.class <= classStyled && isNumber:
		if v := readNumber(&found, text, earlier.Numbers); !v.IsAbsent() {
			return v
		}
	}
	return raw
}
