package store

import (
	"context"
	"math/bits"
	"slices"
	"strings"
	"time"

	"holdout/score/internal/duck"
)

const (
	// Eight files whose rows have the same number of octal digits become one. So a row is rewritten at most
	// six times, and a table has at most seven small files of each size.
	tierBits = 3
	fanIn    = 1 << tierBits
	// A file with that many rows or bytes is left alone, which bounds the work of one merge.
	fullRows  = 1 << 18
	fullBytes = 16 << 20
	// openingTime is allowed to a client between opening the views and locking them.
	openingTime = 250 * time.Millisecond
)

func (p part) full() bool { return p.Rows >= fullRows || p.Bytes >= fullBytes }

// mergeTiers merges files until no table has fanIn small ones of a size.
func (c *change) mergeTiers(ctx context.Context) error {
	for {
		parts := crowdedTier(c.index.Parts)
		if parts == nil {
			return nil
		}
		if err := c.merge(ctx, parts); err != nil {
			return err
		}
	}
}

func crowdedTier(parts []part) []part {
	type tier struct {
		table  string
		digits int
	}
	tiers := map[tier][]part{}
	for _, p := range parts {
		if p.full() {
			continue
		}
		t := tier{p.Table, (bits.Len64(uint64(p.Rows)) + tierBits - 1) / tierBits}
		if tiers[t] = append(tiers[t], p); len(tiers[t]) == fanIn {
			return tiers[t]
		}
	}
	return nil
}

// merge keeps the rows' order, and with it the narrow ranges of ids and times that let a query skip most files.
func (c *change) merge(ctx context.Context, parts []part) error {
	var shapes []string
	for _, p := range parts {
		if !slices.Contains(shapes, p.Shape) {
			shapes = append(shapes, p.Shape)
		}
	}
	shape := shapes[0]
	if len(shapes) > 1 {
		shape = digest(strings.Join(shapes, " "))
	}
	merged, err := c.write(ctx, parts[0].Table, shape, scan(parts, c.folder()))
	if err == nil {
		c.index.replace(parts, merged)
	}
	return err
}

// Compact merges all the small files of each table, and deletes the files that no client has open.
func (s Store) Compact(ctx context.Context, db *duck.DB) error {
	return s.change(ctx, db, func(c *change) error {
		var tables []string
		small := map[string][]part{}
		for _, p := range c.index.Parts {
			if !p.full() {
				tables, small[p.Table] = append(tables, p.Table), append(small[p.Table], p)
			}
		}
		slices.Sort(tables)
		for _, table := range slices.Compact(tables) {
			if len(small[table]) == 1 {
				continue
			}
			if err := c.merge(ctx, small[table]); err != nil {
				return err
			}
		}
		if err := c.commit(ctx); err != nil {
			return err
		}
		// A commit spares the views that it replaces. The one that follows this sweeps them.
		time.Sleep(openingTime)
		return nil
	})
}
