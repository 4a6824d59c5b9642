package locallog

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"holdout/schemas"
	"holdout/schemas/value"
)

// A value starts with one of these.
const (
	tagAbsent = iota
	tagNull
	tagFalse
	tagTrue
	tagInt
	tagNumber
	tagTime
	tagText
	tagList
	tagObject
	tagSame           // a field that is as it was in the event before
	tagShortText = 16 // plus the length
)

// An event starts with its RowOp in the low two bits, and these.
const (
	flagsOp     = 3
	flagCall    = 1 << 2
	flagEpisode = 1 << 3
	flagRaw     = 1 << 4
)

// encoder gathers the events of one block.
type encoder struct {
	ids, body []byte

	time, position, line int64
	fields               []value.V // of the event before; only valid within one batch

	shapes    map[string]uint64
	lastNames []string
	lastFirst *string // where the last names lay; only valid within one batch
	lastShape uint64
	spelled   []byte // lastNames
	defined   string // spares a run of one event a copy of them
}

func (e *encoder) reset() {
	*e = encoder{ids: e.ids[:0], body: e.body[:0], spelled: e.spelled, lastNames: e.lastNames, defined: e.defined, shapes: e.shapes}
	if clear(e.shapes); e.shapes == nil {
		e.shapes = map[string]uint64{}
	}
}

func (e *encoder) event(event *schemas.Event) {
	e.ids = append(e.ids, event.ID[:]...)
	flags := byte(event.Op) & flagsOp
	if event.Episode != "" {
		flags |= flagEpisode
	}
	if event.Call != nil {
		flags |= flagCall
		if event.Call.Response.Raw {
			flags |= flagRaw
		}
	}
	e.body = append(e.body, flags)
	e.signed(event.Time - e.time)
	e.signed(event.Position - e.position)
	e.signed(event.Line - e.line)
	e.time, e.position, e.line = event.Time, event.Position, event.Line
	if event.Episode != "" {
		e.text(event.Episode)
	}
	e.value(event.Key, nil)
	e.value(event.Fields, e.fields)
	e.fields = event.Fields.Items()
	if event.Call != nil {
		e.call(event.Call)
	}
}

func (e *encoder) call(call *schemas.Call) {
	request := &call.Request
	e.signed(int64(call.Took))
	e.text(request.Method)
	e.text(request.Origin)
	e.text(request.Path)
	e.pairs(request.Query)
	e.pairs(request.Headers)
	e.texts(request.Credentials)
	e.value(request.Body, nil)
	e.signed(int64(call.Response.Status))
	e.pairs(call.Response.Headers)
	e.value(call.Response.Body, nil)
}

func (e *encoder) signed(n int64) { e.body = binary.AppendVarint(e.body, n) }
func (e *encoder) count(n int)    { e.body = binary.AppendUvarint(e.body, uint64(n)) }
func (e *encoder) text(s string)  { e.body = appendText(e.body, s) }

func appendText(out []byte, s string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(s))), s...)
}

func (e *encoder) texts(list []string) {
	e.count(len(list))
	for _, s := range list {
		e.text(s)
	}
}

func (e *encoder) pairs(pairs []schemas.Pair) {
	e.count(len(pairs))
	for _, pair := range pairs {
		e.text(pair.Name)
		e.text(pair.Value)
	}
}

// value writes v. Members of an object that equal those at the same place in before take one byte.
func (e *encoder) value(v value.V, before []value.V) {
	switch v.Kind() {
	case value.KindAbsent:
		e.body = append(e.body, tagAbsent)
	case value.KindNull:
		e.body = append(e.body, tagNull)
	case value.KindBool:
		tag := byte(tagFalse)
		if v.IsTrue() {
			tag = tagTrue
		}
		e.body = append(e.body, tag)
	case value.KindNumber:
		if n, ok := v.Int(); ok {
			e.body = binary.AppendVarint(append(e.body, tagInt), n)
		} else {
			e.body = appendText(append(e.body, tagNumber), v.String())
		}
	case value.KindTime:
		e.body = binary.AppendVarint(append(e.body, tagTime), v.Micros())
	case value.KindText:
		if s := v.String(); len(s) < 256-tagShortText {
			e.body = append(append(e.body, byte(tagShortText+len(s))), s...)
		} else {
			e.body = appendText(append(e.body, tagText), s)
		}
	case value.KindList:
		e.body = append(e.body, tagList)
		e.count(len(v.Items()))
		e.items(v.Items(), nil)
	case value.KindObject:
		e.body = append(e.body, tagObject)
		e.shape(v.Names())
		e.items(v.Items(), before)
	}
}

func (e *encoder) items(items, before []value.V) {
	body := e.body // in a register, as this loop writes nearly all of a log
	for i, v := range items {
		n, whole := v.Int()
		switch {
		case i < len(before) && v == before[i]:
			body = append(body, tagSame)
		case whole:
			body = binary.AppendVarint(append(body, tagInt), n)
		case v.Kind() == value.KindText && len(v.String()) < 256-tagShortText:
			body = append(append(body, byte(tagShortText+len(v.String()))), v.String()...)
		default:
			e.body = body
			e.value(v, nil)
			body = e.body
		}
	}
	e.body = body
}

// shape writes the number of a list of names, or 0 and the names when the block hasn't had them yet.
func (e *encoder) shape(names []string) {
	if len(names) > 0 && &names[0] == e.lastFirst && len(names) == len(e.lastNames) && e.lastShape != 0 {
		e.body = binary.AppendUvarint(e.body, e.lastShape)
		return
	}
	if e.lastFirst = unsafe.SliceData(names); !slices.Equal(names, e.lastNames) {
		e.spelled = e.spelled[:0]
		for _, name := range names {
			e.spelled = appendText(e.spelled, name)
		}
		e.lastNames, e.lastShape = append(e.lastNames[:0], names...), 0
	}
	if e.lastShape == 0 {
		e.lastShape = e.shapes[string(e.spelled)]
	}
	if e.body = binary.AppendUvarint(e.body, e.lastShape); e.lastShape != 0 {
		return
	}
	e.count(len(names))
	e.body = append(e.body, e.spelled...)
	if e.defined != string(e.spelled) {
		e.defined = string(e.spelled)
	}
	e.lastShape = uint64(len(e.shapes) + 1)
	e.shapes[e.defined] = e.lastShape
}
