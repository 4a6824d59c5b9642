package pipelines_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"holdout/ingest"
	"holdout/internal/testenv/proving"
	"holdout/pipelines"
	"holdout/schemas"
)

// deskForms writes one history in several forms. Its count of moves and its priority follow rules.
func deskForms() map[string]string {
	random, names := rand.New(rand.NewPCG(1, 2)), []string{"team", "moves", "impact", "priority"}
	forms := map[string]string{"whole": "id,at,team,moves,impact,priority\n", "new": "id,at,field,value\n", "old": "id,at,field,old_value,new_value\n"}
	state := make([][]string, 60)
	for step := range 900 {
		id, at := step%60, time.Date(2024, 1, 1, step, 0, 0, 0, time.UTC)
		before := slices.Concat(state[id], []string{"", "0", "", ""})[:4]
		team, impact, moves := fmt.Sprint("t", random.IntN(4)), random.IntN(3), 0
		for team == before[0] && fmt.Sprint("i", impact) == before[2] {
			impact = random.IntN(3)
		}
		if _, _ = fmt.Sscan(before[1], &moves); state[id] != nil && team != before[0] {
			moves++
		}
		after := []string{team, fmt.Sprint(moves), fmt.Sprint("i", impact), []string{"low", "low", "high"}[impact]}
		start := fmt.Sprintf("%d,%s,", id, at.Format(time.RFC3339))
		forms["whole"] += start + strings.Join(after, ",") + "\n"
		forms["debezium"] += fmt.Sprintf(`{"op":"u","after":{"id":%d,"team":%q,"moves":%s,"impact":%q,"priority":%q},"source":{"ts_ms":%d}}`+"\n",
			id, after[0], after[1], after[2], after[3], at.UnixMilli())
		for i, name := range names {
			if state[id] == nil {
				before[i] = ""
			}
			if before[i] != after[i] {
				forms["new"] += start + name + "," + after[i] + "\n"
				forms["old"] += start + name + "," + before[i] + "," + after[i] + "\n"
			}
		}
		state[id] = after
	}
	return forms
}

func proveText(t *testing.T, text string) schemas.HistoryFidelity {
	p, path := proving.New(t), filepath.Join(t.TempDir(), "ticket")
	p.Check(os.WriteFile(path, []byte(text), 0o600))
	p.MustIngest(path, ingest.Options{})
	p.MustInfer(pipelines.InferOptions{HoldOut: 0.25})
	return p.MustReplay().Histories[0]
}

func TestEachFormOfAHistoryProvesTheSameRules(t *testing.T) {
	t.Parallel()
	for name, text := range deskForms() {
		h := proveText(t, text)
		predicted := fieldNames(h.Predicted)
		slices.Sort(predicted)
		if got := fmt.Sprint(h.Total, h.Matched, predicted); got != "225 225 [moves priority]" {
			t.Errorf("%s: total, matched and predicted are %s", name, got)
		}
	}
}

// A history that starts in the middle of its records' lives has their starting values as events too.
func TestOldValuesAreNotCountedAsMatches(t *testing.T) {
	t.Parallel()
	text := "id,at,field,old_value,new_value\n"
	for id := range 40 {
		text += fmt.Sprintf("%d,%s,team,a,b\n", id, time.Date(2024, 1, 1, id, 0, 0, 0, time.UTC).Format(time.RFC3339))
	}
	if h := proveText(t, text); h.Total != 10 || h.Creations.Total != 0 {
		t.Errorf("of 10 held-out changes, %d count as updates and %d as creations", h.Total, h.Creations.Total)
	}
}
