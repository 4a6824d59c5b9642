package rows

import (
	"fmt"
	"iter"
	"slices"

	"holdout/ingest/internal/input"
	"holdout/ingest/internal/jsondoc"
	"holdout/schemas/value"
)

// FromJSON makes chunks of JSON records, each of which add turns into rows.
func FromJSON(records iter.Seq2[jsondoc.Raw, error], add func(jsondoc.Raw, value.V, *Batch)) iter.Seq2[Chunk, error] {
	return Gather(records, func(raw jsondoc.Raw) int { return len(raw.JSON) }, func(raw jsondoc.Raw, batch *Batch) {
		if record, bad := raw.Parse(); bad != nil {
			batch.Bad = append(batch.Bad, *bad)
		} else {
			add(raw, record, batch)
		}
	})
}

// Of gives the row of an object that came from raw.
func Of(raw jsondoc.Raw, record value.V) Row {
	return Row{Line: raw.Line, Position: raw.Position, Names: record.Names(), Cells: record.Items(), Text: string(raw.JSON)}
}

// AddObject adds a record as it is.
func AddObject(raw jsondoc.Raw, record value.V, batch *Batch) {
	if record.Kind() != value.KindObject {
		batch.Bad = append(batch.Bad, *raw.Bad(fmt.Sprintf("the record is a JSON %s, not an object", record.Kind()), ""))
		return
	}
	batch.Add(Of(raw, record))
}

// JSON gives the table of a list's records.
func JSON(list jsondoc.List) *Table {
	t := &Table{Format: "json", Typed: true, Ragged: true, Chunks: func(file *input.File) iter.Seq2[Chunk, error] {
		return FromJSON(list.Records(file), AddObject)
	}}
	if list.Shape == jsondoc.Lines {
		t.Format = "jsonl"
	}
	return t
}

// Keyed gives the table of records that stand under their ids. Its key is the member that repeats the id
// in every record, or else a column that is added for it.
func Keyed(file *input.File, list jsondoc.List) (*Table, error) {
	var repeats []string
	taken := map[string]bool{}
	for raw, err := range list.Records(file) {
		if err != nil {
			return nil, err
		}
		record, bad := raw.Parse()
		if bad != nil {
			continue
		}
		if raw.Position == 1 {
			repeats = slices.Clone(record.Names())
		}
		repeats = slices.DeleteFunc(repeats, func(name string) bool { return record.Get(name).String() != raw.Name })
		for _, name := range record.Names() {
			if len(taken) <= MaxColumns {
				taken[name] = true
			}
		}
	}
	t := JSON(list)
	t.Says = Roles{Why: "the records stand under it", Key: repeats[:min(1, len(repeats))]}
	if len(repeats) > 0 {
		return t, nil
	}
	key := "id"
	for taken[key] {
		key += "_"
	}
	t.Says.Key = []string{key}
	t.Chunks = func(file *input.File) iter.Seq2[Chunk, error] {
		return FromJSON(list.Records(file), func(raw jsondoc.Raw, record value.V, batch *Batch) {
			AddObject(raw, value.Object(slices.Concat([]string{key}, record.Names()), slices.Concat([]value.V{value.Text(raw.Name)}, record.Items())), batch)
		})
	}
	return t, nil
}
