package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"holdout/schemas"
)

// Merge makes a table of runs, in memory that doesn't grow with their rows. The result is the same, byte for
// byte, however the versions were divided among the runs.
type Merge struct {
	Entity string
	Key    []string
	// Exact is as for a Builder.
	Exact bool
	Runs  []*Run
	// Seen, if set, is told of each version that counts: not of repeats, nor of deletions that an export implies.
	Seen func(id schemas.EventID, order schemas.Order)
}

// pick is one row of the table: where its values come from, and its place.
type pick struct {
	order    schemas.Order
	run, row int32
	op       schemas.RowOp
	first    bool
	// implied marks the deletion of a record that a full export lacks. Only its key comes from the row.
	implied bool
}

type merger struct {
	Merge
	columns []*mergedColumn
	// full has the place of each full export's deletions, in order.
	full []schemas.Order
	seen map[schemas.EventID]bool

	// The next file reuses this memory.
	places  []place
	numbers []int64
}

// releaseShards is how often a merge gives back what it has mapped. Mapping it again is slow.
const releaseShards = 24

// Write hands emit the table's files, in order and each valid until the next. There is at least one.
// Seen is called on the caller's goroutine, and emit on another.
func (m Merge) Write(ctx context.Context, emit func(file []byte) error) error {
	g := &merger{Merge: m, seen: map[schemas.EventID]bool{}}
	defer runtime.KeepAlive(g)
	g.plan()
	// One shard is emitted while the next is encoded, and a third is picked.
	var encoding, emitting errgroup.Group
	defer func() { _ = emitting.Wait() }()
	var files [2]bytes.Buffer
	var picks, encoded, versions []pick
	shards := 0
	flush := func(n int) error {
		if err := cmp.Or(encoding.Wait(), ctx.Err()); err != nil {
			return err
		}
		if shards++; shards > math.MaxInt32/shardRows {
			return fmt.Errorf("%s has more than %d versions", m.Entity, (shards-1)*shardRows)
		}
		if shards%releaseShards == 0 {
			g.release()
		}
		picks, encoded = append(encoded[:0], picks[n:]...), picks[:n]
		file := &files[shards%2]
		encoding.Go(func() error {
			if err := cmp.Or(g.encode(file, encoded), emitting.Wait()); err != nil {
				return err
			}
			emitting.Go(func() error { return emit(file.Bytes()) })
			return nil
		})
		return nil
	}
	defer g.release()
	for cursors := newCursors(g.Runs, g.Key); len(cursors.heap) > 0; {
		versions = cursors.next(versions[:0])
		for picks = g.record(picks, versions); len(picks) > shardRows; {
			if err := flush(shardRows); err != nil {
				return err
			}
		}
	}
	return cmp.Or(flush(len(picks)), encoding.Wait(), emitting.Wait())
}

func (g *merger) release() {
	for _, r := range g.Runs {
		r.file.Release()
	}
}

// plan settles the columns, their order and their types.
func (g *merger) plan() {
	byName, full := map[string]*mergedColumn{}, NewDraft(nil)
	for _, name := range g.Key {
		byName[name] = &mergedColumn{name: name, born: birth{Source: math.MaxInt64}, key: true}
	}
	for _, r := range g.Runs {
		for moment, source := range r.Full {
			full.noteFull(moment, source)
		}
		for _, c := range r.Columns {
			merged := byName[string(c.Name)]
			if merged == nil {
				merged = &mergedColumn{name: string(c.Name), born: c.Born}
				byName[merged.name] = merged
			}
			merged.note(c)
		}
		r.file.Release()
	}
	for _, moment := range slices.Sorted(maps.Keys(full.full)) {
		g.full = append(g.full, schemas.Order{Time: moment, Rank: exportRank, Source: full.full[moment], Position: impliedPosition})
	}
	g.columns = slices.SortedFunc(maps.Values(byName), func(a, b *mergedColumn) int { return cmp.Or(a.born.compare(b.born), cmp.Compare(a.name, b.name)) })
	for _, c := range g.columns {
		c.settle(g.Exact)
	}
	g.rekey(byName)
	for _, c := range g.columns {
		for _, r := range g.Runs {
			c.from = append(c.from, r.column(c.name))
		}
	}
}

// rekey sorts again the runs whose keys change with their type, as when a later file has letters in a number.
func (g *merger) rekey(columns map[string]*mergedColumn) {
	types := make([]schemas.Type, len(g.Key))
	for i, name := range g.Key {
		types[i] = columns[name].kind
	}
	g.Runs = slices.Clone(g.Runs)
	for at, r := range g.Runs {
		for i, name := range g.Key {
			if c := r.column(name); c != nil && slices.ContainsFunc(c.Witnesses, func(row int32) bool { return !Fits(c.value(row), types[i]) }) {
				g.Runs[at] = r.rekeyed(g.Key, types)
				break
			}
		}
	}
}

// record appends the rows of one record, given its versions in any order.
func (g *merger) record(picks, versions []pick) []pick {
	for i := 1; i < len(versions); i++ { // most come in order
		if versions[i].order.Time <= versions[i-1].order.Time {
			slices.SortFunc(versions, g.compare)
			break
		}
	}
	start := len(picks)
	for i := range versions {
		v := &versions[i]
		if g.repeats(versions, i) {
			continue
		}
		if len(picks) > start && g.full != nil {
			picks = g.implyDeletion(picks, v.order)
		}
		picks = append(picks, *v)
		if g.Seen != nil {
			g.Seen(g.Runs[v.run].id(v.row), v.order)
		}
	}
	picks[start].first = true
	return g.implyDeletion(picks, schemas.Order{Time: math.MaxInt64})
}

func (g *merger) compare(a, b pick) int {
	if order := a.order.Compare(b.order); order != 0 {
		return order
	}
	x, y := g.Runs[a.run].id(a.row), g.Runs[b.run].id(b.row)
	return cmp.Or(bytes.Compare(x[:], y[:]), cmp.Compare(a.run, b.run), cmp.Compare(a.row, b.row))
}

// repeats reports whether an earlier version has the same id. An id covers the time, so only ties can.
func (g *merger) repeats(versions []pick, i int) bool {
	v := &versions[i]
	if i == 0 || versions[i-1].order.Time != v.order.Time {
		if i+1 == len(versions) || versions[i+1].order.Time != v.order.Time {
			return false
		}
		if len(g.seen) > 8 {
			g.seen = map[schemas.EventID]bool{} // clearing costs as much as the map has ever held
		}
		clear(g.seen)
	}
	id := g.Runs[v.run].id(v.row)
	known := g.seen[id]
	g.seen[id] = id != schemas.EventID{}
	return known
}

// implyDeletion ends the record whose latest row is the last of picks, if a full export without it was taken
// before its next version.
func (g *merger) implyDeletion(picks []pick, next schemas.Order) []pick {
	last := picks[len(picks)-1]
	if len(g.full) == 0 || last.op == schemas.RowDelete {
		return picks
	}
	moment := func(o schemas.Order) schemas.Order { return schemas.Order{Time: o.Time, Rank: o.Rank} }
	i := sort.Search(len(g.full), func(i int) bool { return moment(g.full[i]).Compare(moment(last.order)) > 0 })
	if i == len(g.full) || moment(g.full[i]).Compare(moment(next)) >= 0 {
		return picks
	}
	return append(picks, pick{order: g.full[i], run: last.run, row: last.row, op: schemas.RowDelete, implied: true})
}
