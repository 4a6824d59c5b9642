//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ticket is a constructed ticket as any side gives it. No assignee is "".
type ticket struct {
	Number    string  `json:"number"`
	UpdatedAt string  `json:"updated_at"`
	UpdatedBy string  `json:"updated_by"`
	State     string  `json:"state"`
	Impact    int     `json:"impact"`
	Urgency   int     `json:"urgency"`
	Priority  int     `json:"priority"`
	Category  string  `json:"category"`
	Team      string  `json:"team"`
	Assignee  string  `json:"assignee"`
	Caller    string  `json:"caller"`
	Subject   string  `json:"subject"`
	Cost      float64 `json:"cost"`
	OpenedAt  string  `json:"opened_at"`
	Active    bool    `json:"active"`
}

// ticketPage is an answer of the standard API's list.
type ticketPage struct {
	Records []ticket `json:"records"`
	Total   int      `json:"total"`
}

func (p ticketPage) differs(want ticketPage, what string) error {
	if p.Total != want.Total || len(p.Records) != len(want.Records) {
		return fmt.Errorf("%s: %d records of %d, not %d of %d", what, len(p.Records), p.Total, len(want.Records), want.Total)
	}
	for i := range want.Records {
		if p.Records[i] != want.Records[i] {
			return fmt.Errorf("%s: record %d is %+v, not %+v", what, i, p.Records[i], want.Records[i])
		}
	}
	return nil
}

// everyTicket reads a copy page by page.
func (s *server) everyTicket(ctx context.Context) (all ticketPage, err error) {
	for more := true; more; {
		page, err := requestJSON[ticketPage](ctx, http.MethodGet, fmt.Sprint(s.URL, "/ticket?limit=1000&offset=", len(all.Records)), "", http.StatusOK)
		if err != nil {
			return all, err
		}
		all, more = ticketPage{append(all.Records, page.Records...), page.Total}, len(page.Records) > 0
	}
	return all, nil
}

// sqliteFile gives the tickets as of ticketsMoment in the smallest SQLite file that finds them by key. No part of
// Holdout has a hand in it.
func (l *lab) sqliteFile(ctx context.Context, records int) (string, error) {
	history, err := l.tickets(records)
	if err != nil {
		return "", err
	}
	return l.once(fmt.Sprintf("tickets-%d.sqlite", records), func(path string) error {
		state := filepath.Join(l.dir, "state.csv")
		defer os.Remove(state)
		_, err := timed(duckdb(ctx, fmt.Sprintf(`COPY (SELECT * REPLACE (strftime(updated_at, '%%Y-%%m-%%dT%%H:%%M:%%SZ') AS updated_at,
			strftime(opened_at, '%%Y-%%m-%%dT%%H:%%M:%%SZ') AS opened_at, active::INTEGER AS active) FROM (%s) ORDER BY number) TO %s (HEADER false);`,
			ticketsAsOf(history, ticketsMoment), quoted(state))))
		if err != nil {
			return err
		}
		_, err = timed(exec.CommandContext(ctx, "sqlite3", "-bail", path, `CREATE TABLE ticket (number TEXT PRIMARY KEY, updated_at TEXT, updated_by TEXT,
			state TEXT, impact INTEGER, urgency INTEGER, priority INTEGER, category TEXT, team TEXT, assignee TEXT, caller TEXT, subject TEXT,
			cost REAL, opened_at TEXT, active INTEGER) WITHOUT ROWID`, fmt.Sprintf(".import --csv %q ticket", state), "VACUUM"))
		return err
	})
}

// sqliteTickets reads all of a SQLite file's tickets, by key.
func sqliteTickets(ctx context.Context, path string) ([]ticket, error) {
	var members []string
	for name := range strings.SplitSeq(strings.TrimSuffix(ticketColumns, ",active"), ",") {
		members = append(members, quoted(name), name)
	}
	took, err := timed(exec.CommandContext(ctx, "sqlite3", "-bail", "-readonly", path,
		"SELECT json_object("+strings.Join(members, ", ")+", 'active', json(iif(active, 'true', 'false'))) FROM ticket ORDER BY number"))
	var tickets []ticket
	for line := range bytes.Lines(took.stdout) {
		tickets = append(tickets, ticket{})
		err = errors.Join(err, json.Unmarshal(line, &tickets[len(tickets)-1]))
	}
	return tickets, err
}

// desk is a workspace of constructed tickets, and the same tickets by another way.
type desk struct {
	workspace, sqlite string
	tickets           []ticket
}

func (l *lab) desk(ctx context.Context, records int) (d desk, err error) {
	if d.workspace, err = l.workspace(ctx, records); err != nil {
		return d, err
	}
	if d.sqlite, err = l.sqliteFile(ctx, records); err != nil {
		return d, err
	}
	d.tickets, err = sqliteTickets(ctx, d.sqlite)
	return d, err
}

// edit changes a ticket as a person would, and then as the help desk does. It gives the person's part as JSON.
func (t *ticket) edit(random *rand.Rand) string {
	t.State, t.Impact, t.Cost = pick(random, ticketStates), 1+random.IntN(3), float64(random.IntN(10_000))/100
	t.stamp()
	return fmt.Sprintf(`{"state":%q,"impact":%d,"cost":%.2f}`, t.State, t.Impact, t.Cost)
}

func (t *ticket) stamp() {
	t.Priority, t.Active, t.UpdatedAt, t.UpdatedBy = t.Impact+t.Urgency-1, t.State != "Closed", ticketsMoment.Format(time.RFC3339), "agent"
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

var (
	ticketFilters = map[string]func(*ticket) string{
		"state": func(t *ticket) string { return t.State }, "category": func(t *ticket) string { return t.Category },
		"team": func(t *ticket) string { return t.Team }, "priority": func(t *ticket) string { return fmt.Sprint(t.Priority) },
		"active": func(t *ticket) string { return fmt.Sprint(t.Active) },
	}
	ticketOrders = map[string]func(a, b *ticket) int{
		"updated_at": func(a, b *ticket) int { return cmp.Compare(a.UpdatedAt, b.UpdatedAt) },
		"opened_at":  func(a, b *ticket) int { return cmp.Compare(a.OpenedAt, b.OpenedAt) },
		"priority":   func(a, b *ticket) int { return cmp.Compare(a.Priority, b.Priority) },
		"cost":       func(a, b *ticket) int { return cmp.Compare(a.Cost, b.Cost) },
		"subject":    func(a, b *ticket) int { return cmp.Compare(a.Subject, b.Subject) },
		"caller":     func(a, b *ticket) int { return cmp.Compare(a.Caller, b.Caller) },
	}
)

// answer is the plainest way to a page.
func (q pageQuery) answer(tickets []ticket) ticketPage {
	var rows []*ticket
	for i := range tickets {
		if !slices.ContainsFunc(q.filters, func(f filter) bool { return ticketFilters[f.field](&tickets[i]) != f.value }) {
			rows = append(rows, &tickets[i])
		}
	}
	slices.SortFunc(rows, func(a, b *ticket) int {
		for _, word := range q.sort {
			field, reversed := strings.CutPrefix(word, "-")
			if order := ticketOrders[field](a, b); order != 0 && reversed {
				return -order
			} else if order != 0 {
				return order
			}
		}
		return cmp.Compare(a.Number, b.Number)
	})
	page := ticketPage{Total: len(rows)}
	for _, t := range rows[min(q.offset, len(rows)):min(q.offset+q.limit, len(rows))] {
		page.Records = append(page.Records, *t)
	}
	return page
}
