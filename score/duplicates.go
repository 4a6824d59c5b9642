package score

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"holdout/internal/suggest"
	"holdout/schemas"
	"holdout/schemas/value"
	"holdout/score/internal/keyfile"
)

const duplicatesSetting = "answer_key.duplicates"

func (s *sealer) readDuplicates(ctx context.Context, d *schemas.DuplicatesKey) error {
	wanted := d.Pairs
	switch {
	case len(d.Pairs) > 0 && len(s.entity.Key) > 1:
		return s.duty.Problem(duplicatesSetting+".pairs", fmt.Sprintf("the key of %s has several columns, so a pair can't be two", s.entity.Name),
			"give a `cluster` column instead")
	case len(d.Key) > 0 && len(d.Key) != len(s.entity.Key):
		return s.duty.Problem(duplicatesSetting+".key", fmt.Sprintf("the key of %s is %q", s.entity.Name, s.entity.Key), "name one column for each part")
	case len(d.Key) > 0:
		wanted = append(slices.Clone(d.Key), cmp.Or(d.Cluster, "cluster"))
	case len(d.Pairs) == 0:
		wanted = append(slices.Clone(s.entity.Key), cmp.Or(d.Cluster, "cluster"))
	}
	r, err := s.duplicateRows(ctx, d, wanted)
	if err != nil {
		return err
	}
	columns := make([]int, len(wanted))
	for i, name := range wanted {
		if columns[i] = findColumn(r.columns, name); columns[i] < 0 {
			return r.problem(-1, "", fmt.Sprintf("the key has no column %q", name), suggest.Advice(name, r.columns))
		}
	}
	g := forest{parent: map[string]string{}, keys: map[string]value.V{}}
	if len(d.Pairs) > 0 {
		s.readPairs(r, columns, g)
	} else {
		s.readLabels(r, columns, g)
	}
	s.clusters = g.clusters()
	return s.findLookalikes(ctx)
}

func (s *sealer) duplicateRows(ctx context.Context, d *schemas.DuplicatesKey, wanted []string) (*keyRows, error) {
	if d.Policy != "" {
		return s.source(ctx, duplicatesSetting, d.Policy, "")
	}
	if d.File == "" {
		if s.entity.Field(d.Cluster) == nil {
			return nil, s.noField(duplicatesSetting+".cluster", "cluster", d.Cluster)
		}
		return policy{s.duty, duplicatesSetting, s.selectSQL("true", append(slices.Clone(s.entity.Key), d.Cluster)...)}.run(ctx, s.system)
	}
	file, lines, err := s.readFile(d.File)
	if err != nil {
		return nil, err
	}
	if s.headerless(lines[0], wanted, len(d.Pairs) > 0) {
		return fileRows(file, keyfile.Row{Line: lines[0].Line, Cells: make([]string, len(lines[0].Cells))}, lines), nil
	}
	return fileRows(file, lines[0], lines[1:]), nil
}

// headerless reports whether the columns are given by number, and the first row names a record or has a number for a key.
func (s *sealer) headerless(first keyfile.Row, wanted []string, paired bool) bool {
	var cells []value.V
	for _, name := range wanted {
		n, err := strconv.Atoi(name)
		if err != nil || n < 1 || n > len(first.Cells) {
			return false
		}
		cells = append(cells, value.Text(strings.TrimSpace(first.Cells[n-1])))
	}
	keys := cells
	if !paired {
		keys = []value.V{keyOf(s.entity, value.Object(s.entity.Key, cells[:len(cells)-1]).Get)}
	}
	return slices.ContainsFunc(keys, func(key value.V) bool {
		_, isNumber := value.Number(key.String())
		return isNumber || !s.system.State.Record(s.entity.Name, key).IsAbsent()
	})
}

// findColumn finds a column by its name or else its number, or gives -1.
func findColumn(columns []string, name string) int {
	if at := slices.IndexFunc(columns, func(column string) bool { return strings.EqualFold(column, name) }); at >= 0 {
		return at
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(columns) {
		return n - 1
	}
	return -1
}

// keyIn reads the duty's records from some columns, one for each part of the key.
func (s *sealer) keyIn(r *keyRows, columns ...int) *layout {
	l := &layout{keyRows: r, entity: s.entity, column: map[string]int{}}
	for i, name := range s.entity.Key {
		l.column[name] = columns[i]
	}
	return l
}

func (s *sealer) readPairs(r *keyRows, columns []int, g forest) {
	left, right := s.keyIn(r, columns[0]), s.keyIn(r, columns[1])
	for row := range r.rows {
		a, _, noLeft := left.record(row, s.system.State)
		b, _, noRight := right.record(row, s.system.State)
		if err := cmp.Or(noLeft, noRight); err != nil {
			s.faults.add(err)
			continue
		}
		g.join(a, b)
	}
}

func (s *sealer) readLabels(r *keyRows, columns []int, g forest) {
	l := s.keyIn(r, columns...)
	first, labels := map[string]value.V{}, map[string]value.V{}
	for row, cells := range r.rows {
		key, _, err := l.record(row, s.system.State)
		label := cells[columns[len(columns)-1]]
		known, repeated := labels[key.Key()]
		switch name := canonical(label); {
		case err != nil:
			s.faults.add(err)
		case repeated && !same(known, label):
			s.faults.add(r.problem(row, "", fmt.Sprintf("the key puts %s %s in two clusters, %s and %s", s.entity.Name, key, known, label),
				"if each row names two records that are the same, write `pairs`"))
		case strings.TrimSpace(label.String()) != "":
			if labels[key.Key()] = label; first[name].IsAbsent() {
				first[name] = key
			}
			g.join(key, first[name])
		}
	}
}

// forest is a union-find of records' keys.
type forest struct {
	parent map[string]string
	keys   map[string]value.V
}

func (g forest) root(id string) string {
	for g.parent[id] != id {
		g.parent[id] = g.parent[g.parent[id]]
		id = g.parent[id]
	}
	return id
}

func (g forest) join(a, b value.V) {
	for _, key := range []value.V{a, b} {
		if _, known := g.keys[key.Key()]; !known {
			g.keys[key.Key()], g.parent[key.Key()] = key, key.Key()
		}
	}
	g.parent[g.root(a.Key())] = g.root(b.Key())
}

func (g forest) clusters() [][]value.V {
	var clusters [][]value.V
	places := map[string]int{}
	for _, key := range slices.SortedFunc(maps.Values(g.keys), value.Compare) {
		root := g.root(key.Key())
		if _, known := places[root]; !known {
			places[root], clusters = len(clusters), append(clusters, nil)
		}
		clusters[places[root]] = append(clusters[places[root]], key)
	}
	return slices.DeleteFunc(clusters, func(cluster []value.V) bool { return len(cluster) < 2 })
}
