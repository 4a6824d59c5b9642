package duck

import (
	"context"
	"database/sql"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"holdout/schemas/value"
)

// Result is the answer to a query.
type Result struct {
	Columns []string
	Rows    [][]value.V
}

// Instant gives a time for a query's $name.
func Instant(name string, t time.Time) sql.NamedArg {
	return sql.Named(name, duckdb.Typed(t, duckdb.TYPE_TIMESTAMP_TZ))
}

// Query runs a statement. Numbers come back exact, lists and structs as lists and objects, and types that
// JSON lacks, such as dates and intervals, as DuckDB spells them.
func (db *DB) Query(ctx context.Context, query string, named ...sql.NamedArg) (*Result, error) {
	return db.query(ctx, query, named, func(args []any) (string, []any, error) {
		if _, err := db.Inspect(ctx, query); err != nil {
			return "", nil, fmt.Errorf("the statements ran, but only a single SELECT can show JSON, lists and dates: %w", err)
		}
		_, err := db.conn.ExecContext(ctx, "CREATE OR REPLACE TEMP TABLE _holdout_result AS "+selectable(query), args...)
		return "_holdout_result", nil, err
	})
}

// Select is a quicker Query, for what is known to be a single SELECT.
func (db *DB) Select(ctx context.Context, query string, named ...sql.NamedArg) (*Result, error) {
	return db.query(ctx, query, named, func(args []any) (string, []any, error) {
		return "(" + strings.TrimRight(query, "; \t\n") + "\n)", args, nil
	})
}

// query calls again, for something to select the same rows from, if DuckDB has to spell some of the columns.
func (db *DB) query(ctx context.Context, query string, named []sql.NamedArg, again func([]any) (string, []any, error)) (*Result, error) {
	args := make([]any, len(named))
	for i, arg := range named {
		args[i] = arg
	}
	rows, err := db.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	result := &Result{}
	plain := true
	picks, nested := make([]string, len(columns)), make([]bool, len(columns))
	for i, column := range columns {
		result.Columns = append(result.Columns, column.Name())
		picks[i], nested[i] = pick(i, column.DatabaseTypeName())
		plain = plain && !strings.HasPrefix(picks[i], "CAST")
	}
	if plain {
		return result, scan(rows, nested, result)
	}
	// The driver reads JSON through floats and maps, which loses digits and order. So DuckDB spells it.
	if err := rows.Close(); err != nil {
		return nil, err
	}
	source, args, err := again(args)
	if err != nil {
		return nil, err
	}
	spelled, err := db.conn.QueryContext(ctx, "SELECT "+strings.Join(picks, ", ")+" FROM "+source, args...)
	if err != nil {
		return nil, err
	}
	defer spelled.Close()
	return result, scan(spelled, nested, result)
}

// selectable wraps the statements that give rows but can't follow AS.
func selectable(query string) string {
	switch strings.ToUpper(strings.Fields(query)[0]) {
	case "SHOW", "DESCRIBE", "DESC", "SUMMARIZE":
		return "FROM query(" + Text(query) + ")"
	}
	return query
}

// pick gives the expression that selects a column in a form that scan can read, and whether that is JSON.
func pick(column int, kind string) (expression string, nested bool) {
	place := "#" + strconv.Itoa(column+1)
	base, _, _ := strings.Cut(kind, "(")
	switch {
	case kind == "JSON":
		return "CAST(" + place + " AS VARCHAR)", true
	case kind == "VARCHAR[]":
		return place, false
	case strings.HasSuffix(kind, "]"), base == "STRUCT", base == "MAP", base == "UNION":
		return "CAST(to_json(" + place + ") AS VARCHAR)", true
	case strings.HasSuffix(base, "INT"), strings.HasSuffix(base, "INTEGER"), strings.HasPrefix(base, "TIMESTAMP"),
		base == "BOOLEAN", base == "VARCHAR", base == "ENUM", base == "DECIMAL", base == "DOUBLE", base == "FLOAT":
		return place, false
	}
	return "CAST(" + place + " AS VARCHAR)", false
}

func scan(rows *sql.Rows, nested []bool, result *Result) error {
	cells, targets := make([]any, len(nested)), make([]any, len(nested))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row := make([]value.V, len(cells))
		for i, cell := range cells {
			if row[i] = fromDriver(cell); nested[i] && cell != nil {
				// What isn't strictly JSON, such as a list that holds NaN, stays text.
				if parsed, err := value.ParseJSON([]byte(row[i].String())); err == nil {
					row[i] = parsed
				}
			}
		}
		result.Rows = append(result.Rows, row)
	}
	return rows.Err()
}

func fromDriver(cell any) value.V {
	var digits string
	switch cell := cell.(type) {
	case nil:
		return value.Null()
	case bool:
		return value.Bool(cell)
	case string:
		return value.Text(cell)
	case []any:
		items := make([]value.V, len(cell))
		for i, item := range cell {
			items[i] = fromDriver(item)
		}
		return value.List(items...)
	case time.Time:
		return value.Time(cell)
	case float64:
		digits = strconv.FormatFloat(cell, 'f', -1, 64)
	case float32:
		digits = strconv.FormatFloat(float64(cell), 'f', -1, 32)
	case duckdb.Decimal:
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(cell.Scale)), nil)
		digits = new(big.Rat).SetFrac(cell.Value, scale).FloatString(int(cell.Scale))
	default:
		digits = fmt.Sprint(cell)
	}
	if number, ok := value.Number(digits); ok {
		return number
	}
	return value.Text(digits)
}
