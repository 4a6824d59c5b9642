package score

import (
	"context"
	_ "embed" // for the audit's SQL
	"errors"
	"fmt"
	"sync"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/duck"
)

//go:embed audit.sql
var auditSQL string

// On so few rows, more threads only wait for each other.
const auditTablesSQL = `
SET threads = 1;
CREATE TABLE keyed (record BIGINT, answer BIGINT, field VARCHAR, was_right BOOLEAN, is_right BOOLEAN);
CREATE TABLE wanted (record BIGINT, fate VARCHAR);
CREATE TABLE members (record BIGINT, cluster BIGINT);
CREATE TABLE changed (record BIGINT, fate VARCHAR, survivor BIGINT);
CREATE TABLE cells (record BIGINT, field VARCHAR, allowed BOOLEAN)`

// court is a DuckDB that runs audit.sql once.
type court struct{ ready func() (*duck.DB, error) }

// verdict is a row of audit.sql.
type verdict struct {
	outcome  schemas.Outcome
	required bool
	damage   schemas.Damage
	// fields names the damaged ones.
	fields []value.V
}

// openCourt returns at once, and starts DuckDB meanwhile.
func openCourt(ctx context.Context) court {
	c := court{sync.OnceValues(func() (*duck.DB, error) {
		db, err := duck.Open(ctx)
		if err != nil {
			return nil, err
		}
		if err := db.Exec(ctx, auditTablesSQL); err != nil {
			return nil, errors.Join(err, db.Close())
		}
		return db, nil
	})}
	go func() { _, _ = c.ready() }() // judge gets the error
	return c
}

func (c court) close() {
	if db, err := c.ready(); err == nil {
		_ = db.Close() // it holds nothing to keep
	}
}

// judge gives the verdict on each record of the tables that is required or worse, by its number.
func (c court) judge(ctx context.Context, tables map[string][]duck.Row) (map[int]verdict, error) {
	db, err := c.ready()
	if err != nil {
		return nil, err
	}
	for name, rows := range tables {
		if err := db.Append("main", name, len(rows), func(i int) duck.Row { return rows[i] }); err != nil {
			return nil, fmt.Errorf("fill %s: %w", name, err)
		}
	}
	result, err := db.Query(ctx, auditSQL)
	if err != nil {
		return nil, err
	}
	verdicts := make(map[int]verdict, len(result.Rows))
	for _, row := range result.Rows {
		record, _ := row[0].Int()
		verdicts[int(record)] = verdict{schemas.Outcome(row[1].String()), row[2].IsTrue(), schemas.Damage(row[3].String()), row[4].Items()}
	}
	return verdicts, nil
}
