package traffic

import (
	"slices"
	"strings"

	"holdout/infer/internal/words"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

var (
	idNames   = []string{"id", "_id", "uuid", "uid", "pk", "gid", "guid"}
	nameNames = []string{"key", "number", "slug", "code", "name", "login", "username"}
)

func isParam(s twin.Segment) bool { return s.Param != "" }

// lastLiteral is the last word of the path, which tends to name what it answers.
func (r *route) lastLiteral() string {
	for _, segment := range slices.Backward(r.Segments) {
		if stem, _ := splitSuffix(segment.Text); segment.Param == "" && stem != "" {
			return stem
		}
	}
	return "records"
}

// noun is lastLiteral, but for a word that only says how records are chosen.
func (r *route) noun() string {
	n := len(r.Segments)
	if n > 1 && slices.Contains([]string{"search", "query", "filter", "list", "find", "all", "current"}, r.lastLiteral()) {
		return (&route{Route: twin.Route{Segments: r.Segments[:n-1]}}).noun()
	}
	return r.lastLiteral()
}

// keyName gives the member that tells the objects apart, or "". An id counts anywhere. A name counts only
// for records that stand alone: if the path holds it, or if it is unique in lists.
func keyName(objects []placed, many, alone bool) string {
	objects = objects[:min(len(objects), 2000)]
	names := objects[0].Names()
	for _, id := range idNames {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, id) })
		if i >= 0 && isKey(objects, names[i], many) {
			return names[i]
		}
	}
	if !alone {
		return ""
	}
	for _, name := range names {
		inPath := func(object placed) bool {
			params := object.in.call.path.Items()
			return len(params) > 0 && params[len(params)-1].Key() == object.Get(name).Key()
		}
		if !many && share(objects, inPath) > 0.9 {
			return name
		}
	}
	for _, name := range slices.Concat(names[:min(1, len(names))], nameNames, names) {
		last := words.Of(name)
		named := slices.Contains(nameNames, name) || len(last) > 1 && slices.Contains(idNames, last[len(last)-1])
		if named && (many || len(names) > 3 && !slices.ContainsFunc(objects[0].Items(), holdsObjects)) && isKey(objects, name, many) {
			return name
		}
	}
	return ""
}

// isKey reports whether nearly all objects have the member, and no list repeats a value of it.
func isKey(objects []placed, name string, many bool) bool {
	var (
		list *sight
		seen map[string]bool
	)
	return share(objects, func(object placed) bool {
		if object.in != list {
			list, seen = object.in, map[string]bool{}
		}
		v := object.Get(name)
		repeated := seen[v.Key()]
		seen[v.Key()] = true
		return (v.Kind() == value.KindNumber || v.Kind() == value.KindText) && (!many || !repeated)
	}) >= 0.9
}

func firstOfEach(objects []placed, key string, limit int) []placed {
	var firsts []placed
	seen := map[string]bool{}
	for _, object := range objects {
		if v := object.Get(key); v.IsScalar() && !seen[v.Key()] && len(firsts) < limit {
			seen[v.Key()] = true
			firsts = append(firsts, object)
		}
	}
	return firsts
}

func (l *learner) addEntity(name, key string) *entity {
	e := &entity{byKey: map[string]*record{}}
	e.name = unique(name, func(name string) bool {
		return slices.ContainsFunc(l.entities, func(other *entity) bool { return strings.EqualFold(other.name, name) })
	})
	e.key = e.addField(key)
	l.entities = append(l.entities, e)
	return e
}

// shapeRows gives the rows of exports, or of histories, a shape. Each export is an entity; a history joins
// the entity that it agrees with, or is left out. So is an export with a composite key.
func (l *learner) shapeRows(kind schemas.SourceKind) {
	var order []string
	rows, keys := map[string][]placed{}, map[string]string{}
	moments := map[*schemas.Source]int{}
	for at, event := range l.events {
		source := event.Source
		if source.Kind != kind || len(source.Key) != 1 || event.Op == schemas.RowDelete {
			continue
		}
		if rows[source.Entity] == nil {
			order, keys[source.Entity] = append(order, source.Entity), source.Key[0]
		}
		if _, begun := moments[source]; !begun || kind == schemas.SourceHistory {
			moments[source] = at
		}
		rows[source.Entity] = append(rows[source.Entity], placed{event.Fields, &sight{at: at, moment: moments[source]}})
	}
	for _, name := range order {
		s := l.rowShape(kind, name, keys[name], rows[name])
		if s == nil {
			continue
		}
		s.source, s.entity.exported = name, true
		for _, row := range rows[name] {
			s.see(row, nil)
		}
	}
}

func (l *learner) rowShape(kind schemas.SourceKind, name, key string, rows []placed) *shape {
	if i := slices.IndexFunc(l.shapes, func(s *shape) bool { return s.source == name }); i >= 0 {
		return l.shapes[i]
	}
	var e *entity
	if kind == schemas.SourceExport {
		e = l.addEntity(name, key)
	} else {
		latestFirst := slices.Clone(rows)
		slices.Reverse(latestFirst)
		if e, _ = l.recognise(latestFirst, key, name); e == nil {
			return nil
		}
	}
	return l.addShape(e, key, variable(name, nil)+"_row")
}

// recognise finds the entity whose records the objects are, and the member that holds its key. Ids alone
// prove nothing, as most entities have a 1, a 2 and a 3: the objects must agree with the records.
func (l *learner) recognise(objects []placed, key string, hints ...string) (*entity, string) {
	var (
		best      *entity
		bestKey   = key
		bestScore float64
	)
	for name, v := range objects[0].Members {
		if words.Has(name, "type", "kind", "object") && v.Kind() == value.KindText && share(objects, func(o placed) bool { return o.Get(name).Equal(v) }) == 1 {
			hints = append(hints, v.String()[strings.LastIndexAny(v.String(), "./#")+1:])
		}
	}
	for _, e := range l.entities {
		likeness := 0.0
		for _, hint := range hints {
			likeness = max(likeness, words.Likeness(hint, e.name))
		}
		for _, name := range slices.Compact([]string{e.key.Name, key}) {
			if score := e.agreement(firstOfEach(objects, name, 300), name, likeness); score > bestScore {
				best, bestKey, bestScore = e, name, score
			}
		}
	}
	return best, bestKey
}

// agreement is 0 unless the objects are records of the entity, and higher the surer that is.
func (e *entity) agreement(objects []placed, key string, likeness float64) float64 {
	if len(objects) == 0 || len(e.records) == 0 {
		return 0
	}
	telling := e.tellingMembers()
	var found, agreeing, contradicting float64
	for _, object := range objects {
		r := e.byKey[object.Get(key).Key()]
		if r == nil {
			continue
		}
		found++
		switch verdict := compareSample(object.V, r.sample, key, telling); {
		case verdict > 0 || len(r.key.String()) >= 12:
			agreeing++
		case verdict < 0:
			contradicting++
		}
	}
	form := overlap(formOf(objects), formOf(e.shapes[0].firstObjects()))
	known := found / float64(len(objects))
	switch {
	case agreeing > 0 && agreeing >= 0.6*found:
		return 2 + agreeing/found + known + form + likeness
	case contradicting > 0.2*found:
		return 0
	case found == 0 && form >= 0.7 && len(objects[0].Names()) >= 4, likeness == 1, likeness >= 0.6 && (known >= 0.5 || form >= 0.5):
		return form + likeness
	default:
		return 0
	}
}

// tellingMembers gives the members whose text differs between records, and so can tell one from another.
func (e *entity) tellingMembers() map[string]bool {
	telling := map[string]bool{}
	for _, r := range e.records[:min(len(e.records), 200)] {
		for name, v := range r.sample.Members {
			if v.Kind() == value.KindText && (len(e.records) == 1 || !v.Equal(e.records[0].sample.Get(name))) {
				telling[name] = true
			}
		}
	}
	return telling
}

// compareSample is positive if the object's texts are mostly the record's, and negative if mostly not.
func compareSample(object, sample value.V, key string, telling map[string]bool) int {
	same, different := 0, 0
	for name, v := range object.Members {
		text := v.String()
		if _, isTime := value.ParseTime(text); v.Kind() != value.KindText || name == key || text == "" || isTime {
			continue
		}
		if known := sample.Get(name); telling[name] && known.Equal(v) {
			same++
			continue
		} else if known.Kind() == value.KindText && !known.Equal(v) {
			different++
			continue
		}
		for other, known := range sample.Members {
			if part := known.String(); telling[other] && other != key && len(part) >= 3 && strings.Contains(text, part) {
				same++
				break
			}
		}
	}
	if same > 0 && same >= different {
		return 1
	}
	return -different
}
