package lang

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"holdout/schemas/value"
)

type function struct {
	least, most int
	call        func(s *Scope, args []Val) Val
}

const many = 99

// functions is filled in init because computed fields lead back to it.
var functions map[string]function

func init() {
	functions = map[string]function{
		"has":   {1, 1, func(_ *Scope, a []Val) Val { return truth(!a[0].IsAbsent()) }},
		"blank": {1, 1, func(_ *Scope, a []Val) Val { return truth(Blank(a[0].V)) }},

		"get": {2, 2, get}, "lookup": {3, many, lookup}, "where": {3, many, where}, "records": {1, 1, records},
		"exists": {1, 1, exists}, "fields": {1, 1, fields}, "before": {1, 1, before}, "changed": {1, 2, changed},

		"next": {2, 4, next}, "nextFree": {2, 2, nextFree}, "nextKey": {4, 4, nextKey},
		"uuid": {0, 0, uuid}, "random": {2, 2, random},

		"len": {1, 1, length}, "first": {1, 1, first}, "last": {1, 1, last}, "list": {1, 1, asList},
		"union": {2, 2, union}, "without": {2, 2, without}, "intersect": {2, 2, intersect},
		"place": {2, 2, place}, "slot": {3, 3, slot}, "compact": {1, 1, compact}, "sort": {1, 1, sorted}, "join": {2, 2, join},
		"take": {2, 2, take}, "concat": {2, many, concat}, "partners": {2, 2, partners},
		"min": {2, 2, extreme(-1)}, "max": {2, 2, extreme(1)},

		"string": onString(func(s string) string { return s }),
		"lower":  onString(strings.ToLower), "upper": onString(strings.ToUpper), "trim": onString(strings.TrimSpace),
		"slug": onString(slug), "collate": onString(collationKey), "escape": onString(url.QueryEscape),
		"crlf": onString(func(s string) string {
			return strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n", "\r", "\r\n").Replace(s)
		}),
		"toBase64": onString(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
		"replace": onValue(3, func(a []Val) value.V {
			return value.Text(strings.ReplaceAll(a[0].String(), a[1].String(), a[2].String()))
		}),
		"left": onValue(2, func(a []Val) value.V {
			text := []rune(a[0].String())
			return value.Text(string(text[:max(0, min(a[1].Decimal().IntPart(), int64(len(text))))]))
		}),
		"extract": onValue(2, extract),
		"split":   onValue(2, split),

		"number":    onValue(1, func(a []Val) value.V { return orNull(value.Number(a[0].String())) }),
		"abs":       onValue(1, func(a []Val) value.V { return onNumber(a[0].V, decimal.Decimal.Abs) }),
		"calculate": onValue(1, func(a []Val) value.V { return calculate(a[0].String()) }),
		"ceil":      onValue(1, func(a []Val) value.V { return onNumber(a[0].V, decimal.Decimal.Ceil) }),
		"floor":     onValue(1, func(a []Val) value.V { return onNumber(a[0].V, decimal.Decimal.Floor) }),
		"round": onValue(2, func(a []Val) value.V {
			places := int32(max(0, min(a[1].Decimal().IntPart(), 38)))
			return onNumber(a[0].V, func(d decimal.Decimal) decimal.Decimal { return d.Round(places) })
		}),

		"time":     onValue(1, func(a []Val) value.V { return orNull(value.ParseTime(a[0].String())) }),
		"day":      onValue(1, day),
		"duration": onValue(1, duration),
		"format":   onValue(2, func(a []Val) value.V { return Format(a[0].V, a[1].String()) }),

		"with": {3, 3, func(_ *Scope, a []Val) Val { return Plain(a[0].With(a[1].String(), a[2].V)) }},
		"keys": onValue(1, keys), "values": onValue(1, values), "keyed": {2, 2, keyed},
		"address": {3, 4, address},
	}
}

// onValue makes a function that passes a null or absent first argument through.
func onValue(arguments int, apply func([]Val) value.V) function {
	return function{arguments, arguments, func(_ *Scope, a []Val) Val {
		if a[0].IsNil() {
			return Plain(a[0].V)
		}
		return Plain(apply(a))
	}}
}

func onString(apply func(string) string) function {
	return onValue(1, func(a []Val) value.V { return value.Text(apply(a[0].String())) })
}

func onNumber(v value.V, apply func(decimal.Decimal) decimal.Decimal) value.V {
	if v.Kind() != value.KindNumber {
		return value.Null()
	}
	return value.FromDecimal(apply(v.Decimal()))
}

func orNull(v value.V, ok bool) value.V {
	if !ok {
		return value.Null()
	}
	return v
}

// Blank reports whether v is absent, null, only white space, or an empty list.
func Blank(v value.V) bool {
	switch v.Kind() {
	case value.KindText:
		return strings.TrimSpace(v.String()) == ""
	case value.KindList:
		return len(v.Items()) == 0
	default:
		return v.IsNil()
	}
}

// FromBase64 decodes text in either alphabet, or gives null.
func FromBase64(v value.V) value.V {
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		if text, err := encoding.DecodeString(strings.TrimRight(v.String(), "=")); err == nil && utf8.Valid(text) {
			return value.Text(string(text))
		}
	}
	return value.Null()
}

func slug(s string) string {
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return strings.Join(words, "-")
}

var collators = sync.Pool{New: func() any { return collate.New(language.Und) }}

// collationKey gives text that sorts as a dictionary would sort s.
func collationKey(s string) string {
	collator := collators.Get().(*collate.Collator)
	defer collators.Put(collator)
	return string(collator.KeyFromString(&collate.Buffer{}, s))
}

func split(a []Val) value.V {
	var parts []value.V
	for _, item := range a[0].Each() {
		for part := range strings.SplitSeq(item.String(), a[1].String()) {
			parts = append(parts, value.Text(part))
		}
	}
	return value.List(parts...)
}

// extract gives the first group of each match of a regular expression.
func extract(a []Val) value.V {
	pattern, err := regexp.Compile(a[1].String())
	if err != nil || pattern.NumSubexp() == 0 {
		return value.Null()
	}
	var found []value.V
	for _, groups := range pattern.FindAllStringSubmatch(a[0].String(), -1) {
		found = append(found, value.Text(groups[1]))
	}
	return value.List(found...)
}

func day(a []Val) value.V {
	t, ok := value.ParseTime(a[0].String())
	return orNull(value.Time(t.Time().Truncate(24*time.Hour)), ok)
}

func duration(a []Val) value.V {
	d, err := time.ParseDuration(a[0].String())
	return orNull(value.Int(d.Microseconds()), err == nil)
}

func extreme(side int) func(*Scope, []Val) Val {
	return func(_ *Scope, a []Val) Val {
		if order, ok := Order(a[1].V, a[0].V); a[0].IsNil() || ok && order*side > 0 {
			return a[1]
		}
		return a[0]
	}
}
