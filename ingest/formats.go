package ingest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"holdout/ingest/internal/input"
	"holdout/ingest/internal/parquet"
	"holdout/ingest/internal/rows"
	"holdout/ingest/internal/xes"
	"holdout/ingest/internal/xlsx"
	"holdout/internal/fold"
	"holdout/internal/toollog"
	"holdout/schemas"
)

// surveyFile gives a reader for each table of a file, or one for its calls. A format of records plugs in by
// giving tables, and any other by giving a fileReader.
func (j *job) surveyFile(ctx context.Context, item *input.Item) ([]fileReader, error) {
	file, err := item.Open(j.onSurvey)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if layout := toollog.Detect([]byte(file.Head)); layout != "" {
		return one(j.surveyToolCalls(ctx, file, layout))
	}
	var tables []*rows.Table
	switch file.Format {
	case input.Empty:
		tables = []*rows.Table{{Format: string(input.Empty)}}
	case input.HAR:
		return j.surveyCalls(ctx, item, harCalls(harEntries))
	case input.JSON:
		var calls *callFormat
		if tables, calls, err = j.jsonContent(item, file); calls != nil {
			return j.surveyCalls(ctx, item, calls)
		}
	case input.XES:
		tables = []*rows.Table{xes.Table()}
	case input.Parquet:
		tables = []*rows.Table{parquet.Table()}
	case input.Workbook:
		tables, err = xlsx.Tables(file, j.options.HeaderLine, j.namedTables())
	default:
		tables, err = one(rows.CSV(file, j.options.HeaderLine))
	}
	if err != nil {
		return nil, err
	}
	return j.surveyTables(ctx, item, tables)
}

func one[T any](only T, err error) ([]T, error) { return []T{only}, err }

// reopen reads the file again from its start.
func reopen[T any](j *job, item *input.Item, read func(*input.File) (T, error)) (none T, err error) {
	file, err := item.Open(j.onSurvey)
	if err != nil {
		return none, err
	}
	defer file.Close()
	return read(file)
}

func (j *job) surveyTables(ctx context.Context, item *input.Item, tables []*rows.Table) (readers []fileReader, err error) {
	if tables, err = j.pickTables(item.Path, tables); err != nil {
		return nil, err
	}
	for _, table := range tables {
		if err := j.checkKind(item.Path, table); err != nil {
			return nil, err
		}
		reader, err := j.surveyRows(ctx, item, table)
		if err != nil {
			return nil, err
		}
		if readers = append(readers, reader); reader.source() != nil {
			j.earlier = append(j.earlier, reader.source())
		}
	}
	return readers, nil
}

func (j *job) checkKind(path string, table *rows.Table) error {
	as := j.options.As
	if table.Chunks == nil || as != schemas.SourceTraffic && (as == "" || table.Says.Kind == "" || as == table.Says.Kind) {
		return nil
	}
	return wrongKind(path, table.Format, as)
}

func wrongKind(path, format string, as schemas.SourceKind) error {
	fault := &schemas.InputError{File: path, Cause: fmt.Sprintf("the file is %s, which can't be read --as %s", format, as), Advice: "leave --as out"}
	if as == schemas.SourceTraffic {
		fault.Advice = "traffic comes from HAR, JSON access logs and logs of tool calls"
	}
	return fault
}

// namedTables tells the tables that --table names, and is nil without it.
func (j *job) namedTables() func(name string) bool {
	if len(j.options.Tables) == 0 {
		return nil
	}
	return func(name string) bool {
		return slices.ContainsFunc(j.options.Tables, func(wanted string) bool { return fold.Name(wanted) == fold.Name(name) })
	}
}

// pickTables applies --table, and keeps --entity from merging tables.
func (j *job) pickTables(path string, tables []*rows.Table) ([]*rows.Table, error) {
	var names []string
	for _, table := range tables {
		names = append(names, table.Name)
	}
	if wanted := j.options.Tables; len(wanted) > 0 && (len(names) > 1 || len(names) == 1 && names[0] != "") {
		named := j.namedTables()
		tables = slices.DeleteFunc(tables, func(table *rows.Table) bool { return !named(table.Name) })
		if len(tables) == 0 || len(tables) < len(wanted) && len(j.files.Items) == 1 {
			return nil, &schemas.InputError{File: path, Cause: "--table names what the file doesn't hold", Advice: fmt.Sprintf("its tables are %.60q", names)}
		}
	}
	if len(tables) > 1 && j.options.Entity != "" && len(j.options.Tables) == 0 {
		return nil, &schemas.InputError{
			File: path, Cause: fmt.Sprintf("--entity names one table, and the file holds %d: %.200s", len(tables), strings.Join(names, ", ")),
			Advice: "leave it out, or pick with --table",
		}
	}
	if len(tables) == 0 {
		tables = []*rows.Table{{Format: string(input.Empty)}}
	}
	return tables, nil
}
