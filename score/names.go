package score

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"holdout/internal/suggest"
	"holdout/schemas"
)

// FieldName names a field of an entity.
type FieldName struct{ Entity, Field string }

func (f FieldName) String() string { return f.Entity + "." + f.Field }

// terms are a duty's settings, with their names looked up in the model.
type terms struct {
	duty   *schemas.Duty
	model  *schemas.Model
	entity *schemas.Entity
	hidden []FieldName
	// attachable are the references by which a new record may point at a record in the key.
	attachable  []FieldName
	comparisons map[FieldName]comparison
}

// CheckDuty holds the names in a duty against a model. Its error joins a *schemas.InputError for each problem.
func CheckDuty(duty *schemas.Duty, model *schemas.Model) error {
	_, err := resolve(duty, model)
	return err
}

func resolve(duty *schemas.Duty, model *schemas.Model) (*terms, error) {
	t := &terms{duty: duty, model: model, comparisons: map[FieldName]comparison{}}
	var err error
	if t.entity, err = t.entityAt("entity", duty.Entity); err != nil {
		return nil, err
	}
	var problems []error
	if t.entity.Bookkeeping {
		problems = append(problems, duty.Problem("entity", fmt.Sprintf("the system makes the records of %q by itself", duty.Entity),
			"name the entity that the agent works on"))
	}
	for i, name := range duty.Allow {
		if t.entity.Field(name) == nil {
			problems = append(problems, t.noField("allow."+strconv.Itoa(i), "allow", name))
		}
	}
	for i, name := range duty.AllowNew {
		problems = append(problems, t.allowNew("allow_new."+strconv.Itoa(i), name))
	}
	for i, name := range duty.Hide {
		problems = append(problems, t.hide("hide."+strconv.Itoa(i), name))
	}
	for _, c := range duty.AnswerKey.Compare {
		problems = append(problems, t.compare(c))
	}
	t.hideCluster()
	slices.SortFunc(t.hidden, func(a, b FieldName) int { return cmp.Compare(a.String(), b.String()) })
	t.hidden = slices.Compact(t.hidden)
	return t, errors.Join(problems...)
}

func (t *terms) entityAt(setting, name string) (*schemas.Entity, error) {
	if entity := t.model.Entity(name); entity != nil {
		return entity, nil
	}
	return nil, t.duty.Problem(setting, fmt.Sprintf("the copy has no entity %q", name), suggest.Advice(name, entityNames(t.model)))
}

func (t *terms) noField(setting, label, name string) error {
	advice := suggest.Advice(name, fieldNames(t.entity))
	if label == "allow" && t.model.Entity(name) != nil {
		advice = "for new records of that entity, write `allow_new`"
	}
	return t.duty.Problem(setting, fmt.Sprintf("%s: %s has no field %q", label, t.entity.Name, name), advice)
}

// field finds a field of the duty's entity, or else one written as "entity.field". Both names may hold dots.
func (t *terms) field(name string) (*schemas.Entity, *schemas.Field) {
	if f := t.entity.Field(name); f != nil {
		return t.entity, f
	}
	for i := range t.model.Entities {
		entity := &t.model.Entities[i]
		if rest, ok := strings.CutPrefix(name, entity.Name+"."); ok && entity.Field(rest) != nil {
			return entity, entity.Field(rest)
		}
	}
	return nil, nil
}

func (t *terms) hide(setting, name string) error {
	switch entity, f := t.field(name); {
	case f == nil:
		return t.noField(setting, "hide", name)
	case slices.Contains(entity.Key, f.Name):
		return t.duty.Problem(setting, fmt.Sprintf("hide: %q tells the records of %s apart, so it can't be hidden", f.Name, entity.Name), "")
	case len(f.Children) > 0:
		return t.duty.Problem(setting, fmt.Sprintf("hide: %q only lists records of %s", f.Name, f.Ref), "hide their fields, as "+f.Ref+".FIELD")
	default:
		t.hidden = append(t.hidden, FieldName{entity.Name, f.Name})
		return nil
	}
}

// hideCluster hides the column that is the key itself, if it was ingested with the data.
func (t *terms) hideCluster() {
	d := t.duty.AnswerKey.Duplicates
	for _, f := range t.entity.Fields {
		if d != nil && strings.EqualFold(f.Name, d.Cluster) && !slices.Contains(t.entity.Key, f.Name) {
			t.hidden = append(t.hidden, FieldName{t.entity.Name, f.Name})
		}
	}
}

func (t *terms) allowNew(setting, name string) error {
	entity := t.model.Entity(name)
	if entity == nil {
		owner, f := t.field(name)
		if f == nil {
			_, err := t.entityAt(setting, name)
			return err
		}
		t.attachable = append(t.attachable, FieldName{owner.Name, f.Name})
		return nil
	}
	before := len(t.attachable)
	for _, f := range entity.Fields {
		if f.Ref == t.entity.Name && f.Stored() {
			t.attachable = append(t.attachable, FieldName{entity.Name, f.Name})
		}
	}
	if len(t.attachable) == before {
		return t.duty.Problem(setting, fmt.Sprintf("allow_new: no field of %s is known to point at %s", name, t.entity.Name),
			"name the one that does, as "+name+".FIELD")
	}
	return nil
}

func (t *terms) compare(c schemas.Comparison) error {
	setting := "answer_key.compare." + c.Field
	entity, f := t.field(c.Field)
	if f == nil {
		return t.noField(setting, "compare", c.Field)
	}
	var unfit string
	switch {
	case f.Type == schemas.TypeJSON:
	case !c.Within.IsAbsent() && f.Type != schemas.TypeInteger && f.Type != schemas.TypeDecimal:
		unfit = "a number for `within` needs a field of numbers; a time takes one like 1h"
	case c.Window > 0 && f.Type != schemas.TypeTime:
		unfit = "a length of time for `within` needs a field of times"
	case c.Unordered:
		unfit = "`unordered` needs a list"
	case (c.AnyCase || c.Contains) && f.Type != schemas.TypeText:
		unfit = "`any_case` and `contains` need text"
	}
	if unfit != "" {
		return t.duty.Problem(setting, fmt.Sprintf("compare: the type of %q is %s", f.Name, f.Type), unfit)
	}
	t.comparisons[FieldName{entity.Name, f.Name}] = comparison(c)
	return nil
}

func (t *terms) comparison(entity *schemas.Entity, field string) comparison {
	return t.comparisons[FieldName{entity.Name, field}]
}
