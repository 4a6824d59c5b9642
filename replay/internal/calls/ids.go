package calls

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

// minUniqueLength is the length from which a key in text is taken to mean its record wherever it stands.
const minUniqueLength = 16

var (
	token    = regexp.MustCompile(`[\w-]+`)
	absolute = regexp.MustCompile(`https?://[^\s<>"]+`)
)

// id is the key of a record of an entity. A key that is unique by itself has no entity.
type id struct{ entity, key string }

func idOf(entity string, key value.V) id {
	if key.Kind() == value.KindText && len(key.String()) >= minUniqueLength {
		entity = ""
	}
	return id{entity, key.Key()}
}

// ids says which key of the copy stands for which recorded key, where no client could foresee them.
type ids struct {
	*rulebook
	standIns map[id]value.V
	used     map[id]bool
	// under, if set, holds what was known before this trial.
	under *ids
}

func (b *rulebook) newIDs() *ids {
	return &ids{rulebook: b, standIns: map[id]value.V{}, used: map[id]bool{}}
}

// exportedIDs starts with the keys that exports and histories showed, each standing for itself.
func (b *rulebook) exportedIDs(tables []*table.Table, through schemas.Order) *ids {
	known, callRank := b.newIDs(), (&schemas.Event{Source: &schemas.Source{Kind: schemas.SourceTraffic}}).Order().Rank
	for _, t := range tables {
		for row := 0; b.unforeseeable[t.Entity()] && row < t.Len(); row++ {
			if order := t.Order(row); order.Rank != callRank && order.Compare(through) <= 0 {
				known.bind(t.Entity(), t.Key(row), t.Key(row))
			}
		}
	}
	return known
}

// keep makes the keys in a real answer stand for themselves.
func (s *ids) keep(call *schemas.Call) {
	if len(s.unforeseeable) == 0 || call.Response.Status >= http.StatusMultipleChoices {
		return
	}
	for _, record := range s.program.Sightings(&call.Request, call.Response.Body) {
		s.bind(record.Entity, record.Key, record.Key)
	}
}

func (s *ids) clone() *ids {
	return &ids{rulebook: s.rulebook, standIns: maps.Clone(s.standIns), used: maps.Clone(s.used)}
}

// trial gives ids whose new pairs are thrown away with them.
func (s *ids) trial() *ids {
	trial := s.newIDs()
	trial.under = s
	return trial
}

func (s *ids) find(recorded id) (value.V, bool) {
	if v, ok := s.standIns[recorded]; ok || s.under == nil {
		return v, ok
	}
	return s.under.find(recorded)
}

// bind pairs two keys if both are still free.
func (s *ids) bind(entity string, recorded, ours value.V) {
	from, to := idOf(entity, recorded), idOf(entity, ours)
	_, bound := s.find(from)
	taken := s.used[to] || s.under != nil && s.under.used[to]
	if s.unforeseeable[entity] && !bound && !taken && recorded.Kind() == ours.Kind() && from.entity == to.entity {
		s.standIns[from], s.used[to] = ours, true
	}
}

// ours gives the copy's key for a recorded one, as text if that was text.
func (s *ids) ours(entity string, recorded value.V) value.V {
	v, ok := s.find(idOf(entity, recorded))
	switch {
	case !ok:
		return recorded
	case recorded.Kind() == value.KindText:
		return value.Text(v.String())
	}
	return v
}

// text replaces the keys that are unique by themselves.
func (s *ids) text(text string) string {
	if len(text) < minUniqueLength || len(s.unforeseeable) == 0 {
		return text
	}
	return token.ReplaceAllStringFunc(text, func(word string) string {
		// A key may follow a prefix, as in "note-<key>".
		for start := 0; len(word)-start >= minUniqueLength; start++ {
			if start > 0 && word[start-1] != '-' && word[start-1] != '_' {
				continue
			}
			if v, ok := s.find(id{key: word[start:]}); ok {
				return word[:start] + v.String()
			}
		}
		return word
	})
}

// value replaces the keys in a document, which is the member of that name.
func (s *ids) value(name string, v value.V) value.V {
	if len(s.unforeseeable) == 0 {
		return v
	}
	items := slices.Clone(v.Items())
	switch v.Kind() {
	case value.KindList:
		for i := range items {
			items[i] = s.value(name, items[i])
		}
		return value.List(items...)
	case value.KindObject:
		for i := range items {
			items[i] = s.value(v.Names()[i], items[i])
		}
		return value.Object(v.Names(), items)
	}
	if entity := s.pointers[name]; entity != "" {
		return s.ours(entity, v)
	}
	if v.Kind() == value.KindText {
		return value.Text(s.text(v.String()))
	}
	return v
}

// swap is a short key and its stand-in, as they are spelled in text.
type swap struct{ recorded, ours string }

// path gives a path in the copy's keys, and the short keys that it replaced.
func (s *ids) path(method, path string) (string, []swap) {
	_, keyed := s.program.Match(&schemas.Request{Method: method, Path: path})
	segments := strings.Split(s.text(path), "/")
	var swaps []swap
	for i := range segments {
		key := token.FindString(segments[i])
		if v, ok := s.find(id{keyed[i], key}); ok && keyed[i] != "" && v.String() != key {
			segments[i] = strings.Replace(segments[i], key, v.String(), 1)
			swaps = append(swaps, swap{key, v.String()})
		}
	}
	return strings.Join(segments, "/"), swaps
}

// links replaces the keys in the URLs of a header.
func (s *ids) links(header string) string {
	if strings.HasPrefix(header, "/") && !strings.Contains(header, "?") {
		path, _ := s.path(http.MethodGet, header)
		return path
	}
	return absolute.ReplaceAllStringFunc(s.text(header), func(link string) string {
		parsed, err := url.Parse(link)
		if err != nil {
			return link
		}
		path, _ := s.path(http.MethodGet, parsed.EscapedPath())
		return strings.Replace(link, parsed.Host+parsed.EscapedPath(), parsed.Host+path, 1)
	})
}

func (s *ids) request(recorded *schemas.Request) *schemas.Request {
	r := *recorded
	r.Path, _ = s.path(r.Method, r.Path)
	r.Body, r.Query = s.value("", r.Body), slices.Clone(r.Query)
	for i, pair := range r.Query {
		r.Query[i].Value = s.value(pair.Name, value.Text(pair.Value)).String()
	}
	return &r
}
