package runner

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

var (
	sqlText     = regexp.MustCompile(`'((?:[^']|'')*)'`)
	foldsCase   = regexp.MustCompile(`(?i)\b(lower|upper|lcase|ucase|ilike|nocase)\b`)
	foldsSpaces = regexp.MustCompile(`(?i)\btrim\b`)
)

// spellings names the values that a key's SQL passes over for their letter case, spaces or Unicode form alone.
// A key that requires too little flatters an agent that makes the same mistake.
func (s *brief) spellings() (findings []Finding) {
	sql := keySQL(&s.duty.AnswerKey)
	var texts []string
	for _, match := range sqlText.FindAllStringSubmatch(sql, -1) {
		texts = append(texts, strings.ReplaceAll(match[1], "''", "'"))
	}
	named := func(name string) bool {
		return len(texts) > 0 && strings.Contains(strings.ToLower(sql), strings.ToLower(name))
	}
	for _, entity := range s.Model.Entities {
		for _, f := range entity.Fields {
			if t := s.table(entity.Name); t != nil && (entity.Name == s.duty.Entity || named(entity.Name)) && named(f.Name) {
				for _, says := range nearMisses(s.textCounts(t, f.Name), texts, sql) {
					findings = append(findings, Finding{Kind: findingKey, Entity: entity.Name, Field: f.Name, Says: says})
				}
			}
		}
	}
	return findings
}

func keySQL(key *schemas.AnswerKey) string {
	parts := []string{key.Policy}
	if key.History != nil {
		parts = append(parts, key.History.Where)
	}
	for _, rows := range slices.Concat(key.Create, key.Delete) {
		parts = append(parts, rows.Policy)
	}
	return strings.Join(parts, "\n")
}

// textCounts gives the number of records that have each text in a field at as_of.
func (s *brief) textCounts(t *table.Table, field string) map[string]int {
	counts, column, through := map[string]int{}, t.Column(field), schemas.Through(s.duty.AsOf)
	for record := 0; record < t.Records() && column >= 0; record++ {
		if row := t.At(record, through); row >= 0 && !t.Deleted(row) {
			if v := t.Cell(row, column); v.Kind() == value.KindText {
				counts[v.String()]++
			}
		}
	}
	return counts
}

func nearMisses(counts map[string]int, texts []string, sql string) (says []string) {
	anyCase, trimmed := foldsCase.MatchString(sql), foldsSpaces.MatchString(sql)
	for _, held := range slices.Sorted(maps.Keys(counts)) {
		seen := held
		if trimmed {
			seen = strings.TrimSpace(held)
		}
		if slices.ContainsFunc(texts, func(text string) bool {
			return text == held || text == seen || anyCase && strings.EqualFold(text, seen)
		}) {
			continue
		}
		plain := plainSpelling(held)
		if at := slices.IndexFunc(texts, func(text string) bool { return strings.EqualFold(plainSpelling(text), plain) }); at >= 0 {
			quote := strconv.Quote
			if !norm.NFC.IsNormalString(held) || !norm.NFC.IsNormalString(texts[at]) {
				quote = strconv.QuoteToASCII // or the two would look the same
			}
			says = append(says, fmt.Sprintf("is %s on %d of the records, which is not the key's %s", quote(held), counts[held], quote(texts[at])))
		}
	}
	return says
}

func plainSpelling(text string) string {
	return norm.NFC.String(strings.Join(strings.Fields(text), " "))
}
