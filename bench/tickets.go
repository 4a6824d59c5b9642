//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"
)

// The constructed help desk: tickets are opened evenly over 2025, and each is then changed a few times.
var (
	ticketsStart = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	// ticketsMoment is after the last ticket was opened and before the last change.
	ticketsMoment = ticketsStart.AddDate(1, 0, 0)
	ticketStates  = []string{"New", "Assigned", "Active", "Waiting", "Resolved", "Closed"}
	ticketKinds   = []string{"Hardware", "Software", "Network", "Access", "Billing", "Printing", "Email", "Database"}
	ticketTopics  = []string{"Cannot sign in to", "Slow response from", "Error when saving in", "Please add a user to", "No connection to", "Wrong total in"}
)

const ticketColumns = "number,updated_at,updated_by,state,impact,urgency,priority,category,team,assignee,caller,subject,cost,opened_at,active"

func ticketNumber(n int) string { return fmt.Sprintf("T%08d", n) }

// openedTicket is one record as it stands. Its priority follows from impact and urgency, and active from the state.
type openedTicket struct {
	number, state, impact, urgency, team, cents, rows int
	kind, assignee, fixed, opened                     string
}

func openTicket(random *rand.Rand, number int, at time.Time) openedTicket {
	return openedTicket{
		number: number, impact: 1 + random.IntN(3), urgency: 1 + random.IntN(3), kind: ticketKinds[random.IntN(len(ticketKinds))], team: random.IntN(40),
		fixed:  fmt.Sprintf("caller%05d,%s system %d", random.IntN(20_000), ticketTopics[random.IntN(len(ticketTopics))], random.IntN(100_000)),
		opened: at.Format(time.RFC3339),
	}
}

func (t *openedTicket) write(out io.Writer, random *rand.Rand, at time.Time) {
	t.rows++
	fmt.Fprintf(out, "%s,%s,staff%03d,%s,%d,%d,%d,%s,Team %d,%s,%s,%d.%02d,%s,%t\n", ticketNumber(t.number), at.Format(time.RFC3339), random.IntN(300),
		ticketStates[t.state], t.impact, t.urgency, t.impact+t.urgency-1, t.kind, t.team, t.assignee, t.fixed, t.cents/100, t.cents%100, t.opened, t.state < 5)
}

// change moves a ticket on, the faster the fewer rows it gets.
func (t *openedTicket) change(random *rand.Rand, each int) {
	t.state, t.cents = min(5, t.state+random.IntN(1+10/each)), t.cents+random.IntN(2)*random.IntN(5000)
	if t.assignee == "" || random.IntN(4) == 0 {
		t.team, t.assignee = random.IntN(40), fmt.Sprintf("staff%03d", random.IntN(300))
	}
	if random.IntN(8) == 0 {
		t.impact, t.urgency = 1+random.IntN(3), 1+random.IntN(3)
	}
}

func writeCSV(path, header string, rows func(io.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	fmt.Fprintln(out, header)
	rows(out)
	return errors.Join(out.Flush(), file.Close())
}

// writeTickets writes a history with `each` rows a ticket, ticket by ticket, the same for the same arguments.
func writeTickets(path string, records, each int) error {
	return writeCSV(path, ticketColumns, func(out io.Writer) {
		random, gap := rand.New(rand.NewPCG(1, 2)), ticketsMoment.Sub(ticketsStart)/time.Duration(records)
		for n := range records {
			at := ticketsStart.Add(gap * time.Duration(n)).Truncate(time.Second)
			for t := openTicket(random, n+1, at); t.rows < each; t.change(random, each) {
				t.write(out, random, at)
				at = at.Add(time.Duration(60+random.IntN(20*86_400/each)) * time.Second)
			}
		}
	})
}

// writeTicketsByTime writes a year as a system logs it: each row is about any of the tickets that are open, so
// neighbours have nothing in common. A ticket gets ten rows.
func writeTicketsByTime(path string, rows int) error {
	const each = 10
	return writeCSV(path, ticketColumns, func(out io.Writer) {
		random, gap := rand.New(rand.NewPCG(1, 2)), ticketsMoment.Sub(ticketsStart)/time.Duration(rows)
		open, opened := make([]openedTicket, 1+rows/200), 0
		for n := range rows {
			at, t := ticketsStart.Add(gap*time.Duration(n)).Truncate(time.Second), &open[random.IntN(len(open))]
			if t.rows%each == 0 {
				opened++
				*t = openTicket(random, opened, at)
			}
			t.write(out, random, at)
			t.change(random, each)
		}
	})
}

var ticketFlags = []string{"--as", "history", "--entity", "ticket", "--key", "number", "--time", "updated_at", "--actor", "updated_by"}

// tickets gives the CSV of a history with two rows a ticket.
func (l *lab) tickets(records int) (string, error) {
	return l.once(fmt.Sprintf("tickets-%d.csv", records), func(path string) error { return writeTickets(path, records, 2) })
}

// workspace gives that history, ingested and inferred, as the entity `ticket`.
func (l *lab) workspace(ctx context.Context, records int) (string, error) {
	history, err := l.tickets(records)
	if err != nil {
		return "", err
	}
	return l.once(fmt.Sprintf("workspace-%d", records), func(dir string) error {
		_, err := timed(l.command(ctx, dir, append([]string{"backfill", history, "--tables-only"}, ticketFlags...)...))
		return err
	})
}

// ticketsAsOf is DuckDB's own reading of the history, for peers and checks: each ticket's last row up to a moment.
func ticketsAsOf(history string, moment time.Time) string {
	return fmt.Sprintf(`SELECT * FROM read_csv(%s, types = {'cost': 'DECIMAL(18,2)'}) WHERE updated_at <= TIMESTAMPTZ %s
		QUALIFY row_number() OVER (PARTITION BY number ORDER BY updated_at DESC) = 1`, quoted(history), quoted(moment.Format(time.RFC3339)))
}
