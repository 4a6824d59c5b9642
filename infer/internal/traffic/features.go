package traffic

import (
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// feature is an expression that reads a field, directly or through references.
type feature struct {
	explain.Guess
	field *field
	// name joins the names of the fields on the way.
	name string
	many bool
	// steady means that it can only change when the record itself does.
	steady bool
}

// hopCost is what following a reference adds.
const hopCost = 2

// featuresOf lists what can be read from a record within so many references. first picks the record's own
// fields to start from; nil is all. Beyond the record, fields that are the same for all records say nothing.
func featuresOf(owner schemas.Expr, e *entity, cost float64, hops int, first func(*field) bool) []feature {
	var found []feature
	for _, f := range e.fields {
		if first != nil && !first(f) {
			continue
		}
		own := feature{explain.Guess{Expr: lang.Dot(owner, f.Name), Cost: cost}, f, f.plainName(), f.many, f.Stored()}
		found = append(found, own)
		if f.target == nil || hops == 0 {
			continue
		}
		for _, further := range featuresOf(own.Expr, f.target, cost+hopCost, hops-1, (*field).isTelling) {
			// The reference is the key already, unless it goes by another field.
			if (further.field != f.target.key || f.By != "") && (!f.many || !further.many) {
				further.name, further.many = own.name+" "+further.name, further.many || f.many
				further.steady = further.steady && own.steady && !f.target.changes()
				found = append(found, further)
			}
		}
	}
	return found
}

// whole is a record itself as a feature, as if it were a reference to it.
func whole(record schemas.Expr, e *entity, cost float64) feature {
	self := &field{Field: schemas.Field{Name: string(record), Type: e.key.Type}, entity: e, target: e}
	return feature{explain.Guess{Expr: record, Cost: cost}, self, self.Name, false, true}
}

// isTelling reports whether a field was seen with more than one value.
func (f *field) isTelling() bool {
	if f.telling == nil {
		records := f.entity.records
		telling := f.mutable || len(records) == 1 && f.Type == schemas.TypeText ||
			slices.ContainsFunc(records, func(r *record) bool { return !lang.Same(r.first(f), records[0].first(f)) })
		f.telling = &telling
	}
	return *f.telling
}

func guessesOf(features []feature, keep func(feature) bool) []explain.Guess {
	var guesses []explain.Guess
	for _, f := range features {
		if keep(f) {
			guesses = append(guesses, f.Guess)
		}
	}
	return guesses
}

func costing(extra float64, guesses []explain.Guess) []explain.Guess {
	guesses = slices.Clone(guesses)
	for i := range guesses {
		guesses[i].Cost += extra
	}
	return guesses
}

// isPiece reports whether a feature may be part of a string.
func (f feature) isPiece() bool {
	return !f.many && (f.field.Type == schemas.TypeText || f.field.Type == schemas.TypeInteger && f.field.Computed == "")
}

// piecesOf gives the features that strings may be built from, also as they would stand in a URL.
func piecesOf(features []feature) []explain.Guess {
	pieces := guessesOf(features, feature.isPiece)
	for _, f := range features {
		if f.isPiece() && f.field.Type == schemas.TypeText && f.Cost <= 5 {
			if f.field == f.field.entity.key {
				for _, length := range []schemas.Expr{"4", "8"} {
					pieces = append(pieces, explain.Guess{Expr: lang.Call("left", f.Expr, length), Cost: f.Cost + 3})
				}
			}
			for _, change := range []string{"lower", "slug", "escape", "upper"} {
				pieces = append(pieces, explain.Guess{Expr: lang.Call(change, f.Expr), Cost: f.Cost + 2})
			}
		}
	}
	return pieces
}

// rendered gives the guesses for a value as it stands in an answer: times and fractions need their format.
func rendered(features []feature) []explain.Guess {
	var guesses []explain.Guess
	for _, f := range features {
		if f.field.Type == schemas.TypeTime {
			f.Expr = lang.Call("format", f.Expr, lang.Quote(f.field.format))
		} else if len(f.field.members) > 0 && f.field.members[0].format != "" {
			guesses = append(guesses, explain.Guess{Expr: lang.Call("format", f.Expr, lang.Quote(f.field.members[0].format)), Cost: f.Cost})
		}
		guesses = append(guesses, f.Guess)
	}
	return guesses
}

// wanted collects what each example shows, and which of them show anything.
func wanted[T any](items []T, get func(T) value.V) ([]value.V, explain.Bits) {
	want := make([]value.V, len(items))
	for i, item := range items {
		want[i] = get(item)
	}
	return want, explain.NewBits(len(items), func(i int) bool { return !want[i].IsAbsent() })
}

func examplesOf[T any](l *learner, items []T, scope func(T) *lang.Scope) *explain.Examples {
	scopes := make([]*lang.Scope, len(items))
	for i, item := range items {
		scopes[i] = scope(item)
	}
	return explain.NewExamples(l.cache, scopes)
}
