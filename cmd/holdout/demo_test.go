package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"holdout/internal/commands"
)

// practice writes a practice system to a new folder, and builds its copy as the command says to.
func (b binary) practice(t *testing.T, system string) (files commands.PracticeFiles) {
	t.Helper()
	if err := json.Unmarshal([]byte(b.run(t, "practice", "write", system, t.TempDir(), "--json")), &files); err != nil {
		t.Fatal(err)
	}
	for _, args := range files.Ingest {
		b.run(t, append([]string{"ingest"}, args...)...)
	}
	b.run(t, "infer")
	return files
}

func TestDocsHaveTheRulesAgentsScoreOnThePracticeCRM(t *testing.T) {
	e := newExample(t, "dedupe")
	duty := e.practice(t, "crm").Duty
	e.run(t, "check", duty)
	e.run(t, "run", duty, "--agent", "rules", "--", e.file("agent.py"))
	docs, err := os.ReadFile(filepath.Join("..", "..", "docs", "duplicates.md"))
	if err := errors.Join(err, os.WriteFile(e.file("page.md"), docs, 0o600)); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(e.file("scores.py"), e.file("page.md"), "--data", "constructed", e.dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if exported, _ := os.ReadFile(e.file("page.md")); string(exported) != string(docs) {
		t.Errorf("the docs' score differs from the run's:\n%s", e.run(t, "sql", "select fixed, missed, worse from runs"))
	}
}

func TestPracticeCRMIsServedAndTakesItsWorkloadOnce(t *testing.T) {
	b := binary{filepath.Join(t.TempDir(), "unused")}
	server := b.command("practice", "serve", "--json", "--listen", "127.0.0.1:0", "--seed", "5")
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := errors.Join(server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
			t.Errorf("the CRM did not stop cleanly: %v", err)
		}
	}()
	var serving struct{ URL string }
	if err := json.NewDecoder(out).Decode(&serving); err != nil {
		t.Fatal(err)
	}
	for _, attempt := range []struct {
		seed string
		code int
	}{{"1", exitInput}, {"5", 0}, {"5", exitInput}} {
		traffic := b.command("practice", "traffic", serving.URL, "--seed", attempt.seed)
		if said, _ := traffic.CombinedOutput(); traffic.ProcessState.ExitCode() != attempt.code {
			t.Errorf("%+v: %v: %s", attempt, traffic.ProcessState, said)
		}
	}
}
