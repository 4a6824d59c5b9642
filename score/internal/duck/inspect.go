package duck

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// What Inspect finds in place of a query.
var (
	ErrEmpty     = errors.New("the query is empty")
	errNotSelect = errors.New("it is not a single SELECT")
)

// Inspect parses a single SELECT without running it.
func (db *DB) Inspect(ctx context.Context, query string) (*Uses, error) {
	var text []byte
	err := db.conn.QueryRowContext(ctx, "SELECT CAST(json_serialize_sql(CAST(? AS VARCHAR), skip_null := true) AS VARCHAR)", query).Scan(&text)
	if err != nil {
		return nil, err
	}
	var parsed struct {
		ErrorType  string            `json:"error_type"`
		Statements []json.RawMessage `json:"statements"`
	}
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, err
	}
	if parsed.ErrorType == "parser" {
		_, err := db.prepare(query) // its message shows the line
		return nil, cmp.Or(err, errNotSelect)
	}
	if parsed.ErrorType == "" && len(parsed.Statements) == 0 {
		return nil, ErrEmpty
	}
	if len(parsed.Statements) != 1 {
		return nil, errNotSelect
	}
	return usesOf(parsed.Statements[0])
}

// Resolves reports whether a query is one statement that needs no other table or column than there is.
func (db *DB) Resolves(query string) bool {
	_, err := db.prepare(query)
	return err == nil
}

// Binds reports whether a query is one statement that needs no other table than there is, and no parameter.
func (db *DB) Binds(query string) bool {
	parameters, err := db.prepare(query)
	return err == nil && parameters == 0
}

// prepare checks a statement and runs nothing, unlike database/sql's, which runs all of several but the last.
func (db *DB) prepare(query string) (parameters int, err error) {
	err = db.conn.Raw(func(conn any) error {
		statement, err := conn.(*duckdb.Conn).Prepare(query)
		if err != nil {
			return err
		}
		parameters = statement.NumInput()
		return statement.Close()
	})
	return parameters, err
}

// Fault is DuckDB's complaint about a query.
type Fault struct {
	Cause string
	// Line is the line of the query, or 0.
	Line int
	// UnknownTable is set if the query names a table that isn't there.
	UnknownTable string
}

var (
	excerpt      = regexp.MustCompile(`(?s)\s*\nLINE (\d+):.*`)
	unknownTable = regexp.MustCompile(`^Catalog Error: Table with name (.+) does not exist!`)
)

// AsFault tells a fault of the query from a failure of the machine, for which it gives nil.
func AsFault(err error) *Fault {
	var failure *duckdb.Error
	if errors.Is(err, errNotSelect) || errors.Is(err, ErrEmpty) {
		return &Fault{Cause: err.Error()}
	}
	if !errors.As(err, &failure) {
		return nil
	}
	switch failure.Type {
	case duckdb.ErrorTypeOutOfMemory, duckdb.ErrorTypeInterrupt, duckdb.ErrorTypeFatal, duckdb.ErrorTypeInternal:
		return nil
	}
	fault := &Fault{Cause: strings.Join(strings.Fields(excerpt.ReplaceAllString(failure.Msg, "")), " ")}
	if match := excerpt.FindStringSubmatch(failure.Msg); match != nil {
		fault.Line, _ = strconv.Atoi(match[1])
	}
	if match := unknownTable.FindStringSubmatch(failure.Msg); match != nil {
		fault.UnknownTable = match[1]
	}
	return fault
}
