package fields

import (
	"iter"
	"slices"

	"holdout/ingest/internal/input"
	"holdout/ingest/internal/jsondoc"
	"holdout/ingest/internal/rows"
	"holdout/schemas/value"
)

const maxPath = 4

// NestedIn gives the path of members to a list of changed fields in the records, or nil. The changes must have old
// values too, or any list of names and values would pass.
func NestedIn(records []value.V, given map[string]string) []string {
	for _, record := range records {
		if path := search(record, nil, given); path != nil {
			return path
		}
	}
	return nil
}

func search(v value.V, path []string, given map[string]string) []string {
	if v.Kind() == value.KindList {
		for _, item := range v.Items() {
			if found, _ := Find(item.Names(), given); found["old"] != "" || found != nil && given["field"] != "" {
				return path
			}
			if deeper := search(item, path, given); deeper != nil {
				return deeper
			}
		}
	}
	for name, member := range v.Members {
		if member.Kind() >= value.KindList && len(path) < maxPath {
			if deeper := search(member, append(slices.Clip(path), name), given); deeper != nil {
				return deeper
			}
		}
	}
	return nil
}

// Unnest gives a row for each item at the path, with the values that stand around it.
func Unnest(list jsondoc.List, path []string) *rows.Table {
	t := rows.JSON(list)
	t.Notes = []string{"the changes listed in each record are read; for the records themselves, give --as export"}
	t.Chunks = func(file *input.File) iter.Seq2[rows.Chunk, error] {
		return rows.FromJSON(list.Records(file), func(raw jsondoc.Raw, record value.V, batch *rows.Batch) {
			descend(record, "", path, rows.Row{Line: raw.Line}, batch)
		})
	}
	return t
}

// descend calls a value by its list's name too where its own is taken, as histories.id below id.
func descend(v value.V, under string, path []string, row rows.Row, batch *rows.Batch) {
	if v.Kind() == value.KindList {
		for _, item := range v.Items() {
			descend(item, under, path, row, batch)
		}
		return
	}
	row.Names, row.Cells = slices.Clone(row.Names), slices.Clone(row.Cells)
	for name, member := range v.Members {
		switch {
		case !row.Get(name).IsAbsent():
			row.Set(under+"."+name, member)
		case member.Kind() < value.KindList || len(path) == 0:
			row.Set(name, member)
		case len(path) == 1: // such as the change's author
			for inner, item := range member.Members {
				row.Set(name+"."+inner, item)
			}
		}
	}
	if len(path) == 0 && v.Kind() == value.KindObject {
		batch.Add(row)
	} else if len(path) > 0 {
		descend(v.Get(path[0]), path[0], path[1:], row, batch)
	}
}
