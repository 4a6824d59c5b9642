package infer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"holdout/schemas"
)

// closedTickets gives an export in which every ticket is closed, and the conversations of March 2024 that closed them.
func closedTickets(t *testing.T, exportedOn string) (export, log string) {
	var rows, chats strings.Builder
	for i := range 20 {
		row := fmt.Sprintf(`{"id":%d,"title":"Printer %d","status":"closed","updated_at":"%sT00:00:00Z"}`, 100+i, i, exportedOn)
		fmt.Fprintln(&rows, row)
		fmt.Fprintf(&chats, `{"conversation_id":"c%d","timestamp":"2024-03-10T10:%02d:00Z","messages":[`+
			`{"role":"assistant","tool_calls":[{"id":"a","name":"close","arguments":{"id":%d}}]},{"role":"tool","id":"a","content":%q}]}`+"\n", i, i, 100+i, row)
	}
	dir := t.TempDir()
	export, log = filepath.Join(dir, "tickets.jsonl"), filepath.Join(dir, "chats.jsonl")
	for path, text := range map[string]string{export: rows.String(), log: chats.String()} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return export, log
}

func TestToolsGetNoAnswersFromALaterExport(t *testing.T) {
	t.Parallel()
	export, log := closedTickets(t, "2024-03-20")
	c := copyOfTools(t, export, log)
	if report := c.replay(t); c.Model.Episodes || report.Matched > 0 {
		t.Errorf("episodes: %v, and %d calls matched that only the later export can answer", c.Model.Episodes, report.Matched)
	}
	export, log = closedTickets(t, "2024-03-01")
	c = copyOfTools(t, export, log)
	if !c.Model.Episodes || !slices.ContainsFunc(c.Findings, func(f schemas.Finding) bool { return strings.Contains(f.Says, "it is assumed") }) {
		t.Errorf("after an export, episodes: %v, with the findings %+v", c.Model.Episodes, c.Findings)
	}
	if warnings := c.fidelity(t).Warnings; !strings.Contains(strings.Join(warnings, " "), "overstates this figure") {
		t.Errorf("the replay of a copy that changes nothing warns of %q", warnings)
	}
}
