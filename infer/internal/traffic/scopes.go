package traffic

import (
	"sort"

	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// scope gives a call's variables, with the state just before the event at.
func (l *learner) scope(c *call, at int) *lang.Scope {
	t := l.timeline
	before := moment{t, c.at, c.at}
	s := lang.NewScope(&lang.World{Schema: t.schema, State: before, Before: before}).With("now", lang.Plain(value.Micros(c.now())))
	request := c.Request
	request.Origin = l.origins[0]
	s = twin.CallScope(s, t.model, &request, c.route.name, c.path, c.caller)
	for _, b := range c.route.bindings {
		s = s.With(b.name, l.cache.Eval(b.expr, s))
	}
	if b := c.route.created; b != nil && c.made != nil {
		s = s.With(b.name, l.refer(b.entity, c.made))
	}
	return s.In(&lang.World{Schema: t.schema, State: moment{t, at, c.at}, Before: before})
}

// answerScope is the scope in which a call's answer is built.
func (l *learner) answerScope(c *call) *lang.Scope {
	if c.route.deletes() {
		return l.scope(c, c.at)
	}
	return l.scope(c, c.at+1)
}

func (l *learner) refer(e *entity, r *record) lang.Val {
	return lang.Val{V: r.key, To: l.timeline.schema.Entity(e.name).Self}
}

// sightScope adds the record that a sight shows, in the state in which it was shown.
func (l *learner) sightScope(s *sight) *lang.Scope {
	var scope *lang.Scope
	if s.call != nil {
		scope = l.answerScope(s.call)
	} else {
		// An export's rows arrive one by one, but show the state once all are there.
		at := s.at + 1
		if i := sort.SearchInts(l.exportEnds, at); i < len(l.exportEnds) && l.events[s.at].Source.Kind == schemas.SourceExport {
			at = l.exportEnds[i]
		}
		then := moment{l.timeline, at, at}
		scope = lang.NewScope(&lang.World{Schema: l.timeline.schema, State: then, Before: then})
	}
	if s.parent != nil {
		scope = scope.With("parent", l.refer(s.parent.shape.entity, s.parent.record))
	}
	return scope.With("record", l.refer(s.shape.entity, s.record))
}
