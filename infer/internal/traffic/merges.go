package traffic

import (
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
)

// merge is a write that names two records of one entity, of which one is never seen again.
type merge struct {
	entity         *entity
	gone, survivor schemas.Expr
	// pairs has, for each call, the record that went and the one that stayed.
	pairs map[*call]pair
}

// findMerge recognises a merge, whichever of the two records the path names.
func (l *learner) findMerge(r *route) {
	main := r.main()
	if !r.writes() || main == nil || r.created != nil || r.deletes() || len(r.good) < 2 {
		return
	}
	for _, in := range r.inputs {
		if in.isList() {
			continue
		}
		named := func(c *call) *record { return main.entity.byKey[l.inputOf(in, c).Key()] }
		both := func(c *call) bool { return named(c) != nil && main.find(c) != nil && named(c) != main.find(c) }
		if share(r.good, both) < 0.9 {
			continue
		}
		exprs := []schemas.Expr{schemas.Expr(main.name), lang.Call("get", lang.Quote(main.entity.name), in.expr)}
		records := []func(*call) *record{main.find, named}
		for gone, stays := range []int{1, 0} {
			seen := func(i int) float64 { return share(r.good, func(c *call) bool { return records[i](c).seenAfter(c) }) }
			if seen(gone) > 0 || seen(stays) < 0.5 {
				continue
			}
			r.merge = &merge{main.entity, exprs[gone], exprs[stays], map[*call]pair{}}
			for _, c := range r.good {
				r.merge.pairs[c] = pair{parent: records[stays](c), child: records[gone](c)}
			}
			return
		}
	}
}

// mergeSteps moves to the survivor the references that were seen to move, and then removes the record.
func (l *learner) mergeSteps(m *merge) []schemas.Step {
	var steps []schemas.Step
	for _, link := range l.linksTo(m.entity) {
		if !link.many && m.moves(link) {
			set := schemas.Members{{Name: link.Name, Template: schemas.Template{Value: m.survivor}}}
			steps = append(steps, schemas.Step{Update: link.listFor(m.gone), Set: set})
		}
	}
	return append(steps, schemas.Step{Merge: m.gone, Into: m.survivor})
}

func (m *merge) moves(link *field) bool {
	survivors := map[*record]*record{}
	for _, p := range m.pairs {
		survivors[p.child] = p.parent
	}
	return link.mutable && slices.ContainsFunc(link.entity.records, func(r *record) bool {
		survivor := survivors[link.referent(r.first(link))]
		return survivor != nil && r.everPointsAt(link, survivor)
	})
}

// causes are the usual faults of a merge.
func (m *merge) causes() []schemas.Expr {
	if m == nil {
		return nil
	}
	return []schemas.Expr{m.gone + " == " + m.survivor, "!" + lang.Call("exists", m.gone), "!" + lang.Call("exists", m.survivor)}
}
