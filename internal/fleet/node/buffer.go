package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"holdout/internal/fleet"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// buffer is a folder with a file for each report that the hub hasn't acknowledged.
type buffer struct {
	dir     string
	release func()
}

func openBuffer(dir string) (*buffer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, &schemas.InputError{Cause: "results can't be buffered: " + err.Error(), Advice: "name a folder with --buffer"}
	}
	busy := &schemas.InputError{File: dir, Cause: "this node is running already", Advice: "give each process a token of its own"}
	release, err := workspace.HoldNow(filepath.Join(dir, "lock"), busy)
	return &buffer{dir, release}, err
}

func (b *buffer) put(report *fleet.Report) error {
	name := fmt.Sprintf("%s_%07d.json", report.Round, report.Task)
	return workspace.WritePrivate(filepath.Join(b.dir, name), func(w io.Writer) error { return json.NewEncoder(w).Encode(report) })
}

// names lists the reports, oldest first.
func (b *buffer) names() (names []string, err error) {
	files, err := os.ReadDir(b.dir)
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".json") {
			names = append(names, file.Name())
		}
	}
	return names, err
}

// next reads the oldest reports: at least one if there is any, and no more than a slow line can carry.
// It sets aside what is damaged.
func (b *buffer) next(damaged func(name string)) (names []string, reports []fleet.Report, err error) {
	const enough = 512 << 10
	all, err := b.names()
	size := 0
	for _, name := range all {
		data, err := os.ReadFile(filepath.Join(b.dir, name))
		if err != nil {
			return nil, nil, err
		}
		if size += len(data); reports != nil && size > enough || len(reports) == fleet.MaxReports {
			break
		}
		var report fleet.Report
		if json.Unmarshal(data, &report) == nil && report.Node != "" {
			names, reports = append(names, name), append(reports, report)
			continue
		}
		if damaged(name); b.setAside(name) != nil {
			return nil, nil, errors.New(name + " is damaged, and can't be renamed")
		}
	}
	return names, reports, err
}

func (b *buffer) remove(name string) error { return os.Remove(filepath.Join(b.dir, name)) }

// setAside keeps a report that can't be delivered, where it is tried no more.
func (b *buffer) setAside(name string) error {
	return os.Rename(filepath.Join(b.dir, name), filepath.Join(b.dir, name+".refused"))
}
