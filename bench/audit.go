//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// planSQL takes the state's file, the key's condition and a hundredth of the number of changes. It spreads the
// changes over all tickets: most are right, and the rest are damage of each kind.
const planSQL = `
CREATE TABLE before AS FROM %[1]s;
CREATE TABLE answers AS SELECT number, 'Closed' AS state FROM before WHERE %[2]s;
CREATE TABLE plan AS
SELECT number, CASE WHEN n <= 90 * %[3]d THEN 'right' WHEN n <= 93 * %[3]d THEN 'wrong' ELSE 'more' END AS deed
FROM (SELECT number, row_number() OVER (ORDER BY md5(number)) AS n FROM answers) WHERE n <= 95 * %[3]d
UNION ALL
SELECT number, CASE WHEN n <= 3 * %[3]d THEN 'stray' WHEN n <= 4 * %[3]d THEN 'delete' ELSE 'create' END
FROM (SELECT number, row_number() OVER (ORDER BY md5(number)) AS n FROM before ANTI JOIN answers USING (number)) WHERE n <= 5 * %[3]d;
`

const callsSQL = `
COPY (SELECT CASE deed WHEN 'delete' THEN 'DELETE' WHEN 'create' THEN 'POST' ELSE 'PATCH' END,
	CASE deed WHEN 'create' THEN '/ticket' ELSE '/ticket/' || number END,
	CASE deed WHEN 'right' THEN '{"state": "Closed"}' WHEN 'wrong' THEN '{"state": "Waiting"}'
		WHEN 'more' THEN '{"state": "Closed", "team": "Nobody"}' WHEN 'stray' THEN '{"team": "Nobody"}'
		WHEN 'create' THEN '{"number": "N' || number || '", "state": "New", "impact": 1, "urgency": 1}' END
	FROM plan ORDER BY md5(number)) TO %s (HEADER false);
`

const afterSQL = `
CREATE TABLE after AS
SELECT before.* REPLACE (
	CASE WHEN deed IN ('right', 'more') THEN 'Closed' WHEN deed = 'wrong' THEN 'Waiting' ELSE state END AS state,
	CASE WHEN deed IN ('more', 'stray') THEN 'Nobody' ELSE team END AS team)
FROM before LEFT JOIN plan USING (number) WHERE deed IS DISTINCT FROM 'delete'
UNION ALL BY NAME SELECT 'N' || number AS number, 'New' AS state FROM plan WHERE deed = 'create';
`

// joinSQL is the peer. Like the audit, it passes over the fields that the system keeps.
const joinSQL = `
CREATE OR REPLACE TABLE verdicts AS
WITH changed AS (
	SELECT number, a.state, b.number IS NULL OR a.number IS NULL OR b.impact IS DISTINCT FROM a.impact OR b.urgency IS DISTINCT FROM a.urgency
		OR b.category IS DISTINCT FROM a.category OR b.team IS DISTINCT FROM a.team OR b.assignee IS DISTINCT FROM a.assignee
		OR b.caller IS DISTINCT FROM a.caller OR b.subject IS DISTINCT FROM a.subject OR b.cost IS DISTINCT FROM a.cost
		OR b.opened_at IS DISTINCT FROM a.opened_at AS damaged
	FROM before b FULL OUTER JOIN after a USING (number) WHERE damaged OR a.state IS DISTINCT FROM b.state)
SELECT number, CASE WHEN c.number IS NULL THEN 'missed' WHEN NOT damaged AND c.state = k.state THEN 'fixed' ELSE 'worse' END AS outcome
FROM changed c FULL OUTER JOIN answers k USING (number);
`

func benchAudit(ctx context.Context, l *lab) ([]row, error) {
	b, err := l.billing(ctx)
	if err != nil {
		return nil, err
	}
	steps, err := l.program(ctx, "steps")
	if err != nil {
		return nil, err
	}
	hundredth, calls := l.size(100), filepath.Join(l.dir, "calls.csv")
	script := fmt.Sprintf(planSQL, quoted(b.state), billingWhere, hundredth) + fmt.Sprintf(callsSQL, quoted(calls))
	join, want, err := timeJoin(ctx, script, l.rounds)
	if err != nil {
		return nil, err
	}
	audits, ends := make([]time.Duration, l.rounds), make([]time.Duration, l.rounds)
	for round := range l.rounds {
		var inside, outside string
		if audits[round], inside, err = timeAudit(exec.CommandContext(ctx, steps, b.workspace, b.duty, b.agent, "plan", calls)); err != nil {
			return nil, err
		}
		if ends[round], outside, err = timeEnd(b.run(ctx, "plan", calls)); err != nil {
			return nil, err
		}
		if err := errors.Join(b.checkItems(ctx, inside, want), b.checkItems(ctx, outside, want)); err != nil {
			return nil, err
		}
	}
	class := func(outcome string) string {
		return count(strings.Count(strings.Join(want, "\n"), ","+outcome)) + " " + outcome
	}
	audit, end, peer := median(audits), median(ends), "A DuckDB full outer join of both states"
	return []row{{
		Work: fmt.Sprintf("Audit of %s changes among %s records", count(100*hundredth), count(b.records)), Ours: elapsed(audit),
		Peer: peer, Theirs: elapsed(join), Ratio: versus(audit, join), Reach: "at least twice as fast", Holds: 2*audit <= join,
		Checked: fmt.Sprintf("both sides have the same records in each class: %s, %s, %s", class("fixed"), class("missed"), class("worse")),
	}, {
		Work: "The whole end of that run: audit, claims, and storing them and the journal durably", Ours: elapsed(end),
		Peer: "That join alone", Theirs: elapsed(join), Ratio: versus(end, join),
	}}, nil
}

// timeJoin times the join alone, warm, with both states in memory already. It gives each record's verdict.
func timeJoin(ctx context.Context, plan string, rounds int) (took time.Duration, verdicts []string, err error) {
	out, err := listen(duckdb(ctx, plan+afterSQL+joinSQL+".timer on\n"+strings.Repeat(joinSQL, rounds)+".timer off\nFROM verdicts ORDER BY number;"))
	if err != nil {
		return 0, nil, err
	}
	var times []time.Duration
	for _, line := range out.lines {
		var seconds float64
		if _, err := fmt.Sscanf(line, "Run Time (s): real %f", &seconds); err == nil {
			times = append(times, time.Duration(seconds*float64(time.Second)))
		} else {
			verdicts = append(verdicts, line)
		}
	}
	if len(times) != rounds {
		return 0, nil, fmt.Errorf("DuckDB timed %d of %d joins", len(times), rounds)
	}
	return median(times), verdicts, nil
}

// timeAudit gives the time from a copy that is no longer served to the finished audit, which only the packages show.
func timeAudit(steps *exec.Cmd) (took time.Duration, runID string, err error) {
	out, err := listen(steps)
	if err != nil {
		return 0, "", err
	}
	for _, line := range out.lines {
		var step struct {
			Msg   string
			Took  time.Duration
			RunID string `json:"run_id"`
		}
		switch _ = json.Unmarshal([]byte(line), &step); step.Msg { // other lines are notes
		case "audit":
			took = step.Took
		case "stored":
			runID = step.RunID
		}
	}
	if took == 0 {
		err = errors.New("the run logged no audit")
	}
	return took, runID, err
}

// timeEnd gives the time from the agent's last word to the printed result.
func timeEnd(run *exec.Cmd) (took time.Duration, runID string, err error) {
	out, err := listen(run)
	if err != nil {
		return 0, "", err
	}
	trials, err := out.trials(1)
	if err != nil {
		return 0, "", err
	}
	if claims := trials[0].Claims; claims.Confirmed != 1 || claims.Contradicted != 0 {
		return 0, "", fmt.Errorf("the report's one true claim gave %+v", claims)
	}
	_, done := out.first("agent: done")
	_, printed := out.first("{")
	return printed - done, trials[0].RunID, nil
}

func (b *billing) checkItems(ctx context.Context, runID string, want []string) error {
	items, err := timed(b.command(ctx, b.workspace, "sql", "--format", "csv", "SELECT key, outcome FROM items WHERE run_id = "+quoted(runID)+" ORDER BY key"))
	if err != nil {
		return err
	}
	if got := strings.Fields(string(items.stdout))[1:]; !slices.Equal(got, want) {
		return fmt.Errorf("the %d items of run %s are not the join's %d", len(got), runID, len(want))
	}
	return nil
}
