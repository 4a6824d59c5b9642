package journal

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"holdout/schemas"
	"holdout/schemas/value"
)

// This form never leaves the process, so it has no version and reading trusts it.

// A value starts with its kind, or with one of these.
const (
	// tagSame is the value that it is told against, and tagSameNames an object with that one's names.
	tagSame = byte(value.KindObject) + 1 + iota
	tagSameNames
	tagTrue
	tagDigits
)

func appendNumber[N int | int64](out []byte, n N) []byte { return binary.AppendVarint(out, int64(n)) }

func appendText(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = append(appendNumber(out, len(text)), text...)
	}
	return out
}

// appendAction puts the parts that vary least side by side, since they compress as one.
func appendAction(out []byte, a *schemas.Action) []byte {
	out = appendNumber(appendNumber(out, a.Time.Nanosecond()), a.Time.Unix())
	out = appendText(appendNumber(out, a.Status), a.Route, a.Caller, a.Uncovered, a.Method, a.Path)
	out = appendNumber(out, len(a.Query))
	for _, pair := range a.Query {
		out = appendText(out, pair.Name, pair.Value)
	}
	out = appendNumber(appendValue(out, a.Body, value.Absent()), len(a.Changes))
	for i := range a.Changes {
		c := &a.Changes[i]
		out = appendValue(appendValue(appendText(out, c.Entity), c.Key, value.Absent()), c.MergedInto, value.Absent())
		out = appendValue(appendValue(out, c.Before, value.Absent()), c.After, c.Before)
	}
	return out
}

// appendValue leaves out what v shares with like.
func appendValue(out []byte, v, like value.V) []byte {
	kind := byte(v.Kind())
	switch n, whole := v.Int(); {
	case v == like:
		return append(out, tagSame)
	case v.IsTrue():
		return append(out, tagTrue)
	case whole:
		return appendNumber(append(out, kind), n)
	case v.Kind() == value.KindNumber:
		return appendText(append(out, tagDigits), v.String())
	case v.Kind() == value.KindTime:
		return appendNumber(append(out, kind), v.Micros())
	case v.Kind() == value.KindText:
		return appendText(append(out, kind), v.String())
	case v.Kind() == value.KindList:
		return appendItems(appendNumber(append(out, kind), len(v.Items())), v.Items(), nil)
	case v.Kind() != value.KindObject:
		return append(out, kind)
	case like.Kind() == value.KindObject && slices.Equal(v.Names(), like.Names()):
		return appendItems(append(out, tagSameNames), v.Items(), like.Items())
	default:
		return appendItems(appendText(appendNumber(append(out, kind), len(v.Names())), v.Names()...), v.Items(), nil)
	}
}

func appendItems(out []byte, items, like []value.V) []byte {
	for i, item := range items {
		out = appendValue(out, item, itemOf(like, i))
	}
	return out
}

func itemOf(items []value.V, i int) value.V {
	if items == nil {
		return value.Absent()
	}
	return items[i]
}

type reader struct {
	rest string
	// names has the lists of names met, by their bytes, so that objects share them.
	names map[string][]string
}

func (r *reader) number() int64 {
	n, size := binary.Varint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen64)]))
	r.rest = r.rest[size:]
	return n
}

func (r *reader) text() (text string) {
	size := r.number()
	text, r.rest = r.rest[:size], r.rest[size:]
	return text
}

func (r *reader) action(seq int) schemas.Action {
	nanos := r.number()
	a := schemas.Action{Seq: seq, Time: time.Unix(r.number(), nanos).UTC(), Status: int(r.number())}
	a.Route, a.Caller, a.Uncovered, a.Method, a.Path = r.text(), r.text(), r.text(), r.text(), r.text()
	for range r.number() {
		a.Query = append(a.Query, schemas.Pair{Name: r.text(), Value: r.text()})
	}
	a.Body = r.value(value.Absent())
	for range r.number() {
		c := schemas.Change{Entity: r.text(), Key: r.value(value.Absent()), MergedInto: r.value(value.Absent()), Before: r.value(value.Absent())}
		c.After = r.value(c.Before)
		a.Changes = append(a.Changes, c)
	}
	return a
}

func (r *reader) value(like value.V) value.V {
	tag := r.rest[0]
	r.rest = r.rest[1:]
	switch tag {
	case tagSame:
		return like
	case tagSameNames:
		return value.Object(like.Names(), r.items(len(like.Names()), like.Items()))
	case tagTrue, byte(value.KindBool):
		return value.Bool(tag == tagTrue)
	case tagDigits:
		return digits(r.text())
	case byte(value.KindNull):
		return value.Null()
	case byte(value.KindNumber):
		return value.Int(r.number())
	case byte(value.KindTime):
		return value.Micros(r.number())
	case byte(value.KindText):
		return value.Text(r.text())
	case byte(value.KindList):
		return value.List(r.items(int(r.number()), nil)...)
	case byte(value.KindObject):
		names := r.nameList()
		return value.Object(names, r.items(len(names), nil))
	default:
		return value.Absent()
	}
}

// digits also reads the results of arithmetic that are too long to be taken as input.
func digits(text string) value.V {
	if v, ok := value.Number(text); ok {
		return v
	}
	return value.FromDecimal(decimal.RequireFromString(text))
}

func (r *reader) items(n int, like []value.V) []value.V {
	items := make([]value.V, n)
	for i := range items {
		items[i] = r.value(itemOf(like, i))
	}
	return items
}

func (r *reader) nameList() []string {
	start := *r
	for range r.number() {
		r.text()
	}
	encoded := start.rest[:len(start.rest)-len(r.rest)]
	names, known := r.names[encoded]
	if !known {
		for range start.number() {
			names = append(names, start.text())
		}
		r.names[encoded] = names
	}
	return names
}
