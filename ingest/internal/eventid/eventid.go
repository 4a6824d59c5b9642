// Package eventid makes events' ids. They are stored, so what goes into them must never change;
// docs/log-format.md spells it out.
package eventid

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"holdout/internal/fold"
	"holdout/schemas"
	"holdout/schemas/value"
)

func sum(data []byte) schemas.EventID { return xxh3.Hash128(data).Bytes() }

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// Repeat gives the id of an event that has n equal ones before it in its file.
func Repeat(id schemas.EventID, n uint32) schemas.EventID {
	if n == 0 {
		return id
	}
	return sum(binary.AppendUvarint(id[:], uint64(n)))
}

// At gives the id of an exported record from that of its row and the time of the export.
func At(id schemas.EventID, micros int64) schemas.EventID {
	return sum(binary.LittleEndian.AppendUint64(append(id[:], '@'), uint64(micros)))
}

// Marked gives the id of a row that differs from another with the same values only by the mark.
func Marked(id schemas.EventID, mark string) schemas.EventID {
	return sum(append(append(id[:], '#'), mark...))
}

// Rows hashes the rows of one file. It is for one goroutine.
type Rows struct {
	skip    string
	data    []byte
	about   int
	names   []string
	members []member
}

type member struct {
	at   int
	name uint64
}

// NewRows leaves the column skip, if it names one, out of each row's id.
func NewRows(kind schemas.SourceKind, entity, skip string) *Rows {
	data := appendText(appendText(nil, string(kind)), entity)
	return &Rows{skip: skip, data: data, about: len(data)}
}

// Row hashes the cells under their folded names. In a partial row, an empty cell differs from none.
func (r *Rows) Row(names []string, cells []value.V, partial bool) schemas.EventID {
	if len(names) != len(r.names) || len(names) > 0 && &names[0] != &r.names[0] {
		r.reshape(names)
	}
	data := r.data[:r.about]
	for _, m := range r.members {
		cell := &cells[m.at]
		if cell.Kind() == value.KindText && uint(len(cell.String())-1) < 127 { // the commonest, spared some calls
			data = append(append(binary.LittleEndian.AppendUint64(data, m.name), byte(len(cell.String()))), cell.String()...)
			continue
		}
		switch cell.Kind() {
		case value.KindAbsent:
		case value.KindNull:
			if partial {
				data = append(binary.LittleEndian.AppendUint64(data, m.name), 0, 'n')
			}
		case value.KindTime:
			data = binary.LittleEndian.AppendUint64(append(binary.LittleEndian.AppendUint64(data, m.name), 0, 't'), uint64(cell.Micros()))
		case value.KindList, value.KindObject:
			data = appendValue(append(binary.LittleEndian.AppendUint64(data, m.name), 0), *cell)
		default:
			if text := cell.String(); text != "" {
				data = appendText(binary.LittleEndian.AppendUint64(data, m.name), text)
			} else if partial {
				data = append(binary.LittleEndian.AppendUint64(data, m.name), 0, 'n')
			}
		}
	}
	r.data = data
	return sum(data)
}

func (r *Rows) reshape(names []string) {
	r.names, r.members = names, r.members[:0]
	folded := make([]string, len(names))
	for at, name := range names {
		folded[at] = fold.Name(name)
	}
	for _, at := range byName(folded) {
		if r.skip == "" || names[at] != r.skip {
			r.members = append(r.members, member{at, xxh3.HashString(folded[at])})
		}
	}
}

func byName(names []string) []int {
	order := make([]int, len(names))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(names[a], names[b]) })
	return order
}

func appendValue(out []byte, v value.V) []byte {
	out = append(out, "-nbdtslo"[v.Kind()])
	items := v.Items()
	if v.Kind() < value.KindList {
		return appendText(out, v.String())
	}
	out = binary.AppendUvarint(out, uint64(len(items)))
	if v.Kind() == value.KindList {
		for _, item := range items {
			out = appendValue(out, item)
		}
		return out
	}
	for _, at := range byName(v.Names()) {
		out = appendValue(appendText(out, v.Names()[at]), items[at])
	}
	return out
}

// Call hashes a call that was sent at the given time. Headers are left out: tools save them differently.
func Call(micros int64, call *schemas.Call) schemas.EventID {
	request := &call.Request
	data := binary.LittleEndian.AppendUint64(appendText(nil, string(schemas.SourceTraffic)), uint64(micros))
	for _, text := range []string{request.Method, request.Origin, request.Path} {
		data = appendText(data, text)
	}
	data = binary.AppendUvarint(data, uint64(len(request.Query)))
	for _, pair := range request.Query {
		data = appendText(appendText(data, pair.Name), pair.Value)
	}
	data = appendText(data, strings.Join(request.Credentials, " "))
	data = binary.AppendUvarint(appendValue(data, request.Body), uint64(call.Response.Status))
	return sum(appendValue(data, call.Response.Body))
}
