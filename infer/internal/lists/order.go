package lists

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"holdout/infer/internal/words"
	"holdout/internal/twin"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

const maxOrders = 8

// order is a guess at an order, with its cost.
type order struct {
	keys []schemas.SortKey
	cost float64
}

// planSort finds the parameters that choose an order and asks what each word in them means. It gives the
// other parameters.
func (s *search) planSort(params []string) []string {
	sort := &s.list.Sort
	for _, param := range params {
		switch {
		case s.allValues(param, func(text string) bool { return strings.EqualFold(text, "asc") || strings.EqualFold(text, "desc") }):
			sort.Direction = param
		case words.Has(param, "sort", "order", "ordering", "orderby", "sortby") && numbers(param, s.with(param)) == nil && s.namesOrders(param):
			sort.Param = param
		}
	}
	unsorted := s.having(func(x *example) bool { return lang.Blank(x.Query.Get(sort.Param)) })
	s.planDefault(unsorted)
	sorted := s.having(func(x *example) bool { return !lang.Blank(x.Query.Get(sort.Param)) })
	byWord := map[string][]*example{}
	for _, x := range sorted {
		for _, text := range twin.Words(x.Query.Get(sort.Param)) {
			word, _ := twin.SortWord(text)
			byWord[word] = append(byWord[word], x)
		}
	}
	for i, word := range slices.Sorted(maps.Keys(byWord)) {
		sort.Words = append(sort.Words, schemas.SortWord{Word: word})
		s.planOrders(byWord[word], s.wordOrders(word, byWord[word]), func(keys []schemas.SortKey) { sort.Words[i].Keys = keys })
	}
	if len(sorted) > 0 {
		s.planOrders(sorted, s.tieOrders(), func(keys []schemas.SortKey) { sort.Ties = keys })
	}
	if sort.Direction != "" {
		s.slots = append(s.slots, &slot{examples: sorted, costs: []float64{0, 1}, apply: func(i int) { sort.Descending = i == 1 }})
	}
	return slices.DeleteFunc(params, func(param string) bool { return param == sort.Param || param == sort.Direction })
}

func (s *search) allValues(param string, has func(string) bool) bool {
	return !slices.ContainsFunc(s.with(param), func(x *example) bool {
		return slices.ContainsFunc(twin.Words(x.Query.Get(param)), func(word string) bool { return !has(word) })
	})
}

// namesOrders tells sort=name from a filter such as order_status=paid.
func (s *search) namesOrders(param string) bool {
	return !slices.ContainsFunc(s.generalOptions(schemas.Filter{Param: param}, s.with(param)), func(o *option) bool {
		return o.Test.Op == schemas.OpEquals && !o.Test.Not
	})
}

func (s *search) planOrders(examples []*example, orders []order, set func([]schemas.SortKey)) {
	open := &slot{examples: examples, apply: func(i int) { set(orders[i].keys) }}
	for _, o := range orders {
		open.costs = append(open.costs, o.cost)
	}
	open.choose(0)
	s.slots = append(s.slots, open)
}

// neighbours are two rows of an answer, by their places in it, of which the first sorts first.
type neighbours struct {
	*example
	first, second int
}

func neighboursOf(x *example, reversed bool) []neighbours {
	var pairs []neighbours
	for i := 1; i < len(x.rows); i++ {
		if reversed {
			pairs = append(pairs, neighbours{x, i, i - 1})
		} else {
			pairs = append(pairs, neighbours{x, i - 1, i})
		}
	}
	return pairs
}

func (n neighbours) compare(key schemas.SortKey) int {
	values := n.answered(key.By)
	return twin.CompareBy(key, values[n.first], values[n.second])
}

// soundKeys gives the keys that hardly ever have neighbours the wrong way round. First come those named
// like the word, then those that decide most pairs.
func (s *search) soundKeys(pairs []neighbours, word string) []order {
	var found []order
	rank := map[schemas.SortKey]float64{}
	for _, f := range s.Fields {
		for _, guess := range keysFor(f, pairs) {
			key := guess.keys[0]
			decided, wrong := 0, 0
			for _, pair := range pairs {
				if wrong*12 > len(pairs) || wrong > 10+decided {
					break
				}
				if c := pair.compare(key); c < 0 {
					decided++
				} else if c > 0 {
					wrong++
				}
			}
			likeness := words.Likeness(word, f.Name)
			if wrong*12 > decided || decided == 0 && likeness < 0.5 {
				continue
			}
			guess.cost += 6 * (1 - likeness)
			rank[key] = 2*likeness + float64(decided-5*wrong)/float64(max(1, len(pairs))) - guess.cost/100
			found = append(found, guess)
		}
	}
	slices.SortStableFunc(found, func(a, b order) int { return cmp.Compare(rank[b.keys[0]], rank[a.keys[0]]) })
	return found[:min(len(found), maxOrders)]
}

func keysFor(f Field, pairs []neighbours) []order {
	if f.Many || f.Type == schemas.TypeJSON {
		return nil
	}
	bys, nulls := []schemas.Expr{f.Expr}, []string{""}
	if f.Type == schemas.TypeText {
		bys = append(bys, lang.Call("lower", f.Expr), lang.Call("collate", f.Expr))
	}
	if len(pairs) > 0 && slices.ContainsFunc(pairs[0].sampled(f.Expr), value.V.IsNil) {
		nulls = append(nulls, "high", "last", "first")
	}
	var keys []order
	for i, by := range bys {
		for k, place := range nulls {
			cost := f.Cost + float64(i+k)/4
			keys = append(keys, order{[]schemas.SortKey{{By: by, Nulls: place}}, cost}, order{[]schemas.SortKey{{By: by, Nulls: place, Desc: true}}, cost + 0.1})
		}
	}
	return keys
}

// planDefault asks for the order of calls that name none, key by key until no neighbours are left tied.
func (s *search) planDefault(examples []*example) {
	var pairs []neighbours
	for _, x := range withRows(examples, 60) {
		if x.Query.Get(s.list.Sort.Direction).IsAbsent() {
			pairs = append(pairs, neighboursOf(x, false)...)
		}
	}
	orders := []order{{}}
	for _, first := range s.soundKeys(pairs, "") {
		orders = append(orders, s.breakTies(first, pairs))
		for _, key := range s.keyOrder(true) {
			orders = append(orders, order{append(slices.Clone(first.keys), key), first.cost + 1})
		}
	}
	if len(orders) == 1 && len(pairs) > 0 && sameRows(examples) {
		by := lang.Call("place", lang.Literal(value.List(examples[0].Rows...)), "item")
		orders = append(orders, order{[]schemas.SortKey{{By: by, Nulls: "last"}}, 20})
	}
	if len(orders) > 1 {
		orders[0], orders[1] = orders[1], orders[0]
	}
	s.planOrders(examples, orders, func(keys []schemas.SortKey) { s.list.Sort.Default = keys })
}

func (s *search) breakTies(o order, pairs []neighbours) order {
	for len(o.keys) < 3 {
		last := o.keys[len(o.keys)-1]
		pairs = slices.DeleteFunc(slices.Clone(pairs), func(pair neighbours) bool { return pair.compare(last) != 0 })
		next := s.soundKeys(pairs, "")
		if len(pairs) == 0 || len(next) == 0 {
			break
		}
		o = order{slices.Concat(o.keys, next[0].keys), o.cost + next[0].cost}
	}
	return o
}

func (s *search) keyOrder(desc bool) []schemas.SortKey {
	var keys []schemas.SortKey
	for _, name := range s.Entity.Key {
		keys = append(keys, schemas.SortKey{By: lang.Dot("item", name), Desc: desc})
	}
	return keys
}

func (s *search) wordOrders(word string, examples []*example) []order {
	var pairs []neighbours
	for _, x := range withRows(examples, 40) {
		first, reversed := twin.SortWord(twin.Words(x.Query.Get(s.list.Sort.Param))[0])
		if first == word {
			pairs = append(pairs, neighboursOf(x, reversed || strings.EqualFold(twin.Words(x.Query.Get(s.list.Sort.Direction))[0], "desc"))...)
		}
	}
	orders := s.soundKeys(pairs, word)
	if len(orders) > 0 {
		longer := s.breakTies(orders[0], pairs)
		longer.cost += 60
		orders = append(orders, longer)
	}
	if s.Like != nil {
		if i := slices.IndexFunc(s.Like.Sort.Words, func(w schemas.SortWord) bool { return w.Word == word }); i >= 0 {
			orders = slices.Insert(orders, 0, order{s.Like.Sort.Words[i].Keys, -likeBonus})
		}
	}
	// The word may also have no effect, or one that isn't found; it is dropped later if its answers are wrong.
	return append(orders, order{[]schemas.SortKey{{By: "nil"}}, 15})
}

func (s *search) tieOrders() []order {
	follow := func(keys []schemas.SortKey) []schemas.SortKey {
		for i := range keys {
			keys[i].Follows = true
		}
		return keys
	}
	orders := []order{{}, {s.keyOrder(true), 1}, {follow(s.keyOrder(false)), 2}, {s.list.Sort.Default, 2}}
	if s.Like != nil {
		orders = slices.Insert(orders, 0, order{s.Like.Sort.Ties, -likeBonus})
	}
	for _, f := range s.Fields {
		if f.Type == schemas.TypeTime && !f.Many && f.Cost < 2 {
			orders = append(orders, order{[]schemas.SortKey{{By: f.Expr}}, 4}, order{[]schemas.SortKey{{By: f.Expr, Desc: true}}, 4})
		}
	}
	return orders
}
