package commands

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"holdout/internal/logcore"
	"holdout/internal/site"
	"holdout/internal/suggest"
	"holdout/internal/workspace"
	"holdout/schemas"
)

// WithdrawOptions say which ingests to take back.
type WithdrawOptions struct {
	// Names are those of the ingested files, and Numbers are as Status gives them.
	Names   []string
	Numbers []int32
	// KeepLater goes on though later files may have had some of the same rows.
	KeepLater bool
	// Unreadable sets aside the messages of other producers that can't be read.
	Unreadable bool
	DryRun     bool
}

// Withdrawal is what Withdraw did or, in a dry run, would do.
type Withdrawal struct {
	Sources []SourceStatus `json:"sources"`
	// Events counts unreadable messages too.
	Events int64 `json:"events"`
	// Incomplete are later sources that may lack rows now, until their files are ingested again.
	Incomplete []SourceStatus `json:"incomplete"`
	// Deleted are the paths of what had been built from the log.
	Deleted []string `json:"deleted"`
	// Topic, if set, still holds the bytes.
	Topic  string `json:"topic,omitempty"`
	DryRun bool   `json:"dry_run"`
}

// Withdraw leaves the log as if the sources had never been ingested, and deletes what was built from it.
func (e Env) Withdraw(ctx context.Context, options WithdrawOptions) (*Withdrawal, error) {
	if options.Unreadable && options.DryRun {
		return nil, &schemas.InputError{Cause: "--unreadable has no dry run", Advice: "any command that reads the log names the first such message"}
	}
	if options.Unreadable && e.Kafka == nil {
		return nil, &schemas.InputError{Cause: "only a log on Kafka can hold unreadable messages", Advice: "give --kafka"}
	}
	w, log, unlock, err := e.OpenLocked(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	sources, err := log.Sources(ctx)
	if err != nil {
		return nil, err
	}
	numbers, err := options.choose(sources)
	if err != nil {
		return nil, err
	}
	result := planWithdrawal(sources, numbers)
	if len(result.Incomplete) > 0 && !options.KeepLater && !options.DryRun {
		return nil, overlapError(result.Incomplete)
	}
	if result.Topic, err = e.EventsTopic(w); options.DryRun || err != nil {
		result.DryRun = true
		return result, err
	}
	// What was built goes first: it must never outlast the events, and can always be built again.
	if len(numbers) > 0 {
		if result.Deleted, err = e.deleteBuilt(w); err != nil {
			return nil, err
		}
	}
	result.Events, err = log.Remove(ctx, logcore.Removal{Sources: numbers, Unreadable: options.Unreadable})
	return result, err
}

func (o *WithdrawOptions) choose(sources []*schemas.Source) ([]int32, error) {
	numbers := slices.Clone(o.Numbers)
	for _, number := range numbers {
		if number < 1 || int(number) > len(sources) {
			return nil, &schemas.InputError{Cause: fmt.Sprintf("the log has no source %d", number), Advice: "`holdout status` lists them"}
		}
	}
	for _, name := range o.Names {
		named, err := sourcesNamed(sources, name)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, named...)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}

// sourcesNamed gives several for a file of several tables, and refuses a name that was ingested more than once.
func sourcesNamed(sources []*schemas.Source, name string) (numbers []int32, err error) {
	var names []string
	for _, source := range sources {
		names = append(names, source.Name)
	}
	if !slices.Contains(names, name) {
		name = filepath.Base(name)
	}
	seen, ambiguous := map[string]bool{}, false
	for _, source := range sources {
		if what := string(source.Kind) + " " + source.Entity; source.Name == name {
			ambiguous = ambiguous || seen[what] || len(numbers) > 0 && numbers[len(numbers)-1] != source.Number-1
			seen[what], numbers = true, append(numbers, source.Number)
		}
	}
	switch {
	case len(names) == 0:
		return nil, &schemas.InputError{Cause: "the log is empty", Advice: "check --dir"}
	case numbers == nil:
		return nil, &schemas.InputError{Cause: fmt.Sprintf("the log has no source named %q", name), Advice: suggest.Advice(name, names)}
	case ambiguous:
		return nil, &schemas.InputError{
			Cause:  fmt.Sprintf("%q was ingested more than once, as the sources %v", name, numbers),
			Advice: "look at `holdout status`, and choose with --number",
		}
	}
	return numbers, nil
}

// planWithdrawal finds the later sources whose repeated rows were left out, perhaps for the sake of a
// withdrawn one. Those rows can't just change hands: they were stored as the wrong ingest read them.
func planWithdrawal(sources []*schemas.Source, numbers []int32) *Withdrawal {
	result := &Withdrawal{Sources: []SourceStatus{}, Incomplete: []SourceStatus{}, Deleted: []string{}}
	for _, source := range sources {
		overlaps := func(gone SourceStatus) bool { return gone.Kind == source.Kind && gone.Entity == source.Entity }
		if slices.Contains(numbers, source.Number) {
			result.Sources, result.Events = append(result.Sources, sourceStatus(source)), result.Events+source.Events
		} else if source.Repeats > 0 && slices.ContainsFunc(result.Sources, overlaps) {
			result.Incomplete = append(result.Incomplete, sourceStatus(source))
		}
	}
	return result
}

func overlapError(later []SourceStatus) error {
	var names []string
	for _, source := range later {
		names = append(names, fmt.Sprintf("%q (source %d, %d rows)", source.Name, source.Number, source.Repeats))
	}
	return &schemas.InputError{
		Cause:  "later files repeated rows that the log already had, and would lose those: " + strings.Join(names, ", "),
		Advice: "withdraw them too and ingest them again, or give --keep-later",
	}
}

// deleteBuilt deletes the model first, so that a command which is killed here leaves no half of a copy.
func (e Env) deleteBuilt(w *workspace.Workspace) (deleted []string, err error) {
	if err := e.KeepEdits(w); err != nil {
		return nil, err
	}
	deleted = []string{}
	for _, name := range []string{site.ModelFile, site.LastReplayFile, site.SkeletonFile, site.BuildsDir, site.BackfillDir} {
		if !workspace.Missing(w.Path(name)) {
			if err := os.RemoveAll(w.Path(name)); err != nil {
				return nil, err
			}
			deleted = append(deleted, w.Path(name))
		}
	}
	return deleted, errors.Join(workspace.RemoveLeftovers(w.Path(), site.ModelFile, site.LastReplayFile, site.SkeletonFile), workspace.SyncFolder(w.Path()))
}
