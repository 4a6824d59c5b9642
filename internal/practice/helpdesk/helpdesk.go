// Package helpdesk is an invented help desk: its history, a duty, and example agents.
package helpdesk

import (
	_ "embed" // for the duty
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"holdout/internal/practice/internal/kit"
)

// Duty is the text of a duty for the help desk.
//
//go:embed close-resolved.yaml
var Duty []byte

// The history's entity, and its key, time and actor columns.
const (
	Entity = "ticket"
	Key    = "id"
	Time   = "updated_at"
	Actor  = "updated_by"
)

const (
	tickets = 1500
	span    = 90 * kit.Day
)

var (
	opening  = time.Date(2024, 1, 1, 8, 0, 0, 0, time.UTC)
	levels   = []string{"High", "Medium", "Low"}
	ranks    = []string{"Critical", "High", "Normal", "Low", "Low"}
	teams    = []string{"Service desk", "Network", "Accounts", "Hardware", "Applications"}
	subjects = []string{"Can't sign in", "Printer jams", "VPN drops", "New laptop", "Mailbox full", "Report is wrong", "Access request"}
	columns  = []string{
		Key, "subject", "state", "impact", "urgency", "priority", "team", "reassignments", "opened_at", "resolved_at", "closed_at", Time, Actor,
	}
)

type ticket struct {
	id, subject, state       string
	impact, urgency          int
	team, reassignments      int
	opened, resolved, update time.Time
}

// History gives the help desk's audit log as CSV, a row for each update, the same for the same seed. It has four
// things for inference to find: priority follows from impact and urgency, reassignments counts changes of
// team, resolved_at is stamped, and closed_at leaks the future from a ticket's first row.
func History(seed uint64) []byte {
	random := rand.New(rand.NewPCG(2024, seed))
	var rows [][]string
	for n := range tickets {
		t := &ticket{
			id: fmt.Sprintf("T%05d", n+1), subject: subjects[random.IntN(len(subjects))], state: "New",
			impact: random.IntN(len(levels)), urgency: random.IntN(len(levels)), team: random.IntN(len(teams)),
			opened: opening.Add(span / tickets * time.Duration(n)).Add(kit.UpTo(random, time.Hour)),
		}
		rows = append(rows, t.live(random)...)
	}
	return kit.CSV(columns, rows, slices.Clip)
}

// live takes a ticket from new to closed.
func (t *ticket) live(random *rand.Rand) [][]string {
	t.update = t.opened
	rows := [][]string{t.row(random)}
	for t.state != "Closed" {
		t.step(random)
		rows = append(rows, t.row(random))
	}
	for _, row := range rows {
		row[slices.Index(columns, "closed_at")] = spell(t.update)
	}
	return rows
}

func (t *ticket) step(random *rand.Rand) {
	wait, roll := kit.Day, random.IntN(100)
	if t.state == "Resolved" || t.state == "Waiting" {
		wait = 16 * kit.Day
	}
	t.update = t.update.Add(kit.UpTo(random, wait))
	switch {
	case t.state == "Resolved" && roll < 92:
		t.state = "Closed"
	case t.state != "Active":
		t.state = "Active"
	case roll < 25:
		t.team, t.reassignments = (t.team+1+random.IntN(len(teams)-1))%len(teams), t.reassignments+1
	case roll < 33:
		t.impact = (t.impact + 1 + random.IntN(2)) % len(levels)
	case roll < 41:
		t.urgency = (t.urgency + 1 + random.IntN(2)) % len(levels)
	case roll < 51:
		t.state = "Waiting"
	default:
		t.state, t.resolved = "Resolved", t.update
	}
}

func (t *ticket) row(random *rand.Rand) []string {
	return []string{
		t.id, t.subject, t.state, levels[t.impact], levels[t.urgency], ranks[t.impact+t.urgency], teams[t.team], strconv.Itoa(t.reassignments),
		spell(t.opened), spell(t.resolved), "", spell(t.update), fmt.Sprintf("staff-%02d", 1+random.IntN(12)),
	}
}

func spell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}
