package pipelines

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas/warehouse"
	"holdout/score"
)

// SQL runs a query over the warehouse, and over the entities as of a time, by default the log's end.
func (e Env) SQL(ctx context.Context, query string, at time.Time) (*score.Table, error) {
	w, err := workspace.Open(e.Dir)
	if err != nil {
		return nil, err
	}
	e.noteShadowed(w, query)
	return site.WarehouseOf(w).Query(ctx, query, func() (*score.Entities, error) {
		if _, err := os.Stat(w.Path(site.ModelFile)); errors.Is(err, fs.ErrNotExist) {
			e.site().Notef("There are no entity tables in %s until `holdout infer` has run.", e.Dir)
			return nil, nil
		}
		b, err := e.site().LoadBuilt(ctx)
		if err != nil {
			return nil, err
		}
		at = e.site().Moment(b, at)
		return &score.Entities{Model: b.Model, State: b.Copies(at)(), AsOf: at}, nil
	})
}

// bareTable finds the names that a query may use as tables without a schema. A column can pass for one.
var bareTable = regexp.MustCompile(`(?i)(?:\b(?:from|join|describe|summarize)\b|,)\s*(?:from\s+)?"?(\w+)`)

// noteShadowed warns of a name that is both the warehouse's and an entity's, since the warehouse's rows could pass for the entity's.
func (e Env) noteShadowed(w *workspace.Workspace, query string) {
	var names []string
	for _, match := range bareTable.FindAllStringSubmatch(strings.ToLower(query), -1) {
		if inWarehouse(match[1]) {
			names = append(names, match[1])
		}
	}
	if len(names) == 0 {
		return
	}
	b, err := site.ReadModel(w.Path(site.ModelFile))
	if err != nil { // the warehouse needs no model
		return
	}
	for _, entity := range b.Model.Entities {
		if name := strings.ToLower(entity.Name); slices.Contains(names, name) {
			e.site().Notef("warning: %s here is the warehouse's, not the entity. Write entity.%[1]s for the entity, or main.%[1]s for the warehouse's.", name)
		}
	}
}

func inWarehouse(name string) bool {
	return slices.ContainsFunc(warehouse.Tables(), func(t warehouse.Table) bool { return t.Name == name }) ||
		slices.ContainsFunc(warehouse.Views(), func(v warehouse.View) bool { return v.Name == name })
}
