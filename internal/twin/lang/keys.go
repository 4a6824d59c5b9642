package lang

import (
	"fmt"
	"strconv"
	"strings"

	"holdout/schemas/value"
)

// Series is a run of numbers in a field, each written after Prefix. With Within there is one run for
// each value of that field.
type Series struct {
	Entity        *Entity
	Field, Within *Field
	Prefix        string
}

// Note raises the highest number of the record's run, in highest, to the record's own.
func (s Series) Note(r Record, highest map[string]int64) {
	digits, ok := strings.CutPrefix(r.Stored(s.Field).String(), s.Prefix)
	n, err := strconv.ParseInt(digits, 10, 64)
	if !ok || err != nil {
		return
	}
	var scope value.V
	if s.Within != nil {
		scope = r.Stored(s.Within)
	}
	highest[scope.Key()] = max(highest[scope.Key()], n)
}

func seriesOf(s *Scope, a []Val) (Series, bool) {
	e := s.Schema.Entity(a[0].String())
	if e == nil {
		return Series{}, false
	}
	f := e.Field(a[1].String())
	return Series{Entity: e, Field: f}, f != nil && f.Index >= 0
}

func next(s *Scope, a []Val) Val {
	series, ok := seriesOf(s, a)
	var scope value.V
	if ok && len(a) == 4 {
		series.Within = series.Entity.Field(a[2].String())
		if ok = series.Within != nil && series.Within.Index >= 0; ok {
			scope = s.As(a[3], series.Within.To)
		}
	}
	if !ok {
		return Val{}
	}
	return Plain(successor(s.State.Highest(series, scope)))
}

// successor goes past 64 bits where it must, and never wraps around.
func successor(n int64) value.V { return add(value.Int(n), value.Int(1)) }

// nextFree is next for systems that use the number of a deleted last record again.
func nextFree(s *Scope, a []Val) Val {
	series, ok := seriesOf(s, a)
	if !ok {
		return Val{}
	}
	highest := map[string]int64{}
	for _, r := range s.State.Records(series.Entity) {
		series.Note(r, highest)
	}
	return Plain(successor(highest[value.Absent().Key()]))
}

func nextKey(s *Scope, a []Val) Val {
	series, ok := seriesOf(s, a)
	if !ok {
		return Val{}
	}
	series.Prefix = a[2].String()
	width, _ := a[3].Int()
	return Plain(value.Text(fmt.Sprintf("%s%0*d", series.Prefix, int(max(0, min(width, 64))), uint64(s.State.Highest(series, value.Absent()))+1)))
}

func uuid(s *Scope, _ []Val) Val {
	if s.Random == nil {
		return Val{}
	}
	high, low := s.Random.Uint64(), s.Random.Uint64()
	return Plain(value.Text(fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x",
		high>>32, high>>16&0xffff, high&0xfff, low>>48&0x3fff|0x8000, low&(1<<48-1))))
}

// random draws a number of characters from an alphabet.
func random(s *Scope, a []Val) Val {
	alphabet := []rune(a[0].String())
	n, _ := a[1].Int()
	if s.Random == nil || len(alphabet) == 0 {
		return Val{}
	}
	drawn := make([]rune, max(0, min(n, 4096)))
	for i := range drawn {
		drawn[i] = alphabet[s.Random.IntN(len(alphabet))]
	}
	return Plain(value.Text(string(drawn)))
}
