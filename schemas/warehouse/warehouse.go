// Package warehouse defines the warehouse's tables and views, in the SQL files of this folder.
//
// NAME.sql has CREATE TABLE statements, one column a line. Stored files are read by column name, so a column
// can be added but never renamed or given another type. A line ends with "-- shareable" if the column never
// holds what a record, a prompt or an answer says, and with "-- key" if it holds a record's key.
// NAME.views.sql has CREATE VIEW statements, each starting a line. They are run in the order of the files' names.
package warehouse

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed *.sql
var files embed.FS

const viewsSuffix = ".views.sql"

// Table is a stored table. Its first column is "system", which its SQL leaves out.
type Table struct {
	Name    string
	Columns []Column
}

// Column is a column of a Table. Unless it is Shareable, it is taken to hold the contents of records.
type Column struct {
	Name, Type     string
	Shareable, Key bool
}

// Tables gives the tables, by name. Callers must not change them.
func Tables() []Table { return definitions().tables }

// View is a view on tables, and on the views before it.
type View struct{ Name, Statement string }

// Views gives the views, in the order in which they can be made. Callers must not change them.
func Views() []View { return definitions().views }

type catalog struct {
	tables []Table
	views  []View
}

// The files are part of the program, so a fault in them is a bug, which this package's test finds.
var definitions = sync.OnceValue(func() (all catalog) {
	entries, _ := files.ReadDir(".")
	for _, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		if strings.HasSuffix(entry.Name(), viewsSuffix) {
			all.views = append(all.views, splitViews(string(text))...)
			continue
		}
		tables, err := parse(string(text))
		if err != nil {
			panic(fmt.Sprintf("%s: %v", entry.Name(), err))
		}
		all.tables = append(all.tables, tables...)
	}
	slices.SortFunc(all.tables, func(a, b Table) int { return strings.Compare(a.Name, b.Name) })
	return all
})

var (
	tableLine  = regexp.MustCompile(`^CREATE TABLE ([a-z0-9_]+) \($`)
	columnLine = regexp.MustCompile(`^"?([a-z0-9_]+)"?\s+([A-Z]+(?:\[\])?),?$`)
)

func splitViews(text string) (views []View) {
	const start = "CREATE VIEW "
	for _, rest := range strings.Split("\n"+text, "\n"+start)[1:] {
		views = append(views, View{Name: strings.Trim(strings.Fields(rest)[0], `"`), Statement: start + rest + "\n;\n"})
	}
	return views
}

func parse(text string) ([]Table, error) {
	var tables []Table
	for i, line := range strings.Split(text, "\n") {
		code, comment, _ := strings.Cut(line, "--")
		code, comment = strings.TrimSpace(code), strings.TrimSpace(comment)
		table, column := tableLine.FindStringSubmatch(code), columnLine.FindStringSubmatch(code)
		switch {
		case code == "" || code == ");":
		case table != nil:
			tables = append(tables, Table{Name: table[1], Columns: []Column{{Name: "system", Type: "VARCHAR", Shareable: true}}})
		case column != nil && len(tables) > 0 && column[1] != "system":
			last := &tables[len(tables)-1]
			last.Columns = append(last.Columns, Column{Name: column[1], Type: column[2], Shareable: comment == "shareable", Key: comment == "key"})
		default:
			return nil, fmt.Errorf("line %d is neither the start of a table nor a column of its own: %s", i+1, code)
		}
	}
	return tables, nil
}
