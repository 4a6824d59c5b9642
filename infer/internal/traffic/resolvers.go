package traffic

import (
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// resolver leads from an input to the records that it names.
type resolver struct {
	input  *input
	target *entity
	expr   schemas.Expr
	cost   float64
}

// resolvers finds the inputs that name records which the route's subjects can point at: by key, or by a name
// that may be unique only within a record of the path.
func (l *learner) resolvers(r *route) []resolver {
	if r.resolvers != nil {
		return r.resolvers
	}
	r.resolvers = []resolver{}
	var targets []*entity
	for _, b := range r.subjects() {
		for _, f := range b.entity.fields {
			if f.target != nil && !slices.Contains(targets, f.target) {
				targets = append(targets, f.target)
			}
		}
	}
	for _, target := range targets {
		for _, by := range target.fields {
			if by != target.key && (by.Type != schemas.TypeText || by.target != nil || !by.isTelling()) {
				continue
			}
			index := by.index()
			for _, in := range r.inputs {
				if r.meantOtherwise(in, target) {
					continue
				}
				values := slices.DeleteFunc(flatten(explain.Spread(in.values, 200)), lang.Blank)
				if share(values, func(v value.V) bool { return v.IsScalar() && index[v.Key()] != nil }) >= 0.15 {
					r.resolvers = append(r.resolvers, r.resolversBy(in, by, len(index) == len(target.records))...)
				}
			}
		}
	}
	return r.resolvers
}

// meantOtherwise reports whether an input is named after a field that doesn't point at the target.
func (r *route) meantOtherwise(in *input, target *entity) bool {
	named, fits := false, false
	for _, f := range r.main().entity.fields {
		if in.likeness(f) == 1 {
			named, fits = true, fits || f.target == target
		}
	}
	return named && !fits
}

func (r *route) resolversBy(in *input, by *field, isUnique bool) []resolver {
	target := by.entity
	if by == target.key {
		return []resolver{{in, target, lang.Call("get", lang.Quote(target.name), in.expr), 0}}
	}
	args := []schemas.Expr{lang.Quote(target.name), lang.Quote(by.Name), in.expr}
	found := []resolver{{in, target, lang.Call("lookup", args...), 0.5}}
	for _, b := range r.bindings {
		for _, within := range target.fields {
			if within.target == b.entity && !isUnique {
				found = append(found, resolver{in, target, lang.Call("lookup", append(args, lang.Quote(within.Name), schemas.Expr(b.name))...), 0.4})
			}
		}
	}
	return found
}
