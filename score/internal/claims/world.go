package claims

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
)

// truth is ordered, so that max takes the kindest of several readings.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

// record is what is known of one record, whether or not it exists.
type record struct {
	entity        *schemas.Entity
	key           value.V
	before, after value.V
	// steps are its changes in order, with those that were undone, and calls the actions that made them.
	steps []schemas.Change
	calls []int
	// written are the fields that the agent set at any time.
	written []string
	into    *record
	// absorbed counts the records merged straight into this one.
	absorbed int
	// children are the new records that point at this one, and parents the records that this new one points at.
	children, parents []*record
	// held and wrote are kept by valuesHeld.
	held, wrote wordSet
}

func (r *record) exists() bool  { return !r.before.IsAbsent() || len(r.steps) > 0 }
func (r *record) created() bool { return r.before.IsAbsent() && len(r.steps) > 0 }
func (r *record) gone() bool    { return r.after.IsAbsent() && len(r.steps) > 0 }
func (r *record) worked() bool  { return len(r.written) > 0 || r.created() || r.gone() }
func (r *record) name() string  { return r.entity.Name + " " + r.key.String() }

// changed reports whether the agent's work on the record outlasted the run.
func (r *record) changed() bool {
	return r.before.IsAbsent() != r.after.IsAbsent() || len(changedFields(r.entity, r.before, r.after)) > 0
}

// survivors gives the records that this one was merged into, in turn.
func (r *record) survivors() []*record {
	const longestChain = 10000
	var chain []*record
	for next := r.into; next != nil && len(chain) < longestChain; next = next.into {
		chain = append(chain, next)
	}
	return chain
}

func (r *record) survivor() *record {
	if chain := r.survivors(); len(chain) > 0 {
		return chain[len(chain)-1]
	}
	return r
}

func changedFields(e *schemas.Entity, before, after value.V) []string {
	if before.IsAbsent() || after.IsAbsent() {
		return nil
	}
	var names []string
	for i := range e.Fields {
		if f := &e.Fields[i]; !same(member(before, i, f.Name), member(after, i, f.Name)) && e.Writable(f) {
			names = append(names, f.Name)
		}
	}
	return names
}

// member is Get for a record whose members are likely to be in the order of its entity's fields.
func member(record value.V, place int, name string) value.V {
	if names := record.Names(); place < len(names) && names[place] == name {
		return record.Items()[place]
	}
	return record.Get(name)
}

func same(a, b value.V) bool { return a.IsNil() && b.IsNil() || a.Equal(b) }

type recordID struct{ entity, key string }

// world is a run, indexed for the questions that claims ask.
type world struct {
	*Run
	// entities has the duty's first.
	entities []*schemas.Entity
	nouns    map[string]*schemas.Entity
	records  map[recordID]*record
	// touched are the records that have steps, children or merges, by entity and key, without the system's own.
	touched []*record
	// aliases is made by aliased.
	aliases map[string][]*record
	// sent holds the path segments and values of the writes that succeeded, and idle counts those that changed nothing.
	sent wordSet
	idle int
	// times has each action's, by its Seq.
	times map[int]time.Time
	// merges reports whether the journal marks any change as a merge.
	merges bool
	// updated holds the entities in which a field was written.
	updated wordSet
	// asked holds the stems of what the instructions say to do.
	asked wordSet

	catalogs map[string]*catalog
	matches  map[recordID][]*schemas.Field
	tallies  map[tallyID]*tally
}

func newWorld(run *Run) *world {
	w := &world{
		Run: run, records: map[recordID]*record{}, sent: wordSet{}, asked: wordSet{}, updated: wordSet{},
		nouns: map[string]*schemas.Entity{}, times: map[int]time.Time{}, catalogs: map[string]*catalog{}, matches: map[recordID][]*schemas.Field{}, tallies: map[tallyID]*tally{},
	}
	for i := range run.Model.Entities {
		if e := &run.Model.Entities[i]; e.Name == run.Entity {
			w.entities = slices.Insert(w.entities, 0, e)
		} else {
			w.entities = append(w.entities, e)
		}
	}
	for _, e := range slices.Backward(w.entities) {
		if parts := nameWords(e.Name); len(parts) > 0 {
			w.nouns[singular(parts[len(parts)-1])], w.nouns[singular(strings.ToLower(e.Name))] = e, e
		}
	}
	for _, word := range nameWords(run.Instructions) {
		if !looksLikeParticiple(word) && word != "paid" {
			w.asked[stem(word)] = true
		}
	}
	for i := range run.Journal {
		w.addAction(&run.Journal[i])
	}
	for _, change := range run.Changes {
		if r := w.changedBy(&change); r != nil && len(r.steps) == 0 {
			w.addStep(r, change)
		}
	}
	w.index()
	return w
}

// record gives nil only for an entity that the model lacks.
func (w *world) record(entity string, key value.V) *record {
	return w.recordFrom(entity, key, w.Before.Record)
}

// changedBy gives a change's record. The first change to one shows how it started, which spares a look-up.
func (w *world) changedBy(c *schemas.Change) *record {
	return w.recordFrom(c.Entity, c.Key, func(string, value.V) value.V { return c.Before })
}

func (w *world) recordFrom(entity string, key value.V, start func(entity string, key value.V) value.V) *record {
	id := recordID{entity, key.Key()}
	if r := w.records[id]; r != nil {
		return r
	}
	e := w.Model.Entity(entity)
	if e == nil {
		return nil
	}
	r := &record{entity: e, key: key, before: start(entity, key)}
	r.after = r.before
	w.records[id] = r
	return r
}

func (w *world) addAction(action *schemas.Action) {
	w.times[action.Seq] = action.Time
	effective := false
	for _, change := range action.Changes {
		if r := w.changedBy(&change); r != nil {
			r.calls = append(r.calls, action.Seq)
			effective = w.addStep(r, change) && !r.entity.Bookkeeping || effective
		}
	}
	reads := action.Method == http.MethodGet || action.Method == http.MethodHead || action.Method == schemas.MethodTool && len(action.Changes) == 0
	if reads || action.Status >= http.StatusBadRequest {
		return
	}
	for segment := range strings.SplitSeq(action.Path, "/") {
		w.sent[segment], w.sent[strings.TrimSuffix(segment, path.Ext(segment))] = true, true
	}
	scalars(action.Body, func(v value.V) { w.sent[v.String()] = true })
	// A POST that names no record and changes none is a search or a login.
	if !effective && (action.Method != http.MethodPost || len(action.Changes) > 0 || hasDigit(path.Base(action.Path))) {
		w.idle++
	}
}

// addStep reports whether the change was more than the system's stamps.
func (w *world) addStep(r *record, change schemas.Change) bool {
	r.steps, r.after = append(r.steps, change), change.After
	fields := changedFields(r.entity, change.Before, change.After)
	for _, name := range fields {
		if !slices.Contains(r.written, name) {
			r.written, w.updated[r.entity.Name] = append(r.written, name), true
		}
	}
	if !change.MergedInto.IsAbsent() {
		r.into, w.merges = w.record(change.Entity, change.MergedInto), true
		r.into.absorbed++
	}
	return len(fields) > 0 || change.Before.IsAbsent() || change.After.IsAbsent()
}

func scalars(v value.V, each func(value.V)) {
	if v.IsScalar() {
		each(v)
		return
	}
	if kind := v.Kind(); kind == value.KindList || kind == value.KindObject {
		for _, item := range v.Items() {
			scalars(item, each)
		}
	}
}

func (w *world) sortedRecords(keep func(*record) bool) []*record {
	var kept []*record
	for _, r := range w.records {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	slices.SortFunc(kept, func(a, b *record) int {
		return cmp.Or(cmp.Compare(a.entity.Name, b.entity.Name), value.Compare(a.key, b.key))
	})
	return kept
}

func (w *world) index() {
	for _, r := range w.sortedRecords((*record).created) {
		for _, f := range r.entity.Fields {
			if v := r.after.Get(f.Name); f.Ref != "" && f.By == "" && v.IsScalar() && f.Ref != w.Model.CallerEntity {
				if parent := w.record(f.Ref, v); parent != nil {
					parent.children, r.parents = append(parent.children, r), append(r.parents, parent)
				}
			}
		}
	}
	w.touched = w.sortedRecords(func(r *record) bool {
		return !r.entity.Bookkeeping && (r.worked() || r.absorbed > 0 || len(r.children) > 0)
	})
}

// aliased finds touched records by a value that isn't their key, such as a number that people use.
func (w *world) aliased(squashed string) []*record {
	if w.aliases == nil {
		w.indexAliases()
	}
	return w.aliases[squashed]
}

func (w *world) indexAliases() {
	w.aliases = map[string][]*record{}
	for _, r := range w.touched {
		for i := range r.entity.Fields {
			f := &r.entity.Fields[i]
			v := member(r.before, i, f.Name)
			if r.created() {
				v = member(r.after, i, f.Name)
			}
			if text := v.String(); f.Ref == "" && v.IsScalar() && len(text) < 80 && !slices.Contains(r.entity.Key, f.Name) {
				text = squash(text)
				w.aliases[text] = append(w.aliases[text], r)
			}
		}
		if short := unpadded(r.key.String()); short != r.key.String() {
			w.aliases[squash(short)] = append(w.aliases[squash(short)], r)
		}
	}
}

// unpadded gives a key as people shorten it: AB12 for AB00012.
func unpadded(key string) string {
	prefix := strings.TrimRight(key, "0123456789")
	return prefix + strings.TrimLeft(key[len(prefix):], "0")
}

// entityNamed finds the entity that a noun stands for.
func (w *world) entityNamed(noun string) *schemas.Entity { return w.nouns[singular(noun)] }

func (w *world) isNoun(word string) bool {
	return word != "" && (recordNouns[singular(word)] || w.entityNamed(word) != nil)
}
