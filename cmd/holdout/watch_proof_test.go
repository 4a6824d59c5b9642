package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// prioritised gives the arguments that take in a history of 120 tickets, an hour apart. Their priority follows from
// impact and urgency, and the middle one is given.
func prioritised(t *testing.T, entity string, first, middle int) []string {
	random, rows := rand.New(rand.NewPCG(1, uint64(first))), []string{"id,at,impact,urgency,priority"}
	for id := first; id < first+120; id++ {
		for version := range 5 {
			at, impact, urgency := time.Date(2024, 1, 1, id, version, 0, 0, time.UTC), random.IntN(3), random.IntN(3)
			rows = append(rows, fmt.Sprintf("T%d,%s,i%d,u%d,p%d", id, at.Format(time.RFC3339), impact, urgency, []int{1, 2, middle, 4, 5}[impact+urgency]))
		}
	}
	return []string{"ingest", fileWith(t, "history.csv", strings.Join(rows, "\n")), "--entity", entity, "--key", "id", "--time", "at"}
}

func TestABackfillDoesNotMakeADriftNormal(t *testing.T) {
	t.Parallel()
	b := binary{t.TempDir()}
	watch := func() string {
		command := b.command("watch", "--once", "--window", "1d")
		out, _ := command.CombinedOutput()
		return fmt.Sprint(string(out), command.ProcessState)
	}
	b.run(t, prioritised(t, "ticket", 0, 3)...)
	b.run(t, "infer")
	b.run(t, "replay")
	b.run(t, prioritised(t, "ticket", 120, 2)...)
	wantParts(t, watch(), "Fidelity fell: priority in update ticket", "exit status 1")

	b.run(t, "backfill", "--tables-only")
	b.run(t, "replay")
	b.run(t, prioritised(t, "renamed", 240, 2)...)
	out := watch()
	wantParts(t, out, "Still below its proof: priority in update ticket", "exit status 1")
	if strings.Count(out, `"update renamed" is NOT CHECKED`) != 1 {
		t.Errorf("want one warning of the entity that the model lacks:\n%s", out)
	}
}
