package locallog

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/klauspost/compress/s2"

	"holdout/internal/logcore"
	"holdout/schemas"
	"holdout/schemas/value"
)

var errMalformed = errors.New("its events can't be decoded")

// Values nest a little deeper in an event than in the document they came from.
const maxDepth = 2 * value.MaxDepth

// decoder reads one block's body. After a fault it gives zero values, and failed stays set.
type decoder struct {
	data   []byte
	text   string // the same bytes, which the decoded texts share
	at     int
	failed bool
	shapes [][]string
	recent *[8]spelling
	spare  []value.V
	memory *Memory // or nil
	// former is the fields that the event's memory held before.
	former value.V
}

func decodeBlock(source *schemas.Source, ids, packed []byte, memory *Memory) ([]schemas.Event, error) {
	if size, err := s2.DecodedLen(packed); err != nil || size > maxBlock {
		return nil, errMalformed
	}
	body, err := s2.Decode(memory.Bytes[:cap(memory.Bytes)], packed)
	if err != nil {
		return nil, errMalformed
	}
	d := &decoder{data: body, text: unsafe.String(unsafe.SliceData(body), len(body)), memory: memory, spare: memory.values, recent: &memory.recent}
	events := slices.Grow(memory.Events, len(ids)/idSize)[:len(ids)/idSize]
	memory.Bytes, memory.Events = body, events
	before := &schemas.Event{}
	for i := range events {
		d.former = events[i].Fields
		events[i] = schemas.Event{ID: schemas.EventID(ids[i*idSize:]), Source: source}
		d.event(&events[i], before)
		before = &events[i]
	}
	if d.failed || d.at != len(body) {
		return nil, errMalformed
	}
	return events, nil
}

func (d *decoder) event(event, before *schemas.Event) {
	flags := d.byte()
	event.Op = schemas.RowOp(flags & flagsOp)
	event.Time = before.Time + d.signed()
	event.Position = before.Position + d.signed()
	event.Line = before.Line + d.signed()
	if flags&flagEpisode != 0 {
		event.Episode = d.string()
	}
	event.Key = d.value(nil, 0)
	event.Fields = d.value(before.Fields.Items(), 0)
	if flags&flagCall == 0 {
		return
	}
	event.Call = &schemas.Call{
		Took: time.Duration(d.signed()),
		Request: schemas.Request{
			Method: d.string(), Origin: d.string(), Path: d.string(),
			Query: d.pairs(), Headers: d.pairs(), Credentials: d.strings(), Body: d.value(nil, 0),
		},
		Response: schemas.Response{Status: int(d.signed()), Headers: d.pairs(), Body: d.value(nil, 0), Raw: flags&flagRaw != 0},
	}
}

func (d *decoder) fail() { d.failed, d.at = true, len(d.data) }

func (d *decoder) byte() byte {
	if d.at == len(d.data) {
		d.fail()
		return 0
	}
	d.at++
	return d.data[d.at-1]
}

func (d *decoder) unsigned() uint64 {
	if d.at < len(d.data) && d.data[d.at] < 0x80 {
		d.at++
		return uint64(d.data[d.at-1])
	}
	if rest := d.data[d.at:]; len(rest) >= 8 { // times take eight bytes, which are gathered without a loop
		word := binary.LittleEndian.Uint64(rest)
		if ends := ^word & 0x8080808080808080; ends != 0 {
			d.at += bits.TrailingZeros64(ends)/8 + 1
			word &= ends ^ (ends - 1)
			word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
			word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
			return word&0x000000000fffffff | word&0x0fffffff00000000>>4
		}
	}
	n, size := binary.Uvarint(d.data[d.at:])
	if size <= 0 {
		d.fail()
		return 0
	}
	d.at += size
	return n
}

func (d *decoder) signed() int64 {
	n := d.unsigned()
	return int64(n>>1) ^ -int64(n&1)
}

// fit gives n if that many bytes are left, as each thing that is counted takes at least one.
func (d *decoder) fit(n uint64) int {
	if n > uint64(len(d.data)-d.at) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) take(size uint64) string {
	n := d.fit(size)
	d.at += n
	return d.text[d.at-n : d.at]
}

func (d *decoder) string() string { return d.take(d.unsigned()) }

func (d *decoder) strings() (list []string) {
	for range d.fit(d.unsigned()) {
		list = append(list, strings.Clone(d.string())) // names outlive their block, and must not pin it
	}
	return list[:len(list):len(list)]
}

func (d *decoder) pairs() (pairs []schemas.Pair) {
	for range d.fit(d.unsigned()) {
		pairs = append(pairs, schemas.Pair{Name: d.string(), Value: d.string()})
	}
	return pairs
}

func (d *decoder) value(before []value.V, depth int) value.V {
	switch tag := d.byte(); {
	case tag >= tagShortText:
		return value.Text(d.take(uint64(tag - tagShortText)))
	case tag == tagAbsent:
		return value.Absent()
	case tag == tagNull:
		return value.Null()
	case tag == tagFalse, tag == tagTrue:
		return value.Bool(tag == tagTrue)
	case tag == tagInt:
		return value.Int(d.signed())
	case tag == tagTime:
		return value.Micros(d.signed())
	case tag == tagText:
		return value.Text(d.string())
	case tag == tagNumber:
		if v, ok := value.Number(strings.Clone(d.string())); ok {
			return v
		}
	case tag == tagList && depth < maxDepth:
		return value.List(d.items(d.unsigned(), nil, depth)...)
	case tag == tagObject && depth < maxDepth:
		names := d.shape()
		if items := d.items(uint64(len(names)), before, depth); !d.failed {
			return logcore.Object(d.former, names, items)
		}
	}
	d.fail()
	return value.Absent()
}

func (d *decoder) items(count uint64, before []value.V, depth int) []value.V {
	n := d.fit(count)
	if n > len(d.spare) {
		d.spare = make([]value.V, max(n, 800))
	}
	if d.memory != nil {
		d.memory.taken += n
	}
	items := d.spare[:n:n]
	d.spare = d.spare[n:]
	text, at := d.text, d.at // in registers, with the commonest tags spared a call
	for i := range items {
		tag := tagAbsent
		if at < len(text) {
			tag = int(text[at])
		}
		switch end := at + 1 + tag - tagShortText; {
		case tag >= tagShortText && end <= len(text):
			items[i], at = value.Text(text[at+1:end]), end
		case tag == tagSame && i < len(before):
			items[i], at = before[i], at+1
		case tag == tagInt && at+1 < len(text) && text[at+1] < 0x80:
			items[i], at = value.Int(int64(text[at+1]>>1)^-int64(text[at+1]&1)), at+2
		default:
			d.at = at
			items[i] = d.value(nil, depth+1)
			at = d.at
		}
	}
	d.at = at
	return items
}

func (d *decoder) shape() []string {
	number := d.unsigned()
	if number == 0 {
		d.shapes = append(d.shapes, d.names())
		number = uint64(len(d.shapes))
	}
	if number > uint64(len(d.shapes)) {
		d.fail()
		return nil
	}
	return d.shapes[number-1]
}
