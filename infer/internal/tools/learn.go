// Package tools infers a model from the calls of tools and from exports of the records that they work on.
//
// It finds the records that answers show, follows them through each conversation, and searches the model's
// language for the cheapest expression that gives each changed field, each answer and each error.
// docs/tool-calls.md lists the hypotheses.
package tools

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/table"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Input is what may be learned from, in order.
type Input struct {
	// Rows are all the rows of the log. Of those that the calls didn't start from, only the columns count.
	Rows []*schemas.Event
	// Calls are those of the conversations that began by Through. Later ones count only if those are episodes.
	Calls []*schemas.Event
	// Exported is the earliest place that an episode starts from.
	Through, Exported schemas.Order
}

// Warning is something about the model that a person should know.
type Warning struct{ About, Says string }

type learner struct {
	Input
	model    *schemas.Model
	warnings []Warning
	cache    explain.Cache

	entities []*entity
	tables   []*table.Table
	// program has the entities only.
	program *twin.Program
	bases   map[schemas.Order]*base

	calls []*call
	tools []*tool
	// runs are the calls that share a state: those of one episode, or all.
	runs [][]*call
	// seen is what the latest walk found.
	seen *observations
}

type call struct {
	*schemas.Event
	tool         *tool
	args, answer value.V
	failed       bool
	sightings    []sighting
	// before is the state that the call met, and after is that with what its answer showed.
	before, after *moment
	// made is the key of the record that the call created.
	made value.V
}

func (c *call) now() value.V { return value.Micros(c.Time + c.Call.Took.Microseconds()/2) }

type tool struct {
	name        string
	calls, done []*call
	shapes      []*shape
	// writes means that the tool's own answers show changes, to the fields in direct.
	writes bool
	direct map[*shape][]string
	// plain keeps what onlyShows found.
	plain *bool

	lets     schemas.Assignments
	subjects []subject
	search   *search
	creation *creation
	effects  []*effect
	// pool has the terms of the calls in sample, which succeeded.
	pool   *pool
	sample []*call
	notes  *notes
	// doubts say why no call of the tool can be answered.
	doubts      []string
	unseenDoubt string
	// idle means that the tool may write, but nothing was seen to change.
	idle bool
}

// Learn gives a model with an operation for each tool.
func Learn(in Input) (*schemas.Model, []Warning, error) {
	l := &learner{Input: in, model: &schemas.Model{}, cache: explain.Cache{}, bases: map[schemas.Order]*base{}}
	l.readEntities()
	// Whether conversations are episodes decides which calls may be read, so it is told from those that surely may.
	l.readCalls(false)
	l.findShapes()
	if l.model.Episodes = l.areEpisodes(); l.model.Episodes {
		l.readCalls(true)
	} else {
		l.forgetLateRows()
	}
	l.findShapes()
	l.discoverEntities()
	l.addShownFields()
	if err := l.compileEntities(); err != nil {
		return nil, nil, err
	}
	l.learnWrites()
	for _, t := range l.tools {
		l.model.Operations = append(l.model.Operations, l.operation(t))
	}
	l.lendRefusals()
	if err := l.verify(); err != nil {
		return nil, nil, err
	}
	return l.model, l.warnings, nil
}

func (l *learner) warn(about, format string, args ...any) {
	l.warnings = append(l.warnings, Warning{about, fmt.Sprintf(format, args...)})
}

func (l *learner) readCalls(episodes bool) {
	byName, runs := map[string]*tool{}, map[string]int{}
	l.calls, l.runs = nil, nil
	for _, event := range l.Calls {
		if !episodes && event.Order().Compare(l.Through) > 0 {
			continue
		}
		name := schemas.ToolName(event.Call.Request.Method + " " + event.Call.Request.Path)
		t := cmp.Or(byName[name], &tool{name: name, notes: &notes{}})
		c := &call{Event: event, tool: t, args: event.Call.Request.Body, answer: event.Call.Response.Body}
		byName[name], l.calls, t.calls = t, append(l.calls, c), append(t.calls, c)
		if c.failed = event.Call.Response.Status >= schemas.StatusToolError; !c.failed {
			t.done = append(t.done, c)
		}
		var run string
		if episodes {
			run = event.Episode
		}
		if _, begun := runs[run]; !begun {
			runs[run], l.runs = len(l.runs), append(l.runs, nil)
		}
		l.runs[runs[run]] = append(l.runs[runs[run]], c)
	}
	l.tools = slices.SortedFunc(maps.Values(byName), func(a, b *tool) int { return cmp.Compare(a.name, b.name) })
}

// learnWrites finds what each tool does to the records. What a tool does unseen changes the states that later
// calls met, so what was left unexplained gets a second try on those.
func (l *learner) learnWrites() {
	l.walk()
	l.findCreations()
	l.walk()
	l.findWriters()
	for _, t := range l.tools {
		l.findSubjects(t)
		l.fillPool(t)
		l.learnShown(t)
	}
	if !l.learnUnseen() {
		return
	}
	for _, t := range l.tools {
		if l.isStale(t) {
			l.fillPool(t)
		}
		if len(t.doubts) > 0 {
			t.doubts = nil
			l.learnShown(t)
		}
	}
}

// scope gives the variables of a call's operation. A tool that only reads is taken to have met what it showed.
func (l *learner) scope(c *call) *lang.Scope {
	state := c.before
	if t := c.tool; !t.writes && t.creation == nil && len(t.effects) == 0 {
		state = c.after
	}
	return l.scopeIn(c, state)
}

func (l *learner) scopeIn(c *call, state lang.State) *lang.Scope {
	s := lang.NewScope(&lang.World{Schema: l.program.Schema(), State: state, Before: state}).
		With("now", lang.Plain(c.now())).With("body", lang.Plain(c.args)).With(newKey, lang.Plain(c.made))
	for _, let := range c.tool.lets {
		s = s.With(let.Name, l.cache.Eval(let.Value, s))
	}
	return s
}
