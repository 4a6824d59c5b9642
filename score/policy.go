package score

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdout/schemas"
	"holdout/score/internal/duck"
	"holdout/score/internal/keycache"
)

// These would give another key on another day. The second list needs no parentheses in SQL.
var (
	unrepeatableFunctions = []string{
		"now", "today", "current_date", "get_current_timestamp", "get_current_time", "transaction_timestamp",
		"current_localtime", "current_localtimestamp", "ago", "random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid",
	}
	unrepeatableWords = []string{"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
)

// policy is SQL in one of a duty's settings.
type policy struct {
	duty         *schemas.Duty
	setting, sql string
}

// run gives the rows of the SQL, from the cache if they are there.
func (p policy) run(ctx context.Context, system *System) (_ *keyRows, err error) {
	slot := keycache.For(system.CacheDir, system.Identity, p.duty.AsOf.UTC().Format(time.RFC3339Nano), p.sql)
	result := slot.Get()
	if result == nil {
		if result, err = p.ask(ctx, system, slot); err != nil {
			return nil, err
		}
	}
	problem := func(_ int, column, cause, advice string) error { return p.problem(column, cause, advice) }
	return &keyRows{columns: result.Columns, rows: result.Rows, problem: problem}, nil
}

// ask runs the SQL, which can reach nothing but the entities, and keeps its rows if they can't change.
func (p policy) ask(ctx context.Context, system *System, slot *keycache.Slot) (*duck.Result, error) {
	model, query := system.Model, p.sql
	db, err := duck.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if err := errors.Join(db.Exec(ctx, entitySchemaSQL), db.LockDown(ctx)); err != nil {
		return nil, err
	}
	uses, err := db.Inspect(ctx, query)
	if err != nil {
		return nil, p.failure(err, model)
	}
	if err := p.checkRepeatable(uses); err != nil {
		return nil, err
	}
	if err := loadEntities(ctx, db, query, uses, model, system.State); err != nil {
		return nil, err
	}
	result, err := db.Query(ctx, query, duck.Instant("as_of", p.duty.AsOf))
	if err != nil {
		return nil, p.failure(err, model)
	}
	if slot == nil {
		return result, nil
	}
	steady, err := db.Steady(ctx, uses)
	if steady {
		slot.Put(result)
	}
	return result, err
}

func (p policy) checkRepeatable(uses *duck.Uses) error {
	var faults problems
	for _, name := range uses.Parameters {
		if name != "as_of" {
			faults.add(p.problem("$"+name, fmt.Sprintf("the policy has the parameter $%s", name), "the only one is $as_of"))
		}
	}
	refuse := func(used, unrepeatable []string) {
		for _, name := range unrepeatable {
			if slices.Contains(used, name) {
				faults.add(p.problem(name, "the policy uses "+name+", which would give each run another key", "for the time, use $as_of"))
			}
		}
	}
	refuse(uses.Functions, unrepeatableFunctions)
	refuse(uses.Columns, unrepeatableWords)
	return faults.err()
}

func (p policy) failure(err error, model *schemas.Model) error {
	fault := duck.AsFault(err)
	if fault == nil {
		return fmt.Errorf("run the policy of %s: %w", p.duty.File, err)
	}
	cause, advice := explain(fault, entityNames(model))
	return p.onLine(fault.Line, "the policy failed: "+cause, advice)
}

// problem places a fault on the first line that holds a word.
func (p policy) problem(word, cause, advice string) error {
	line := slices.IndexFunc(strings.Split(p.sql, "\n"), func(line string) bool { return mentions(line, word) })
	return p.onLine(line+1, cause, advice)
}

func (p policy) onLine(line int, cause, advice string) error {
	problem := p.duty.Problem(p.setting, cause, advice)
	if inBlock := problem.Column == 0; inBlock && line > 1 {
		problem.Line += line - 1
	}
	return problem
}
