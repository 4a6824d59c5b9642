// Package lists learns what a route's parameters do to a list: which predicate, order and window explain
// the rows of each recorded answer. Every open question is a slot with a few sound options; the search
// changes one slot at a time for as long as more answers come out exactly right.
package lists

import (
	"slices"

	"holdout/infer/internal/explain"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Call is one recorded request for the list.
type Call struct {
	// Scope holds the state and the variables of the call.
	Scope *lang.Scope
	Query value.V
	// Rows are the keys of the records answered. Total is -1 if the answer gives none.
	Rows  []value.V
	Total int
	// After is the key of the row that the call's cursor stands for.
	After value.V
}

// Field is a value of a row, `item`, that a list may be filtered or sorted by.
type Field struct {
	explain.Guess
	Name string
	Type schemas.Type
	Many bool
}

// Problem is the evidence on one route.
type Problem struct {
	Cache  explain.Cache
	Entity *lang.Entity
	From   schemas.Expr
	Calls  []Call
	Fields []Field
	// Anchors are values of the call that rows may be tied to, such as the record in the path.
	Anchors []explain.Guess
	Cursor  string
	// Like is a list of the same records on another route. It breaks ties.
	Like *schemas.List
}

// Result is the list that explains the calls best.
type Result struct {
	List schemas.List
	// Inert are the parameters that leave the rows as they are.
	Inert []schemas.Param
	// Pages has, for each call that the list gets exactly right, its window and total; else nil.
	Pages []*Page
}

// Page is where a call's rows stand in the whole list.
type Page struct {
	Window twin.Window
	Total  int
}

// slot is one open question.
type slot struct {
	// examples are those that the answer bears on.
	examples []*example
	costs    []float64
	chosen   int
	// apply puts an option into effect, if setting chosen isn't enough.
	apply func(option int)
}

func (s *slot) choose(option int) {
	if s.chosen = option; s.apply != nil {
		s.apply(option)
	}
}

type search struct {
	Problem
	examples []*example
	list     schemas.List
	slots    []*slot
	filters  []*filterSlot
}

const (
	maxRounds = 4
	// costWeight makes one more exact answer outweigh any difference in simplicity.
	costWeight = 0.02
)

// Learn finds the list.
func Learn(p Problem) Result {
	s := &search{Problem: p, list: schemas.List{Entity: p.Entity.Name, From: p.From}}
	all := make([]*example, len(p.Calls))
	for i := range p.Calls {
		if all[i] = s.newExample(&p.Calls[i]); all[i] != nil {
			s.examples = append(s.examples, all[i])
		}
	}
	s.list.Paging.Cursor = p.Cursor
	params := s.params()
	params = s.planSize(params)
	params = s.planSort(params)
	s.planScope()
	for _, param := range params {
		if !s.planPaging(param) {
			s.planFilter(param)
		}
	}
	s.descend()
	result := Result{Pages: make([]*Page, len(all))}
	for i, x := range all {
		if x == nil {
			continue
		}
		if outcome := s.evaluate(x); outcome.score == 1 {
			x.exact, result.Pages[i] = true, &outcome.Page
		}
	}
	result.Inert = s.finish()
	result.List = s.list
	return result
}

func (s *search) params() []string {
	var names []string
	for _, x := range s.examples {
		names = append(names, x.Query.Names()...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == s.Cursor })
}

func (s *search) having(has func(*example) bool) []*example {
	return slices.DeleteFunc(slices.Clone(s.examples), func(x *example) bool { return !has(x) })
}

func (s *search) with(param string) []*example {
	return s.having(func(x *example) bool { return !x.Query.Get(param).IsAbsent() })
}

func (s *search) descend() {
	for range maxRounds {
		moved := false
		for _, open := range s.slots {
			moved = s.improve(open) || moved
		}
		if !moved {
			return
		}
	}
}

func (s *search) improve(open *slot) bool {
	if len(open.costs) < 2 {
		return false
	}
	worth := func(option int, toBeat float64) float64 {
		open.choose(option)
		reachable := float64(len(open.examples)) - costWeight*open.costs[option]
		for _, x := range open.examples {
			if reachable <= toBeat {
				break
			}
			reachable -= 1 - s.evaluate(x).score
		}
		return reachable
	}
	start := open.chosen
	best, bestWorth := start, worth(start, -1e9)
	for option := range open.costs {
		if option == start {
			continue
		}
		if w := worth(option, bestWorth); w > bestWorth+1e-9 {
			best, bestWorth = option, w
		}
	}
	open.choose(best)
	return best != start
}
