// Package duck is an in-memory DuckDB that works offline and in UTC, and speaks in Holdout's values.
package duck

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// DB is one connection to a database of its own.
type DB struct {
	pool *sql.DB
	conn *sql.Conn
	// spill takes what doesn't fit in memory, which would otherwise land in the working folder.
	spill string
}

// Open starts an empty database.
func Open(ctx context.Context) (*DB, error) {
	spill, err := os.MkdirTemp("", "holdout-sql-")
	if err != nil {
		return nil, err
	}
	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false&autoload_known_extensions=false", nil)
	if err != nil {
		return nil, errors.Join(err, os.Remove(spill))
	}
	db := &DB{pool: sql.OpenDB(connector), spill: spill}
	if db.conn, err = db.pool.Conn(ctx); err == nil {
		err = db.Exec(ctx, "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET temp_directory = "+Text(spill))
	}
	if err != nil {
		return nil, fmt.Errorf("start DuckDB: %w", errors.Join(err, db.Close()))
	}
	return db, nil
}

// Close drops the database.
func (db *DB) Close() error {
	var err error
	if db.conn != nil {
		err = db.conn.Close()
	}
	return errors.Join(err, db.pool.Close(), os.RemoveAll(db.spill))
}

// Scratch gives the path for a file that Close removes.
func (db *DB) Scratch(name string) string { return filepath.Join(db.spill, name) }

// Exec runs statements that give no rows.
func (db *DB) Exec(ctx context.Context, statements string) error {
	_, err := db.conn.ExecContext(ctx, statements)
	return err
}

// Parquet is a format for Copy.
const Parquet = "FORMAT parquet, COMPRESSION zstd"

// Copy writes a query's rows to a file, and counts them.
func (db *DB) Copy(ctx context.Context, query, path, format string) (int64, error) {
	var rows int64
	err := db.conn.QueryRowContext(ctx, "COPY ("+query+") TO "+Text(path)+" ("+format+")").Scan(&rows)
	return rows, err
}

// LockDown takes away files, the network and extensions, for good.
func (db *DB) LockDown(ctx context.Context) error {
	return db.Exec(ctx, "SET enable_external_access = false; SET lock_configuration = true")
}

// Row is a table's cells in the order of its columns: nil, bool, int, int64, float64, string, []string,
// time.Time, or a json.Marshaler for a JSON column.
type Row []driver.Value

// Append adds rows to a table.
func (db *DB) Append(schema, table string, rows int, row func(int) Row) error {
	return db.conn.Raw(func(conn any) error {
		appender, err := duckdb.NewAppenderFromConn(conn.(driver.Conn), schema, table)
		if err != nil {
			return err
		}
		for i := 0; i < rows && err == nil; i++ {
			err = appender.AppendRow(storable(row(i))...)
		}
		return errors.Join(err, appender.Close())
	})
}

// storable mends text, which DuckDB takes only as valid UTF-8, and whole only as bytes: a string ends at a NUL.
func storable(row Row) Row {
	mend := func(s string) []byte { return []byte(strings.ToValidUTF8(s, "\uFFFD")) }
	for i, cell := range row {
		switch cell := cell.(type) {
		case string:
			row[i] = mend(cell)
		case []string:
			items := make([][]byte, len(cell))
			for j, item := range cell {
				items[j] = mend(item)
			}
			row[i] = items
		}
	}
	return row
}

// Name quotes an identifier.
func Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Text quotes a string. A NUL, which would end the statement, is spelled as a call.
func Text(s string) string {
	quoted := "'" + strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "'", "''") + "'"
	if strings.Contains(s, "\x00") {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}
