package ingest

import (
	"context"
	"slices"

	"holdout/ingest/internal/debezium"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/jsondoc"
	"holdout/ingest/internal/layout"
	"holdout/ingest/internal/rows"
	"holdout/internal/secret"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Message is one JSON record of a stream.
type Message struct {
	// Key is optional. A Debezium message's names the columns of its table's key.
	Key, Value []byte
	// Position orders messages that share a time: an offset, or a line.
	Position int64
}

// Decoder turns single messages into events: rows of a history, Debezium changes, HAR entries and lines of an
// access log. A table's first good message settles its roles. It is for one goroutine.
type Decoder struct {
	name    string
	options Options
	earlier []*schemas.Source

	tables  map[streamTable]*streamLayout
	traffic *schemas.Source
	// rowNames are those of the last row, so that the next need not be looked at as a call.
	rowNames []string
}

type streamTable struct {
	debezium bool
	name     debezium.Name
}

type streamLayout struct {
	*layout.Layout
	source *schemas.Source
}

// NewDecoder gives a decoder whose sources have that name. earlier are the log's sources, which say how an
// entity was read before; those of the same name are continued.
func NewDecoder(name string, options Options, earlier []*schemas.Source) (*Decoder, error) {
	if err := checkOptions(&options); err != nil {
		return nil, err
	}
	return &Decoder{name: name, options: options, earlier: slices.Clone(earlier), tables: map[streamTable]*streamLayout{}}, nil
}

// Check refuses fields of personal data that the key or the log rule out, which would fail every message.
func (d *Decoder) Check(key *secret.Key) error {
	_, err := namePersonal(key, &d.options, d.earlier)
	return err
}

// Decode gives a message's events, or why it has none although it is sound, or a *schemas.InputError that
// holds no secret. Equal messages give equal ids. The key learns from the message, and is to be saved before
// the events are.
func (d *Decoder) Decode(ctx context.Context, key *secret.Key, m Message) (events []schemas.Event, skip string, err error) {
	// The key may have been loaded anew, without being saved.
	if _, err := key.Personal().Name(d.options.Drop, d.options.Pseudonym); err != nil {
		return nil, "", err
	}
	if len(m.Value) == 0 {
		return nil, "tombstone", nil
	}
	raw := jsondoc.Raw{JSON: m.Value, Line: m.Position, Position: m.Position}
	record, bad := raw.Parse()
	if bad != nil {
		return nil, "", d.fault(*bad)
	}
	if why := debezium.Idle(record); why != "" {
		return nil, why, nil
	}
	var format *callFormat
	if !slices.Equal(record.Names(), d.rowNames) {
		format = callsIn(&d.options, d.earlier, jsondoc.List{}, []value.V{record})
	}
	if format != nil {
		events, skip, err = d.call(key, format, raw)
	} else if events, err = d.row(ctx, key, raw, record, m.Key); err == nil {
		d.rowNames = record.Names()
	}
	if len(events) > 0 && key.Used() {
		events[0].Source.KeyPrint = key.Fingerprint()
	}
	return events, skip, err
}

func (d *Decoder) fault(bad input.Bad) error { return badRow(d.name, bad, "") }

// continued gives the log's source of this name for such events, or else the new one.
func (d *Decoder) continued(fresh *schemas.Source) *schemas.Source {
	for _, source := range slices.Backward(d.earlier) {
		if source.Name == fresh.Name && source.Kind == fresh.Kind && source.Entity == fresh.Entity && source.Time == fresh.Time && !source.Starts && !source.Full {
			return source
		}
	}
	d.earlier = append(d.earlier, fresh)
	return fresh
}

func (d *Decoder) call(key *secret.Key, format *callFormat, raw jsondoc.Raw) ([]schemas.Event, string, error) {
	hosts := givenHosts(d.options.Hosts)
	entry := format.entry(raw, key, hosts)
	if key.Learn(entry.found); entry.bad != nil {
		return nil, "", d.fault(*entry.bad)
	}
	if entry.skip != "" {
		return nil, entry.skip, nil
	}
	if d.traffic == nil {
		d.traffic = d.continued(&schemas.Source{Name: d.name, Kind: schemas.SourceTraffic, Hosts: hosts, Map: format.given})
	}
	seal(key, &entry.event)
	entry.event.Source = d.traffic
	return []schemas.Event{entry.event}, "", nil
}

func (d *Decoder) row(ctx context.Context, key *secret.Key, raw jsondoc.Raw, record value.V, messageKey []byte) ([]schemas.Event, error) {
	var which streamTable
	add := rows.AddObject
	if which.debezium = debezium.Is(record); which.debezium {
		which.name, _ = debezium.NameOf(record)
		add = debezium.Add
	}
	chunks := rows.FromJSON(func(yield func(jsondoc.Raw, error) bool) { yield(raw, nil) }, add)
	l := d.tables[which]
	if l == nil {
		in := layout.Input{Path: d.name, Table: d.describe(which, record, messageKey), Options: &d.options, Earlier: d.earlier, Key: key}
		surveyed, err := layout.Survey(ctx, in, chunks)
		if err != nil || surveyed == nil {
			return nil, err
		}
		l = &streamLayout{Layout: surveyed}
	}
	var result layout.Result
	for again := true; again; { // what it has just learned may stand in it twice
		known := key.Personal().Known()
		for chunk := range chunks {
			chunk.Into(&result.Batch)
		}
		l.UseKey(key)
		l.Convert(&result)
		again = key.Learn(result.Found) || key.Personal().Known() > known
	}
	if bad := slices.Concat(result.Batch.Bad, result.Unfit); len(bad) > 0 {
		return nil, d.fault(bad[0])
	}
	if err := l.Ambiguity(&result.Profile); err != nil {
		return nil, err
	}
	if l.source == nil {
		l.Source.Name, l.Source.Digest = d.name, ""
		l.source, d.tables[which] = d.continued(l.Source), l
	}
	for i := range result.Events {
		l.Finish(&result.Events[i], 0)
		result.Events[i].Source = l.source
	}
	return result.Events, nil
}

// describe says what one message can't show: that it is a change, and that the next comes after it.
func (d *Decoder) describe(which streamTable, record value.V, messageKey []byte) *rows.Table {
	if !which.debezium {
		says := rows.Roles{KeyByName: true, NewestFirst: new(false)}
		if d.options.At == nil {
			says.Kind = schemas.SourceHistory
		}
		return &rows.Table{Typed: true, Ragged: true, Says: says}
	}
	table := debezium.Table(record)
	if parsed, err := value.ParseJSON(messageKey); err == nil {
		columns, _ := debezium.Unwrap(parsed)
		table.Says.Key = slices.DeleteFunc(slices.Clone(columns.Names()), func(name string) bool { return name == "__dbz__physicalTableIdentifier" })
	}
	return table
}
