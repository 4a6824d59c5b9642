package infer

import (
	"fmt"
	"maps"
	"slices"

	"holdout/infer/internal/traffic"
	"holdout/schemas"
)

// doubtBelow is the support under which a part of an API's model is pointed out.
const doubtBelow = 0.9

// doubts are warnings about the parts of an API's model that the history itself doesn't bear out.
type doubts []schemas.Finding

func doubtsOf(model *schemas.Model) []schemas.Finding {
	var d doubts
	for _, e := range model.Entities {
		if e.Partial {
			d = append(d, schemas.Finding{
				Entity: e.Name, Field: "the copy", Kind: schemas.FindingWarning,
				Says: "may lack records that no export or answer showed, and lists may lack those rows",
			})
		}
	}
	for _, view := range model.Views {
		d.template(view.Entity, "view "+view.Name, "", &schemas.Template{Object: view.Object})
	}
	for i := range model.Operations {
		d.operation(model, &model.Operations[i])
	}
	return d
}

func (d *doubts) note(entity, where, says string, support *schemas.Support) {
	if support != nil && float64(support.Right) < doubtBelow*float64(support.Of) {
		*d = append(*d, schemas.Finding{Entity: entity, Field: where + ":", Kind: schemas.FindingWarning, Says: says, Support: support})
	}
}

func (d *doubts) template(entity, where, path string, t *schemas.Template) {
	d.note(entity, where, fmt.Sprintf("$%s is not well explained", path), t.Support)
	for i := range t.Object {
		d.template(entity, where, path+"."+t.Object[i].Name, &t.Object[i].Template)
	}
}

func (d *doubts) operation(model *schemas.Model, op *schemas.Operation) {
	d.note("", op.Route, "the rows are not well explained", op.Support)
	if op.Answer.Body != nil {
		d.template("", op.Route, "", op.Answer.Body)
	}
	for _, step := range op.Do {
		made := model.Entity(step.Create)
		for _, name := range slices.Sorted(maps.Keys(step.Support)) {
			if support := step.Support[name]; made == nil || !made.Unforeseeable || !slices.Contains(made.Key, name) {
				d.note("", op.Route, fmt.Sprintf("the value given to %s is not well explained", name), &support)
			}
		}
	}
	for _, name := range traffic.Unused(op) {
		*d = append(*d, schemas.Finding{Field: op.Route + ":", Kind: schemas.FindingWarning, Says: name + " is accepted, but no effect of it was found"})
	}
	for _, refusal := range op.Refuse {
		if refusal.When == "true" {
			*d = append(*d, schemas.Finding{Field: op.Route + ":", Kind: schemas.FindingWarning, Says: "always uncovered, as " + refusal.Uncovered})
		}
	}
}
