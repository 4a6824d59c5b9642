package commands

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"holdout/internal/front"
	"holdout/internal/plain"
	"holdout/internal/practice"
	"holdout/internal/practice/crm"
	"holdout/internal/probe/fares"
	"holdout/internal/site"
	"holdout/internal/wellformed"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// PracticeOptions choose a practice system's data.
type PracticeOptions struct {
	System string
	Seed   uint64
	// Recorded asks for the CRM's tables and duty as they go with a recording of its own API.
	Recorded bool
}

// PracticeFiles are a practice system's files, and how to use them.
type PracticeFiles struct {
	Files []string `json:"files"`
	Duty  string   `json:"duty"`
	// Ingest has the arguments of each `holdout ingest` that a copy needs.
	Ingest [][]string `json:"ingest"`
}

// WritePractice writes a practice system's data, key and duty. If any would replace other content, it writes none.
func WritePractice(folder string, options PracticeOptions) (*PracticeFiles, error) {
	setup, err := practice.Standard(options.System, options.Seed)
	switch {
	case err != nil:
		return nil, err
	case folder == "":
		return nil, &schemas.InputError{Cause: "the folder has no name"}
	case options.Recorded && options.System != practice.CRM:
		return nil, &schemas.InputError{Cause: "only the CRM has an API of its own to record", Advice: "leave out --recorded"}
	case options.Recorded:
		setup = practice.Recorded(options.Seed)
	}
	written := &PracticeFiles{Duty: filepath.Join(folder, setup.Duty.Name)}
	for _, file := range setup.Files() {
		path := filepath.Join(folder, file.Name)
		switch there, err := os.ReadFile(path); {
		case err == nil && !bytes.Equal(there, file.Data):
			return nil, &schemas.InputError{File: path, Cause: "this file is there already, with other content", Advice: "name another folder"}
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, &schemas.InputError{File: path, Cause: plain.Cause(err), Advice: "name another folder"}
		}
		written.Files = append(written.Files, path)
	}
	for _, t := range setup.Tables {
		how := []string{"--as", string(schemas.SourceExport), "--at", site.Stamp(t.At)}
		if t.Time != "" {
			how = []string{"--as", string(schemas.SourceHistory), "--time", t.Time, "--actor", t.Actor}
		}
		written.Ingest = append(written.Ingest, append([]string{filepath.Join(folder, t.Name), "--entity", t.Entity, "--key", practice.KeyColumn}, how...))
	}
	return written, writeSetup(folder, setup)
}

func writeSetup(folder string, setup *practice.Setup) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for _, file := range setup.Files() {
		if err := workspace.WriteBytes(filepath.Join(folder, file.Name), file.Data); err != nil {
			return err
		}
	}
	return nil
}

// ServePractice serves the practice CRM until ctx ends.
func (e Env) ServePractice(ctx context.Context, address string, seed uint64, ready func(url, token string) error) error {
	server, err := front.Listen(address, crm.NewService(seed))
	if err != nil {
		return err
	}
	if server.Exposed {
		e.Notef("Other machines can reach this address, and the practice CRM's tokens are no secret.")
	}
	return serveUntilDone(ctx, server, func(url string) error { return ready(url, crm.Token) })
}

// DrivePractice sends the practice CRM's workload to it, or to a recorder in front of it, and counts the calls.
func DrivePractice(ctx context.Context, to string, seed uint64) (int, error) {
	if wellformed.URL(to) == nil {
		return 0, &schemas.InputError{Cause: fmt.Sprintf("%q is no URL", to), Advice: "write it like http://127.0.0.1:8700"}
	}
	calls, err := crm.Drive(ctx, to, seed)
	if errors.Is(err, crm.ErrNotFresh) {
		return calls, &schemas.InputError{Cause: err.Error(), Advice: "start `holdout practice serve` anew, with the same --seed"}
	}
	return calls, err
}

// ServeFares serves the practice agent until ctx ends.
func ServeFares(ctx context.Context, address string, faults fares.Faults, seed uint64, ready func(url string) error) error {
	server, err := front.Listen(address, fares.New(faults, seed))
	if err != nil {
		return err
	}
	return serveUntilDone(ctx, server, ready)
}

// StaffPractice sends the practice CRM, or a recorder in front of it, so many calls a second until ctx ends.
func StaffPractice(ctx context.Context, to string, seed uint64, rate float64) (calls int, err error) {
	const advice = "give the address of `holdout practice serve`, or of a recorder in front of it"
	if !(rate >= 0.001 && rate <= 1e6) {
		return 0, &schemas.InputError{Cause: fmt.Sprintf("--rate is %v", rate), Advice: "give a number of calls a second, such as 10"}
	}
	if wellformed.URL(to) == nil {
		return 0, &schemas.InputError{Cause: fmt.Sprintf("%q is no URL", to), Advice: advice}
	}
	if calls, err = crm.KeepBusy(ctx, to, seed, time.Duration(float64(time.Second)/rate)); errors.Is(err, crm.ErrNotPractice) {
		err = &schemas.InputError{Cause: err.Error(), Advice: advice}
	}
	return calls, err
}
