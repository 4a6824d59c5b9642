package twin

import (
	"math"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"holdout/internal/table"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// applyRules does what the system does by itself to a record that is written. old is nil on creation.
func (x *execution) applyRules(e *lang.Entity, version *entry, old lang.Record, given value.V, s *lang.Scope) *stop {
	put := func(name string, v value.V) {
		f := e.Field(name)
		converted, ok := table.Convert(v, f.Type)
		if !ok {
			converted = value.Null()
		}
		version.Values[f.Index] = converted
	}
	if e.Time != "" {
		put(e.Time, x.now)
	}
	if e.Actor != "" {
		put(e.Actor, x.actor)
	}
	s = s.With("actor", lang.Plain(x.actor)).With("created", lang.Plain(value.Bool(old == nil)))
	// Defaults go first, as other rules may read them.
	for _, defaults := range []bool{true, false} {
		for i := range e.Rules {
			rule := &e.Rules[i]
			if (rule.Kind == schemas.RuleDefault) != defaults || !x.holds(rule.When, s) {
				continue
			}
			v, stop := x.ruleValue(e, rule, version, old, given, s)
			if stop != nil {
				return stop
			}
			if !v.IsAbsent() {
				put(rule.Field, v)
			}
		}
	}
	return x.checkSystemFields(e, version, old, given)
}

// ruleValue gives absent if the rule has nothing to do.
func (x *execution) ruleValue(e *lang.Entity, rule *schemas.Rule, version *entry, old lang.Record, given value.V, s *lang.Scope) (value.V, *stop) {
	f := e.Field(rule.Field)
	switch rule.Kind {
	case schemas.RuleDefault:
		sent := e.Writable(f.Field) && !given.Get(f.Name).IsAbsent() && !slices.Contains(e.KeyFields, f)
		if old != nil || sent || !version.Stored(f).IsNil() {
			return value.Absent(), nil
		}
	case schemas.RuleCounter:
		if old == nil {
			return value.Absent(), nil
		}
		n, _ := table.Convert(version.Stored(f), schemas.TypeDecimal)
		if whole, ok := n.Int(); ok && whole < math.MaxInt64 {
			return value.Int(whole + 1), nil
		}
		return value.FromDecimal(n.Decimal().Add(decimal.NewFromInt(1))), nil
	case schemas.RuleFunction:
		return x.function(e, rule, version, old)
	}
	return x.eval(rule.Value, s).V, nil
}

func (x *execution) function(e *lang.Entity, rule *schemas.Rule, version *entry, old lang.Record) (value.V, *stop) {
	inputs := make([]value.V, len(rule.Inputs))
	changed, unset := old == nil, true
	for i, name := range rule.Inputs {
		inputs[i] = version.Stored(e.Field(name))
		changed = changed || !lang.Same(inputs[i], old.Stored(e.Field(name)))
		unset = unset && inputs[i].IsNil()
	}
	if !changed {
		return value.Absent(), nil
	}
	result, known := x.lookups[rule][inputsKey(inputs)]
	if !known && (old != nil || !unset) {
		return result, uncovered("the history never shows what %s becomes when %s is %s",
			rule.Field, strings.Join(rule.Inputs, ", "), value.List(inputs...))
	}
	return result, nil
}

func inputsKey(inputs []value.V) string {
	inputs = slices.Clone(inputs)
	for i, input := range inputs {
		if input.IsAbsent() {
			inputs[i] = value.Null()
		}
	}
	return value.List(inputs...).Key()
}

// checkSystemFields refuses a caller's value for a field that the system sets, unless the field had that
// value or has it now. So a client may send back the record it read.
func (x *execution) checkSystemFields(e *lang.Entity, version *entry, old lang.Record, given value.V) *stop {
	for name, v := range given.Members {
		f := e.Field(name)
		if e.Writable(f.Field) || lang.Same(x.scope.Read(e, version, f, false).V, v) {
			continue
		}
		if old == nil && !v.IsNil() || old != nil && !lang.Same(x.scope.Read(e, old, f, true).V, v) {
			return invalid("%q is set by the system; leave it out", name)
		}
	}
	return nil
}
