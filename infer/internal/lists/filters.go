package lists

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"holdout/infer/internal/explain"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// filterSlot asks what one form of a parameter demands of the rows; with no Param, what every call does.
type filterSlot struct {
	slot
	form    schemas.Filter
	options []*option
	// general is the slot whose answer a particular value takes, if it has none of its own.
	general  *filterSlot
	anchored bool
}

// option is a filter; with no Test it lets all rows pass.
type option struct {
	schemas.Filter
	cost     float64
	deferred bool
	bits     map[*example]explain.Bits
}

// passing gives nil if all rows pass.
func (f *filterSlot) passing(x *example) explain.Bits {
	o := f.options[f.chosen]
	if o.deferred {
		return f.general.passing(x)
	}
	return o.passing(x)
}

func (o *option) passing(x *example) explain.Bits {
	if o.Test == nil {
		return nil
	}
	if o.bits[x] == nil {
		if o.bits == nil {
			o.bits = map[*example]explain.Bits{}
		}
		o.bits[x] = explain.NewBits(len(x.records), x.passing(&o.Filter, x.column))
	}
	return o.bits[x]
}

func (s *search) addFilter(form schemas.Filter, examples []*example, options []*option) *filterSlot {
	f := s.newFilter(form, examples, options)
	s.add(f)
	return f
}

func (s *search) add(f *filterSlot) {
	s.slots, s.filters = append(s.slots, &f.slot), append(s.filters, f)
}

func (s *search) newFilter(form schemas.Filter, examples []*example, options []*option) *filterSlot {
	f := &filterSlot{slot: slot{examples: examples}, form: form, options: options}
	for _, o := range options {
		if s.Like != nil && o.Test != nil && o.Param != "" && slices.ContainsFunc(s.Like.Filters, o.sameAs) {
			o.cost = min(o.cost, 0) - likeBonus
		}
		f.costs = append(f.costs, o.cost)
	}
	return f
}

func (o *option) sameAs(other schemas.Filter) bool {
	other.Support = nil
	return reflect.DeepEqual(o.Filter, other)
}

func (f *filterSlot) attach(examples []*example) {
	for _, x := range examples {
		x.filters = append(x.filters, f)
	}
}

// planAnchors asks how the rows of every call are tied to the records in the path, or to the caller.
func (s *search) planAnchors() {
	for _, anchor := range s.Anchors {
		options := s.fixedOptions(schemas.Filter{}, s.examples, func(t *schemas.Test) bool { return t.Value == anchor.Expr })
		if len(options) > 1 {
			f := s.addFilter(schemas.Filter{}, s.examples, options)
			f.anchored = true
			f.attach(s.examples)
			s.improve(&f.slot)
		}
	}
}

// planScope asks what else holds for the rows of every call.
func (s *search) planScope() {
	options := append(s.fixedOptions(schemas.Filter{}, s.examples, anyTest), s.fixedSet()...)
	for range 2 {
		s.addFilter(schemas.Filter{}, s.examples, options).attach(s.examples)
	}
}

// planCallers asks whether a caller is shown only some of the rows. It takes several answers to prove.
func (s *search) planCallers() {
	byCaller := map[string][]*example{}
	for _, x := range s.examples {
		name := x.Scope.Var("identity").String()
		byCaller[name] = append(byCaller[name], x)
	}
	for _, name := range slices.Sorted(maps.Keys(byCaller)) {
		if name == "" || len(byCaller) < 2 {
			continue
		}
		options := s.fixedOptions(schemas.Filter{}, byCaller[name], anyTest)
		for _, o := range options[1:] {
			o.Test.When, o.cost = "identity == "+lang.Quote(name), o.cost+100
		}
		s.addFilter(schemas.Filter{}, byCaller[name], options).attach(byCaller[name])
	}
}

func anyTest(*schemas.Test) bool { return true }

// maxParticular is the most values that a parameter may have for each to be asked about by itself.
const maxParticular = 6

func (s *search) planFilter(param string) {
	missing := schemas.Filter{Param: param, Missing: true}
	if without := s.having(func(x *example) bool { return x.Query.Get(param).IsAbsent() }); len(without) > 0 {
		options := s.fixedOptions(missing, without, anyTest)
		for _, o := range options[1:] {
			o.cost += 2 // so that what holds for all calls is not put down to a parameter
		}
		s.addFilter(missing, without, options).attach(without)
	}
	forms := formsOf(param, s.with(param))
	for _, form := range slices.SortedFunc(maps.Keys(forms), func(a, b schemas.Filter) int {
		return cmp.Or(cmp.Compare(len(b.Prefix), len(a.Prefix)), cmp.Compare(a.Prefix, b.Prefix), cmp.Compare(b.Suffix, a.Suffix))
	}) {
		s.planForm(form, forms[form])
	}
}

func (s *search) planForm(form schemas.Filter, examples []*example) {
	options := s.generalOptions(form, examples)
	general := s.newFilter(form, examples, append([]*option{{Filter: form}}, options...))
	general.chosen = min(1, len(options))
	byValue := map[string][]*example{}
	for _, x := range examples {
		if v := x.Query.Get(form.Param); v.Kind() == value.KindText {
			byValue[v.String()] = append(byValue[v.String()], x)
		} else {
			general.attach([]*example{x})
		}
	}
	for _, text := range slices.Sorted(maps.Keys(byValue)) {
		group := byValue[text]
		special := len(options) > 0 && standsOut(options[0], group)
		if common := len(group) >= 2 && len(group)*8 >= len(examples); len(byValue) > maxParticular && !special && !common {
			general.attach(group)
			continue
		}
		is := schemas.Filter{Param: form.Param, Is: &text}
		own := s.fixedOptions(is, group, anyTest)
		own[0].cost = 0.5
		for _, o := range own {
			if !special && len(options) > 0 && options[0].cost < 4 {
				o.cost += 75 // the rows fit a field named like the parameter, so one odd answer is no proof
			}
		}
		particular := s.addFilter(is, group, append([]*option{{Filter: is, deferred: true}}, own...))
		if particular.general = general; special {
			particular.chosen = 1
		}
		particular.attach(group)
	}
	s.add(general)
}

// standsOut reports whether a value's rows mostly fail the general filter, as those of "me" or "*" do.
func standsOut(general *option, examples []*example) bool {
	passed, rows := 0, 0
	for _, x := range examples {
		passed, rows = passed+x.sound(&general.Filter), rows+len(x.rows)
	}
	return passed*2 < rows
}

var operator = regexp.MustCompile(`^(?:[~!<>=^]+|(?:not\.)?[a-z]{2,6}[.:][(*%]?|[*%])`)

// formsOf sorts a parameter's values by the operator around them, as in "~text" or "in.(1,2)".
func formsOf(param string, examples []*example) map[schemas.Filter][]*example {
	formOf := func(x *example) (schemas.Filter, string) {
		text := x.Query.Get(param).String()
		form := schemas.Filter{Param: param, Prefix: operator.FindString(text)}
		rest := text[len(form.Prefix):]
		if form.Prefix != "" && strings.ContainsAny(form.Prefix[len(form.Prefix)-1:], "(*%") && rest != "" && strings.ContainsAny(rest[len(rest)-1:], ")*%") {
			form.Suffix = rest[len(rest)-1:]
		}
		return form, rest
	}
	rests := map[schemas.Filter]map[string]bool{}
	for _, x := range examples {
		form, rest := formOf(x)
		if rests[form] == nil {
			rests[form] = map[string]bool{}
		}
		rests[form][rest] = true
	}
	forms := map[schemas.Filter][]*example{}
	for _, x := range examples {
		form, rest := formOf(x)
		symbolic := strings.Trim(form.Prefix, "~!<>=^") == "" && strings.Trim(rest, "*") != ""
		if !symbolic && len(rests[form]) < 2 {
			form = schemas.Filter{Param: param}
		}
		forms[form] = append(forms[form], x)
	}
	return forms
}

func splits(form schemas.Filter, examples []*example, separator string) bool {
	form.Split = separator
	return slices.ContainsFunc(examples, func(x *example) bool {
		wanted, _ := twin.Fits(&form, x.Query.Get(form.Param))
		return len(wanted) > 1 && (separator == "" || strings.Contains(x.Query.Get(form.Param).String(), separator))
	})
}
