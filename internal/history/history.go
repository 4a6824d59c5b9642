// Package history reads trials, nights and baselines from the warehouse, and stores the last two.
package history

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"holdout/internal/cells"
	"holdout/score"
)

// Reader is one state of a system's results. It serves one goroutine, and must be closed.
type Reader struct{ *score.Reader }

// Open gives the present state.
func Open(ctx context.Context, w *score.Warehouse) (*Reader, error) {
	reader, err := w.Reader(ctx)
	if err != nil {
		return nil, err
	}
	return &Reader{reader}, nil
}

// ListRuns says how to find runs' ids.
const ListRuns = "`holdout sql \"select run_id, duty, agent from runs\"` lists them"

// among gives the condition that a column is one of some texts. The range lets DuckDB skip most of a year's rows.
func among(column string, texts []string) string {
	if len(texts) == 0 {
		return "false"
	}
	texts = slices.Compact(slices.Sorted(slices.Values(texts)))
	for i, text := range texts {
		texts[i] = cells.Quote(text)
	}
	return fmt.Sprintf("(%[1]s BETWEEN %s AND %s AND %[1]s IN (%[4]s))", column, texts[0], texts[len(texts)-1], strings.Join(texts, ", "))
}
