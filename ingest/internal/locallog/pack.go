package locallog

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"holdout/internal/logcore"
	"holdout/schemas"
)

// Packer encodes events outside a block, each led by its source's number and its id. Its zero value is ready.
type Packer struct{ e encoder }

// Start begins a run of events, which is decoded without any other.
func (p *Packer) Start() { p.e.reset() }

// Append adds an event of the run to out. The one before it must not have been changed since.
func (p *Packer) Append(out []byte, source int32, event *schemas.Event) []byte {
	p.e.body = append(binary.AppendUvarint(out, uint64(source)), event.ID[:]...)
	p.e.event(event)
	out, p.e.body, p.e.ids = p.e.body, nil, p.e.ids[:0]
	return out
}

// Unpacker decodes runs, and shares the names of fields among them. Its zero value is ready.
type Unpacker struct{ d decoder }

// In makes an Unpacker that puts values in memory.
func In(memory *Memory) Unpacker {
	return Unpacker{decoder{memory: memory, spare: memory.values, recent: &memory.recent}}
}

// noEvent comes before the first of a run.
var noEvent schemas.Event

// Append adds the events of a run, which keep data, so it must never change again. source gives nil for
// a number whose events are to be left out.
func (u *Unpacker) Append(events []schemas.Event, data []byte, source func(number int32) *schemas.Source) ([]schemas.Event, error) {
	d := &u.d
	d.data, d.text, d.at, d.failed, d.shapes = data, unsafe.String(unsafe.SliceData(data), len(data)), 0, false, d.shapes[:0]
	before := &noEvent
	for d.at < len(data) {
		d.former = logcore.Former(events)
		events = append(events, schemas.Event{})
		event := &events[len(events)-1]
		event.Source = source(int32(d.unsigned()))
		copy(event.ID[:], d.take(idSize))
		d.event(event, before)
		if before = event; d.failed || event.Source == nil {
			events, before = events[:len(events)-1], new(*event)
		}
		if d.failed {
			return events, errMalformed
		}
	}
	return events, nil
}

// spelling is a list of names as it was encoded.
type spelling struct {
	data  []byte
	names []string
}

// names spares a run the cost of names that one of the last few runs had too.
func (d *decoder) names() []string {
	if d.recent == nil {
		d.recent = new([8]spelling)
	}
	for i := range d.recent {
		if known := &d.recent[i]; len(known.data) > 0 && bytes.HasPrefix(d.data[d.at:], known.data) {
			d.at += len(known.data)
			return known.names
		}
	}
	start := d.at
	names := d.strings()
	if !d.failed {
		copy(d.recent[1:], d.recent[:])
		d.recent[0] = spelling{bytes.Clone(d.data[start:d.at]), names}
	}
	return names
}
