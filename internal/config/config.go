// Package config is holdout.yaml: what a copy is built from, who does which duty, when, and who hears of it.
package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"holdout/ingest"
	"holdout/internal/alert"
	"holdout/internal/plain"
	"holdout/internal/schedule"
	"holdout/internal/settings"
	"holdout/schemas"
)

// DefaultFile is where commands look for the configuration.
const DefaultFile = "holdout.yaml"

// MostTrials is the most that a night can be asked to run of one duty.
const MostTrials = 100

// Config is a configuration. Its paths work from the present working folder.
type Config struct {
	// File is where it was read from, and Dir the folder in which its agents run.
	File, Dir string

	Sources []Source
	// Drop and Pseudonym name fields of personal data, in all sources.
	Drop, Pseudonym []string
	Overrides       string
	HoldOut         float64
	// MinFidelity is the share of held-out events that the copy must match.
	MinFidelity       float64
	Warehouse, System string

	// Duties are the paths of their files.
	Duties []string
	Agents []Agent
	// Trials is how many an agent gets on each duty, and Parallel how many run at once.
	Trials, Parallel int
	// Confirm allows more trials, to tell a change from chance.
	Confirm bool

	// Schedule may be nil. Grace is how late a night may start.
	Schedule *schedule.Schedule
	Grace    time.Duration
	Alerts   []alert.Hook

	places *settings.Reader
}

// Source is files that are read alike.
type Source struct {
	// Files may have patterns. Expand finds what they match.
	Files   []string
	Options ingest.Options
}

// Agent is a command under test.
type Agent struct {
	Name    string
	Command []string
	// At most one of these gives the version's label.
	Version, VersionVariable string
	VersionCommand           []string
	// Duties has the paths of those that the agent does, if not all.
	Duties []string
	// Trials is 0 for the configuration's.
	Trials int
	// The rest is as for a single run.
	Env                     []string
	Proxy                   bool
	SystemHosts, AllowHosts []string
}

// Default gives the settings of an empty file in the working folder.
func Default() *Config {
	return &Config{Dir: ".", HoldOut: 0.25, Trials: 1, Parallel: 4, Confirm: true, Grace: time.Hour, places: &settings.Reader{}}
}

// Read reads a configuration. Its error joins a *schemas.InputError for each problem.
func Read(file string) (*Config, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &schemas.InputError{File: file, Cause: "there is no such file", Advice: "write one with `holdout init`, or name yours with --config"}
	}
	if err != nil {
		return nil, &schemas.InputError{File: file, Cause: "can't read the configuration: " + plain.Cause(err)}
	}
	text, err := settings.Decode(file, data)
	if err != nil {
		return nil, err
	}
	places, root, err := settings.Parse(file, text, "delete it, and run `holdout init`")
	if err != nil {
		return nil, err
	}
	c := Default()
	c.File, c.Dir, c.places = file, filepath.Dir(file), places
	(&reader{places, c}).read(root)
	if err := places.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// Problem reports a fault in a setting, at its place in the file.
func (c *Config) Problem(setting, cause, advice string) error {
	return c.places.Problem(setting, cause, advice)
}
