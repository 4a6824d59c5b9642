package lists

import (
	"slices"
	"strconv"

	"holdout/infer/internal/words"
	"holdout/schemas"
)

// numbers gives the value of a parameter in each example, if all are whole and not negative.
func numbers(param string, examples []*example) []int {
	found := make([]int, len(examples))
	for i, x := range examples {
		n, err := strconv.Atoi(x.Query.Get(param).String())
		if err != nil || n < 0 {
			return nil
		}
		found[i] = n
	}
	return found
}

// planSize finds the parameter that no answer exceeds, and the size without it. It gives the other parameters.
func (s *search) planSize(params []string) []string {
	paging := &s.list.Paging
	bestScore := 0.0
	for _, param := range params {
		if score := s.sizeScore(param); score > bestScore {
			paging.Size, bestScore = param, score
		}
	}
	longest := func(examples []*example) []int {
		sizes := []int{0}
		for _, x := range examples {
			if len(x.rows) > sizes[len(sizes)-1] {
				sizes = []int{0, len(x.rows)}
			}
		}
		return sizes
	}
	plan := func(examples []*example, size *int) {
		sizes := longest(examples)
		s.slots = append(s.slots, &slot{examples: examples, costs: []float64{0, 5}[:len(sizes)], apply: func(i int) { *size = sizes[i] }})
	}
	plan(s.having(func(x *example) bool { return x.Query.Get(paging.Size).IsAbsent() }), &paging.DefaultSize)
	plan(s.examples, &paging.MaxSize)
	return slices.DeleteFunc(params, func(param string) bool { return param == paging.Size })
}

func (s *search) sizeScore(param string) float64 {
	examples := s.with(param)
	sizes := numbers(param, examples)
	full := map[int]bool{}
	for i, size := range sizes {
		if len(examples[i].rows) > size {
			return 0
		}
		if len(examples[i].rows) == size {
			full[size] = true
		}
	}
	switch {
	case sizes != nil && words.Has(param, "limit", "size", "per", "perpage", "pagesize", "count", "top", "max", "first", "take", "row"):
		return float64(len(full)) + 2
	case len(full) >= 2:
		return float64(len(full))
	default:
		return 0
	}
}

// planPaging asks whether a parameter counts pages or rows, if it is a number that filters nothing.
func (s *search) planPaging(param string) bool {
	examples := s.with(param)
	values := numbers(param, examples)
	slices.Sort(values)
	paging := &s.list.Paging
	likePage, likeOffset := words.Has(param, "page", "p"), words.Has(param, "offset", "skip", "start", "from")
	if values == nil || !likePage && !likeOffset && len(slices.Compact(values)) < 3 {
		return false
	}
	filters := slices.ContainsFunc(s.generalOptions(schemas.Filter{Param: param}, examples), func(o *option) bool {
		return o.Test.Op == schemas.OpEquals && !o.Test.Not || o.cost < 4.5
	})
	if filters && !likePage && !likeOffset || paging.Page != "" && paging.Offset != "" {
		return false
	}
	open := &slot{examples: examples, costs: []float64{1, 2, 1}}
	open.apply = func(option int) {
		for _, role := range []*string{&paging.Page, &paging.Offset} {
			if *role == param {
				*role = ""
			}
		}
		if option < 2 && paging.Page == "" {
			paging.Page, paging.FromZero = param, option == 1
		} else if paging.Offset == "" {
			paging.Offset = param
		}
	}
	if likePage {
		open.costs[2] = 3
		open.choose(0)
	} else {
		open.costs[0] = 3
		open.choose(2)
	}
	s.slots = append(s.slots, open)
	return true
}
