package main

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score"
)

func sqlCommand(g *globals) *cobra.Command {
	var (
		at, format       string
		asJSON, verbatim bool
	)
	command := &cobra.Command{
		Use:   "sql QUERY",
		Short: "Query the results and the records with DuckDB",
		Long: "The warehouse has runs, items, actions, claims, scores, regressions, fidelity and more: `show tables` lists them.\n" +
			"Each entity is a typed table as of --at, under its own name and as entity.NAME.",
		Example: `  holdout sql "select agent, score, fixed, missed, worse from runs"` + "\n" +
			`  holdout sql --at 2016-04-15 --format csv "select state, count(*) from ticket group by all"`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if asJSON && c.Flags().Changed("format") && format != "json" {
				return &schemas.InputError{Cause: "--json and --format contradict each other", Advice: "give one of them"}
			}
			if asJSON {
				format = "json"
			}
			write := map[string]func(io.Writer, *score.Table) error{
				"table": printTable, "json": printRows,
				"csv": func(w io.Writer, table *score.Table) error { return printCSV(w, table, verbatim) },
			}[format]
			if write == nil {
				return &schemas.InputError{Cause: fmt.Sprintf("--format %q is not known", format), Advice: "choose from table, csv, json"}
			}
			moment, err := timeFlag("--at", at)
			if err != nil {
				return err
			}
			table, err := g.env().Pipelines().SQL(c.Context(), args[0], moment)
			if err != nil {
				return err
			}
			return write(g.stdout, table)
		},
	}
	flags := command.Flags()
	flags.StringVar(&at, "at", "", "the `time` as of which to show the entities (default the log's end)")
	flags.StringVar(&format, "format", "table", "the result's `format`: table, csv or json")
	flags.BoolVar(&verbatim, "verbatim", false, "in CSV, don't put ' before text that a spreadsheet would take for a formula")
	flags.BoolVar(&asJSON, "json", false, "the same as --format json")
	return command
}

// eachLine gives the header and then each row, as text.
func eachLine(table *score.Table, spell func(value.V) string, write func(cells []string)) {
	cells := make([]string, len(table.Columns))
	for i, name := range table.Columns {
		cells[i] = spell(value.Text(name))
	}
	write(cells)
	for _, row := range table.Rows {
		for i, cell := range row {
			cells[i] = spell(cell)
		}
		write(cells)
	}
}

func printTable(out io.Writer, table *score.Table) error {
	buffer := bufio.NewWriter(out)
	w := tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)
	eachLine(table, func(v value.V) string {
		if v.IsNil() {
			return "NULL"
		}
		return safe(v.String())
	}, func(cells []string) { fmt.Fprintln(w, strings.Join(cells, "\t")) })
	_ = w.Flush() // buffer keeps the error
	return buffer.Flush()
}

func printCSV(out io.Writer, table *score.Table, verbatim bool) error {
	file, isFile := out.(*os.File)
	onTerminal := isFile && term.IsTerminal(int(file.Fd()))
	w := csv.NewWriter(out)
	eachLine(table, func(v value.V) string {
		text := v.String()
		if !verbatim && looksLikeFormula(text) {
			text = "'" + text
		}
		if onTerminal {
			return safeLines(text)
		}
		return text
	}, func(cells []string) { _ = w.Write(cells) }) // w keeps the error
	w.Flush()
	return w.Error()
}

func looksLikeFormula(text string) bool {
	_, isNumber := value.Number(text)
	text = strings.TrimLeft(text, " \t\r\n")
	return len(text) > 1 && strings.ContainsAny(text[:1], "=+-@") && !isNumber
}

// printRows writes a JSON list of objects, one a line.
func printRows(out io.Writer, table *score.Table) error {
	w := bufio.NewWriter(out)
	fmt.Fprint(w, "[")
	for i, row := range table.Rows {
		if i > 0 {
			fmt.Fprint(w, ",\n")
		}
		fmt.Fprint(w, value.Object(table.Columns, row))
	}
	fmt.Fprintln(w, "]")
	return w.Flush()
}
