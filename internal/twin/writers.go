package twin

import (
	"regexp"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
)

// writer is a step of an operation, with the entity that it writes.
type writer struct {
	op     *operation
	step   *schemas.Step
	demand schemas.Demand
	entity *lang.Entity
}

func (p *Program) writers() []writer {
	var all []writer
	for _, op := range p.operations {
		names := (&checker{Program: p}).callNames()
		entityOf := func(expr schemas.Expr) (e *lang.Entity) {
			if compiled := p.exprs[expr]; compiled != nil {
				e, _ = compiled.Check(p.schema, names) // Compile has passed it
			}
			return e
		}
		for _, let := range op.Let {
			names = names.With(let.Name, entityOf(let.Value))
		}
		for i := range op.Do {
			w := writer{op: op, step: &op.Do[i], demand: demandOf(&op.Do[i])}
			names = names.With("item", entityOf(w.step.Each))
			if w.entity = p.schema.Entity(w.step.Create); w.entity == nil {
				w.entity = entityOf(w.target())
			}
			if w.step.As != "" {
				names = names.With(w.step.As, w.entity)
			}
			if w.entity != nil {
				all = append(all, w)
			}
		}
	}
	return all
}

func demandOf(step *schemas.Step) schemas.Demand {
	switch {
	case step.Create != "":
		return schemas.DemandCreate
	case step.Update != "":
		return schemas.DemandChange
	case step.Merge != "":
		return schemas.DemandMerge
	}
	return schemas.DemandDelete
}

func (w writer) target() schemas.Expr { return w.step.Update + w.step.Delete + w.step.Merge } // only one is set

var sentMember = regexp.MustCompile(`\b(?:body|query)(?:\.\w+|\["[^"\\]*"\])+`)

// sent lists the members of the request that a template's value is made from.
func sent(t *schemas.Template) []string {
	members := sentMember.FindAllString(string(t.Value), -1)
	if t.Else != nil {
		members = append(members, sent(t.Else)...)
	}
	return members
}

// Authored gives, for each bookkeeping entity, the text fields that take a part of the request which no other
// record takes, as a journal's notes do.
func (p *Program) Authored() map[string][]string {
	all := p.writers()
	elsewhere := map[*operation][]string{}
	for _, w := range all {
		for i := 0; i < len(w.step.Set) && !w.entity.Bookkeeping; i++ {
			elsewhere[w.op] = append(elsewhere[w.op], sent(&w.step.Set[i].Template)...)
		}
	}
	authored := map[string][]string{}
	for _, w := range all {
		for i := 0; i < len(w.step.Set) && w.entity.Bookkeeping; i++ {
			name := w.step.Set[i].Name
			own := slices.ContainsFunc(sent(&w.step.Set[i].Template), func(member string) bool { return !slices.Contains(elsewhere[w.op], member) })
			if own && w.entity.Field(name).Type == schemas.TypeText && !slices.Contains(authored[w.entity.Name], name) {
				authored[w.entity.Name] = append(authored[w.entity.Name], name)
			}
		}
	}
	return authored
}
