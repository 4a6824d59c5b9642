package traffic

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// timeline is every version of every record, by the event that made it.
type timeline struct {
	model  *schemas.Model
	schema *lang.Schema
	lives  map[*lang.Entity][]*life
	byKey  map[*lang.Entity]map[string]*life

	mu      sync.Mutex
	indexes map[*lang.Field]map[string][]value.V
	peaks   map[lang.Series]map[string][]peak
}

type life struct {
	key      value.V
	versions []version
}

// version has no row once the record is gone.
type version struct {
	at  int
	row *lang.Row
}

// simulate runs the history through the engine with the model as it stands.
func (l *learner) simulate() error {
	model := l.model()
	program, err := twin.Compile(model)
	if err != nil {
		return fmt.Errorf("the inferred model is faulty: %w", err)
	}
	t := &timeline{
		model: model, schema: program.Schema(), peaks: map[lang.Series]map[string][]peak{},
		lives: map[*lang.Entity][]*life{}, byKey: map[*lang.Entity]map[string]*life{}, indexes: map[*lang.Field]map[string][]value.V{},
	}
	twinCopy := program.NewCopy(nil, 0)
	for at, event := range l.events {
		for _, change := range twinCopy.Learn(event) {
			t.add(at, change)
		}
	}
	for _, e := range l.entities {
		t.backfill(e)
	}
	l.timeline = t
	return nil
}

func (t *timeline) add(at int, change schemas.Change) {
	e := t.schema.Entity(change.Entity)
	if t.byKey[e] == nil {
		t.byKey[e] = map[string]*life{}
	}
	record := t.byKey[e][change.Key.Key()]
	if record == nil {
		record = &life{key: change.Key}
		t.byKey[e][change.Key.Key()], t.lives[e] = record, append(t.lives[e], record)
	}
	v := version{at: at}
	if !change.After.IsAbsent() {
		v.row = &lang.Row{ID: change.Key, Values: change.After.Items()}
	}
	record.versions = append(record.versions, v)
}

// backfill assumes that what was first seen late had been so all along, if it never changes.
func (t *timeline) backfill(e *entity) {
	compiled := t.schema.Entity(e.name)
	slices.SortFunc(t.lives[compiled], func(a, b *life) int { return value.Compare(a.key, b.key) })
	for _, life := range t.lives[compiled] {
		r := e.byKey[life.key.Key()]
		if r == nil {
			continue
		}
		if first := r.sights[0]; !e.exported && e.owner == nil && first.call != nil && !r.asked {
			life.versions[0].at = -1
		}
		for _, f := range e.fields {
			index := compiled.Field(f.Name).Index
			if index < 0 || f.mutable || f.input && !f.implied {
				continue
			}
			for _, v := range life.versions {
				if v.row != nil && v.row.Values[index].IsAbsent() {
					v.row.Values[index] = r.first(f)
				}
			}
		}
	}
}

// rowAt gives the record as it was just before an event, or nil.
func (l *life) rowAt(at int) *lang.Row {
	n := sort.Search(len(l.versions), func(i int) bool { return l.versions[i].at >= at })
	if n == 0 {
		return nil
	}
	return l.versions[n-1].row
}

// moment is the state just before an event. Series and lists of all records stand at seriesAt, so that in
// the state after a write the next number is still the one that the write took.
type moment struct {
	*timeline
	at, seriesAt int
}

func (m moment) Record(e *lang.Entity, key value.V) lang.Record {
	if life := m.byKey[e][key.Key()]; life != nil {
		if row := life.rowAt(m.at); row != nil {
			return row
		}
	}
	return nil
}

func (m moment) Records(e *lang.Entity) []lang.Record {
	records := make([]lang.Record, 0, len(m.lives[e]))
	for _, life := range m.lives[e] {
		if row := life.rowAt(m.seriesAt); row != nil {
			records = append(records, row)
		}
	}
	return records
}

func (m moment) Candidates(e *lang.Entity, f *lang.Field, v value.V) []value.V {
	m.mu.Lock()
	index := m.indexes[f]
	m.mu.Unlock()
	if index == nil {
		// Built outside the lock, as a computed field may need another index.
		index = map[string][]value.V{}
		for _, life := range m.lives[e] {
			for _, version := range life.versions {
				if version.row != nil {
					then := moment{m.timeline, version.at + 1, version.at + 1}
					scope := lang.NewScope(&lang.World{Schema: m.schema, State: then, Before: then})
					lang.Index(index, scope.Read(e, version.row, f, false).V, life.key)
				}
			}
		}
		m.mu.Lock()
		m.indexes[f] = index
		m.mu.Unlock()
	}
	return index[v.Key()]
}

func (m moment) Highest(series lang.Series, scope value.V) int64 {
	peaks := m.peaksOf(series)[scope.Key()]
	n := sort.Search(len(peaks), func(i int) bool { return peaks[i].at >= m.seriesAt })
	if n == 0 {
		return 0
	}
	return peaks[n-1].number
}

// peak is a series' highest number from an event on.
type peak struct {
	at     int
	number int64
}

// peaksOf gives the peaks of each of a series' runs, in order.
func (t *timeline) peaksOf(series lang.Series) map[string][]peak {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.peaks[series]; known != nil {
		return known
	}
	var firsts []version
	for _, life := range t.lives[series.Entity] {
		if first := life.versions[0]; first.row != nil {
			firsts = append(firsts, first)
		}
	}
	slices.SortFunc(firsts, func(a, b version) int { return a.at - b.at })
	peaks, own := map[string][]peak{}, map[string]int64{}
	for _, first := range firsts {
		clear(own)
		series.Note(first.row, own)
		for run, number := range own {
			if earlier := peaks[run]; len(earlier) == 0 || number > earlier[len(earlier)-1].number {
				peaks[run] = append(earlier, peak{first.at, number})
			}
		}
	}
	t.peaks[series] = peaks
	return peaks
}
