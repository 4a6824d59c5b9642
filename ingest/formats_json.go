package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"holdout/ingest/internal/accesslog"
	"holdout/ingest/internal/debezium"
	"holdout/ingest/internal/fields"
	"holdout/ingest/internal/har"
	"holdout/ingest/internal/input"
	"holdout/ingest/internal/jsondoc"
	"holdout/ingest/internal/ocel"
	"holdout/ingest/internal/rows"
	"holdout/schemas"
	"holdout/schemas/value"
)

// wrapping is the name of a list that says nothing of what is in it.
var wrapping = regexp.MustCompile(`^(?i:data|items|results?|records|rows|values?|entries|list|content|hits|objects|docs)$`)

// jsonContent tells by their first records whether a file's lists are tables or calls.
func (j *job) jsonContent(item *input.Item, file *input.File) (tables []*rows.Table, calls *callFormat, err error) {
	lists, beside, err := jsondoc.Find(file)
	if err != nil {
		return nil, nil, err
	}
	if ocel.Is(lists) {
		tables, err = j.readOCEL(item, lists)
		return tables, nil, err
	}
	if slices.ContainsFunc(lists, func(list jsondoc.List) bool { return slices.Contains(list.Path, "ocel:events") }) {
		return nil, nil, file.Fault(0, "the file is OCEL 1.0, which Holdout doesn't read", "convert it to OCEL 2.0 JSON")
	}
	for _, list := range lists {
		first, err := reopen(j, item, func(file *input.File) ([]value.V, error) { return firstRecords(file, list) })
		if err != nil {
			return nil, nil, err
		}
		if calls := callsIn(&j.options, j.earlier, list, first); calls != nil && len(lists) == 1 {
			return nil, calls, nil
		}
		found, err := reopen(j, item, func(file *input.File) ([]*rows.Table, error) { return j.jsonTables(file, list, first) })
		if err != nil {
			return nil, nil, err
		}
		for _, table := range found {
			if table.Name == "" {
				table.Name = listName(list, len(lists) == 1)
			}
		}
		tables = append(tables, found...)
	}
	if len(beside) > 0 && len(tables) > 0 {
		tables[0].Notes = append(tables[0].Notes, fmt.Sprintf("only the lists of records are read, and not %.40q", beside[:min(len(beside), 10)]))
	}
	return tables, nil, nil
}

func listName(list jsondoc.List, only bool) string {
	for _, name := range slices.Backward(list.Path) {
		if !wrapping.MatchString(name) || !only && len(list.Path) == 1 {
			return name
		}
	}
	return ""
}

// firstRecords gives the first few that are objects.
func firstRecords(file *input.File, list jsondoc.List) (first []value.V, err error) {
	const enough, giveUp = 20, 1000
	for raw, err := range list.Records(file) {
		if err != nil {
			return nil, err
		}
		if record, _ := raw.Parse(); record.Kind() == value.KindObject {
			first = append(first, record)
		}
		if len(first) == enough || raw.Position >= giveUp {
			break
		}
	}
	return first, nil
}

// callsIn gives nil unless the records are HAR entries or an access log, and the user hasn't said otherwise.
func callsIn(options *Options, earlier []*schemas.Source, list jsondoc.List, first []value.V) *callFormat {
	as := options.As
	if as != "" && as != schemas.SourceTraffic || options.At != nil {
		return nil
	}
	if slices.ContainsFunc(first, har.IsEntry) {
		return harCalls(list)
	}
	mapping := givenMapping(options, earlier)
	for _, record := range first {
		if complete, isCall := mapping.Complete(record); isCall && (as != "" || options.Key == nil && options.Entity == "") {
			return accessCalls(list, mapping, complete, options.Zone)
		}
	}
	if len(first) > 0 && (as != "" || slices.ContainsFunc(accesslog.Roles(), func(role string) bool { return options.Map[role] != "" })) {
		return accessCalls(list, mapping, nil, options.Zone) // whose errors say what to map
	}
	return nil
}

func (j *job) jsonTables(file *input.File, list jsondoc.List, first []value.V) ([]*rows.Table, error) {
	asExport := j.options.As == schemas.SourceExport
	switch nested := fields.NestedIn(first, j.options.Map); {
	case !asExport && slices.ContainsFunc(first, debezium.Is):
		return debezium.Tables(file, list)
	case nested != nil && j.mayHoldFields():
		return one(fields.Unnest(list, nested), nil)
	case list.Shape != jsondoc.Keyed:
		return one(rows.JSON(list), nil)
	}
	table, err := rows.Keyed(file, list)
	if err == nil && !asExport && (j.options.As != "" || j.options.Time != "" || j.options.Key != nil) {
		table.Says = rows.Roles{} // the ids may be those of changes
	} else if err == nil {
		table.Says.Kind = schemas.SourceExport
	}
	return one(table, err)
}

func (j *job) readOCEL(item *input.Item, lists []jsondoc.List) ([]*rows.Table, error) {
	zone, _ := time.LoadLocation(j.options.Zone) // it has been checked
	log := ocel.NewLog(zone)
	for _, name := range ocel.Lists {
		at := slices.IndexFunc(lists, func(list jsondoc.List) bool { return slices.Equal(list.Path, []string{name}) })
		if at < 0 {
			continue
		}
		_, err := reopen(j, item, func(file *input.File) (*ocel.Log, error) {
			for raw, err := range lists[at].Records(file) {
				if err != nil {
					return nil, err
				}
				log.Add(name, raw)
			}
			return log, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return log.Tables(), nil
}
