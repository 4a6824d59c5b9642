package twin

import (
	"fmt"
	"slices"

	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// checker compiles a model's expressions and collects its faults.
type checker struct {
	*Program
	where  string
	faults []error
}

func (c *checker) fault(text, format string, args ...any) {
	c.faults = append(c.faults, &ModelError{Where: c.where, Text: text, Cause: fmt.Sprintf(format, args...)})
}

func (c *checker) oneOf(what, text string, allowed ...string) {
	if text != "" && !slices.Contains(allowed, text) {
		c.fault(text, "%s %q is not one of %v", what, text, allowed)
	}
}

// expr gives the entity that an expression stands for, if that is known.
func (c *checker) expr(text schemas.Expr, names lang.Names) *lang.Entity {
	if text == "" {
		return nil
	}
	compiled := c.exprs[text]
	var err error
	if compiled == nil {
		compiled, err = lang.Compile(text)
	}
	var entity *lang.Entity
	if err == nil {
		c.exprs[text] = compiled
		entity, err = compiled.Check(c.schema, names)
	}
	if err != nil {
		c.fault(string(text), "in `%s`: %v", text, err)
	}
	return entity
}

func (c *checker) entity(name string) *lang.Entity {
	e := c.schema.Entity(name)
	if e == nil {
		c.fault(name, "there is no entity %q", name)
	}
	return e
}

func (c *checker) storedField(e *lang.Entity, name string) {
	if e == nil {
		return
	}
	if f := e.Field(name); f == nil {
		c.fault(name, "%s has no field %q", e.Name, name)
	} else if f.Index < 0 {
		c.fault(name, "%s.%s is computed, not stored", e.Name, name)
	}
}

// callNames are the variables that every part of an operation has.
func (c *checker) callNames() lang.Names {
	return lang.Names{
		"path": nil, "query": nil, "body": nil, "url": nil, "route": nil, "now": nil,
		"caller": c.schema.Entity(c.model.CallerEntity), "identity": nil,
	}
}

func (c *checker) checkModel() {
	c.where = "callers"
	if c.model.CallerEntity != "" {
		c.entity(c.model.CallerEntity)
	}
	c.where = "headers"
	c.members(c.model.Headers, c.callNames())
	for _, e := range c.schema.Entities {
		c.checkEntity(e)
	}
	for _, view := range c.model.Views {
		c.where = "view " + view.Name
		c.members(view.Object, c.callNames().With("record", c.entity(view.Entity)).With("parent", nil))
	}
	for _, source := range c.model.Imports {
		c.where = "import " + source.Source
		c.view(source.View)
	}
	for i := range c.model.Operations {
		c.checkOperation(&c.model.Operations[i])
	}
}

func (c *checker) view(name string) {
	if c.views[name] == nil {
		c.fault(name, "there is no view %q", name)
	}
}

func (c *checker) checkEntity(e *lang.Entity) {
	c.where = "entity " + e.Name
	if len(e.Key) == 0 {
		c.fault(e.Name, "it has no key")
	}
	for _, name := range e.Key {
		c.storedField(e, name)
		if f := e.Field(name); f != nil && (f.Hidden || len(f.HiddenUntil) > 0) {
			c.fault(name, "%q is part of the key, which can't be hidden", name)
		}
	}
	for _, name := range []string{e.Time, e.Actor} {
		if name != "" {
			c.storedField(e, name)
		}
	}
	for i := range e.Fields {
		c.where = fmt.Sprintf("field %s.%s", e.Name, e.Fields[i].Name)
		c.checkField(e, &e.Fields[i])
	}
	for i := range e.Rules {
		c.where = fmt.Sprintf("%s rule of %s.%s", e.Rules[i].Kind, e.Name, e.Rules[i].Field)
		c.checkRule(e, &e.Rules[i])
	}
}

func (c *checker) checkField(e *lang.Entity, f *schemas.Field) {
	if f.Type == "" {
		c.fault(f.Name, "it has no type")
	}
	c.oneOf("the type", string(f.Type), "text", "integer", "decimal", "boolean", "time", "json")
	c.oneOf("the role", string(f.Role), "derived", "estimated")
	c.expr(f.Computed, lang.Names{"record": e})
	for _, name := range f.HiddenUntil {
		if until := e.Field(name); until == nil || until.Type != schemas.TypeTime || until.Index < 0 {
			c.fault(name, "hidden_until needs a time field of %s, and %q is none", e.Name, name)
		}
	}
	if f.Ref == "" {
		if f.By != "" || len(f.Children) > 0 || f.Cascade {
			c.fault(f.Name, "by, children and cascade need ref")
		}
		return
	}
	target := c.entity(f.Ref)
	if target != nil && f.By != "" && target.Field(f.By) == nil {
		c.fault(f.By, "%s has no field %q", f.Ref, f.By)
	}
	for _, back := range f.Children {
		c.storedField(target, back)
	}
}

func (c *checker) checkRule(e *lang.Entity, rule *schemas.Rule) {
	c.storedField(e, rule.Field)
	names := lang.Names{"record": e, "old": e, "now": nil, "actor": nil, "created": nil}
	c.expr(rule.When, names)
	c.expr(rule.Value, names)
	switch rule.Kind {
	case schemas.RuleCounter:
	case schemas.RuleDefault, schemas.RuleStamp:
		if rule.Value == "" {
			c.fault(rule.Field, "it has no value")
		}
	case schemas.RuleFunction:
		for _, input := range rule.Inputs {
			c.storedField(e, input)
		}
		results := map[string]value.V{}
		for _, row := range rule.Table {
			if items := row.Items(); len(items) == len(rule.Inputs)+1 {
				results[inputsKey(items[:len(rule.Inputs)])] = items[len(rule.Inputs)]
			} else {
				c.fault(rule.Field, "the row %s needs %d inputs and a result", row, len(rule.Inputs))
			}
		}
		c.lookups[rule] = results
	default:
		c.fault(string(rule.Kind), "the kind %q is not one of default, function, counter and stamp", rule.Kind)
	}
}

func (c *checker) members(members schemas.Members, names lang.Names) {
	for i := range members {
		c.template(&members[i].Template, names)
	}
}

func (c *checker) template(t *schemas.Template, names lang.Names) {
	if t.Each != "" {
		names = names.With("item", c.expr(t.Each, names))
	}
	c.expr(t.When, names)
	c.expr(t.Value, names)
	c.oneOf("empty", t.Empty, "omit", "null")
	if t.Value == "" && t.View+t.By != "" {
		c.fault(t.View+t.By, "view and by need a value")
	}
	if t.View != "" {
		c.view(t.View)
	}
	if t.Else != nil {
		c.template(t.Else, names)
	}
	c.members(t.Object, names)
	for i := range t.List {
		c.template(&t.List[i], names)
	}
}
