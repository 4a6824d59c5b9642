// Package value is the one data type that records, requests and answers are made of: JSON with exact
// numbers, ordered members, instants, and a difference between null and absent.
package value

import (
	"slices"
	"strconv"
	"time"
)

// Kind says what a V holds.
type Kind uint8

// The kinds. The zero V is absent.
const (
	KindAbsent Kind = iota
	KindNull
	KindBool
	KindNumber
	KindTime
	KindText
	KindList
	KindObject
)

func (k Kind) String() string {
	return [...]string{"absent", "null", "boolean", "number", "time", "text", "list", "object"}[k]
}

// V is an immutable value. Slices given to or taken from one must not be changed.
type V struct {
	// These are four words, the most that Go keeps in registers.
	n     int64  // a boolean, a small integer, or microseconds since 1970
	s     string // text, or the digits of any other number
	parts *parts // nil if absent
}

type parts struct {
	kind  Kind
	names []string
	items []V
}

// scalars has the parts that all values of a kind share, so that == compares them by content.
var scalars = [KindList]parts{
	KindNull: {kind: KindNull}, KindBool: {kind: KindBool}, KindNumber: {kind: KindNumber}, KindTime: {kind: KindTime}, KindText: {kind: KindText},
}

func (v V) is(scalar Kind) bool { return v.parts == &scalars[scalar] }

// Absent is the value of a member that isn't there.
func Absent() V { return V{} }

// Null is JSON's null.
func Null() V { return V{parts: &scalars[KindNull]} }

// Bool makes a boolean.
func Bool(b bool) V {
	if b {
		return V{n: 1, parts: &scalars[KindBool]}
	}
	return V{parts: &scalars[KindBool]}
}

// Int makes a whole number.
func Int(n int64) V { return V{n: n, parts: &scalars[KindNumber]} }

// Text makes a string.
func Text(s string) V { return V{s: s, parts: &scalars[KindText]} }

// Time makes an instant, cut to the microsecond.
func Time(t time.Time) V { return Micros(t.UnixMicro()) }

// Micros makes an instant from microseconds since 1970.
func Micros(n int64) V { return V{n: n, parts: &scalars[KindTime]} }

// List makes a list.
func List(items ...V) V { return V{parts: &parts{kind: KindList, items: items}} }

// Object pairs distinct names with values. Many objects may share one slice of names. A member may be
// absent; it then counts as not there.
func Object(names []string, items []V) V {
	return V{parts: &parts{kind: KindObject, names: names, items: items}}
}

// Kind says what v holds.
func (v V) Kind() Kind {
	if v.parts == nil {
		return KindAbsent
	}
	return v.parts.kind
}

// IsAbsent reports whether v is absent.
func (v V) IsAbsent() bool { return v.parts == nil }

// IsZero is IsAbsent, under the name that encoders look for.
func (v V) IsZero() bool { return v.parts == nil }

// IsNil reports whether v is null or absent.
func (v V) IsNil() bool { return v.parts == nil || v.is(KindNull) }

// IsScalar reports whether v is a boolean, a number, a time or text.
func (v V) IsScalar() bool { return !v.IsNil() && v.parts.kind < KindList }

// IsTrue reports whether v is the boolean true.
func (v V) IsTrue() bool { return v.is(KindBool) && v.n == 1 }

// Int gives a number that is written without a fraction and fits 64 bits.
func (v V) Int() (int64, bool) {
	if !v.is(KindNumber) || v.s != "" {
		return 0, false
	}
	return v.n, true
}

// Micros gives a time as microseconds since 1970.
func (v V) Micros() int64 { return v.n }

// Time gives a time, in UTC.
func (v V) Time() time.Time { return time.UnixMicro(v.n).UTC() }

// String gives text as it is, a time in RFC 3339, "" for null and absent, and anything else as JSON.
func (v V) String() string {
	if v.is(KindText) {
		return v.s
	}
	return v.spelled()
}

func (v V) spelled() string {
	switch v.Kind() {
	case KindAbsent, KindNull:
		return ""
	case KindTime:
		return v.Time().Format(time.RFC3339Nano)
	case KindNumber:
		if v.s != "" {
			return v.s
		}
		return strconv.FormatInt(v.n, 10)
	default:
		return string(v.AppendJSON(nil))
	}
}

// Items gives a list's items or an object's values.
func (v V) Items() []V {
	if v.parts == nil {
		return nil
	}
	return v.parts.items
}

// Names gives an object's names, in the order of Items.
func (v V) Names() []string {
	if v.parts == nil {
		return nil
	}
	return v.parts.names
}

// Get gives an object's member, or absent.
func (v V) Get(name string) V {
	if i := slices.Index(v.Names(), name); i >= 0 {
		return v.parts.items[i]
	}
	return V{}
}

// With gives an object like v with one member set.
func (v V) With(name string, item V) V {
	if v.Kind() != KindObject {
		return Object([]string{name}, []V{item})
	}
	i := slices.Index(v.parts.names, name)
	if i < 0 {
		return Object(append(slices.Clip(v.parts.names), name), append(slices.Clip(v.parts.items), item))
	}
	items := slices.Clone(v.parts.items)
	items[i] = item
	return Object(v.parts.names, items)
}

// Members yields an object's members that are not absent.
func (v V) Members(yield func(string, V) bool) {
	for i, name := range v.Names() {
		if item := v.parts.items[i]; !item.IsAbsent() && !yield(name, item) {
			return
		}
	}
}
