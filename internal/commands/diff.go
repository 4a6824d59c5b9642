package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"holdout/internal/compare"
	"holdout/internal/history"
	"holdout/schemas"
)

// DiffMode says what the names given to Diff are.
type DiffMode int

// The modes.
const (
	// DiffRuns takes two runs' ids, or none for the last run and the one before it.
	DiffRuns DiffMode = iota
	// DiffAgents and DiffVersions take two names or labels, and compare their latest trials on every duty.
	DiffAgents
	DiffVersions
	// DiffNight takes a night's id, or none for the last.
	DiffNight
	// DiffPinned takes none, and compares the latest trials with a pinned file.
	DiffPinned
)

// DiffOptions say what to compare.
type DiffOptions struct {
	Mode  DiffMode
	Names []string
	// Trials widens each given run to all the trials that were run with it.
	Trials   bool
	Baseline string
	Filter   history.SetFilter
}

// Diff compares stored runs. It changes nothing.
func (e Env) Diff(ctx context.Context, o DiffOptions) ([]compare.Result, error) {
	var pinned []history.Baseline
	reader, err := e.results(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if o.Baseline != "" {
		if pinned, err = readPinned(o.Baseline); err != nil {
			return nil, err
		}
	}
	var pairings []pairing
	switch {
	case o.Mode == DiffNight:
		return e.diffNight(ctx, reader, o, pinned)
	case o.Mode == DiffPinned:
		pairings, err = pairPinned(ctx, reader, o.Filter, pinned)
	case o.Mode != DiffRuns:
		pairings, err = pairRivals(ctx, reader, o)
	case len(o.Names) == 0:
		pairings, err = e.pairLatest(ctx, reader, o.Filter)
	default:
		c, err := reader.Diff(ctx, o.Names[0], o.Names[1], o.Trials)
		return []compare.Result{{Comparison: c}}, err
	}
	if err != nil {
		return nil, err
	}
	results := make([]compare.Result, len(pairings))
	for i, p := range pairings {
		results[i] = p.compare(compare.Rule{Pairs: len(pairings)}, o.Mode == DiffPinned)
	}
	return results, reader.Explain(ctx, compare.Comparisons(results)...)
}

// pairing is two sides to compare, of which one may be empty.
type pairing struct {
	history.Pair
	before, after []compare.Trial
}

// compare fails a missing later side, since a duty that was left out must not pass for one that held.
func (p pairing) compare(rule compare.Rule, needsBaseline bool) compare.Result {
	c := compare.Sets(p.before, p.after, rule)
	switch c.Agent, c.Duty = p.Agent, p.Duty; {
	case c.Verdict == compare.NotRun:
		c.Reason = "there is no run to compare with the earlier one"
	case c.Verdict == compare.First && needsBaseline:
		c.Verdict, c.Reason = compare.NoBaseline, "the pinned file has no baseline for it"
	}
	return compare.Result{Comparison: c, Rule: rule}
}

func noRuns(f history.SetFilter) error {
	var about []string
	for _, part := range [][2]string{{"duty", f.Duty}, {"agent", f.Agent}, {"version", f.Version}} {
		if part[1] != "" {
			about = append(about, fmt.Sprintf("the %s %q", part[0], part[1]))
		}
	}
	if len(about) == 0 {
		return &schemas.InputError{Cause: "no run is stored", Advice: "start one with `holdout run` or `holdout nightly`"}
	}
	return &schemas.InputError{Cause: "no stored run has " + strings.Join(about, " and "), Advice: history.ListRuns}
}

// pairLatest takes the trials of the last command, and the last complete ones before them of the same duty and agent.
func (e Env) pairLatest(ctx context.Context, reader *history.Reader, filter history.SetFilter) ([]pairing, error) {
	heads, err := reader.LatestSets(ctx, filter)
	if err != nil || len(heads) == 0 {
		return nil, cmp.Or(err, noRuns(filter))
	}
	last := heads[0]
	if last.Night != "" {
		e.Notef("The last run is one of a night's; `holdout diff --night` holds all of them against their baselines.")
	}
	earlier := slices.DeleteFunc(heads[1:], func(h history.SetHead) bool { return h.Duty != last.Duty || h.Agent != last.Agent })
	ids := []string{last.ID}
	if len(earlier) > 0 {
		at := max(0, slices.IndexFunc(earlier, func(h history.SetHead) bool { return h.Complete > 0 }))
		if ids = append(ids, earlier[at].ID); at > 0 {
			e.Notef("Runs in between are passed over, as only a complete run is a baseline.")
		}
	}
	sets, err := reader.Sets(ctx, ids)
	p, trials := pairing{Pair: history.Pair{Agent: last.Agent, Duty: last.Duty}}, sets[last.ID]
	switch n := len(trials); {
	case err != nil:
		return nil, err
	case len(ids) == 2:
		p.before, p.after = sets[ids[1]], trials
	case n > 1:
		p.before, p.after = trials[n-2:n-1], trials[n-1:]
	default:
		return nil, &schemas.InputError{
			Cause:  fmt.Sprintf("the last run is the only one of %q on %q", last.Agent, last.Duty),
			Advice: "run it again, or name two runs, or two agents with --agents",
		}
	}
	return []pairing{p}, nil
}

// latestOfEach gives the latest set of each agent on each duty, by agent and duty.
func latestOfEach(ctx context.Context, reader *history.Reader, filter history.SetFilter) ([]history.SetHead, error) {
	heads, err := reader.LatestSets(ctx, filter)
	if err != nil || len(heads) == 0 {
		return nil, cmp.Or(err, noRuns(filter))
	}
	slices.SortStableFunc(heads, func(a, b history.SetHead) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Duty, b.Duty))
	})
	return slices.CompactFunc(heads, func(a, b history.SetHead) bool { return a.Agent == b.Agent && a.Duty == b.Duty }), nil
}

func latestTrials(ctx context.Context, reader *history.Reader, filter history.SetFilter) (map[history.Pair][]compare.Trial, error) {
	heads, err := latestOfEach(ctx, reader, filter)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(heads))
	for i, head := range heads {
		ids[i] = head.ID
	}
	sets, err := reader.Sets(ctx, ids)
	latest := map[history.Pair][]compare.Trial{}
	for _, head := range heads {
		latest[history.Pair{Agent: head.Agent, Duty: head.Duty}] = sets[head.ID]
	}
	return latest, err
}

func pairRivals(ctx context.Context, reader *history.Reader, o DiffOptions) ([]pairing, error) {
	var sides [2]map[history.Pair][]compare.Trial
	for i, name := range o.Names {
		filter := o.Filter
		if o.Mode == DiffAgents {
			filter.Agent = name
		} else {
			filter.Version = name
		}
		latest, err := latestTrials(ctx, reader, filter)
		if err != nil {
			return nil, err
		}
		sides[i] = map[history.Pair][]compare.Trial{}
		for pair, trials := range latest {
			if o.Mode == DiffAgents {
				pair.Agent = o.Names[1]
			}
			sides[i][pair] = trials
		}
	}
	return join(sides[0], sides[1]), nil
}

func pairPinned(ctx context.Context, reader *history.Reader, filter history.SetFilter, pinned []history.Baseline) ([]pairing, error) {
	before := map[history.Pair][]compare.Trial{}
	for pair, b := range byPair(pinned) {
		if matches(filter, pair) {
			before[pair] = b.Trials
		}
	}
	after, err := latestTrials(ctx, reader, filter)
	return join(before, after), err
}

func matches(f history.SetFilter, pair history.Pair) bool {
	return cmp.Or(f.Duty, pair.Duty) == pair.Duty && cmp.Or(f.Agent, pair.Agent) == pair.Agent
}

// join pairs up all that either side has, by agent and duty.
func join(before, after map[history.Pair][]compare.Trial) (all []pairing) {
	for pair, trials := range after {
		all = append(all, pairing{pair, before[pair], trials})
	}
	for pair, trials := range before {
		if after[pair] == nil {
			all = append(all, pairing{pair, trials, nil})
		}
	}
	slices.SortFunc(all, func(a, b pairing) int { return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Duty, b.Duty)) })
	return all
}

func (e Env) diffNight(ctx context.Context, reader *history.Reader, o DiffOptions, pinned []history.Baseline) ([]compare.Result, error) {
	var trials []compare.Trial
	for _, b := range pinned {
		trials = append(trials, b.Trials...)
	}
	night, err := reader.Night(ctx, strings.Join(o.Names, ""), trials)
	if err != nil {
		return nil, err
	}
	if night.Pinned && len(pinned) == 0 {
		e.Notef("This night was held against a pinned file. If its records are missing here, name the file with --baseline.")
	}
	if night.Problem != "" {
		e.Notef("The copy could not be relied on that night: %s.", night.Problem)
	}
	results := slices.DeleteFunc(night.Results, func(r compare.Result) bool { return !matches(o.Filter, history.Pair{Agent: r.Agent, Duty: r.Duty}) })
	if len(results) == 0 {
		return nil, &schemas.InputError{Cause: "night " + night.ID + " has no such duty and agent", Advice: "leave out --duty and --agent to see what it has"}
	}
	return results, nil
}
