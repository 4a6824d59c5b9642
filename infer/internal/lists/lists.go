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
	// Steady means that it can only change when the row itself does.
	Steady bool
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

	// steady has the values of the steady fields for each version of a row.
	steady map[schemas.Expr]map[lang.Record]value.V

	// These are reused by each evaluation.
	passing explain.Bits
	rows    []int
}

const (
	maxRounds = 4
	// costWeight makes one more exact answer outweigh any difference in simplicity.
	costWeight = 0.02
	// likeBonus is what speaks for an answer that another route to the same records has.
	likeBonus = 20
)

// Learn finds the list.
func Learn(p Problem) Result {
	s := &search{Problem: p, list: schemas.List{Entity: p.Entity.Name, From: p.From}}
	s.steady = map[schemas.Expr]map[lang.Record]value.V{}
	for _, f := range p.Fields {
		if f.Steady && f.Cost > 0 {
			s.steady[f.Expr] = map[lang.Record]value.V{}
		}
	}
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
	s.planAnchors()
	for _, param := range params {
		if !s.planPaging(param) {
			s.planFilter(param)
		}
	}
	s.planScope()
	s.planCallers()
	s.descend(nil)
	s.retry()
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

// retry gets out of a dead end where a test of all calls has taken the credit for part of
// what other filters do, so that no single change is for the better.
func (s *search) retry() {
	for _, f := range s.filters {
		if f.options[f.chosen].Test == nil || f.form.Param != "" || f.anchored {
			continue
		}
		before := s.worth()
		chosen := make([]int, len(s.slots))
		for i, open := range s.slots {
			chosen[i] = open.chosen
		}
		f.choose(0)
		if s.descend(&f.slot); s.worth() <= before {
			for i, open := range s.slots {
				open.choose(chosen[i])
			}
		}
	}
}

func (s *search) worth() float64 {
	total := 0.0
	for _, x := range s.examples {
		total += s.evaluate(x).score
	}
	for _, open := range s.slots {
		total -= costWeight * open.costs[open.chosen]
	}
	return total
}

func (s *search) descend(fixed *slot) {
	for range maxRounds {
		moved := false
		for _, open := range s.slots {
			moved = open != fixed && s.improve(open) || moved
		}
		if !moved {
			return
		}
	}
}

// hopeless is how many answers an option may fall behind the best before it is given up.
const hopeless = 2.5

func (s *search) improve(open *slot) bool {
	if len(open.costs) < 2 {
		return false
	}
	start := open.chosen
	best, bestScores := start, make([]float64, len(open.examples))
	for i, x := range open.examples {
		bestScores[i] = s.evaluate(x).score
	}
	scores := make([]float64, len(open.examples))
	for option := range open.costs {
		if option == start {
			continue
		}
		lead := costWeight * (open.costs[best] - open.costs[option])
		room := 0.0
		for _, score := range bestScores {
			room += 1 - score
		}
		open.choose(option)
		for i := 0; i < len(scores) && lead > -hopeless && lead+room > 1e-9; i++ {
			scores[i] = s.evaluate(open.examples[i]).score
			lead, room = lead+scores[i]-bestScores[i], room-(1-bestScores[i])
		}
		if lead > 1e-9 {
			best, bestScores, scores = option, scores, bestScores
		}
	}
	open.choose(best)
	return best != start
}
