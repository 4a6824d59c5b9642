package compare

import (
	"slices"

	"holdout/schemas"
)

// How wrong a record is in one trial.
const (
	right byte = iota
	missed
	worse
)

// grid has a row for each record that some trial got wrong, and a column for each trial: n before, then m after.
type grid struct {
	n, m int
	ids  []ID
	rows [][]byte
	// records counts those that could have gone wrong, as far as is known.
	records int
}

func newGrid(before, after []Trial) *grid {
	g, places := &grid{n: len(before), m: len(after)}, map[ID]int{}
	unmerged := standIns{}
	for column, trial := range slices.Concat(before, after) {
		for _, fault := range unmerged.align(trial.Faults) {
			at, known := places[fault.ID]
			if !known {
				at, places[fault.ID] = len(g.rows), len(g.rows)
				g.ids, g.rows = append(g.ids, fault.ID), append(g.rows, make([]byte, g.n+g.m))
			}
			if g.rows[at][column] = missed; fault.Outcome == schemas.OutcomeWorse {
				g.rows[at][column] = worse
			}
		}
		g.records = max(g.records, trial.Required, len(g.rows))
	}
	return g
}

// standIns has, by cluster, the duplicates that trials so far left unmerged.
type standIns map[string][]ID

// align names a trial's unmerged duplicates as earlier trials did. Any member of a cluster may survive, so which one
// the audit calls missed can differ between two trials that merged equally many.
func (s standIns) align(faults []Fault) []Fault {
	if !slices.ContainsFunc(faults, func(f Fault) bool { return f.Cluster != "" }) {
		return faults
	}
	faults, taken := slices.Clone(faults), map[ID]bool{}
	for _, f := range faults {
		taken[f.ID] = true
	}
	for i, f := range faults {
		if f.Cluster == "" || slices.Contains(s[f.Cluster], f.ID) {
			continue
		}
		if at := slices.IndexFunc(s[f.Cluster], func(id ID) bool { return !taken[id] }); at >= 0 {
			faults[i].ID, taken[s[f.Cluster][at]] = s[f.Cluster][at], true
		} else {
			s[f.Cluster] = append(s[f.Cluster], f.ID)
		}
	}
	return faults
}

// first leaves out all but the first m trials after.
func (g *grid) first(m int) *grid {
	cut := &grid{n: g.n, m: m, ids: g.ids, records: g.records, rows: make([][]byte, len(g.rows))}
	for i, row := range g.rows {
		cut.rows[i] = row[:g.n+m]
	}
	return cut
}

// reversed swaps before and after, so that what tests for a fall tests for a rise.
func (g *grid) reversed() *grid {
	swapped := &grid{n: g.m, m: g.n, ids: g.ids, records: g.records, rows: make([][]byte, len(g.rows))}
	for i, row := range g.rows {
		swapped.rows[i] = slices.Concat(row[g.n:], row[:g.n])
	}
	return swapped
}

// mark is one way for a record to be wrong, counted on both sides. A record has one for being wrong at all and,
// if that differs, one for being worse: so going from missed to worse is a fall too.
type mark struct {
	row           int
	least         byte
	before, after int
}

func (g *grid) marks() []mark {
	marks := make([]mark, 0, len(g.rows))
	for i, row := range g.rows {
		wrong := mark{i, missed, atLeast(row[:g.n], missed), atLeast(row[g.n:], missed)}
		damaged := mark{i, worse, atLeast(row[:g.n], worse), atLeast(row[g.n:], worse)}
		if wrong.total() > 0 {
			marks = append(marks, wrong)
		}
		if damaged.total() > 0 && damaged.total() != wrong.total() {
			marks = append(marks, damaged)
		}
	}
	return marks
}

func (k mark) total() int { return k.before + k.after }

// rise is how much more often the record is wrong after than before, as a share of trials.
func (g *grid) rise(k mark) float64 { return float64(k.after*g.n-k.before*g.m) / float64(g.n*g.m) }

func atLeast(levels []byte, least byte) (n int) {
	for _, level := range levels {
		if level >= least {
			n++
		}
	}
	return n
}

// losses says how wrong each trial is in all.
func (g *grid) losses() []int {
	losses := make([]int, g.n+g.m)
	for _, row := range g.rows {
		for column, level := range row {
			losses[column] += int(level)
		}
	}
	return losses
}

// suspect reports whether the trials after look worse, enough so to be worth running more of them.
func (g *grid) suspect() bool {
	if slices.ContainsFunc(g.marks(), func(k mark) bool { return g.rise(k) >= 0.75 }) {
		return true
	}
	losses, lead := g.losses(), 0
	for _, before := range losses[:g.n] {
		for _, after := range losses[g.n:] {
			lead += max(-1, min(1, after-before))
		}
	}
	return 2*lead > g.n*g.m
}
