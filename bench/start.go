//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An opening is an agent's first call, and the same question in SQL.
type opening struct{ path, clauses string }

// benchStart times both sides from the start of the process to the first answer.
func benchStart(ctx context.Context, l *lab) ([]row, error) {
	b, err := l.billing(ctx)
	if err != nil {
		return nil, err
	}
	middle := ticketNumber(b.records / 2)
	get := opening{"/ticket/" + middle, "WHERE number = " + quoted(middle)}
	list := opening{
		"/ticket?state=Resolved&category=Billing&sort=-updated_at&limit=100",
		"WHERE state = 'Resolved' AND category = 'Billing' ORDER BY updated_at DESC, number LIMIT 100",
	}
	work := fmt.Sprintf("Start of a run on %s records as of a past moment", count(b.records))
	var rows []row
	for _, c := range []struct {
		work, reach string
		first       opening
		cold        bool
	}{
		{work + ", first time", "", get, true},
		{work + ", second time", "no slower", get, false},
		{"The second time, until a filtered, sorted page", "", list, false},
	} {
		ours, theirs := make([]time.Duration, l.rounds), make([]time.Duration, l.rounds)
		for round := range l.rounds {
			if ours[round], theirs[round], err = b.start(ctx, c.first, c.cold); err != nil {
				return nil, err
			}
		}
		us, them := median(ours), median(theirs)
		rows = append(rows, row{
			Work: c.work, Ours: elapsed(us), Peer: "DuckDB loading that state from Parquet", Theirs: elapsed(them),
			Ratio: versus(us, them), Reach: c.reach, Holds: c.reach != "" && us <= them,
		})
	}
	rows[1].Checked = fmt.Sprintf("the first answers have the same tickets in the same states, and the key requires the %s tickets that DuckDB selects", count(b.required))
	return rows, nil
}

func (b *billing) start(ctx context.Context, first opening, cold bool) (ours, theirs time.Duration, err error) {
	caches, _ := filepath.Glob(filepath.Join(b.workspace, "tables", "*", "keys"))
	for i := 0; cold && i < len(caches); i++ {
		if err := os.RemoveAll(caches[i]); err != nil {
			return 0, 0, err
		}
	}
	us, err := listen(b.run(ctx, "get", first.path))
	if err != nil {
		return 0, 0, err
	}
	trials, err := us.trials(1)
	if err != nil {
		return 0, 0, err
	}
	them, err := listen(duckdb(ctx, fmt.Sprintf("CREATE TABLE ticket AS FROM %s;\nSELECT number || ':' || state FROM ticket %s;", quoted(b.state), first.clauses)))
	if err != nil {
		return 0, 0, err
	}
	answer, ours := us.first("agent: ")
	got, err := ticketsIn(answer)
	if want := strings.Join(them.lines, " "); err == nil && (got != want || want == "" || trials[0].Required != b.required) {
		err = fmt.Errorf("the agent saw %q and %d are required; DuckDB has %q and %d", got, trials[0].Required, want, b.required)
	}
	_, theirs = them.first("")
	return ours, theirs, err
}

// ticketsIn gives the number and state of an answer's ticket, or of each of its page.
func ticketsIn(answer string) (string, error) {
	type ticket struct {
		Number, State string
		Records       []ticket
	}
	var one ticket
	err := json.Unmarshal([]byte(answer), &one)
	if one.Records == nil {
		one.Records = []ticket{one}
	}
	var found []string
	for _, t := range one.Records {
		found = append(found, t.Number+":"+t.State)
	}
	return strings.Join(found, " "), err
}
