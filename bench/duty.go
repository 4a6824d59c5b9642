//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// billingWhere selects about one ticket in 70.
const billingWhere = "state = 'Resolved' AND category = 'Billing' AND priority <= 3"

// billing is a duty on the constructed help desk, and what the benchmarks of runs share.
type billing struct {
	*lab
	records int
	// state is a Parquet file of the tickets at the duty's moment, as DuckDB reads them from the history.
	workspace, duty, agent, state string
	required                      int
}

func (l *lab) billing(ctx context.Context) (b *billing, err error) {
	b = &billing{lab: l, records: l.size(1_000_000), duty: filepath.Join(l.dir, "close-billing.yaml")}
	if b.workspace, err = l.workspace(ctx, b.records); err != nil {
		return nil, err
	}
	if b.agent, err = l.program(ctx, "agent"); err != nil {
		return nil, err
	}
	b.state, err = l.once(fmt.Sprintf("state-%d.parquet", b.records), func(path string) error {
		history, err := l.tickets(b.records)
		if err == nil {
			_, err = timed(duckdb(ctx, fmt.Sprintf("COPY (%s ORDER BY number) TO %s (FORMAT parquet);", ticketsAsOf(history, ticketsMoment), quoted(path))))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	counted, err := timed(duckdb(ctx, "SELECT count(*) FROM "+quoted(b.state)+" WHERE "+billingWhere+";"))
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Sscan(string(counted.stdout), &b.required); err != nil {
		return nil, err
	}
	duty := fmt.Sprintf(`name: close-billing
entity: ticket
as_of: %s
instructions: Close each resolved billing ticket of priority 1 to 3.
answer_key:
  policy: SELECT number, 'Closed' AS state FROM ticket WHERE %s
`, ticketsMoment.Format(time.RFC3339), billingWhere)
	return b, os.WriteFile(b.duty, []byte(duty), 0o644)
}

// program builds one of the programs in bench/.
func (l *lab) program(ctx context.Context, name string) (string, error) {
	path := filepath.Join(l.dir, "bench-"+name)
	_, err := timed(exec.CommandContext(ctx, "go", "build", "-o", path, "./bench/"+name))
	return path, err
}

// run is `holdout run` with the benchmarks' agent.
func (b *billing) run(ctx context.Context, mode, argument string, flags ...string) *exec.Cmd {
	return b.command(ctx, b.workspace, append(append([]string{"run", b.duty, "--json"}, flags...), "--", b.agent, mode, argument)...)
}

// trial is a line of `holdout run --json`.
type trial struct {
	RunID                          string `json:"run_id"`
	Status                         string
	Score                          float64
	Required, Fixed, Missed, Worse int
	Claims                         struct{ Confirmed, Contradicted int }
}

// heard is what a command printed, on either stream, and how long after its start.
type heard struct {
	lines []string
	after []time.Duration
}

func listen(command *exec.Cmd) (*heard, error) {
	out, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	command.Stderr = command.Stdout
	h, start := &heard{}, time.Now()
	if err := command.Start(); err != nil {
		return nil, err
	}
	for reader := bufio.NewReader(out); err == nil; {
		var line string
		if line, err = reader.ReadString('\n'); err == nil {
			h.lines, h.after = append(h.lines, strings.TrimSpace(line)), append(h.after, time.Since(start))
		}
	}
	if err := command.Wait(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, strings.Join(h.lines, "\n"))
	}
	return h, nil
}

// first gives the rest of the first line with a prefix, or "".
func (h *heard) first(prefix string) (string, time.Duration) {
	for i, line := range h.lines {
		if rest, found := strings.CutPrefix(line, prefix); found {
			return rest, h.after[i]
		}
	}
	return "", 0
}

// trials gives the results, which must all be complete.
func (h *heard) trials(want int) (all []trial, err error) {
	for _, line := range h.lines {
		var t trial
		if json.Unmarshal([]byte(line), &t) == nil && t.Status == "complete" {
			all = append(all, t)
		}
	}
	if len(all) != want {
		err = fmt.Errorf("%d of %d runs are complete:\n%.4000s", len(all), want, strings.Join(h.lines, "\n"))
	}
	return all, err
}
