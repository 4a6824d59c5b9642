package lists

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/infer/internal/words"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	maxOptions = 10
	// soundShare allows for a state that is now and then out of date.
	soundShare = 0.95
)

type comparison struct {
	op   schemas.TestOp
	not  bool
	cost float64
}

var (
	anyComparisons   = []comparison{{schemas.OpEquals, false, 0}, {schemas.OpEquals, true, 3}}
	rangeComparisons = []comparison{
		{schemas.OpAtLeast, false, 1}, {schemas.OpAtMost, false, 1}, {schemas.OpAbove, false, 1.5}, {schemas.OpBelow, false, 1.5},
	}
	partComparisons = []comparison{{schemas.OpContains, false, 1}, {schemas.OpContainsASCII, false, 1.2}, {schemas.OpContainsExact, false, 1.4}}
	textComparisons = append([]comparison{
		{schemas.OpEqualsFold, false, 0.5}, {schemas.OpStarts, false, 1.6}, {schemas.OpEnds, false, 1.8},
	}, partComparisons...)
)

func comparisonsFor(f Field) []comparison {
	switch f.Type {
	case schemas.TypeBoolean:
		return anyComparisons[:1]
	case schemas.TypeText, schemas.TypeJSON:
		return slices.Concat(anyComparisons, textComparisons)
	default:
		return slices.Concat(anyComparisons, rangeComparisons)
	}
}

// fieldCost favours a field that is named like the parameter.
func fieldCost(f Field, param string) float64 { return f.Cost + 4*(1-words.Likeness(param, f.Name)) }

// variants gives the ways in which a form's values might be cut into several.
func variants(form schemas.Filter, examples []*example) []*option {
	found := []*option{{Filter: form}}
	for _, separator := range []string{"", ",", "|", ";", " "} {
		if !splits(form, examples, separator) {
			continue
		}
		for _, all := range []bool{false, true} {
			cut := form
			cut.Split, cut.All = separator, all
			if cut != form {
				found = append(found, &option{Filter: cut, cost: 0.3})
			}
		}
	}
	return found
}

// generalOptions gives the tests of a row against the parameter's value that the answered rows pass,
// those that tell most first.
func (s *search) generalOptions(form schemas.Filter, examples []*example) []*option {
	// A few common values with a meaning of their own must not outvote the rest.
	uses := map[string]int{}
	examples = withRows(slices.DeleteFunc(withRows(examples, len(examples)), func(x *example) bool {
		uses[x.Query.Get(form.Param).Key()]++
		return uses[x.Query.Get(form.Param).Key()] > 4
	}), 40)
	var options []*option
	for _, variant := range variants(form, examples) {
		for _, f := range s.Fields {
			for _, c := range comparisonsFor(f) {
				// Most rows differ from any value, so only a name can suggest that this is the point.
				if c.not && words.Likeness(form.Param, f.Name) == 0 || c.op != schemas.OpEquals && f.Cost >= 4 {
					continue
				}
				o := &option{Filter: variant.Filter, cost: variant.cost + c.cost + fieldCost(f, form.Param)}
				o.Test = &schemas.Test{Fields: []schemas.Expr{f.Expr}, Op: c.op, Not: c.not}
				options = append(options, o)
			}
		}
		options = slices.Concat(options, s.searchOptions(variant, examples), s.keyOrNameOptions(variant))
	}
	options = mostTelling(options, examples, 0.3)
	// Of the ways to cut values for the best test, start with the one that fits most.
	fitting := func(o *option) (n int) {
		for _, x := range examples {
			n += x.sound(&o.Filter)
		}
		return n
	}
	for i, o := range options {
		if reflect.DeepEqual(o.Test, options[0].Test) && fitting(o) > fitting(options[0]) {
			options[0], options[i] = o, options[0]
		}
	}
	return options
}

func withRows(examples []*example, limit int) []*example {
	examples = slices.DeleteFunc(slices.Clone(examples), func(x *example) bool { return len(x.rows) == 0 })
	return explain.Spread(examples, limit)
}

// mostTelling keeps the options that are sound on at least a share of the examples, and ranks them by how
// unlikely it is that the answered rows would all pass by chance.
func mostTelling(options []*option, examples []*example, least float64) []*option {
	told := map[*option]float64{}
	for _, o := range options {
		var sound []*example
		for i, x := range examples {
			if float64(len(sound)+len(examples)-i) < least*float64(len(examples)) || i == 16 && len(sound) == 0 {
				break
			}
			if x.mostlySound(&o.Filter) {
				sound = append(sound, x)
			}
		}
		if len(sound) == 0 || float64(len(sound)) < least*float64(len(examples)) {
			continue
		}
		sample := withRows(sound, 5)
		for _, x := range sample {
			told[o] += float64(len(x.rows)) * -math.Log2(x.selectivity(&o.Filter))
		}
		told[o] *= float64(len(sound)) / float64(len(sample))
	}
	options = slices.DeleteFunc(options, func(o *option) bool { return told[o] <= 0 })
	slices.SortStableFunc(options, func(a, b *option) int { return cmp.Compare(told[b]*(1-b.cost/40), told[a]*(1-a.cost/40)) })
	return options[:min(len(options), maxOptions)]
}

// keyOrNameOptions guess that a parameter takes a referenced record's name or its key.
func (s *search) keyOrNameOptions(variant *option) []*option {
	var options []*option
	for _, ref := range s.Fields {
		for _, name := range s.Fields {
			if ref.Cost == 0 && name.Type == schemas.TypeText && strings.HasPrefix(name.Name, ref.Name+" ") && words.Likeness(variant.Param, ref.Name) > 0 {
				o := &option{Filter: variant.Filter, cost: variant.cost + fieldCost(ref, variant.Param) + name.Cost + 1}
				o.Test = &schemas.Test{Fields: []schemas.Expr{name.Expr, ref.Expr}, Op: schemas.OpEquals}
				options = append(options, o)
			}
		}
	}
	return options
}

// searchOptions guesses at a search through several fields: the fewest that hold the text in every answered
// row, and those with each other field that ever holds it.
func (s *search) searchOptions(variant *option, examples []*example) []*option {
	var options []*option
	for _, c := range partComparisons {
		test := func(fields ...schemas.Expr) *option {
			o := &option{Filter: variant.Filter, cost: variant.cost + c.cost + 4 + float64(len(fields))}
			o.Test = &schemas.Test{Fields: slices.Clone(fields), Op: c.op}
			return o
		}
		hits := func(fields ...schemas.Expr) (n int) {
			for _, x := range examples {
				n += x.sound(&test(fields...).Filter)
			}
			return n
		}
		var useful []schemas.Expr
		for _, f := range s.Fields {
			if f.Type == schemas.TypeText && hits(f.Expr) > 0 {
				useful = append(useful, f.Expr)
			}
		}
		chosen := cover(useful, hits)
		if len(chosen) > 1 {
			options = append(options, test(chosen...))
		}
		for _, field := range useful[:min(len(useful), 4)] {
			if !slices.Contains(chosen, field) {
				options = append(options, test(append(slices.Clone(chosen), field)...))
			}
		}
	}
	return options
}

func cover(fields []schemas.Expr, hits func(...schemas.Expr) int) []schemas.Expr {
	var chosen []schemas.Expr
	for covered := 0; ; {
		var best schemas.Expr
		for _, field := range fields {
			if n := hits(append(slices.Clone(chosen), field)...); n > covered {
				best, covered = field, n
			}
		}
		if best == "" {
			return chosen
		}
		chosen = append(chosen, best)
	}
}

// fixedOptions gives no test at all, and then the tests that need no value from the parameter and that
// the answered rows pass.
func (s *search) fixedOptions(form schemas.Filter, examples []*example, keep func(*schemas.Test) bool) []*option {
	examples = withRows(examples, 40)
	none := []*option{{Filter: form}}
	if len(examples) == 0 {
		return none
	}
	hint := form.Param
	if form.Is != nil {
		hint += " " + *form.Is
	}
	var options []*option
	for _, f := range s.Fields {
		add := func(op schemas.TestOp, want schemas.Expr, not bool, cost float64) {
			o := &option{Filter: form, cost: cost + fieldCost(f, hint)}
			o.Test = &schemas.Test{Fields: []schemas.Expr{f.Expr}, Op: op, Value: want, Not: not}
			if keep(o.Test) && examples[0].tells(&o.Filter, examples[len(examples)-1]) {
				options = append(options, o)
			}
		}
		add(schemas.OpUnset, "", false, 1)
		add(schemas.OpUnset, "", true, 1)
		for _, anchor := range s.Anchors {
			add(schemas.OpEquals, anchor.Expr, false, anchor.Cost)
		}
		for _, v := range fewValues(f, examples[0]) {
			add(schemas.OpEquals, lang.Literal(v), false, 2)
			if f.Type != schemas.TypeBoolean {
				add(schemas.OpEquals, lang.Literal(v), true, 4)
			}
		}
		if set := shownSet(f, examples); form.Is != nil && len(set) > 1 {
			add(schemas.OpEquals, lang.Literal(value.List(set...)), false, 3+float64(len(set)))
		}
		// A switch may narrow another parameter's search.
		for _, other := range examples[0].Query.Names() {
			if form.Is != nil && other != form.Param && f.Type == schemas.TypeText {
				add(schemas.OpContainsASCII, lang.Dot("query", other), false, 3)
				add(schemas.OpContains, lang.Dot("query", other), false, 2.8)
			}
		}
	}
	return append(none, mostTelling(options, examples, soundShare)...)
}

// fewValues gives a field's values if it has few, or else those of an answered row.
func fewValues(f Field, x *example) []value.V {
	if f.Type == schemas.TypeTime || f.Cost == 0 && slices.Contains(x.search.Entity.Key, f.Name) {
		return nil
	}
	values := explain.Distinct(slices.Concat(x.answered(f.Expr), x.sampled(f.Expr)), 8)
	if values == nil {
		values = x.answered(f.Expr)[:1]
	}
	return slices.DeleteFunc(slices.Clone(values), func(v value.V) bool { return !v.IsScalar() || len(v.String()) > 100 })
}

// shownSet gives the values that a field has in the answered rows, if they are few: "open" may mean any of them.
func shownSet(f Field, examples []*example) []value.V {
	if f.Many || f.Cost > 0 || f.Type != schemas.TypeText && f.Type != schemas.TypeInteger {
		return nil
	}
	var shown []value.V
	for _, x := range examples {
		shown = append(shown, x.answered(f.Expr)...)
	}
	set := explain.Distinct(shown, 6)
	slices.SortFunc(set, value.Compare)
	return set
}

// fixedSet is the last resort for a list that always shows the same few records, for no reason in their fields.
func (s *search) fixedSet() []*option {
	if len(s.examples) < 3 {
		return nil
	}
	first := s.examples[0]
	if len(first.Rows) == 0 || len(first.Rows) > 100 || !sameRows(s.examples) {
		return nil
	}
	test := &schemas.Test{Fields: []schemas.Expr{"item"}, Op: schemas.OpEquals, Value: lang.Literal(value.List(first.Rows...))}
	return []*option{{Filter: schemas.Filter{Test: test}, cost: 20}}
}
