package layout

import (
	"fmt"
	"strings"

	"holdout/internal/secret"
	"holdout/internal/unseen"
	"holdout/schemas"
	"holdout/schemas/value"
)

// observeKey notes the first key that holds something unseen. Of two keys that only look the same one does, so no
// key has to be remembered, and the other may be in any file.
func (c *converter) observeKey(r *reader, raw value.V, line int64) {
	if r.stats.oddKey.line != 0 || raw.Kind() != value.KindText {
		return
	}
	if text := raw.String(); unseen.In(text) != "" {
		if text = c.storedKey(text); unseen.In(text) != "" {
			r.stats.oddKey.note(line, text)
		}
	}
}

func (c *converter) storedKey(text string) string {
	if c.json {
		return text
	}
	if text = strings.TrimSpace(text); isTextFormula(text) {
		return text[2 : len(text)-1]
	}
	return text
}

func (l *Layout) keyWarnings() (warnings []string) {
	for _, name := range l.Source.Key {
		s := l.profile.columns[name]
		if s == nil || s.oddKey.line == 0 || l.columns[name].kind == schemas.TypeTime || l.columns[name].isNumber() {
			continue
		}
		key := "a key"
		if l.treatment(name) == secret.Keep {
			key = fmt.Sprintf("the key %+.60q", l.key.SweepText(s.oddKey.text))
		}
		warnings = append(warnings, fmt.Sprintf("column %q has %s (line %d) with %s; a key that looks the same without it is another record",
			name, key, s.oddKey.line, unseen.In(s.oddKey.text)))
	}
	return warnings
}
