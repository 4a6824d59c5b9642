package score

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
)

// Batch is rows by the name of their table.
type Batch map[string][]Row

// Row is cells by the name of their column. A missing cell, nil, a zero time and an absent value are NULL.
// A JSON column takes whatever can be marshalled.
type Row map[string]driver.Value

// Append stores a batch under this system's name. Readers see all of it or none. If the system has stored a
// batch with that id before, nothing is added.
func (w *Warehouse) Append(ctx context.Context, id string, batch Batch) error {
	tables := map[string][]duck.Row{}
	for name, rows := range batch {
		table, err := tableNamed(name)
		if err != nil {
			return err
		}
		if tables[name], err = inOrder(table, rows); err != nil {
			return err
		}
	}
	if err := w.add(ctx, id, tables); err != nil {
		return fmt.Errorf("store results in %s: %w", w.dir, err)
	}
	return nil
}

func tableNamed(name string) (warehouse.Table, error) {
	tables := warehouse.Tables()
	at := slices.IndexFunc(tables, func(t warehouse.Table) bool { return t.Name == name })
	if at < 0 {
		return warehouse.Table{}, fmt.Errorf("the warehouse has no table %q", name)
	}
	return tables[at], nil
}

func inOrder(table warehouse.Table, rows []Row) ([]duck.Row, error) {
	columns := table.Columns[1:]
	places := map[string]int{}
	for i, column := range columns {
		places[column.Name] = i
	}
	ordered := make([]duck.Row, len(rows))
	for i, row := range rows {
		ordered[i] = make(duck.Row, len(columns))
		for name, cell := range row {
			at, known := places[name]
			if !known {
				return nil, fmt.Errorf("the warehouse's table %s has no column %q to fill", table.Name, name)
			}
			ordered[i][at] = plainCell(cell, columns[at].Type)
		}
	}
	return ordered, nil
}

// plainCell gives a cell one of the types that the driver knows.
func plainCell(cell driver.Value, kind string) driver.Value {
	switch cell := cell.(type) {
	case nil:
		return nil
	case time.Time:
		if cell.IsZero() {
			return nil
		}
	case value.V:
		if kind == "JSON" {
			return document(cell)
		}
		if cell.IsNil() {
			return nil
		}
		return cell.String()
	}
	switch v := reflect.ValueOf(cell); {
	case kind == "JSON":
	case v.Kind() == reflect.String:
		return v.String()
	case v.CanInt():
		return v.Int()
	}
	return cell
}

// add is Append for rows whose cells are in the order of their table's SQL.
func (w *Warehouse) add(ctx context.Context, id string, tables map[string][]duck.Row) error {
	at, err := w.locate()
	if err != nil {
		return err
	}
	db, err := duck.Open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	queries := map[string]string{}
	for name, rows := range tables {
		if len(rows) == 0 {
			continue
		}
		columns, err := stage(ctx, db, name, rows)
		if err != nil {
			return fmt.Errorf("fill %s: %w", name, err)
		}
		queries[name] = "SELECT " + duck.Text(at.system) + " AS system, " + columns + " FROM " + duck.Name(name)
	}
	return at.store.Add(ctx, db, at.system, id, queries)
}

// stage puts rows into a table of db, and gives the list that selects them in their types. JSON goes in as text,
// which the driver would otherwise marshal and check twice over.
func stage(ctx context.Context, db *duck.DB, name string, rows []duck.Row) (selection string, err error) {
	table, err := tableNamed(name)
	if err != nil {
		return "", err
	}
	var declared, selected []string
	documents := map[int][]byte{}
	for i, column := range table.Columns[1:] {
		staged := column.Type
		if staged == "JSON" {
			staged, documents[i] = "VARCHAR", nil
		}
		declared = append(declared, duck.Name(column.Name)+" "+staged)
		selected = append(selected, fmt.Sprintf("CAST(%s AS %s) AS %[1]s", duck.Name(column.Name), column.Type))
	}
	if err := db.Exec(ctx, "CREATE TABLE "+duck.Name(name)+" ("+strings.Join(declared, ", ")+")"); err != nil {
		return "", err
	}
	var unfit error
	err = db.Append("main", name, len(rows), func(n int) duck.Row {
		row := rows[n]
		for i, buffer := range documents {
			if row[i] != nil && unfit == nil {
				documents[i], unfit = appendJSON(buffer[:0], row[i])
				row[i] = documents[i]
			}
		}
		return row
	})
	return strings.Join(selected, ", "), cmp.Or(unfit, err)
}

// appendJSON spells the cells that a run has by the thousand without reflection.
func appendJSON(out []byte, cell driver.Value) ([]byte, error) {
	switch cell := cell.(type) {
	case value.V:
		return cell.AppendJSON(out), nil
	case []value.V:
		return value.List(cell...).AppendJSON(out), nil
	case []schemas.Change:
		changes := make([]value.V, len(cell))
		for i, c := range cell {
			changes[i] = value.Object(changeMembers, []value.V{value.Text(c.Entity), c.Key, c.Before, c.After, c.MergedInto})
		}
		return value.List(changes...).AppendJSON(out), nil
	}
	return json.Marshal(cell)
}

var changeMembers = []string{"entity", "key", "before", "after", "merged_into"}
