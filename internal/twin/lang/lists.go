package lang

import (
	"slices"
	"strings"
	"unicode/utf8"

	"holdout/schemas/value"
)

// predicates take a list's items and the value of an expression for each.
var predicates = map[string]func(items, results, more []Val) Val{
	"filter": func(items, results, _ []Val) Val { return listOf(passing(items, results)) },
	"find":   func(items, results, _ []Val) Val { return first(nil, []Val{listOf(passing(items, results))}) },
	"count":  func(items, results, _ []Val) Val { return Plain(value.Int(int64(len(passing(items, results))))) },
	"any":    func(items, results, _ []Val) Val { return truth(len(passing(items, results)) > 0) },
	"none":   func(items, results, _ []Val) Val { return truth(len(passing(items, results)) == 0) },
	"all":    func(items, results, _ []Val) Val { return truth(len(passing(items, results)) == len(items)) },
	"map":    func(_, results, _ []Val) Val { return listOf(results) },
	"sum":    sum,
	"sortBy": sortBy,
}

func passing(items, results []Val) []Val {
	var kept []Val
	for i, item := range items {
		if results[i].IsTrue() {
			kept = append(kept, item)
		}
	}
	return kept
}

func sum(_, results, _ []Val) Val {
	total := value.Int(0)
	for _, result := range results {
		if result.Kind() == value.KindNumber {
			total = add(total, result.V)
		}
	}
	return Plain(total)
}

func sortBy(items, results, more []Val) Val {
	direction := 1
	if len(more) > 0 && more[0].String() == "desc" {
		direction = -1
	}
	places := make([]int, len(items))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return direction * value.Compare(results[a].V, results[b].V) })
	ordered := make([]Val, len(items))
	for i, place := range places {
		ordered[i] = items[place]
	}
	return listOf(ordered)
}

func sorted(_ *Scope, a []Val) Val {
	if a[0].IsNil() {
		return a[0]
	}
	return sortBy(a[0].Each(), a[0].Each(), nil)
}

func length(_ *Scope, a []Val) Val {
	if a[0].Kind() == value.KindText && a[0].To == nil {
		return Plain(value.Int(int64(utf8.RuneCountInString(a[0].String()))))
	}
	return Plain(value.Int(int64(len(a[0].Each()))))
}

func first(_ *Scope, a []Val) Val {
	if items := a[0].Each(); len(items) > 0 {
		return items[0]
	}
	return Plain(value.Null())
}

func last(_ *Scope, a []Val) Val {
	if items := a[0].Each(); len(items) > 0 {
		return items[len(items)-1]
	}
	return Plain(value.Null())
}

func asList(_ *Scope, a []Val) Val { return listOf(a[0].Each()) }

func union(s *Scope, a []Val) Val {
	var all []Val
	seen := map[string]bool{}
	for _, item := range append(a[0].Each(), alike(s, a[1], a[0]).Each()...) {
		if key := item.Key(); !seen[key] {
			seen[key] = true
			all = append(all, Val{V: item.V, To: item.To})
		}
	}
	return listOf(all)
}

// alike makes v stand for its records in the way that other does.
func alike(s *Scope, v, other Val) Val {
	if v.To == nil || other.To == nil {
		return v
	}
	return Val{V: s.As(v, other.To), To: other.To}
}

func without(s *Scope, a []Val) Val   { return sift(s, a, false) }
func intersect(s *Scope, a []Val) Val { return sift(s, a, true) }

func sift(s *Scope, a []Val, keepShared bool) Val {
	others := map[string]bool{}
	for _, item := range alike(s, a[1], a[0]).Each() {
		others[item.Key()] = true
	}
	return listOf(slices.DeleteFunc(a[0].Each(), func(item Val) bool { return others[item.Key()] != keepShared }))
}

func compact(_ *Scope, a []Val) Val {
	if a[0].IsAbsent() {
		return a[0]
	}
	return listOf(slices.DeleteFunc(a[0].Each(), func(item Val) bool { return Blank(item.V) }))
}

func join(_ *Scope, a []Val) Val {
	var parts []string
	for _, item := range a[0].Each() {
		parts = append(parts, item.String())
	}
	return Plain(value.Text(strings.Join(parts, a[1].String())))
}

// slot gives the item of a list that has a value in a member, or absent.
func slot(_ *Scope, a []Val) Val {
	for _, item := range a[0].Items() {
		if Same(item.Get(a[1].String()), a[2].V) {
			return Plain(item)
		}
	}
	return Val{}
}

// place gives where in a list a value stands, from 0, or null.
func place(_ *Scope, a []Val) Val {
	at := slices.IndexFunc(a[0].Items(), func(item value.V) bool { return Same(item, a[1].V) })
	return Plain(orNull(value.Int(int64(at)), at >= 0))
}

func concat(_ *Scope, a []Val) Val {
	var all []Val
	for _, list := range a {
		all = append(all, list.Each()...)
	}
	return listOf(all)
}

// partners gives, for each item of one list, the place of an equal item in another that no earlier one took.
func partners(_ *Scope, a []Val) Val {
	free := map[string][]int64{}
	for at, item := range a[1].Each() {
		free[item.Key()] = append(free[item.Key()], int64(at))
	}
	var places []value.V
	for _, item := range a[0].Each() {
		at := value.Null()
		if left := free[item.Key()]; len(left) > 0 {
			at, free[item.Key()] = value.Int(left[0]), left[1:]
		}
		places = append(places, at)
	}
	return Plain(value.List(places...))
}

func take(_ *Scope, a []Val) Val {
	items := a[0].Each()
	return listOf(items[:max(0, min(a[1].Decimal().IntPart(), int64(len(items))))])
}
