package hosting

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"holdout/internal/agent"
	"holdout/internal/front"
	"holdout/schemas"
)

// An open run's folder has the address of its desk, and a lock that tells it from one whose process was killed.
const (
	addressFile = "address"
	lockFile    = "lock"
)

// Report is what an agent said, or the start of that if Cut.
type Report struct {
	Text string
	Cut  bool
}

// Receipt says that a run has been audited and stored.
type Receipt struct {
	RunID  string            `json:"run_id"`
	Status schemas.RunStatus `json:"status"`
	Score  float64           `json:"score"`
}

// Desk takes one report: from the agent's side as a handler, or from HandIn, on a loopback port of its own.
type Desk struct {
	dir    string
	lock   *flock.Flock
	server *front.Server

	once          sync.Once
	report        Report
	arrived, done chan struct{}
	receipt       *Receipt
}

// OpenDesk makes a run's folder, which Close removes.
func OpenDesk(dir string) (*Desk, error) {
	d := &Desk{dir: dir, lock: flock.New(filepath.Join(dir, lockFile)), arrived: make(chan struct{}), done: make(chan struct{})}
	path, mux := "/"+rand.Text(), http.NewServeMux()
	mux.HandleFunc(path, d.handedIn)
	var err error
	if d.server, err = front.Listen(":0", mux); err != nil {
		return nil, err
	}
	if err = os.MkdirAll(dir, 0o700); err == nil {
		err = errors.Join(d.lock.Lock(), os.WriteFile(filepath.Join(dir, addressFile), []byte(d.server.URL+path), 0o600))
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Arrived is closed once there is a report.
func (d *Desk) Arrived() <-chan struct{} { return d.arrived }

// Take gives the report, which is empty if none came, and refuses any later one.
func (d *Desk) Take() Report {
	d.once.Do(func() {})
	return d.report
}

// Confirm sets what HandIn gets when the desk closes.
func (d *Desk) Confirm(receipt Receipt) { d.receipt = &receipt }

// Close answers HandIn and removes the run's folder.
func (d *Desk) Close() {
	close(d.done)
	_ = os.RemoveAll(d.dir) // once it is unlocked, a folder that stays counts for nothing
	_ = d.lock.Close()
	d.server.Close()
}

// ServeHTTP tells the agent's side only that the report was taken.
func (d *Desk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if d.accept(w, r) {
		w.WriteHeader(http.StatusNoContent)
	}
}

func (d *Desk) handedIn(w http.ResponseWriter, r *http.Request) {
	if !d.accept(w, r) {
		return
	}
	if <-d.done; d.receipt == nil {
		http.Error(w, "the run could not be audited or stored; `holdout host` says why", http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(d.receipt) // the run is stored, whether or not the client is still there
}

func (d *Desk) accept(w http.ResponseWriter, r *http.Request) (accepted bool) {
	refuse := func(status int) { http.Error(w, http.StatusText(status), status) }
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		refuse(http.StatusMethodNotAllowed)
		return false
	}
	text, err := io.ReadAll(io.LimitReader(r.Body, agent.MaxReport))
	more, errMore := io.Copy(io.Discard, r.Body)
	if err != nil || errMore != nil {
		refuse(http.StatusBadRequest)
		return false
	}
	d.once.Do(func() {
		d.report, accepted = Report{string(text), more > 0}, true
		close(d.arrived)
	})
	if !accepted {
		refuse(http.StatusConflict)
	}
	return accepted
}

// HandIn gives a report to one of the runs that have their folders in dir, by default the only one, and waits for its receipt.
func HandIn(ctx context.Context, dir, runID string, report []byte) (*Receipt, error) {
	address, err := findDesk(dir, runID)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(report))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("hand in the report: %w", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	receipt := &Receipt{}
	switch {
	case response.StatusCode == http.StatusConflict:
		return nil, &schemas.InputError{Cause: "the run has just ended, and takes no other report"}
	case err != nil || json.Unmarshal(answer, receipt) != nil:
		return nil, fmt.Errorf("hand in the report: %s", bytes.TrimSpace(answer))
	}
	return receipt, nil
}

func findDesk(dir, runID string) (address string, err error) {
	folders, _ := os.ReadDir(dir) // with no folder, no run is open
	var open []string
	for _, folder := range folders {
		lock := flock.New(filepath.Join(dir, folder.Name(), lockFile))
		if free, err := lock.TryRLock(); err == nil && !free {
			open = append(open, folder.Name())
		}
		_ = lock.Close() // it was only a question
	}
	switch {
	case len(open) == 0:
		return "", &schemas.InputError{Cause: "no run is waiting for a report", Advice: "`holdout host` starts one, and must keep running until it is finished"}
	case runID == "" && len(open) == 1:
		runID = open[0]
	case runID == "":
		return "", &schemas.InputError{Cause: "several runs are waiting for a report", Advice: "name one of " + strings.Join(open, ", ")}
	case !slices.Contains(open, runID):
		return "", &schemas.InputError{Cause: fmt.Sprintf("no run %q is waiting for a report", runID), Advice: "name one of " + strings.Join(open, ", ")}
	}
	data, err := os.ReadFile(filepath.Join(dir, runID, addressFile))
	return string(data), err
}
