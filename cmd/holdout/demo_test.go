package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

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
