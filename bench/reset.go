//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"time"

	"holdout/internal/site"
	"holdout/schemas"
	"holdout/schemas/value"
)

const (
	writesBeforeReset = 1000
	// resetRounds is how many times more often than usual these short times are taken.
	resetRounds = 5
)

type resetTimes struct {
	records                int
	served, engine, copied time.Duration
	fileSize               int64
}

func benchReset(ctx context.Context, l *lab) ([]row, error) {
	large, err := timeResets(ctx, l, l.size(1_000_000))
	if err != nil {
		return nil, err
	}
	small, err := timeResets(ctx, l, l.size(10_000))
	if err != nil {
		return nil, err
	}
	const reach = "100 times faster"
	beside := func(t resetTimes, way string, ours time.Duration) row {
		return row{
			Work: fmt.Sprintf("Reset after %s writes, %s records, %s", count(writesBeforeReset), count(t.records), way), Ours: elapsed(ours),
			Peer: "Copying a SQLite file of " + digits(float64(t.fileSize)/(1<<20)) + " MiB", Theirs: elapsed(t.copied),
			Ratio: versus(ours, t.copied), Reach: reach, Holds: 100*ours <= t.copied,
		}
	}
	rows := []row{
		beside(large, "by `POST /reset`", large.served), beside(large, "in the engine", large.engine),
		beside(small, "by `POST /reset`", small.served), beside(small, "in the engine", small.engine),
		{
			Work: fmt.Sprintf("`POST /reset`, %s records", count(large.records)), Ours: elapsed(large.served),
			Peer: fmt.Sprintf("Itself on %s", count(small.records)), Theirs: elapsed(small.served),
			Ratio: digits(large.served.Seconds()/small.served.Seconds()) + " times its time", Reach: "the same time (within half)", Holds: 2*large.served <= 3*small.served,
		},
	}
	rows[0].Headline = true
	rows[0].Checked = "at both sizes, every field of every record served after the last reset equals the copied file's"
	return rows, nil
}

// writes are mostly changes, with a creation and a deletion in every ten. None names a ticket twice.
func writes(random *rand.Rand, tickets []ticket) []call {
	var calls []call
	for n, at := range random.Perm(len(tickets))[:min(len(tickets), writesBeforeReset)] {
		switch t := tickets[at]; n % 10 {
		case 0:
			calls = append(calls, call{http.MethodPost, "/ticket", `{"state":"New","impact":1,"urgency":2}`})
		case 1:
			calls = append(calls, call{http.MethodDelete, "/ticket/" + t.Number, ""})
		default:
			calls = append(calls, call{http.MethodPatch, "/ticket/" + t.Number, t.edit(random)})
		}
	}
	return calls
}

var success = map[string]int{http.MethodPost: http.StatusCreated, http.MethodDelete: http.StatusNoContent, http.MethodPatch: http.StatusOK}

func timeResets(ctx context.Context, l *lab, records int) (resetTimes, error) {
	times := resetTimes{records: records}
	d, err := l.desk(ctx, records)
	if err != nil {
		return times, err
	}
	calls := writes(rand.New(rand.NewPCG(1, 0)), d.tickets)
	if times.engine, err = timeEngineReset(ctx, l, d.workspace, calls); err != nil {
		return times, err
	}
	s, err := serve(ctx, l.holdout, d.workspace)
	if err != nil {
		return times, err
	}
	defer s.close()
	times.served, err = medianTime(l, func() error { return s.send(ctx, calls) }, func() error { return s.reset(ctx) })
	if err != nil {
		return times, err
	}
	copied := d.sqlite + ".copy"
	defer os.Remove(copied)
	times.copied, err = medianTime(l, func() error { return os.RemoveAll(copied) }, func() (err error) {
		times.fileSize, err = copyFile(d.sqlite, copied)
		return err
	})
	if err != nil {
		return times, err
	}
	want, err := sqliteTickets(ctx, copied)
	if err != nil {
		return times, err
	}
	got, err := s.everyTicket(ctx)
	return times, errors.Join(err, got.differs(ticketPage{want, len(want)}, "after a reset"))
}

func (s *server) send(ctx context.Context, calls []call) error {
	for _, c := range calls {
		if _, err := request(ctx, c.method, s.URL+c.path, c.body, success[c.method]); err != nil {
			return err
		}
	}
	return nil
}

func medianTime(l *lab, prepare, work func() error) (time.Duration, error) {
	var times []time.Duration
	for range resetRounds * l.rounds {
		if err := prepare(); err != nil {
			return 0, err
		}
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	return median(times), nil
}

// copyFile lets the kernel copy, as cp does, and doesn't wait for the disk.
func copyFile(from, to string) (int64, error) {
	in, err := os.Open(from)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(out, in)
	return size, errors.Join(err, out.Close())
}

// timeEngineReset leaves out the HTTP round trip, as the copy of a file has none.
func timeEngineReset(ctx context.Context, l *lab, workspace string, calls []call) (time.Duration, error) {
	built, err := site.Env{Dir: workspace}.LoadBuilt(ctx)
	if err != nil {
		return 0, err
	}
	engine := built.Copies(ticketsMoment)()
	write := func() error {
		if left := len(engine.Changes()); left > 0 {
			return fmt.Errorf("a reset left %d changes", left)
		}
		for _, c := range calls {
			body, _ := value.ParseJSON([]byte(c.body)) // none is absent
			if result := engine.Do(&schemas.Request{Method: c.method, Path: c.path, Body: body}, ticketsMoment); len(result.Changes) != 1 {
				return fmt.Errorf("%v changed no record: %s", c, result.Response.Body)
			}
		}
		return nil
	}
	return medianTime(l, write, func() error { engine.Reset(); return nil })
}
