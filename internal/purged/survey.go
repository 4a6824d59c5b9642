package purged

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"holdout/schemas/value"
)

// sampled is about how many versions are looked at to tell identifying fields from common ones.
const sampled = 200_000

// Version is one state of a record.
type Version struct {
	Entity      string
	Key, Fields value.V
}

// Record is what is known of one that is to be purged.
type Record struct {
	Key value.V
	// Own are the texts that no other record has. Shared are those that only records of other entities have too.
	Own, Shared []string
}

// Survey finds the records of entity with the given keys, by KeyText. It ranges over versions, of which
// there are about total, twice.
//
// A text counts only if it is from a field in which most records differ. A state that only one record has
// had so far would otherwise keep every later call with that state out of the log.
func Survey(versions iter.Seq2[Version, error], total int64, entity string, keys []string) (map[string]*Record, error) {
	wanted, records := map[string]bool{}, map[string]*Record{}
	for _, key := range keys {
		wanted[key] = true
	}
	spreads, holders, seen := map[string]*spread{}, map[string][]holder{}, map[uint64]bool{}
	for v, err := range versions {
		if err != nil {
			return nil, err
		}
		if v.Entity != entity {
			continue
		}
		key := KeyText(v.Key)
		if wanted[key] {
			records[key] = &Record{Key: v.Key}
		} else if xxh3.HashString(key)%uint64(total/sampled+1) != 0 {
			continue
		}
		seen[xxh3.HashString(key)] = true
		Texts(v.Fields, "", func(field, text string) {
			if spreads[field] == nil {
				spreads[field] = &spread{map[uint64]bool{}, map[uint64]bool{}}
			}
			spreads[field].records[xxh3.HashString(key)], spreads[field].texts[xxh3.HashString(text)] = true, true
			if wanted[key] && !slices.Contains(holders[text], holder{key, field}) {
				holders[text] = append(holders[text], holder{key, field})
			}
		})
	}
	shared, err := dropCommon(versions, holders, func(v Version) bool { return v.Entity == entity && wanted[KeyText(v.Key)] }, entity)
	for _, text := range slices.Sorted(maps.Keys(holders)) {
		for _, h := range holders[text] {
			if _, isTime := value.ParseTime(text); isTime || !spreads[h.field].identifies(text, len(seen)) || text == h.key {
				continue
			}
			if r := records[h.key]; shared[text] {
				r.Shared = slices.Compact(append(r.Shared, text))
			} else {
				r.Own = slices.Compact(append(r.Own, text))
			}
		}
	}
	return records, err
}

type holder struct{ key, field string }

type spread struct{ records, texts map[uint64]bool }

// identifies asks more of a field with few texts, which may differ by chance: most records must have it,
// and the text must be more than a word.
func (s *spread) identifies(text string, records int) bool {
	const few = 10
	isWord := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	return 2*len(s.texts) > len(s.records) && (len(s.texts) >= few || 2*len(s.records) > records && !isWord)
}

// dropCommon deletes the texts that another record of the entity has, and gives those that other entities have.
func dropCommon(versions iter.Seq2[Version, error], holders map[string][]holder, wanted func(Version) bool, entity string) (map[string]bool, error) {
	shared := map[string]bool{}
	for v, err := range versions {
		if err != nil {
			return nil, err
		}
		if wanted(v) {
			continue
		}
		Texts(v.Fields, "", func(_, text string) {
			if v.Entity == entity {
				delete(holders, text)
			} else if holders[text] != nil {
				shared[text] = true
			}
		})
	}
	return shared, nil
}

// Texts visits each text in v that isn't blank, with the name of the member that holds it.
func Texts(v value.V, name string, visit func(name, text string)) {
	if v.Kind() == value.KindText && strings.TrimSpace(v.String()) != "" {
		visit(name, v.String())
	}
	for i, item := range v.Items() {
		if v.Kind() == value.KindObject {
			name = v.Names()[i]
		}
		Texts(item, name, visit)
	}
}

// Distinctive reports whether a key means its record wherever it stands, as a bare number doesn't.
func Distinctive(key string) bool {
	return len(key) >= Telling && strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsDigit(r) && r != ',' })
}

// Mark gives the record's mark. names are what the system calls the entity, or a reference to it.
func (r *Record) Mark(entity string, names []string) Mark {
	key := KeyText(r.Key)
	mark := Mark{Entity: entity, Key: Hash(key)}
	for _, text := range r.Own {
		mark.Values = append(mark.Values, Hash(text))
	}
	if Distinctive(key) {
		mark.Values = append(mark.Values, mark.Key)
	}
	for _, name := range append([]string{entity}, names...) {
		if word := Word(name); word != "" && !slices.Contains(mark.Names, word) {
			mark.Names = append(mark.Names, word)
		}
	}
	return mark
}
