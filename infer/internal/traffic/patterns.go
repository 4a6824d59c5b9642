package traffic

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// keyPatterns guesses that a list or an object, such as a set of links, is one of a few documents with
// the record's key filled in.
func keyPatterns(values []value.V, sights []*sight) []explain.Guess {
	const maxPatterns = 12
	counts := map[schemas.Expr]int{}
	for i, v := range values {
		if s := sights[i]; v.Kind() >= value.KindList && s.record != nil {
			key := lang.Dot("record", s.shape.entity.key.Name)
			standing := regexp.MustCompile(`(^|[/=#])` + regexp.QuoteMeta(s.record.key.String()) + `($|[/&?.])`)
			if pattern := withKey(v, s.record.key, key, standing); pattern != lang.Literal(v) {
				counts[pattern]++
			}
		}
	}
	var guesses []explain.Guess
	for _, pattern := range slices.SortedFunc(maps.Keys(counts), func(a, b schemas.Expr) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		if counts[pattern] >= 2 && len(guesses) < maxPatterns {
			guesses = append(guesses, explain.Guess{Expr: pattern, Cost: 4})
		}
	}
	return guesses
}

func withKey(v, key value.V, expr schemas.Expr, standing *regexp.Regexp) schemas.Expr {
	var parts []schemas.Expr
	switch {
	case v.Kind() == value.KindList:
		for _, item := range v.Items() {
			parts = append(parts, withKey(item, key, expr, standing))
		}
		return "[" + lang.Join(parts, ", ") + "]"
	case v.Kind() == value.KindObject:
		for _, name := range slices.Sorted(slices.Values(v.Names())) { // some servers shuffle them
			parts = append(parts, lang.Quote(name)+": "+withKey(v.Get(name), key, expr, standing))
		}
		return "{" + lang.Join(parts, ", ") + "}"
	case v.Kind() == value.KindNumber && lang.Same(v, key):
		return expr
	}
	text := v.String()
	at := standing.FindStringSubmatchIndex(text)
	if v.Kind() != value.KindText || at == nil {
		return lang.Literal(v)
	}
	filled := lang.Quote(text[:at[3]]) + " + " + expr
	if rest := text[at[4]:]; rest != "" {
		filled += " + " + lang.Quote(rest)
	}
	return filled
}
