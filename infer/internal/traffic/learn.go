// Package traffic infers a model of an API from its recorded calls and exports. It first surveys the
// documents for routes, entities and references. Then it alternates between running the history through
// the engine, to get the state at each call, and searching for what explains each call in that state.
package traffic

import (
	"errors"
	"net/http"
	"runtime/debug"
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/twin"
	"holdout/schemas"
	"holdout/schemas/value"
)

type learner struct {
	events []*schemas.Event
	calls  []*call
	// writesThrough counts the events that may have changed a record, up to and including each event.
	writesThrough []int
	// writesNaming has, for each value of a parameter, the writes that had it in their path.
	writesNaming map[string][]int
	// exportEnds are the events that follow a run of exported rows.
	exportEnds []int
	origins    []string

	routes       []*route
	entities     []*entity
	shapes       []*shape
	callers      []*schemas.Caller
	callerEntity *entity

	views    map[*shape]schemas.Members
	headers  schemas.Members
	cache    explain.Cache
	timeline *timeline
	// guessing is set once the timeline holds the effects of writes, and not only what answers showed.
	guessing bool
}

// writeRounds is two because some effects, such as stamps and journals, follow from those found in the first.
const writeRounds = 2

// Learn infers a model from events, which must be in order and hold a call.
func Learn(events []*schemas.Event) (*schemas.Model, error) {
	// The search makes much short-lived garbage beside a large, fixed heap.
	defer debug.SetGCPercent(debug.SetGCPercent(250))
	l := &learner{events: events, views: map[*shape]schemas.Members{}, cache: explain.Cache{}}
	if l.collectCalls(); len(l.calls) == 0 {
		return nil, errors.New("there is no call to learn from")
	}
	l.survey()
	l.sketch()
	if err := l.simulate(); err != nil {
		return nil, err
	}
	l.shapeProjections()
	l.noteWrites()
	l.learnViews()
	for range writeRounds {
		l.findComputed()
		l.learnWrites()
		if err := l.simulate(); err != nil {
			return nil, err
		}
		l.guessing = true
	}
	l.findRoles()
	l.learnAnswers()
	l.learnRefusals()
	model := l.model()
	_, err := twin.Compile(model)
	return model, err
}

// collectCalls keeps the calls that tell of the system's logic, which those turned away by load do not.
func (l *learner) collectCalls() {
	seen, bodies := map[string]int{}, newPool()
	for at, event := range l.events {
		if at > 0 && l.events[at-1].Source.Kind == schemas.SourceExport && event.Source.Kind != schemas.SourceExport {
			l.exportEnds = append(l.exportEnds, at)
		}
		if event.Call != nil && !transient(event.Call.Response.Status) {
			event.Call.Response.Body = bodies.share(event.Call.Response.Body)
			c := &call{Call: event.Call, at: at, start: event.Time, query: twin.QueryObject(event.Call.Request.Query)}
			l.calls = append(l.calls, c)
			if seen[c.Request.Origin]++; seen[c.Request.Origin] == 1 {
				l.origins = append(l.origins, c.Request.Origin)
			}
		}
	}
	slices.SortStableFunc(l.origins, func(a, b string) int { return seen[b] - seen[a] })
}

func transient(status int) bool {
	return status < http.StatusOK || slices.Contains([]int{
		http.StatusNotModified, http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}, status)
}

// survey finds what can be read off the documents, with no need for the state at each call.
func (l *learner) survey() {
	var documents []value.V
	for _, event := range l.events {
		if event.Source.Kind == schemas.SourceExport {
			documents = append(documents, event.Fields)
		}
	}
	for _, c := range explain.Spread(l.calls, 5000) {
		documents = append(documents, c.Response.Body)
	}
	l.routes = findRoutes(l.calls, documents)
	l.findIdentities()
	l.findShapes()
	l.findSearches()
	l.countWrites()
	l.findFields()
	l.findLinks()
	l.bindPaths()
	for _, r := range l.routes {
		r.findInputs()
		l.findCreated(r)
		r.deletion = r.isDeletion()
		r.findItem()
		l.linkListed(r)
	}
	for _, r := range l.routes {
		r.linkCreated()
		l.findMerge(r)
	}
	l.markInputs()
	l.findCallerRecords()
	l.findPartial()
}

func (l *learner) model() *schemas.Model {
	m := &schemas.Model{Origins: l.origins, Headers: l.headers}
	if l.callerEntity != nil {
		m.CallerEntity = l.callerEntity.name
	}
	for _, caller := range l.callers {
		m.Callers = append(m.Callers, *caller)
	}
	for _, e := range l.entities {
		spec := schemas.Entity{
			Name: e.name, Key: []string{e.key.Name}, Unforeseeable: e.unforeseeable, Bookkeeping: e.bookkeeping,
			Partial: e.partial || e.appears && !e.bookkeeping,
		}
		for _, f := range e.fields {
			spec.Fields = append(spec.Fields, f.Field)
		}
		m.Entities = append(m.Entities, spec)
	}
	for _, s := range l.shapes {
		m.Views = append(m.Views, schemas.View{Name: s.name, Entity: s.entity.name, Object: l.views[s]})
		if s.source != "" {
			m.Imports = append(m.Imports, schemas.Import{Source: s.source, View: s.name})
		}
	}
	for _, r := range l.routes {
		m.Operations = append(m.Operations, r.op)
	}
	return shareViews(m)
}
