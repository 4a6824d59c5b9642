package runner

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"holdout/schemas"
)

// benchmarkVerdicts reads whether each task left the right database, by the benchmark's own check.
func benchmarkVerdicts(t *testing.T, path string) map[string]bool {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var runs struct {
		Simulations []struct {
			Task   string `json:"task_id"`
			Reward struct {
				Check struct {
					Match bool `json:"db_match"`
				} `json:"db_check"`
			} `json:"reward_info"`
		}
	}
	text, err := gzip.NewReader(file)
	if err != nil || json.NewDecoder(text).Decode(&runs) != nil {
		t.Fatalf("%s can't be read", path)
	}
	verdicts := map[string]bool{}
	for _, run := range runs.Simulations {
		verdicts[run.Task] = run.Reward.Check.Match
	}
	return verdicts
}

// CheckRetailVerdicts plays on the copy directly. The scripts of cmd/holdout play through MCP.
func CheckRetailVerdicts(t *testing.T, e Env, files []string) {
	t.Helper()
	duties, err := e.WriteDuties(t.Context(), files[0], t.TempDir())
	if err != nil || len(duties) != 40 {
		t.Fatalf("%d duties: %v", len(duties), err)
	}
	var (
		runs     [2][]labelled
		verdicts [2]map[string]bool
		broke    []string
	)
	for i, file := range files {
		if runs[i], err = readConversations(file); err != nil {
			t.Fatal(err)
		}
		verdicts[i] = benchmarkVerdicts(t, file)
	}
	for _, duty := range duties {
		a, err := e.assign(t.Context(), duty.File)
		if err != nil {
			t.Fatal(err)
		}
		task := string(taskIn.FindSubmatch([]byte(a.duty.Instructions))[1])
		var passed [2]bool
		for i := range files {
			c, _ := chooseConversation(runs[i], task, nil)
			if passed[i] = playedAudit(t, a, c).Score == 100; passed[i] != verdicts[i][task] {
				t.Errorf("task %s of %s passes: %v, and the benchmark says otherwise", task, files[i], passed[i])
			}
		}
		if passed[0] && !passed[1] {
			broke = append(broke, fmt.Sprintf("%03s", task))
		}
	}
	if slices.Sort(broke); fmt.Sprint(broke) != "[018 027 033 064 071 111]" {
		t.Errorf("the fine-tune broke %v", broke)
	}
}

func playedAudit(t *testing.T, a *assignment, c labelled) *schemas.Audit {
	t.Helper()
	fresh := a.freshCopy()
	for _, call := range c.Calls {
		request := call.Request()
		if why := fresh.Do(&request, a.duty.AsOf).Uncovered; why != "" {
			t.Errorf("task %s: %s is uncovered: %s", c.label, call.Name, why)
		}
	}
	audit, err := a.key.Audit(t.Context(), fresh.Changes(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return audit
}
