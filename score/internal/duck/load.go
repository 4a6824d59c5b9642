package duck

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/duckdb/duckdb-go/v2"

	"holdout/schemas"
)

// Column is a table's column: its name in SQL, and its values.
type Column struct {
	Name   string
	Field  arrow.Field
	Values arrow.Array
}

// Load makes a typed table, in place of any of that name.
func (db *DB) Load(ctx context.Context, schema, table string, columns []Column) error {
	declared := make([]string, len(columns))
	cells := make([]func(int) driver.Value, len(columns))
	for i, column := range columns {
		var kind string
		if kind, cells[i] = reader(column.Field, column.Values); kind == "" {
			return fmt.Errorf("load %s: no SQL type for %s", table, column.Field)
		}
		declared[i] = Name(column.Name) + " " + kind
	}
	if err := db.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TABLE %s.%s (%s)", Name(schema), Name(table), strings.Join(declared, ", "))); err != nil {
		return err
	}
	row := make(Row, len(columns))
	return db.Append(schema, table, columns[0].Values.Len(), func(n int) Row {
		for i, cell := range cells {
			if row[i] = nil; columns[i].Values.IsValid(n) {
				row[i] = cell(n)
			}
		}
		return row
	})
}

func reader(field arrow.Field, column arrow.Array) (kind string, cell func(int) driver.Value) {
	switch a := column.(type) {
	case *array.Boolean:
		return "BOOLEAN", func(n int) driver.Value { return a.Value(n) }
	case *array.Int64:
		return "BIGINT", func(n int) driver.Value { return a.Value(n) }
	case *array.Timestamp:
		return "TIMESTAMPTZ", func(n int) driver.Value { return a.Value(n).ToTime(arrow.Microsecond) }
	case *array.Decimal128:
		scale := field.Type.(*arrow.Decimal128Type).Scale
		return fmt.Sprintf("DECIMAL(38, %d)", scale), func(n int) driver.Value {
			return duckdb.Decimal{Width: 38, Scale: uint8(scale), Value: a.Value(n).BigInt()}
		}
	case *array.String:
		if schemas.TypeOf(field) == schemas.TypeJSON {
			return "JSON", func(n int) driver.Value { return json.RawMessage(a.Value(n)) }
		}
		return "VARCHAR", func(n int) driver.Value { return a.Value(n) }
	}
	return "", nil
}

// Distinct gives names that SQL can tell apart. It ignores letter case, so of "State" and "state" the
// later becomes "state_2".
func Distinct(names []string) []string {
	given, taken := map[string]bool{}, map[string]bool{"": true}
	for _, name := range names {
		given[strings.ToLower(name)] = true
	}
	distinct := make([]string, len(names))
	for i, name := range names {
		distinct[i] = name
		for n := 2; taken[strings.ToLower(distinct[i])] || n > 2 && given[strings.ToLower(distinct[i])]; n++ {
			distinct[i] = fmt.Sprintf("%s_%d", name, n)
		}
		taken[strings.ToLower(distinct[i])] = true
	}
	return distinct
}
