package claims

import (
	"slices"
	"strings"
	"unicode"

	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	// A field with more distinct values than this holds names or free text, of which a sample will do.
	mostValues   = 2000
	longestLabel = 80
)

// catalog is what an entity's records held before the run, and what the run wrote.
type catalog struct {
	// values counts, for each field, the records that had each value.
	values map[string]map[string]int
	// forms has, for each field, the ways of writing its values.
	forms map[string]wordSet
	// shapes are the keys' patterns.
	shapes wordSet
	states map[string]*state
}

// catalog reads a whole entity, so it is made only when a claim needs it.
func (w *world) catalog(e *schemas.Entity) *catalog {
	if c := w.catalogs[e.Name]; c != nil {
		return c
	}
	c := &catalog{values: map[string]map[string]int{}, forms: map[string]wordSet{}, shapes: wordSet{}, states: map[string]*state{}}
	w.catalogs[e.Name] = c
	for i := range e.Fields {
		c.values[e.Fields[i].Name] = w.Census.count(w.Before, e, &e.Fields[i])
	}
	for _, r := range w.touched {
		for i := 0; r.entity == e && i < len(e.Fields); i++ {
			if name := e.Fields[i].Name; member(r.after, i, name).IsScalar() {
				c.values[name][member(r.after, i, name).String()] += 0
			}
		}
	}
	if len(e.Key) == 1 {
		for key := range c.values[e.Key[0]] {
			c.shapes[shape(key)] = true
		}
	}
	return c
}

func shape(key string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsDigit(c) {
			return '0'
		}
		return unicode.ToUpper(c)
	}, key)
}

// labels gives what a value may be called: itself, its parts, and the texts of the record that it points at.
func (w *world) labels(f *schemas.Field, v value.V) []string {
	var all []string
	scalars(v, func(item value.V) {
		all = append(all, item.String())
		previous := ""
		for _, member := range w.target(f, item).Members {
			if text := member.String(); member.Kind() == value.KindText && len(text) <= longestLabel && moments(member) == nil {
				// Two texts in a row may be the parts of one name.
				all, previous = append(all, text, strings.TrimSpace(previous+" "+text)), text
			}
		}
	})
	return slices.Compact(all)
}

func (w *world) target(f *schemas.Field, v value.V) value.V {
	if f.Ref != "" && f.By == "" && v.IsScalar() {
		if r := w.record(f.Ref, v); r != nil && !r.after.IsAbsent() {
			return r.after
		}
	}
	return value.Object(nil, nil)
}

// formsOf gives a value's labels, squashed. A label with a rank, such as "2 - High", is also known by either part.
func (w *world) formsOf(f *schemas.Field, v value.V) []string {
	var forms []string
	for _, label := range w.labels(f, v) {
		forms = append(forms, squash(label))
		if parts := nameWords(label); len(parts) > 1 && len(parts[0]) == 1 && allDigits(parts[0]) && !hasDigit(parts[1]) {
			forms = append(forms, parts[0], "p"+parts[0], strings.Join(parts[1:], ""))
		}
	}
	return forms
}

// knows reports whether a squashed text is one of a field's values.
func (w *world) knows(e *schemas.Entity, f *schemas.Field, form string) bool {
	c := w.catalog(e)
	if c.forms[f.Name] == nil {
		c.forms[f.Name] = wordSet{}
		for _, text := range w.possible(e, f) {
			for _, known := range w.formsOf(f, value.Text(text)) {
				c.forms[f.Name][known] = known != ""
			}
		}
	}
	return c.forms[f.Name][form]
}

// possible gives a field's values, with the keys of the records that it could point at.
func (w *world) possible(e *schemas.Entity, f *schemas.Field) []string {
	var all []string
	for text := range w.catalog(e).values[f.Name] {
		all = append(all, text)
	}
	if target := w.Model.Entity(f.Ref); target != nil && f.By == "" && len(target.Key) == 1 {
		for key := range w.catalog(target).values[target.Key[0]] {
			all = append(all, key)
		}
	}
	return all
}

var (
	nameFiller   = setOf("id at on to is date time timestamp the")
	phraseFiller = setOf("address number name level field value")
)

func coreOf(name string) []string {
	var core []string
	for _, word := range nameWords(name) {
		if !nameFiller[word] {
			core = append(core, stem(word))
		}
	}
	return core
}

// fields gives those that a phrase may name: the ones named just so, or else the ones whose names end like it.
func (w *world) fields(e *schemas.Entity, phrase string) []*schemas.Field {
	id := recordID{e.Name, phrase}
	found, ok := w.matches[id]
	if ok {
		return found
	}
	parts := nameWords(phrase)
	found = w.fieldsNamed(e, parts)
	if n := len(parts); found == nil && n > 1 && phraseFiller[parts[n-1]] {
		found = w.fieldsNamed(e, parts[:n-1])
	}
	w.matches[id] = found
	return found
}

func (w *world) fieldsNamed(e *schemas.Entity, parts []string) []*schemas.Field {
	core := coreOf(strings.Join(parts, " "))
	dated := slices.Contains(parts, "date")
	var literal, exact, ending []*schemas.Field
	for i := range e.Fields {
		f := &e.Fields[i]
		name := coreOf(f.Name)
		switch {
		case !f.Stored() || slices.Contains(e.Key, f.Name):
		case slices.Equal(nameWords(f.Name), parts):
			literal = append(literal, f)
		case dated && f.Type != schemas.TypeTime, len(core) == 0, !dated && f.Type == schemas.TypeTime && w.isNoun(parts[0]):
		case slices.Equal(name, core):
			exact = append(exact, f)
		case len(name) > len(core) && slices.Equal(name[len(name)-len(core):], core):
			ending = append(ending, f)
		}
	}
	for _, found := range [][]*schemas.Field{literal, exact} {
		if found != nil {
			return found
		}
	}
	return ending
}

func (w *world) isField(phrase string) bool {
	return slices.ContainsFunc(w.entities, func(e *schemas.Entity) bool { return !e.Bookkeeping && w.fields(e, phrase) != nil })
}
