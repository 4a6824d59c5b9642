package twin

import (
	"regexp"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
)

var keyedParam = regexp.MustCompile(`^get\("([^"]+)", (path|body)\.(\w+)\)$`)

func (c *checker) checkOperation(spec *schemas.Operation) {
	c.where = "operation " + spec.Route
	route, err := ParseRoute(spec.Route)
	if err != nil {
		c.fault(spec.Route, "%v", err)
	}
	op := &operation{Operation: spec, route: route, keyed: map[string]string{}, sent: map[string]string{}}
	c.operations = append(c.operations, op)
	names := c.callNames()
	for _, let := range spec.Let {
		if let.Value == "" {
			c.fault(let.Name, "%s has no value", let.Name)
		}
		names = names.With(let.Name, c.expr(let.Value, names))
		if parts := keyedParam.FindStringSubmatch(string(let.Value)); parts != nil && parts[2] == "path" {
			op.keyed[parts[3]] = parts[1]
		} else if parts != nil {
			op.sent[parts[3]] = parts[1]
		}
	}
	if spec.Forward != nil {
		c.checkForward(spec.Forward, names)
		return
	}
	for _, refusal := range spec.Refuse {
		if refusal.When == "" || (refusal.Answer == nil) == (refusal.Uncovered == "") {
			c.fault(string(refusal.When), "a refusal needs when, and either answer or uncovered")
		}
		c.expr(refusal.When, names)
		if refusal.Answer != nil {
			c.checkAnswer(refusal.Answer, names)
		}
	}
	for i := range spec.Do {
		names = c.checkStep(&spec.Do[i], names)
	}
	if spec.List != nil {
		names = c.checkList(spec.List, names)
	}
	c.checkAnswer(&spec.Answer, names)
}

func (c *checker) checkForward(forward *schemas.Forward, names lang.Names) {
	if !slices.ContainsFunc(c.model.Operations, func(op schemas.Operation) bool { return op.Route == forward.To && op.Forward == nil }) {
		c.fault(forward.To, "there is no operation %q to forward to", forward.To)
	}
	for _, expr := range []schemas.Expr{forward.Path, forward.Query, forward.Body} {
		c.expr(expr, names)
	}
}

func (c *checker) checkAnswer(answer *schemas.Answer, names lang.Names) {
	if answer.Status < 200 || answer.Status > 599 {
		c.fault("", "an answer needs a status from 200 to 599")
	}
	c.members(answer.Headers, names)
	if answer.Body != nil {
		c.template(answer.Body, names)
	}
}

func (c *checker) checkStep(step *schemas.Step, outer lang.Names) lang.Names {
	names := outer
	if step.Each != "" {
		names = names.With("item", c.expr(step.Each, names))
	}
	actions := []schemas.Expr{schemas.Expr(step.Create), step.Update, step.Delete, step.Merge}
	if len(slices.DeleteFunc(actions, func(e schemas.Expr) bool { return e == "" })) != 1 {
		c.fault(string(step.When), "a step needs exactly one of create, update, delete and merge")
	}
	if (step.Merge == "") != (step.Into == "") {
		c.fault(string(step.Merge+step.Into), "merge and into need each other")
	}
	if step.Delete+step.Merge != "" && (len(step.Set) > 0 || step.From != "") {
		c.fault(string(step.Delete+step.Merge), "set and from go only with create and update")
	}
	for _, expr := range []schemas.Expr{step.When, step.Delete, step.Merge, step.Into, step.From} {
		c.expr(expr, names)
	}
	e := c.expr(step.Update, names)
	if step.Create != "" {
		e = c.entity(step.Create)
	}
	for _, member := range step.Set {
		c.storedField(e, member.Name)
	}
	c.members(step.Set, names.With("record", e).With("old", e))
	if step.As != "" {
		return outer.With(step.As, e)
	}
	return outer
}

func (c *checker) checkList(list *schemas.List, names lang.Names) lang.Names {
	e := c.entity(list.Entity)
	c.expr(list.From, names)
	row := names.With("item", e)
	tests := slices.Clone(list.Where)
	if slices.ContainsFunc(tests, func(test schemas.Test) bool { return test.Value == "" && test.Op != schemas.OpUnset }) {
		c.fault("where", "a test in where needs a value")
	}
	for _, filter := range list.Filters {
		if filter.Test != nil {
			tests = append(tests, *filter.Test)
		}
	}
	for _, test := range tests {
		if _, known := comparisons[test.Op]; !known {
			c.fault(string(test.Op), "there is no comparison %q", test.Op)
		}
		if len(test.Fields) == 0 || slices.Contains(test.Fields, "") {
			c.fault(string(test.Op), "a test needs fields")
		}
		for _, field := range test.Fields {
			c.expr(field, row)
		}
		c.expr(test.Value, names)
		c.expr(test.When, names)
	}
	keys := slices.Concat(list.Sort.Default, list.Sort.Ties)
	for _, word := range list.Sort.Words {
		keys = append(keys, word.Keys...)
	}
	for _, key := range keys {
		if key.By == "" {
			c.fault("", "a sort key needs by")
		}
		c.expr(key.By, row)
		c.oneOf("nulls", key.Nulls, "low", "high", "first", "last")
	}
	c.expr(list.Paging.CursorOf, row.With("position", nil))
	if list.Paging.Cursor != "" && list.Paging.CursorOf == "" {
		c.fault(list.Paging.Cursor, "a cursor needs cursor_of")
	}
	for _, name := range PageNames {
		names = names.With(name, nil)
	}
	return names.With("rows", e)
}
