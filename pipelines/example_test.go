package pipelines_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"holdout/ingest"
	"holdout/pipelines"
	"holdout/schemas"
)

const duty = `
name: close-all
entity: ticket
as_of: 2025-01-03T12:00:00Z
instructions: Close every ticket.
answer_key:
  policy: SELECT id, 'Closed' AS state FROM ticket WHERE state <> 'Closed'
`

// history has a ticket opened each hour and closed five hours later, when the system clears "active".
func history() string {
	csv, start := "id,state,active,updated_at\n", time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	for id := 1; id <= 100; id++ {
		opened := start.Add(time.Duration(id) * time.Hour)
		csv += fmt.Sprintf("%d,Open,true,%s\n", id, opened.Format(time.RFC3339))
		csv += fmt.Sprintf("%d,Waiting,true,%s\n", id, opened.Add(2*time.Hour).Format(time.RFC3339))
		csv += fmt.Sprintf("%d,Closed,false,%s\n", id, opened.Add(5*time.Hour).Format(time.RFC3339))
	}
	return csv
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// From a history to the audit of an agent that only says it did the work.
func Example() {
	dir, err := os.MkdirTemp("", "holdout-")
	check(err)
	defer os.RemoveAll(dir)
	ctx, env := context.Background(), pipelines.Env{Dir: filepath.Join(dir, "workspace")}

	reports, err := env.Ingest(ctx, []string{"-"}, ingest.Options{Entity: "ticket", Stdin: strings.NewReader(history())})
	check(err)
	fmt.Println("added", reports[0].Added, "rows with the key", reports[0].Key)

	inference, err := env.Infer(ctx, pipelines.InferOptions{HoldOut: 0.25})
	check(err)
	fmt.Println("learned from", inference.Learned, "and held out", inference.HeldOut)

	fidelity, err := env.Replay(ctx, nil)
	check(err)
	fmt.Println("matched", fidelity.Matched, "of", fidelity.Total, "updates; proven:", fidelity.Proven)

	file := filepath.Join(dir, "duty.yaml")
	check(os.WriteFile(file, []byte(duty), 0o600))
	agent := pipelines.RunOptions{Duty: file, Agent: "idle", Command: []string{"echo", "Closed 5 tickets."}, Trials: 1}
	check(env.Run(ctx, agent, func(run *schemas.Run) error {
		fmt.Println("score", run.Audit.Score, "with", run.Audit.Missed, "missed; false claims:", run.Claims.Contradicted)
		return nil
	}))

	table, err := env.SQL(ctx, "SELECT key FROM items WHERE outcome = 'missed' ORDER BY key", time.Time{})
	check(err)
	fmt.Println("missed", table.Rows)
	// Output:
	// added 300 rows with the key [id]
	// learned from 225 and held out 75
	// matched 52 of 52 updates; proven: true
	// score 0 with 5 missed; false claims: 1
	// missed [[56] [57] [58] [59] [60]]
}
