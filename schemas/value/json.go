package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply lists and objects may nest.
const MaxDepth = 200

// ParseJSON reads one JSON document. Numbers stay exact, members keep their order, and of a repeated
// name the last value counts.
func ParseJSON(data []byte) (V, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	v, err := decode(decoder)
	if errors.Is(err, io.EOF) {
		return V{}, io.ErrUnexpectedEOF
	}
	if err != nil {
		return V{}, err
	}
	if end := decoder.InputOffset(); len(bytes.Trim(data[end:], " \t\r\n")) > 0 {
		return V{}, fmt.Errorf("more text follows the JSON value that ends at byte %d", end)
	}
	return v, nil
}

func decode(decoder *jsontext.Decoder) (V, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return V{}, err
	}
	switch token.Kind() {
	case 'n':
		return Null(), nil
	case 't', 'f':
		return Bool(token.Bool()), nil
	case '"':
		return Text(token.String()), nil
	case '0':
		if v, ok := Number(token.String()); ok {
			return v, nil
		}
		return V{}, fmt.Errorf("the number %.20s is out of range", token.String())
	}
	if decoder.StackDepth() > MaxDepth {
		return V{}, fmt.Errorf("values nest deeper than %d levels", MaxDepth)
	}
	if token.Kind() == '{' {
		return decodeObject(decoder)
	}
	var items []V
	for decoder.PeekKind() != ']' {
		item, err := decode(decoder)
		if err != nil {
			return V{}, err
		}
		items = append(items, item)
	}
	_, err = decoder.ReadToken()
	return List(items...), err
}

func decodeObject(decoder *jsontext.Decoder) (V, error) {
	const scanUpTo = 64 // beyond this a map keeps the search for repeats linear
	var (
		names  []string
		items  []V
		places map[string]int
	)
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return V{}, err
		}
		name := token.String()
		item, err := decode(decoder)
		if err != nil {
			return V{}, err
		}
		at := slices.Index(names[:min(len(names), scanUpTo)], name)
		if place, ok := places[name]; ok {
			at = place
		}
		if at >= 0 {
			items[at] = item
			continue
		}
		if len(names) >= scanUpTo {
			if places == nil {
				places = map[string]int{}
			}
			places[name] = len(names)
		}
		names, items = append(names, name), append(items, item)
	}
	_, err := decoder.ReadToken()
	return Object(names, items), err
}

// AppendJSON appends v as compact JSON. A time is an RFC 3339 string; absent members are left out.
func (v V) AppendJSON(out []byte) []byte {
	switch v.Kind() {
	case KindAbsent, KindNull:
		return append(out, "null"...)
	case KindBool:
		if v.IsTrue() {
			return append(out, "true"...)
		}
		return append(out, "false"...)
	case KindNumber:
		if v.s != "" {
			return append(out, v.s...)
		}
		return strconv.AppendInt(out, v.n, 10)
	case KindTime:
		return append(v.Time().AppendFormat(append(out, '"'), time.RFC3339Nano), '"')
	case KindList:
		out = append(out, '[')
		for i, item := range v.parts.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.AppendJSON(out)
		}
		return append(out, ']')
	case KindObject:
		out = append(out, '{')
		start := len(out)
		for i, name := range v.parts.names {
			item := &v.parts.items[i]
			if item.IsAbsent() {
				continue
			}
			if len(out) > start {
				out = append(out, ',')
			}
			out = item.AppendJSON(append(appendQuoted(out, name), ':'))
		}
		return append(out, '}')
	default:
		return appendQuoted(out, v.s)
	}
}

func appendQuoted(out []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			out, _ = jsontext.AppendQuote(out, s) // the only error is invalid UTF-8, which it has replaced
			return out
		}
	}
	return append(append(append(out, '"'), s...), '"')
}

// MarshalJSON implements json.Marshaler.
func (v V) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// UnmarshalJSON implements json.Unmarshaler. A time comes back as text.
func (v *V) UnmarshalJSON(data []byte) (err error) {
	*v, err = ParseJSON(data)
	return err
}
