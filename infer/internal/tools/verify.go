package tools

import (
	"fmt"

	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// verify asks the engine each learned call on the state that it met, and disowns the tools that it gets wrong too often.
func (l *learner) verify() error {
	program, err := twin.Compile(l.model)
	if err != nil {
		return fmt.Errorf("the inferred model doesn't run, which is a fault of Holdout's: %w", err)
	}
	supports, bases := map[*tool]*schemas.Support{}, map[schemas.Order]*twin.Base{}
	for _, t := range l.tools {
		supports[t] = &schemas.Support{}
	}
	for _, run := range l.runs {
		origin := l.origin(run)
		if bases[origin] == nil {
			bases[origin] = program.Base(l.tables, origin)
		}
		l.rerun(program.NewCopy(bases[origin], 0), run, supports)
	}
	for i, t := range l.tools {
		op, support := &l.model.Operations[i], supports[t]
		drawn := holds(textOf(op, nil), "random(") || holds(textOf(op, nil), "uuid()") || t.creation != nil && l.model.Entity(t.creation.entity.Name).Unforeseeable
		if support.Of == 0 || drawn {
			continue
		}
		if op.Support = support; support.Right*10 < support.Of*8 && len(t.doubts) == 0 {
			l.disown(op, fmt.Sprintf("the model gives the recorded answer to only %d of %d calls", support.Right, support.Of))
		} else if support.Right < support.Of {
			l.warn(t.name, "the model gives the recorded answer to %d of the %d calls that it covers", support.Right, support.Of)
		}
	}
	return nil
}

func (l *learner) rerun(engine *twin.Copy, run []*call, supports map[*tool]*schemas.Support) {
	applied := 0
	for _, c := range run {
		state := l.scope(c).State.(*moment)
		for ; applied < state.count; applied++ {
			v := state.versions[applied]
			engine.Put(v.entity.Name, v.key, objectOf(v.entity, v.row))
		}
		result := engine.Do(&c.Call.Request, c.now().Time())
		for _, change := range result.Changes {
			engine.Put(change.Entity, change.Key, change.Before)
		}
		if result.Uncovered == "" {
			got, _ := value.ParseJSON(result.Response.Body.AppendJSON(nil)) // times become text
			if supports[c.tool].Of++; result.Response.Status == c.Call.Response.Status && (nearly(c.answer, got) || c.answer.IsAbsent() || c.Call.Response.Raw && c.answer.String() == got.String()) {
				supports[c.tool].Right++
			}
		}
	}
}

func objectOf(e *lang.Entity, row *lang.Row) value.V {
	if row == nil {
		return value.Absent()
	}
	return value.Object(e.Stored, row.Values)
}
