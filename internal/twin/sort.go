package twin

import (
	"slices"
	"strings"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// SortWord splits what a caller wrote into the word and whether it is reversed.
func SortWord(text string) (word string, reversed bool) {
	text = strings.TrimSpace(text)
	if word, ok := strings.CutPrefix(text, "-"); ok {
		return word, true
	}
	if at := strings.LastIndexAny(text, ": ._"); at > 0 {
		if direction := strings.ToLower(text[at+1:]); direction == "desc" || direction == "asc" {
			return text[:at], direction == "desc"
		}
	}
	return strings.TrimPrefix(text, "+"), false
}

// SortKeys gives the order that a query asks for, or else the word in it that isn't known. other supplies
// words that the sort doesn't list.
func SortKeys(sort *schemas.Sort, query value.V, other func(word string) []schemas.SortKey) (keys []schemas.SortKey, unknown string) {
	// Several directions go with the words in turn.
	directions := Words(query.Get(sort.Direction))
	for i := range directions {
		if directions[i] = strings.ToLower(directions[i]); !slices.Contains([]string{"", "asc", "desc"}, directions[i]) {
			return nil, directions[i]
		}
	}
	descending := func(word int) bool {
		direction := directions[min(word, len(directions)-1)]
		return direction == "desc" || direction == "" && sort.Descending
	}
	words := query.Get(sort.Param)
	if lang.Blank(words) {
		keys = slices.Clone(sort.Default)
		if directions[0] != "" && len(keys) > 0 && keys[0].Desc != descending(0) {
			for i := range keys {
				keys[i].Desc = !keys[i].Desc
			}
		}
		return keys, ""
	}
	lastDesc := false
	for place, text := range Words(words) {
		found, reversed := namedOrder(sort, text, other)
		if len(found) == 0 {
			return nil, text + " "
		}
		for _, key := range found {
			key.Desc = key.Desc != (reversed || descending(place))
			lastDesc = key.Desc
			// A key that comes again decides nothing, and would cost memory for every row.
			if !slices.ContainsFunc(keys, func(earlier schemas.SortKey) bool { return earlier.By == key.By }) {
				keys = append(keys, key)
			}
		}
	}
	for _, key := range sort.Ties {
		key.Desc = key.Desc != (key.Follows && lastDesc)
		keys = append(keys, key)
	}
	return keys, ""
}

// namedOrder tries the text as it stands first, since a word may itself end like a direction.
func namedOrder(sort *schemas.Sort, text string, other func(word string) []schemas.SortKey) (keys []schemas.SortKey, reversed bool) {
	find := func(word string) []schemas.SortKey {
		if i := slices.IndexFunc(sort.Words, func(w schemas.SortWord) bool { return w.Word == word }); i >= 0 {
			return sort.Words[i].Keys
		}
		return other(word)
	}
	if keys = find(strings.TrimPrefix(strings.TrimSpace(text), "+")); len(keys) > 0 {
		return keys, false
	}
	word, reversed := SortWord(text)
	return find(word), reversed
}

// sortKey is a key of an order, with the source of its values.
type sortKey struct {
	schemas.SortKey
	source source
}

// order gives the order that a request asks for.
func (x *execution) order(list *schemas.List, e *lang.Entity, query value.V) ([]sortKey, *stop) {
	fields := map[schemas.Expr]*lang.Field{}
	keys, unknown := SortKeys(&list.Sort, query, func(word string) []schemas.SortKey {
		if !list.EveryField || e.Field(word) == nil {
			return nil
		}
		by := lang.Dot("item", word)
		fields[by] = e.Field(word)
		return []schemas.SortKey{{By: by, Nulls: "last"}}
	})
	if unknown != "" {
		return nil, x.unknown("the order %q is not known", strings.TrimSpace(unknown))
	}
	order := make([]sortKey, len(keys))
	for i, key := range keys {
		if order[i] = (sortKey{key, source{field: fields[key.By]}}); order[i].source.field == nil {
			order[i].source = x.sourceOf(e, key.By)
		}
	}
	return order, nil
}

// sorted reads every row's values.
func (x *execution) sorted(q *query, rows []lang.Record) plainRows {
	keys := q.order
	if len(keys) == 0 {
		return rows
	}
	values := make([]value.V, 0, len(rows)*len(keys))
	places := make([]int, len(rows))
	row := x.scope.Steady().With("item", lang.Val{})
	for i, r := range rows {
		places[i] = i
		for _, key := range keys {
			values = append(values, key.source.of(q.entity, row, r))
		}
	}
	slices.SortFunc(places, func(a, b int) int {
		for k, key := range keys {
			if order := CompareBy(key.SortKey, values[a*len(keys)+k], values[b*len(keys)+k]); order != 0 {
				return order
			}
		}
		return a - b
	})
	sorted := make(plainRows, len(rows))
	for i, place := range places {
		sorted[i] = rows[place]
	}
	return sorted
}
