package score

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
)

// ExportOptions say what an export holds, and how.
type ExportOptions struct {
	// CSV is written in place of Parquet. Unless Verbatim, text that a spreadsheet would run gets a leading '.
	CSV, Verbatim bool
	// NoContents keeps only the columns known to be free of records' contents, and gives keys other names.
	NoContents bool
	AllSystems bool
}

// ExportedFile is one table or view of an export.
type ExportedFile struct {
	Name    string           `json:"name"`
	Table   string           `json:"table"`
	Rows    int64            `json:"rows"`
	Bytes   int64            `json:"bytes"`
	SHA256  string           `json:"sha256"`
	Columns []ExportedColumn `json:"columns"`
	// LeftOut and Pseudonymised name the columns that NoContents dropped and changed.
	LeftOut       []string `json:"left_out,omitempty"`
	Pseudonymised []string `json:"pseudonymised,omitempty"`
}

// ExportedColumn has DuckDB's name for its type.
type ExportedColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Export writes every table and view, as of one moment, to a folder. It also names the systems in it.
func (w *Warehouse) Export(ctx context.Context, dir string, options ExportOptions) (files []ExportedFile, systems []string, err error) {
	var r *Reader
	if options.AllSystems {
		r, err = w.reader(ctx, "")
	} else {
		r, err = w.Reader(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	err = r.snapshot.MakeAll(ctx)
	if err == nil && options.NoContents {
		err = r.db.Exec(ctx, withoutContents(warehouse.Tables(), rand.Text()))
	}
	if err != nil {
		return nil, nil, err
	}
	for _, name := range r.snapshot.Names {
		file, err := r.export(ctx, dir, name, options)
		if err != nil {
			return nil, nil, fmt.Errorf("export %s: %w", name, err)
		}
		files = append(files, *file)
	}
	systems, err = r.column(ctx, "SELECT DISTINCT system FROM batches ORDER BY 1")
	return files, systems, err
}

// withoutContents puts a view in each table's place that has only what is marked as safe. The views on the
// tables then read those, so none of them can show more.
func withoutContents(tables []warehouse.Table, salt string) string {
	var script strings.Builder
	for _, table := range tables {
		columns := make([]string, len(table.Columns))
		for i, column := range table.Columns {
			name := duck.Name(column.Name)
			switch {
			case column.Shareable:
				columns[i] = name
			case column.Key:
				columns[i] = fmt.Sprintf("sha256(%s || %s)[:16] AS %[2]s", duck.Text(salt), name)
			default:
				columns[i] = "CAST(NULL AS " + column.Type + ") AS " + name
			}
		}
		name, whole := duck.Name(table.Name), duck.Name("whole "+table.Name)
		fmt.Fprintf(&script, "ALTER VIEW %s RENAME TO %s; CREATE VIEW %[1]s AS SELECT %[3]s FROM %[2]s;\n", name, whole, strings.Join(columns, ", "))
	}
	return script.String()
}

func (r *Reader) export(ctx context.Context, dir, name string, options ExportOptions) (*ExportedFile, error) {
	file := &ExportedFile{Name: name + ".parquet", Table: name}
	if table, err := tableNamed(name); err == nil && options.NoContents {
		for _, column := range table.Columns {
			if column.Key {
				file.Pseudonymised = append(file.Pseudonymised, column.Name)
			} else if !column.Shareable {
				file.LeftOut = append(file.LeftOut, column.Name)
			}
		}
	}
	described, err := r.db.Query(ctx, "SELECT column_name, column_type FROM (DESCRIBE "+duck.Name(name)+")")
	if err != nil {
		return nil, err
	}
	var cells, quoted []string
	for _, row := range described.Rows {
		column := ExportedColumn{Name: row[0].String(), Type: row[1].String()}
		if slices.Contains(file.LeftOut, column.Name) {
			continue
		}
		cell := duck.Name(column.Name)
		if options.CSV && column.isText() {
			quoted = append(quoted, cell)
		}
		if options.CSV {
			cell = column.forCSV(options.Verbatim) + " AS " + cell
		}
		file.Columns, cells = append(file.Columns, column), append(cells, cell)
	}
	format := duck.Parquet
	if options.CSV {
		// Quotes keep a spreadsheet that splits at semicolons from finding a formula in the middle of a text.
		file.Name, format = name+".csv", "FORMAT csv, HEADER"
		if len(quoted) > 0 {
			format += ", FORCE_QUOTE (" + strings.Join(quoted, ", ") + ")"
		}
	}
	path := filepath.Join(dir, file.Name)
	if file.Rows, err = r.db.Copy(ctx, "SELECT "+strings.Join(cells, ", ")+" FROM "+duck.Name(name), path, format); err != nil {
		return nil, err
	}
	return file, file.measure(path)
}

func (c ExportedColumn) isText() bool {
	return !slices.Contains([]string{"BOOLEAN", "INTEGER", "BIGINT", "HUGEINT", "DOUBLE", "DATE", zonedTime}, c.Type)
}

const zonedTime = "TIMESTAMP WITH TIME ZONE"

func (c ExportedColumn) forCSV(verbatim bool) string {
	cell := duck.Name(c.Name)
	switch {
	case c.Type == zonedTime:
		return "strftime(" + cell + ", '%Y-%m-%dT%H:%M:%S.%fZ')"
	case !c.isText():
		return cell
	case strings.HasSuffix(c.Type, "]") || strings.HasPrefix(c.Type, "STRUCT"):
		cell = "to_json(" + cell + ")"
	}
	if cell = "CAST(" + cell + " AS VARCHAR)"; verbatim {
		return cell
	}
	return fmt.Sprintf(`CASE WHEN regexp_matches(%s, '(?s)^\s*[-=+@].') AND NOT regexp_full_match(%[1]s, '-\d+(\.\d+)?') THEN '''' || %[1]s ELSE %[1]s END`, cell)
}

// measure makes the file durable, and takes its size and hash.
func (f *ExportedFile) measure(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	hash := sha256.New()
	f.Bytes, err = io.Copy(hash, file)
	f.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return errors.Join(err, file.Sync(), file.Close())
}
