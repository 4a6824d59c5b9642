package calls

import (
	"holdout/internal/table"
	"holdout/schemas"
)

// Rebase replaces the state by that of the tables at a place. What has been sighted stays.
func (l *Live) Rebase(tables []*table.Table, through schemas.Order) {
	program := l.sighted.program
	l.state, l.last = program.NewCopy(program.Base(tables, through), seed+1), through
}
