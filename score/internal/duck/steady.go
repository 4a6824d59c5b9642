package duck

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// fickleSQL lists what can give another answer on the same tables, and the macros, which may be made of such things.
const fickleSQL = `
SELECT lower(function_name), macro_definition FROM duckdb_functions()
WHERE macro_definition IS NOT NULL OR stability <> 'CONSISTENT'
   OR function_type = 'table' AND function_name NOT IN ('range', 'generate_series', 'unnest', 'json_each', 'json_tree')
UNION ALL
SELECT lower(view_name), NULL FROM duckdb_views() WHERE internal`

var (
	word = regexp.MustCompile(`\w+`)
	// clockWord matches what reads the clock, the machine or chance though DuckDB calls it consistent, or no function at all.
	clockWord = regexp.MustCompile(`^(age$|current_|localtime|reservoir_)`)
)

// Steady reports whether a query's answer follows from its tables and parameters alone: not from the clock, from
// chance, or from DuckDB's own state. In doubt it says no.
func (db *DB) Steady(ctx context.Context, uses *Uses) (bool, error) {
	listed, err := db.Query(ctx, fickleSQL)
	if err != nil || uses.sampled {
		return false, err
	}
	fickle, macros := map[string]bool{}, map[string]string{}
	for _, row := range listed.Rows {
		if name := row[0].String(); row[1].IsNil() {
			fickle[name] = true
		} else {
			macros[name] += " " + strings.ToLower(row[1].String())
		}
	}
	for names := slices.Concat(uses.Functions, uses.Tables); len(names) > 0; names = names[1:] {
		name := names[0]
		if fickle[name] || clockWord.MatchString(name) {
			return false, nil
		}
		names = append(names, word.FindAllString(macros[name], -1)...)
		delete(macros, name)
	}
	return true, nil
}
