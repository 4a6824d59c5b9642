package index

import (
	"slices"
	"sort"
	"strings"
	"sync"

	"holdout/schemas/value"
)

// dictionary is a column's distinct values in ascending order. A value's place in it is its code.
type dictionary struct {
	segments []*segment
	size     int
}

// nullCode stands for null and absent, whether or not any row has them.
const nullCode = 0

// segment is the values of one kind. The common kinds are held without pointers, which spares the collector.
type segment struct {
	kind        value.Kind
	first, size int
	wholes      []int64
	// texts has the texts under each fold, once they have been searched so.
	texts  [folds]func() *texts
	others []value.V
}

// texts are laid end to end, so that one search goes through them all.
type texts struct {
	all    string
	starts []int
}

func joinTexts(n int, text func(int) string) *texts {
	var all strings.Builder
	starts := make([]int, n+1)
	for i := range n {
		all.WriteString(text(i))
		starts[i+1] = all.Len()
	}
	return &texts{strings.Clone(all.String()), starts}
}

func (t *texts) at(i int) string { return t.all[t.starts[i]:t.starts[i+1]] }

func newDictionary(sorted []value.V) dictionary {
	d := dictionary{size: len(sorted)}
	for first := 0; first < len(sorted); {
		rest := sorted[first:]
		size := sort.Search(len(rest), func(i int) bool { return rest[i].Kind() != rest[0].Kind() })
		d.segments = append(d.segments, newSegment(first, rest[:size]))
		first += size
	}
	return d
}

func newSegment(first int, values []value.V) *segment {
	s := &segment{kind: values[0].Kind(), first: first, size: len(values)}
	fractional := func(v value.V) bool { _, whole := v.Int(); return !whole }
	switch {
	case s.kind == value.KindText:
		exact := joinTexts(s.size, func(i int) string { return values[i].String() })
		s.texts[Exact] = func() *texts { return exact }
		for fold := Exact + 1; fold < folds; fold++ {
			s.texts[fold] = sync.OnceValue(func() *texts {
				return joinTexts(s.size, func(i int) string { return fold.Apply(exact.at(i)) })
			})
		}
	case s.kind == value.KindTime, !slices.ContainsFunc(values, fractional):
		s.wholes = make([]int64, s.size)
		for i, v := range values {
			if s.wholes[i], _ = v.Int(); s.kind == value.KindTime {
				s.wholes[i] = v.Micros()
			}
		}
	default:
		s.others = slices.Clone(values)
	}
	return s
}

func (s *segment) at(i int) value.V {
	switch {
	case s.others != nil:
		return s.others[i]
	case s.kind == value.KindText:
		return value.Text(s.texts[Exact]().at(i))
	case s.kind == value.KindTime:
		return value.Micros(s.wholes[i])
	default:
		return value.Int(s.wholes[i])
	}
}

func (s *segment) find(v value.V) (int, bool) {
	return sort.Find(s.size, func(i int) int { return value.Compare(v, s.at(i)) })
}

// Rank places something among sorted things by the result of a search for it: odd if it is one of them, and
// even if it falls between two.
func Rank(place int, found bool) int32 {
	if found {
		return int32(2*place + 1)
	}
	return int32(2 * place)
}

const nullRank = 2*nullCode + 1

func (d *dictionary) rank(v value.V) int32 {
	if v.IsNil() {
		return nullRank
	}
	for _, s := range d.segments {
		if s.kind >= v.Kind() {
			place, found := s.find(v)
			return Rank(s.first+place, found)
		}
	}
	return Rank(d.size, false)
}

// mark adds to codes those of the values that pass.
func (d *dictionary) mark(m Match, codes Set) {
	for _, s := range d.segments {
		var hint Hint
		if s.at(0).IsScalar() {
			hint = m.Hint(s.kind)
		}
		s.mark(m.Passes, hint, codes)
	}
}

func (s *segment) mark(passes func(value.V) bool, hint Hint, codes Set) {
	switch hint.Way {
	case Each:
		for i := range s.size {
			if passes(s.at(i)) {
				codes.put(s.first + i)
			}
		}
	case Only:
		if i, found := s.find(hint.Value); found && passes(s.at(i)) {
			codes.put(s.first + i)
		}
	case Rising:
		codes.addRange(s.first+sort.Search(s.size, func(i int) bool { return passes(s.at(i)) }), s.first+s.size)
	case Falling:
		codes.addRange(s.first, s.first+sort.Search(s.size, func(i int) bool { return !passes(s.at(i)) }))
	case Within:
		s.search(hint, codes)
	}
}

// search looks closer only at the texts in which a find begins, since one may run on into the next text.
func (s *segment) search(hint Hint, codes Set) {
	t, part := s.texts[hint.Fold](), hint.Value.String()
	for i := 0; i < s.size; i++ {
		skipped := strings.Index(t.all[t.starts[i]:], part)
		if skipped < 0 {
			return
		}
		for found := t.starts[i] + skipped; part != "" && t.starts[i+1] <= found; {
			i++
		}
		if hint.Holds(t.at(i), part) {
			codes.put(s.first + i)
		}
	}
}
