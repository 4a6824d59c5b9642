package tools

import (
	"fmt"
	"slices"
	"strings"

	"holdout/schemas"
	"holdout/schemas/value"
)

// operation writes down what was learned of a tool.
func (l *learner) operation(t *tool) schemas.Operation {
	op := schemas.Operation{Route: schemas.ToolRoute(t.name), Body: t.params()}
	subjects := len(t.lets)
	op.Answer = l.answer(t)
	op.Do = t.steps()
	used := textOf(&schemas.Operation{Let: t.lets[subjects:], Do: op.Do, Answer: op.Answer}, l.model.Views)
	if len(t.sample) > 0 {
		op.Refuse = l.refusals(t, l.guards(t, used), op.Body)
	}
	if t.creation != nil && t.creation.key != "" {
		t.lets = slices.Insert(t.lets, subjects, schemas.Assignment{Name: newKey, Value: bare(t.creation.key)})
		subjects++
	}
	op.Let = t.lets
	t.nameAmounts(&op, subjects)
	l.limitUnused(t, &op)
	if t.unseenDoubt != "" {
		t.doubt("%s", t.unseenDoubt)
	}
	if len(t.doubts) > 0 {
		l.disown(&op, strings.Join(t.doubts, "; "))
	} else if t.idle {
		l.warn(t.name, "no effect of it was found, so on the copy it changes nothing")
	}
	if t.creation != nil && t.creation.key == "" {
		op.Let, op.Do, op.Answer.Body, op.Refuse = op.Let[:subjects], nil, nil, op.Refuse[len(op.Refuse)-1:]
	}
	dropUnusedLets(&op)
	return op
}

// disown leaves uncovered every call that isn't known to be refused.
func (l *learner) disown(op *schemas.Operation, why string) {
	op.Refuse = append(op.Refuse, schemas.Refusal{When: "true", Uncovered: why})
	l.warn(schemas.ToolName(op.Route), "always uncovered, as %s", why)
}

// params describes the arguments of the calls that succeeded, or if none did of all.
func (t *tool) params() (params []schemas.Param) {
	calls := t.done
	if len(calls) == 0 {
		calls = t.calls
	}
	args := mapped(calls, func(c *call) value.V { return c.args })
	for _, name := range namesOf(args) {
		sent := kept(mapped(args, member(name)), func(v value.V) bool { return !v.IsAbsent() })
		param := schemas.Param{Name: name, Required: len(sent) == len(args), Kinds: kindsOf(sent)}
		if schema := schemaOf(sent, 0).With("type", value.Absent()); len(namesOf([]value.V{schema})) > 0 {
			param.Schema = value.Object(schema.Names()[1:], schema.Items()[1:])
		}
		params = append(params, param)
	}
	return params
}

func kindsOf(values []value.V) []string {
	return slices.Compact(slices.Sorted(slices.Values(mapped(values, func(v value.V) string { return v.Kind().String() }))))
}

// schemaOf gives JSON Schema for the values, with their type first.
func schemaOf(values []value.V, depth int) value.V {
	types := mapped(kindsOf(values), func(kind string) value.V {
		return value.Text(strings.NewReplacer("text", "string", "list", "array").Replace(kind))
	})
	schema := value.Absent().With("type", value.List(types...))
	if len(types) == 1 {
		schema = schema.With("type", types[0])
	}
	if items := itemsOf(kept(values, is(value.KindList))); len(items) > 0 && depth < 5 {
		schema = schema.With("items", schemaOf(items, depth+1))
	}
	objects := kept(values, is(value.KindObject))
	if names := namesOf(objects); len(names) > 0 && depth < 5 && !isKeyed(objects) {
		schema = schema.With("properties", value.Object(names, mapped(names, func(name string) value.V {
			return schemaOf(kept(mapped(objects, member(name)), func(v value.V) bool { return !v.IsAbsent() }), depth+1)
		})))
	}
	return schema
}

// steps puts first the effects that repeat, since only those read the records as they go.
func (t *tool) steps() (steps []schemas.Step) {
	set := func(step *schemas.Step, e *effect, expr schemas.Expr) {
		step.Set = append(step.Set, schemas.Member{Name: e.field, Template: schemas.Template{Value: expr}})
		if step.Support == nil && e.support != nil {
			step.Support = map[string]schemas.Support{}
		}
		if e.support != nil {
			step.Support[e.field] = *e.support
		}
	}
	rank := func(e *effect) int { return slices.Index([]bool{e.each != "", e.field != "", true}, true) }
	for _, e := range slices.SortedStableFunc(slices.Values(t.effects), func(a, b *effect) int { return rank(a) - rank(b) }) {
		step, expr := schemas.Step{Each: e.each, When: bare(e.when), Update: e.target}, bare(e.value)
		if e.each == "" {
			step.When, step.Update, expr = t.early("changes_"+e.field, e.when), t.early("changed", e.target), t.early("new_"+e.field, e.value)
		}
		if e.field == "" {
			steps = append(steps, schemas.Step{Delete: step.Update})
			continue
		}
		at := slices.IndexFunc(steps, func(other schemas.Step) bool {
			return other.Update == step.Update && other.Each+other.When+step.Each+step.When == ""
		})
		if at < 0 {
			at, steps = len(steps), append(steps, step)
		}
		set(&steps[at], e, expr)
	}
	if n := t.creation; n != nil {
		step := schemas.Step{Create: n.entity.Name, As: created}
		set(&step, &effect{field: n.entity.key()}, newKey)
		for _, e := range n.set {
			set(&step, e, t.early("new_"+e.field, e.value))
		}
		steps = append(steps, step)
	}
	return steps
}

// eachExpr visits the expressions of an operation.
func eachExpr(op *schemas.Operation, visit func(*schemas.Expr)) {
	for i := range op.Let {
		visit(&op.Let[i].Value)
	}
	for i := range op.Refuse {
		if visit(&op.Refuse[i].When); op.Refuse[i].Answer != nil {
			eachInTemplate(op.Refuse[i].Answer.Body, visit)
		}
	}
	for i := range op.Do {
		step := &op.Do[i]
		for _, expr := range []*schemas.Expr{&step.Each, &step.When, &step.Update, &step.Delete} {
			visit(expr)
		}
		eachInTemplate(&schemas.Template{Object: step.Set}, visit)
	}
	eachInTemplate(op.Answer.Body, visit)
}

func eachInTemplate(t *schemas.Template, visit func(*schemas.Expr)) {
	if t == nil {
		return
	}
	visit(&t.When)
	visit(&t.Value)
	eachInTemplate(t.Else, visit)
	for i := range t.Object {
		eachInTemplate(&t.Object[i].Template, visit)
	}
}

// textOf joins an operation's expressions, and those of views that read the request.
func textOf(op *schemas.Operation, views []schemas.View) (text schemas.Expr) {
	eachExpr(op, func(expr *schemas.Expr) { text += *expr + "\n" })
	for _, view := range views {
		eachInTemplate(&schemas.Template{Object: view.Object}, func(expr *schemas.Expr) {
			if uses(*expr, "body") {
				text += *expr + "\n"
			}
		})
	}
	return text
}

// nameAmounts makes a variable, after the first few, of each amount that the operation works out more than once.
func (t *tool) nameAmounts(op *schemas.Operation, place int) {
	for _, amount := range slices.Backward(t.notes.amounts) {
		inner := string(bare(amount))
		if strings.Count(string(textOf(op, nil)), inner) < 2 || len(inner) < 40 {
			continue
		}
		name := t.define("amount", "")
		eachExpr(op, func(expr *schemas.Expr) {
			for _, around := range []string{"abs(%s)", "round(%s, ", " (%s)", "((%s)"} {
				*expr = schemas.Expr(strings.ReplaceAll(string(*expr), fmt.Sprintf(around, inner), fmt.Sprintf(around, name)))
			}
			if strings.HasPrefix(string(*expr), string(amount)) || string(*expr) == inner {
				*expr = schemas.Expr(name + strings.TrimPrefix(strings.TrimPrefix(string(*expr), string(amount)), inner))
			}
			*expr = schemas.Expr(strings.NewReplacer(" ("+name+")", " "+name, "(("+name+")", "("+name).Replace(string(*expr)))
		})
		op.Let = slices.Insert(slices.Clip(op.Let), place, schemas.Assignment{Name: name, Value: bare(amount)})
	}
}

func dropUnusedLets(op *schemas.Operation) {
	for i, let := range slices.Backward(op.Let) {
		rest := *op
		if rest.Let = op.Let[i+1:]; !uses(textOf(&rest, nil), let.Name) {
			op.Let = slices.Delete(slices.Clone(op.Let), i, i+1)
		}
	}
}

// limitUnused keeps an argument of no known use to the values seen, unless it is free text.
func (l *learner) limitUnused(t *tool, op *schemas.Operation) {
	text := textOf(op, l.model.Views)
	for _, param := range op.Body {
		sent := dot("body", param.Name)
		if holds(text, sent) || len(t.doubts) > 0 {
			continue
		}
		all := kept(mapped(t.done, func(c *call) value.V { return c.args.Get(param.Name) }), isSet)
		seen := distinct(all)
		prose := every(seen, func(v value.V) bool { return v.Kind() == value.KindText }) && slices.ContainsFunc(seen, func(v value.V) bool { return strings.Count(v.String(), " ") > 2 })
		if len(seen) > 0 && len(seen) <= maxChoices && !prose {
			op.Refuse = append(op.Refuse, schemas.Refusal{When: sent + " != nil && " + outside(sent, seen), Uncovered: "what " + param.Name + " does with this value is not known"})
		} else if len(op.Do) > 0 || len(t.shapes) > 0 {
			l.warn(t.name, "%s is accepted, but no effect of it was found", param.Name)
		}
	}
}
