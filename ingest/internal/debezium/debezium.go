// Package debezium reads change events in Debezium's JSON: bare, inside a schema and a payload, or
// flattened by its ExtractNewRecordState transformation.
package debezium

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"holdout/ingest/internal/input"
	"holdout/ingest/internal/jsondoc"
	"holdout/ingest/internal/rows"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	// TimeColumn is added to each row, since a table need not have a time of its own.
	TimeColumn = "_changed_at"
	// unavailable stands for a large value that the change left alone, and the database didn't send.
	unavailable = "__debezium_unavailable_value"
	maxTables   = 1000
)

// Unwrap gives the payload and the schema of a message that has both, and any other message as it is.
func Unwrap(message value.V) (payload, schema value.V) {
	if len(message.Names()) == 2 && !message.Get("schema").IsAbsent() && !message.Get("payload").IsAbsent() {
		return message.Get("payload"), message.Get("schema")
	}
	return message, value.Absent()
}

func isFlat(payload value.V) bool {
	return !payload.Get("__op").IsAbsent() || !payload.Get("__deleted").IsAbsent()
}

func isChange(payload value.V) bool {
	return isFlat(payload) || len(payload.Get("op").String()) == 1 &&
		(payload.Get("source").Kind() == value.KindObject || !payload.Get("after").IsAbsent() || !payload.Get("before").IsAbsent())
}

// Is reports whether a record is one of Debezium's messages.
func Is(message value.V) bool {
	payload, _ := Unwrap(message)
	return isChange(payload) || !payload.Get("source").Get("connector").IsAbsent() && !payload.Get("ddl").IsAbsent()
}

// Name is a table's name, and that of the schema or the database which holds it.
type Name struct{ Space, Table string }

// NameOf gives the table that a message is about, if it is a change and says so.
func NameOf(message value.V) (name Name, change bool) {
	payload, _ := Unwrap(message)
	get := func(member string) string {
		return cmp.Or(payload.Get("__"+member).String(), payload.Get("__source_"+member).String(), payload.Get("source").Get(member).String())
	}
	name = Name{cmp.Or(get("schema"), get("db")), cmp.Or(get("table"), get("collection"))}
	return name, isChange(payload) && payload.Get("op").String() != "m"
}

// Tables goes through the file to find the tables that it changes.
func Tables(file *input.File, list jsondoc.List) (tables []*rows.Table, err error) {
	var names []Name
	for raw, err := range list.Records(file) {
		if err != nil {
			return nil, err
		}
		message, _ := raw.Parse()
		name, change := NameOf(message)
		if !change || slices.Contains(names, name) {
			continue
		}
		if len(names) == maxTables {
			return nil, file.Fault(raw.Line, fmt.Sprintf("the changes are to more than %d tables", maxTables), "split the file")
		}
		t, first := Table(message), len(names) == 0
		t.Chunks = func(file *input.File) iter.Seq2[rows.Chunk, error] { return chunks(list.Records(file), name, first) }
		names, tables = append(names, name), append(tables, t)
	}
	for i, name := range names {
		if slices.ContainsFunc(names, func(other Name) bool { return other.Table == name.Table && other != name }) {
			tables[i].Name = name.Space + "_" + name.Table
		}
	}
	return tables, nil
}

// Table describes the table that a message changes, but for its Chunks.
func Table(message value.V) *rows.Table {
	name, _ := NameOf(message)
	payload, _ := Unwrap(message)
	says := rows.Roles{Why: "as Debezium has it", Kind: schemas.SourceHistory, KeyByName: true, NewestFirst: new(false), Once: logPosition(payload) != ""}
	if !changedAt(payload).IsAbsent() {
		says.Time = TimeColumn
	}
	return &rows.Table{Format: "debezium", Name: name.Table, Typed: true, Ragged: true, Says: says}
}

// chunks gives one table's rows. The first table of a file also answers for what belongs to none.
func chunks(records iter.Seq2[jsondoc.Raw, error], table Name, first bool) iter.Seq2[rows.Chunk, error] {
	return rows.Gather(records, func(raw jsondoc.Raw) int { return len(raw.JSON) }, func(raw jsondoc.Raw, batch *rows.Batch) {
		message, bad := raw.Parse()
		switch name, change := NameOf(message); {
		case bad != nil && first:
			batch.Bad = append(batch.Bad, *bad)
		case change && name == table, !change && first:
			Add(raw, message, batch)
		}
	})
}

// Idle says why a message that may come among changes is none, or gives "".
func Idle(message value.V) string {
	switch payload, _ := Unwrap(message); {
	case payload.IsNil():
		return "tombstone"
	case payload.Get("op").String() == "m" && isChange(payload):
		return "logical message"
	case isChange(payload):
	case !payload.Get("ddl").IsAbsent():
		return "schema change"
	case len(payload.Names()) == 1 && !payload.Get("ts_ms").IsAbsent():
		return "heartbeat"
	case !payload.Get("event_count").IsAbsent() && !payload.Get("data_collections").IsAbsent():
		return "transaction marker"
	}
	return ""
}

// Add turns a message into a row.
func Add(raw jsondoc.Raw, message value.V, batch *rows.Batch) {
	if why := Idle(message); why != "" {
		batch.Skip(why)
		return
	}
	payload, schema := Unwrap(message)
	record, op, cause := state(payload, schema)
	if cause != "" {
		batch.Bad = append(batch.Bad, *raw.Bad(cause, ""))
		return
	}
	row := rows.Row{Line: raw.Line, Position: raw.Position, Text: string(raw.JSON), Op: op, Salt: logPosition(payload)}
	for name, item := range record.Members {
		switch {
		case isFlat(payload) && strings.HasPrefix(name, "__"), name == TimeColumn:
		case item.Kind() == value.KindText && item.String() == unavailable:
			row.Op = max(row.Op, schemas.RowPartial)
		default:
			row.Names, row.Cells = append(row.Names, name), append(row.Cells, item)
		}
	}
	if at := changedAt(payload); !at.IsAbsent() {
		row.Names, row.Cells = append(row.Names, TimeColumn), append(row.Cells, at)
	}
	batch.Add(row)
}

// state gives the record after the change or, if that deletes it, before.
func state(payload, schema value.V) (record value.V, op schemas.RowOp, cause string) {
	if isFlat(payload) {
		if payload.Get("__op").String() == "d" || payload.Get("__deleted").String() == "true" {
			op = schemas.RowDelete
		}
		return decode(payload, schema), op, ""
	}
	side := "after"
	switch code := payload.Get("op").String(); code {
	case "c", "r", "u":
	case "d":
		side, op = "before", schemas.RowDelete
	case "t":
		return record, op, "the table is truncated here, and the change doesn't say which records that deletes"
	default:
		return record, op, "the record is not a Debezium change, as its op is none of c, r, u and d"
	}
	if record = payload.Get(side); record.Kind() == value.KindText { // MongoDB's connector sends documents as text
		record, _ = value.ParseJSON([]byte(record.String()))
	}
	if record.Kind() != value.KindObject {
		return record, op, fmt.Sprintf("the change has no record under %q", side)
	}
	return decode(record, fieldSchema(schema, side)), op, ""
}

// changedAt is the database's time if the message has it, and else the connector's.
func changedAt(payload value.V) value.V {
	source := payload.Get("source")
	for _, clock := range []struct {
		reading value.V
		micros  int64
	}{
		{source.Get("ts_us"), 1}, {source.Get("ts_ms"), 1e3}, {payload.Get("__source_ts_ms"), 1e3}, {source.Get("ts_sec"), 1e6},
		{payload.Get("ts_ms"), 1e3}, {payload.Get("__ts_ms"), 1e3},
	} {
		n, _ := clock.reading.Int()
		if n <= 0 || n > maxMicros/clock.micros {
			continue
		}
		// Some logs count whole seconds, and a change there must not come before the snapshot that it follows.
		snapshot := payload.Get("op").String() == "r" || slices.Contains([]string{"true", "first", "last"}, source.Get("snapshot").String())
		if n *= clock.micros; snapshot && source.Get("snapshot").String() != "incremental" {
			n -= n % 1e6
		}
		return value.Micros(n)
	}
	return value.Absent()
}

// logPosition spells where the change stands in the database's own log, or is empty.
func logPosition(payload value.V) (position string) {
	for _, name := range []string{"file", "pos", "row", "lsn", "scn", "change_lsn", "event_serial_no", "ord"} {
		if part := payload.Get("source").Get(name); !part.IsNil() {
			position += part.String() + " "
		}
	}
	return position
}
