package tools

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"holdout/infer/internal/words"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

type entity struct {
	schemas.Entity
	rows []*schemas.Event
	// records has the first known state of each record, by its key.
	records map[string]value.V
	// exported counts the fields that the rows have.
	exported int
	// aliases has the field that a member of answers shows under another name.
	aliases map[string]string
	// points has, for a field that holds keys, their entity.
	points map[string]*entity
	live   *lang.Entity
}

// key is "" for an entity with a composite key, whose records no single argument or member can name.
func (e *entity) key() string {
	if len(e.Key) != 1 {
		return ""
	}
	return e.Key[0]
}

// column gives a field's values in the rows.
func (e *entity) column(name string) []value.V {
	return mapped(e.rows, func(row *schemas.Event) value.V { return row.Fields.Get(name) })
}

// mayBeNamed keeps a count or an amount from passing for a key because it is a small number.
func (e *entity) mayBeNamed(name string, key value.V) bool {
	if _, isNumber := value.Number(key.String()); e.key() == "" || !isNumber || len(key.String()) > 5 {
		return e.key() != "" && key.IsScalar() && key.Kind() != value.KindBool
	}
	return words.Likeness(name, e.Name) > 0 || name == e.key() || e.aliases[name] == e.key()
}

func (l *learner) entity(name string) *entity {
	if at := slices.IndexFunc(l.entities, func(e *entity) bool { return e.Name == name }); at >= 0 {
		return l.entities[at]
	}
	return nil
}

func (l *learner) addEntity(name string, key []string) *entity {
	e := &entity{Entity: schemas.Entity{Name: name, Key: key}, records: map[string]value.V{}, aliases: map[string]string{}, points: map[string]*entity{}}
	l.entities = append(l.entities, e)
	return e
}

func (l *learner) readEntities() {
	for _, row := range l.Rows {
		e := l.entity(row.Source.Entity)
		if e == nil {
			e = l.addEntity(row.Source.Entity, row.Source.Key)
		}
		e.rows = append(e.rows, row)
	}
	slices.SortFunc(l.entities, func(a, b *entity) int { return strings.Compare(a.Name, b.Name) })
	for _, e := range l.entities {
		for _, name := range namesOf(mapped(e.rows, func(row *schemas.Event) value.V { return row.Fields })) {
			column := e.column(name)
			e.Fields = append(e.Fields, schemas.Field{Name: name, Type: table.ExactType(column), Optional: slices.ContainsFunc(column, value.V.IsAbsent)})
		}
		e.exported = len(e.Fields)
	}
	l.keepRows(func(row *schemas.Event) bool {
		return row.Order().Compare(l.Through) <= 0 || row.Order().Compare(l.Exported) <= 0
	})
}

// keepRows drops the rows that must not be learned from.
func (l *learner) keepRows(keep func(*schemas.Event) bool) {
	l.Rows = kept(l.Rows, keep)
	for _, e := range l.entities {
		e.rows = kept(e.rows, keep)
		clear(e.records)
		for _, row := range slices.Backward(e.rows) {
			e.records[row.Key.Key()] = row.Fields
		}
	}
}

// forgetLateRows is for one continuous history, of which an export after the cut is the future.
func (l *learner) forgetLateRows() {
	l.keepRows(func(row *schemas.Event) bool { return row.Order().Compare(l.Through) <= 0 })
	for _, e := range l.entities {
		if len(l.calls) > 0 && (len(e.rows) == 0 || e.rows[0].Order().Compare(l.calls[0].Order()) > 0) {
			e.Partial = true
			l.warn(e.Name, "the conversations are one history, and the export is dated after its start; if it was taken before, ingest it with --at")
		}
	}
}

// addShownFields stores the members that whole records show beside their exported fields, if they come and go.
// The others are left to be explained.
func (l *learner) addShownFields() {
	for _, e := range l.entities {
		var (
			whole   []*shape
			objects []value.V
		)
		for _, s := range l.shapesOf(e) {
			if s.whole() {
				whole, objects = append(whole, s), append(objects, s.objects...)
			}
		}
		for _, name := range namesOf(objects) {
			shown := mapped(objects, member(name))
			if e.Field(name) != nil || e.aliases[name] != "" || every(shown, isSet) {
				continue
			}
			e.Fields = append(e.Fields, schemas.Field{Name: name, Optional: true})
			for _, s := range whole {
				s.fields[name] = name
			}
		}
		l.widenTypes(e)
	}
	l.findSightings()
}

// widenTypes makes each field's type hold what answers showed of it.
func (l *learner) widenTypes(e *entity) {
	for i := range e.Fields {
		f := &e.Fields[i]
		var shown []value.V
		for _, s := range l.shapesOf(e) {
			if name := s.memberOf(f.Name); name != "" {
				shown = append(shown, mapped(s.objects, func(object value.V) value.V { return lang.Denoise(object.Get(name)) })...)
			}
		}
		exported := e.column(f.Name)
		if !slices.ContainsFunc(exported, isSet) || !every(shown, func(v value.V) bool { _, ok := table.Convert(v, f.Type); return ok }) {
			f.Type = table.ExactType(append(exported, shown...))
		}
		if f.Type == schemas.TypeText && !slices.ContainsFunc(append(exported, shown...), isSet) {
			f.Type = schemas.TypeJSON // nothing says what it will hold
		}
	}
}

// compileEntities ends the search for entities and fields.
func (l *learner) compileEntities() (err error) {
	for _, e := range l.entities {
		l.model.Entities = append(l.model.Entities, e.Entity)
		if e.Partial {
			l.warn(e.Name, "the copy may lack records that no export or answer showed, and lists may lack those rows")
		}
		if e.exported == 0 {
			continue
		}
		view := schemas.View{Name: e.Name + "_row", Entity: e.Name}
		for _, f := range e.Fields[:e.exported] {
			view.Object = append(view.Object, schemas.Member{Name: f.Name, Template: schemas.Template{Value: dot("record", f.Name)}})
		}
		l.model.Views, l.model.Imports = append(l.model.Views, view), append(l.model.Imports, schemas.Import{Source: e.Name, View: view.Name})
		builder := table.NewBuilder(e.Name, e.Key)
		builder.Exact = true
		for _, row := range e.rows {
			builder.Add(table.VersionOf(row))
		}
		l.tables = append(l.tables, builder.Finish())
	}
	if l.program, err = twin.Compile(&schemas.Model{Entities: l.model.Entities}); err != nil {
		return fmt.Errorf("the entities of the exports don't compile: %w", err)
	}
	for _, e := range l.entities {
		e.live = l.program.Schema().Entity(e.Name)
		l.findPointers(e)
	}
	return nil
}

func (l *learner) findPointers(e *entity) {
	for _, f := range e.Fields {
		values := kept(e.column(f.Name), isSet)
		for _, to := range l.entities {
			named := func(v value.V) bool { return to.mayBeNamed(f.Name, v) && !to.records[v.Key()].IsAbsent() }
			if f.Name != e.key() && len(values) > 0 && count(values, named)*10 >= len(values)*9 {
				e.points[f.Name] = to
			}
		}
	}
}

// discoverEntities makes entities of the objects that no export holds, and that calls ask for by a member.
func (l *learner) discoverEntities() {
	for _, t := range l.tools {
		if len(t.shapes) > 0 {
			continue
		}
		eachPlace(mapped(t.done, func(c *call) value.V { return c.answer }), nil, func(_ []string, objects []value.V) []string {
			names := namesOf(objects)
			key, argument := l.keyAmong(objects)
			if key == "" || len(names) < 3 || len(t.shapes) > 0 {
				return names
			}
			e := l.addEntity(l.entityName(key, argument, t.name), []string{key})
			e.Partial, e.Fields = true, mapped(names, func(name string) schemas.Field { return schemas.Field{Name: name, Optional: name != key} })
			l.findShapes()
			if count(l.shapesOf(e), (*shape).whole) == 0 {
				l.entities = l.entities[:len(l.entities)-1]
				l.findShapes()
			}
			return nil
		})
	}
}

// keyAmong gives the member that tells the objects apart best, of those whose values calls send, and an argument that does.
func (l *learner) keyAmong(objects []value.V) (key, argument string) {
	most := 1
	for _, name := range namesOf(objects) {
		values := mapped(objects, member(name))
		if !words.Has(name, keyWords...) || !every(values, value.V.IsScalar) {
			continue
		}
		known := map[string]bool{}
		for _, v := range values {
			known[v.Key()] = true
		}
		var asked string
		for _, c := range l.calls {
			if at := slices.IndexFunc(c.args.Items(), func(arg value.V) bool { return arg.IsScalar() && known[arg.Key()] }); at >= 0 && asked == "" {
				asked = c.args.Names()[at]
			}
		}
		foreign := slices.ContainsFunc(l.entities, func(e *entity) bool { return e.mayBeNamed(name, values[0]) && !e.records[values[0].Key()].IsAbsent() })
		if asked != "" && !foreign && len(known) > most {
			key, argument, most = name, asked, len(known)
		}
	}
	return key, argument
}

var keyWords = []string{"id", "key", "number", "code", "ref", "uuid"}

// entityName takes the first of the names that says more than "key", without the verb of a tool's.
func (l *learner) entityName(names ...string) string {
	var parts []string
	for i := 0; i < len(names) && len(parts) == 0; i++ {
		parts = kept(words.Of(names[i]), func(word string) bool { return !slices.Contains(keyWords, word) })
		if i == len(names)-1 && len(parts) > 1 {
			parts = parts[1:2]
		}
	}
	name := strings.Join(parts, "_")
	for n := 2; name == "" || l.entity(name) != nil; n++ {
		name = strings.Join(parts, "_") + "_" + strconv.Itoa(n)
	}
	return name
}
