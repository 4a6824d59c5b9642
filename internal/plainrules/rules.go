// Package plainrules puts a model's rules in words, for people who don't read its YAML.
package plainrules

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"holdout/schemas"
)

// Rule is one thing that a model believes.
type Rule struct {
	// Either Entity, perhaps with Field, or Route says what it is about.
	Entity, Field, Route string
	// Kind is that of a schemas.Rule, or computed, reference, hidden, write, list, refusal or limit.
	Kind string
	Says string
	// Weak marks a rule that doesn't count towards fidelity.
	Weak    bool
	Support *schemas.Support
}

// Of gives the rules of a model's entities and then of its operations, overrides included.
func Of(model *schemas.Model) []Rule {
	var rules []Rule
	for i := range model.Entities {
		rules = append(rules, ofEntity(&model.Entities[i])...)
	}
	for i := range model.Operations {
		// The standard API is Holdout's own, and says nothing about the system.
		if op := &model.Operations[i]; len(model.Origins) > 0 || op.Support != nil {
			rules = append(rules, ofOperation(op)...)
		}
	}
	return rules
}

func ofEntity(e *schemas.Entity) (rules []Rule) {
	for _, r := range e.Rules {
		f := e.Field(r.Field)
		rules = append(rules, Rule{
			Entity: e.Name, Field: r.Field, Kind: string(r.Kind), Says: r.Field + " " + effect(&r) + ".",
			Weak: f != nil && f.Role == schemas.RoleEstimated, Support: r.Support,
		})
	}
	for _, f := range e.Fields {
		if kind, says := nature(&f); kind != "" {
			rules = append(rules, Rule{Entity: e.Name, Field: f.Name, Kind: kind, Says: f.Name + " " + says + ".", Support: f.Support})
		}
	}
	if e.Partial {
		rules = append(rules, Rule{Entity: e.Name, Kind: "limit", Says: "The real system may hold records that the copy has never seen."})
	}
	return rules
}

func effect(r *schemas.Rule) string {
	switch r.Kind {
	case schemas.RuleDefault:
		return "starts as " + words(r.Value) + when(r.When, "")
	case schemas.RuleFunction:
		return "follows from " + join(r.Inputs, "and") + when(r.When, "") + lookups(r)
	case schemas.RuleCounter:
		return "goes up by one" + when(r.When, " on every update")
	}
	return "is set to " + words(r.Value) + when(r.When, " on every write")
}

func when(condition schemas.Expr, otherwise string) string {
	if condition == "" {
		return otherwise
	}
	return " when " + words(condition)
}

// lookups spells out a small table, and the start of a large one.
func lookups(r *schemas.Rule) string {
	const most = 9
	var rows []string
	for _, row := range r.Table[:min(len(r.Table), most)] {
		var cells []string
		for _, v := range row.Items() {
			cells = append(cells, cmp.Or(v.String(), "empty"))
		}
		if last := len(cells) - 1; last > 0 {
			rows = append(rows, strings.Join(cells[:last], " + ")+" → "+cells[last])
		}
	}
	if len(r.Table) > most {
		rows = append(rows, fmt.Sprintf("and %d more", len(r.Table)-most))
	}
	if len(rows) == 0 {
		return ""
	}
	return ": " + strings.Join(rows, "; ")
}

func nature(f *schemas.Field) (kind, says string) {
	switch {
	case f.Hidden:
		return "hidden", "is hidden from agents"
	case len(f.HiddenUntil) == 1 && f.HiddenUntil[0] == f.Name:
		return "hidden", "would give away the future, so it is empty until the time that it holds"
	case len(f.HiddenUntil) > 0:
		return "hidden", "would give away the future, so it is empty until " + join(f.HiddenUntil, "or")
	case len(f.Children) > 0:
		return "reference", "lists the records of " + f.Ref + " that point at this one"
	case f.Computed != "":
		return "computed", "is always " + words(f.Computed)
	case f.Ref != "" && f.Cascade:
		return "reference", "points at a record of " + f.Ref + ", and this record is deleted along with that one"
	case f.Ref != "":
		return "reference", "points at a record of " + f.Ref
	}
	return "", ""
}

func ofOperation(op *schemas.Operation) (rules []Rule) {
	add := func(kind, says string, support *schemas.Support) {
		rules = append(rules, Rule{Route: op.Route, Kind: kind, Says: says + ".", Support: support})
	}
	if op.Forward != nil {
		add("write", "Does the same as "+op.Forward.To, op.Support)
	}
	if op.List != nil {
		add("list", listing(op.List), op.Support)
	}
	for i := range op.Do {
		add("write", deed(&op.Do[i]), nil)
	}
	for _, r := range op.Refuse {
		if r.Answer == nil {
			add("limit", "Gives no answer, for this reason: "+r.Uncovered, r.Support)
		} else {
			add("refusal", strings.TrimSpace(fmt.Sprintf("Answers %d %s", r.Answer.Status, http.StatusText(r.Answer.Status)))+when(r.When, ""), r.Support)
		}
	}
	return rules
}

func listing(list *schemas.List) string {
	var params []string
	for _, f := range list.Filters {
		if len(params) == 0 || params[len(params)-1] != f.Param {
			params = append(params, f.Param)
		}
	}
	if len(params) == 0 {
		return "Lists " + list.Entity
	}
	return "Lists " + list.Entity + ", and can narrow them by " + join(params, "and")
}

// deed names only the fields that the system fills in, and not those that it takes from the request.
func deed(step *schemas.Step) string {
	says := "Changes " + words(step.Update)
	switch {
	case step.Create != "":
		says = "Adds a record to " + step.Create
	case step.Delete != "":
		says = "Deletes " + words(step.Delete)
	case step.Merge != "":
		says = "Merges " + words(step.Merge) + " into " + words(step.Into)
	}
	says += when(step.When, "")
	var filled []string
	for _, m := range step.Set {
		if m.Value != "" && !strings.Contains(string(m.Value), "body") {
			filled = append(filled, m.Name+" to "+words(m.Value)+when(m.When, ""))
		}
	}
	if len(filled) > 0 {
		says += ". It sets " + strings.Join(filled, "; ")
	}
	return says
}

func join(items []string, last string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + last + " " + items[len(items)-1]
}
