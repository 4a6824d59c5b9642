package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"holdout/internal/fleet"
	"holdout/internal/fleet/roster"
	"holdout/internal/probe"
	"holdout/internal/probe/plan"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const (
	roundFormat = 1
	openDir     = "open"
	endedDir    = "ended"
	// keepEnded is how long after a round a node can still deliver its results.
	keepEnded = 30 * 24 * time.Hour
	maxOpen   = 100
)

// round is a plan, which is on disk before any node hears of it, and what the hub is still waiting for.
type round struct {
	Format    int          `json:"format"`
	Plan      *probe.Round `json:"round"`
	Deadline  time.Time    `json:"deadline"`
	Scheduled bool         `json:"scheduled,omitempty"`

	members map[string]*probe.Member
	// pending has each node's tasks that have no result yet. It is nil for a round that was read after it ended.
	pending map[string]map[int]bool
	tasks   int
	ended   chan struct{}
}

func (r *round) index() {
	r.members, r.ended = map[string]*probe.Member{}, make(chan struct{})
	for i := range r.Plan.Origins {
		r.members[r.Plan.Origins[i].Name] = &r.Plan.Origins[i]
	}
}

// await notes all tasks as pending but those whose results are stored.
func (r *round) await(stored []probe.Result) {
	done := map[string]bool{}
	for _, result := range stored {
		done[result.ID] = true
	}
	r.pending = map[string]map[int]bool{}
	for name, member := range r.members {
		r.pending[name] = map[int]bool{}
		for _, task := range r.Plan.Tasks(member) {
			if r.tasks++; !done[r.Plan.ResultID(name, task)] {
				r.pending[name][task] = true
			}
		}
	}
}

func (r *round) progress() *fleet.Progress {
	p := &fleet.Progress{Round: r.Plan.ID, Deadline: r.Deadline, Tasks: r.tasks, Done: r.tasks}
	for _, tasks := range r.pending {
		p.Done -= len(tasks)
	}
	return p
}

func (h *Hub) roundFile(dir, id string) string { return filepath.Join(h.Dir, dir, id+".json") }

func readRound(path string) (*round, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &round{}
	if err := json.Unmarshal(data, r); err != nil || r.Format != roundFormat || r.Plan == nil || len(r.Plan.Entries) == 0 {
		return nil, &schemas.InputError{File: path, Cause: "this round is damaged, or from a newer release", Advice: "upgrade Holdout, or delete the file to give the round up"}
	}
	r.index()
	return r, nil
}

func (h *Hub) resume(ctx context.Context) error {
	files, err := os.ReadDir(filepath.Join(h.Dir, openDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, file := range files {
		id, ok := strings.CutSuffix(file.Name(), ".json")
		if !ok {
			continue
		}
		r, err := readRound(h.roundFile(openDir, id))
		if err != nil {
			return err
		}
		record, err := h.Backend.Record(ctx, r.Plan)
		if err != nil {
			return err
		}
		r.await(record.Results)
		h.open = append(h.open, r)
		h.Notef("Round %s goes on, with %d of %d results", id, r.progress().Done, r.tasks)
	}
	return nil
}

// find gives a round, open or ended, or nil if there is none.
func (h *Hub) find(id string) (*round, error) {
	h.mu.Lock()
	i := slices.IndexFunc(h.open, func(r *round) bool { return r.Plan.ID == id })
	if i >= 0 {
		defer h.mu.Unlock()
		return h.open[i], nil
	}
	h.mu.Unlock()
	if !probe.IsName(id) {
		return nil, nil
	}
	r, err := readRound(h.roundFile(endedDir, id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		close(r.ended)
	}
	return r, err
}

// ErrOverlap is why a scheduled round is not started while the one before it is open.
var ErrOverlap = errors.New("the scheduled round before it is still open")

// Start opens a round for all nodes in service that the order leaves, silent ones too: their lack of results must show.
func (h *Hub) Start(ctx context.Context, order plan.Order, scheduled bool) (*fleet.Progress, error) {
	h.mu.Lock()
	overlaps, crowded := scheduled && slices.ContainsFunc(h.open, func(r *round) bool { return r.Scheduled }), len(h.open) >= maxOpen
	h.mu.Unlock()
	if overlaps {
		return nil, ErrOverlap
	} else if crowded {
		return nil, &schemas.InputError{Cause: fmt.Sprintf("%d rounds are open already", maxOpen), Advice: "wait for them to end"}
	}
	list, err := h.roster.Current()
	if err != nil {
		return nil, err
	}
	nodes := slices.DeleteFunc(slices.Clone(list.Members), func(m roster.Member) bool { return !m.IsNode() })
	planned, err := h.Backend.Plan(ctx, order, nodes, scheduled)
	if err != nil {
		return nil, err
	}
	r := &round{Format: roundFormat, Plan: planned, Deadline: time.Now().Add(h.RoundLimit).UTC(), Scheduled: scheduled}
	r.index()
	r.await(nil)
	if err := workspace.WriteJSON(h.roundFile(openDir, planned.ID), r); err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	close(h.news)
	h.open, h.news = append(h.open, r), make(chan struct{})
	return r.progress(), nil
}

func (h *Hub) endRounds(ctx context.Context) {
	var pruned time.Time
	h.every(ctx, h.wake, func() error {
		list, err := h.roster.Current()
		if err != nil {
			return err
		}
		for _, r := range h.over(list) {
			if err := h.end(ctx, r); err != nil {
				return fmt.Errorf("end round %s: %w", r.Plan.ID, err)
			}
		}
		if time.Since(pruned) > time.Hour {
			pruned = time.Now()
			h.prune()
		}
		return nil
	})
}

// over gives the rounds that are past their deadline, or wait for no node that can be heard.
func (h *Hub) over(list *roster.List) (over []*round) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.open {
		awaited := func(m roster.Member) bool { return len(r.pending[m.Name]) > 0 && m.IsNode() && !h.silent(&m) }
		if time.Now().After(r.Deadline) || !slices.ContainsFunc(list.Members, awaited) {
			over = append(over, r)
		}
	}
	return over
}

func (h *Hub) end(ctx context.Context, r *round) error {
	if err := h.Backend.Ended(ctx, r.Plan, r.Scheduled); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(h.Dir, endedDir), 0o777); err != nil {
		return err
	}
	if err := os.Rename(h.roundFile(openDir, r.Plan.ID), h.roundFile(endedDir, r.Plan.ID)); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open = slices.DeleteFunc(h.open, func(other *round) bool { return other == r })
	close(r.ended)
	return nil
}

// prune removes old plans. Their names start with their times.
func (h *Hub) prune() {
	files, _ := os.ReadDir(filepath.Join(h.Dir, endedDir))
	oldest := probe.NewRoundID(time.Now().Add(-keepEnded))
	for _, file := range files {
		if file.Name() < oldest {
			_ = os.Remove(filepath.Join(h.Dir, endedDir, file.Name())) // the next pass tries again
		}
	}
}
