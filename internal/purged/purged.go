// Package purged recognises the events that show a purged record, from hashes alone. The hashes are
// stored, so how they are made must never change.
package purged

import (
	"encoding/binary"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"holdout/schemas"
	"holdout/schemas/value"
)

// Telling is the length from which a text that only one record holds is taken to mean that record,
// wherever it stands.
const Telling = 6

// Mark stands for a purged record.
type Mark struct {
	Entity string `json:"entity"`
	// Key and Values are hashes: of the key, and of the texts that no other record had.
	Key    string   `json:"key"`
	Values []string `json:"values,omitempty"`
	// Names are what paths and members call the entity, as Word spells them.
	Names []string `json:"names,omitempty"`
}

// Hash is how a mark holds a key or a text.
func Hash(text string) string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(nil, xxh3.HashString(text)))
}

// KeyText spells a key as the user gives it: the parts of a composite one are joined by commas.
func KeyText(key value.V) string {
	if key.Kind() != value.KindList {
		return key.String()
	}
	parts := make([]string, len(key.Items()))
	for i, part := range key.Items() {
		parts[i] = part.String()
	}
	return strings.Join(parts, ",")
}

// Word makes "Order_Items", "order-item" and "orderItemId" the same.
func Word(name string) string {
	word := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	return strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(word, "s"), "id"), "seiy")
}

// Set is safe for concurrent use. A nil one is empty.
type Set struct {
	keys   map[uint64][]Mark
	values map[uint64]bool
}

// NewSet gives nil for no marks.
func NewSet(marks []Mark) *Set {
	if len(marks) == 0 {
		return nil
	}
	number := func(hash string) uint64 {
		data, _ := hex.DecodeString(hash)
		return binary.BigEndian.Uint64(append(data, make([]byte, 8)...))
	}
	s := &Set{keys: map[uint64][]Mark{}, values: map[uint64]bool{}}
	for _, mark := range marks {
		s.keys[number(mark.Key)] = append(s.keys[number(mark.Key)], mark)
		for _, hash := range mark.Values {
			s.values[number(hash)] = true
		}
	}
	return s
}

// Has reports whether the record was purged.
func (s *Set) Has(entity, key string) bool {
	return s != nil && slices.ContainsFunc(s.keys[xxh3.HashString(key)], func(m Mark) bool { return m.Entity == entity })
}

// Shown reports whether the event is a row of a purged record, or a call that shows or addresses one.
func (s *Set) Shown(event *schemas.Event) bool {
	if s == nil {
		return false
	}
	if event.Call == nil {
		return s.Has(event.Source.Entity, KeyText(event.Key))
	}
	request, response := &event.Call.Request, &event.Call.Response
	subject, shown := s.inPath(request.Path)
	for _, pair := range request.Query {
		shown = shown || s.inValue(value.Text(pair.Value), pair.Name, subject)
	}
	for _, header := range slices.Concat(request.Headers, response.Headers) {
		shown = shown || s.Mentioned(header.Value)
	}
	return shown || s.inValue(request.Body, "", subject) || s.inValue(response.Body, "", subject)
}

// inPath also gives the last segment that is no number: what the call is about, as far as its path tells.
func (s *Set) inPath(path string) (subject string, shown bool) {
	for segment := range strings.SplitSeq(path, "/") {
		if plain, err := url.PathUnescape(segment); err == nil {
			segment = plain
		}
		stem, _, _ := strings.Cut(segment, ".")
		if s.named(segment, subject) || s.named(stem, subject) || s.Mentioned(segment) {
			return subject, true
		}
		if strings.ContainsFunc(stem, unicode.IsLetter) {
			subject = stem
		}
	}
	return subject, false
}

// named reports whether text is the key of a purged record of the entity that name stands for.
func (s *Set) named(text, name string) bool {
	return slices.ContainsFunc(s.keys[xxh3.HashString(text)], func(m Mark) bool {
		return slices.ContainsFunc(m.Names, func(n string) bool { return strings.HasSuffix(Word(name), n) })
	})
}

// inValue looks at a member called name of an object called owner.
func (s *Set) inValue(v value.V, name, owner string) bool {
	switch v.Kind() {
	case value.KindText, value.KindNumber:
		text := v.String()
		return s.named(text, name) || Word(name) == "" && s.named(text, owner) || v.Kind() == value.KindText && s.Mentioned(text)
	case value.KindList:
		return slices.ContainsFunc(v.Items(), func(item value.V) bool { return s.inValue(item, name, owner) })
	case value.KindObject:
		if name != "" {
			owner = name
		}
		hasKey, hasValue := false, false
		for member, item := range v.Members {
			if s.inValue(item, member, owner) {
				return true
			}
			if item.IsScalar() {
				hash := xxh3.HashString(item.String())
				hasKey, hasValue = hasKey || s.keys[hash] != nil, hasValue || s.values[hash]
			}
		}
		return hasKey && hasValue
	default:
		return false
	}
}

// Mentioned reports whether text, or a word of it, is a telling text of a purged record.
func (s *Set) Mentioned(text string) bool {
	if s == nil || len(text) < Telling {
		return false
	}
	telling := func(t string) bool { return len(t) >= Telling && s.values[xxh3.HashString(t)] }
	if telling(text) {
		return true
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`/?&=,;:"'<>()[]{}`, r) }) {
		if telling(word) || telling(strings.Trim(word, ".!#")) {
			return true
		}
	}
	return false
}
