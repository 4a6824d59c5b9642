// Package records brings probe results from their log into the warehouse, each exactly once, and reads them back.
package records

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"holdout/internal/probe"
	"holdout/internal/probe/cause"
	"holdout/internal/probe/resultlog"
	"holdout/internal/probe/verdict"
	"holdout/internal/workspace"
	"holdout/score"
)

// Store is safe for concurrent use, also by several processes.
type Store struct {
	Log       resultlog.Log
	Warehouse *score.Warehouse
	// Lock is a file that those who load this log into this warehouse share.
	Lock  string
	Notef func(format string, args ...any)
}

// Load adds the results that the warehouse lacks. Killed at any point, it leaves nothing to mend: rows and position
// are one batch, and an id that is stored is passed over.
func (s *Store) Load(ctx context.Context) error {
	id, err := s.Log.ID(ctx)
	if err != nil || id == "" {
		return err
	}
	release, err := workspace.Hold(ctx, s.Lock)
	if err != nil {
		return err
	}
	defer release()
	for more := true; more; {
		if more, err = s.loadPage(ctx, id); err != nil {
			return fmt.Errorf("load probe results into the warehouse: %w", err)
		}
	}
	return nil
}

func (s *Store) loadPage(ctx context.Context, id string) (more bool, err error) {
	reader, err := s.Warehouse.Reader(ctx)
	if err != nil {
		return false, err
	}
	from, page, rows, err := s.fresh(ctx, reader, id)
	if closing := reader.Close(); err != nil || closing != nil || page.Next == from {
		return false, cmp.Or(err, closing)
	}
	if page.Damaged > 0 {
		s.Notef("Warning: %d entries in the log of probe results can't be read, and count as missing", page.Damaged)
	}
	batch := score.Batch{"probe_results": rows, "probe_loads": {{"log_id": id, "next_offset": page.Next}}}
	return page.Full, s.Warehouse.Append(ctx, fmt.Sprintf("probes/%s/%d-%d", id, from, page.Next), batch)
}

// fresh reads the next page, and gives rows for the first copy of each result that isn't stored.
func (s *Store) fresh(ctx context.Context, reader *score.Reader, id string) (from int64, page resultlog.Page, rows []score.Row, err error) {
	position, err := reader.Select(ctx, "SELECT max(next_offset) FROM probe_loads WHERE log_id = $id", sql.Named("id", id))
	if err != nil {
		return 0, page, nil, err
	}
	from, _ = position.Rows[0][0].Int()
	if page, err = s.Log.Read(ctx, from); err != nil || len(page.Results) == 0 {
		return from, page, nil, err
	}
	rounds, stored := map[string]bool{}, map[string]bool{}
	for _, result := range page.Results {
		rounds[result.Round] = true
	}
	names := slices.Sorted(maps.Keys(rounds))
	known, err := reader.Select(ctx, "SELECT result_id FROM probe_results WHERE round_id >= $first AND round_id IN (SELECT unnest(string_split($all, ' ')))",
		sql.Named("first", names[0]), sql.Named("all", strings.Join(names, " ")))
	if err != nil {
		return from, page, nil, err
	}
	for _, row := range known.Rows {
		stored[row[0].String()] = true
	}
	for i := range page.Results {
		if result := &page.Results[i]; !stored[result.ID] {
			stored[result.ID], rows = true, append(rows, resultRow(result))
		}
	}
	return from, page, rows, nil
}

// AddPlan stores what a round asks for. Doing it again changes nothing.
func (s *Store) AddPlan(ctx context.Context, round *probe.Round) error {
	return s.Warehouse.Append(ctx, "probe-plan/"+round.ID, score.Batch{"probe_plans": planRows(round)})
}

// AddOpinions stores a judge's opinions of a round, unless it has some.
func (s *Store) AddOpinions(ctx context.Context, round string, opinions []probe.Opinion) error {
	if len(opinions) == 0 {
		return nil
	}
	return s.Warehouse.Append(ctx, "probe-opinions/"+round, score.Batch{"probe_opinions": opinionRows(opinions)})
}

// Record loads what is new and gives a round's record, with causes that draw on so much time before it.
func (s *Store) Record(ctx context.Context, round *probe.Round, history time.Duration) (*verdict.Record, error) {
	if err := s.Load(ctx); err != nil {
		return nil, err
	}
	reader, err := s.Warehouse.Reader(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	id := sql.Named("round", round.ID)
	rows, err := reader.Select(ctx, "FROM probe_results WHERE round_id = $round ORDER BY probe, side, origin, repeat", id)
	if err != nil {
		return nil, err
	}
	record := &verdict.Record{Round: round, Results: results(rows), Causes: map[string][]cause.Finding{}}
	if slices.ContainsFunc(round.Entries, func(e probe.Entry) bool { return e.Opinion != "" }) {
		if rows, err = reader.Select(ctx, "FROM probe_opinions WHERE round_id = $round ORDER BY probe, origin, result_id", id); err != nil {
			return nil, err
		}
		record.Opinions = opinions(rows)
	}
	for _, entry := range round.Entries {
		failed := func(r probe.Result) bool {
			return r.Probe == entry.Name && r.Outcome != probe.Right && r.Outcome != probe.NodeFault
		}
		if entry.Side != probe.Live || !slices.ContainsFunc(record.Results, failed) {
			continue
		}
		earlier, err := History(ctx, reader, entry.Name, round.Started.Add(-history), round.Started, round.ID)
		if err != nil {
			return nil, err
		}
		record.Causes[entry.Name] = cause.Explain(entry.Name, append(earlier, record.Results...))
	}
	return record, nil
}

const historySQL = `
WITH own AS (
    FROM probe_results WHERE side = 'live' AND probe = $probe AND started_at >= $since AND started_at < $until AND round_id <> $except
    ORDER BY started_at DESC, result_id LIMIT $most
), alongside AS (
    FROM probe_results WHERE side = 'live' AND started_at >= $since AND round_id IN (SELECT round_id FROM own) AND probe IN (SELECT unnest(depends_on) FROM own)
)
SELECT result_id, round_id, started_at, probe, probe_version, origin, region, network, network_kind, repeat, outcome, depends_on
FROM (FROM own UNION ALL FROM alongside)`

// History gives what attribution needs of a live probe and its dependencies in a span of time, but for one round.
func History(ctx context.Context, reader *score.Reader, name string, since, until time.Time, except string) ([]probe.Result, error) {
	rows, err := reader.Select(ctx, historySQL,
		sql.Named("probe", name), sql.Named("since", since), sql.Named("until", until), sql.Named("except", except), sql.Named("most", cause.MaxSamples))
	if err != nil {
		return nil, err
	}
	return results(rows), nil
}
