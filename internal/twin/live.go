package twin

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"holdout/internal/twin/lang"
	"holdout/schemas"
)

// Try answers as Do would on a new copy of the present state with this seed, and changes nothing.
func (c *Copy) Try(r *schemas.Request, now time.Time, seed uint64) Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	trial := &Copy{program: c.program, state: c.state, random: rand.New(rand.NewPCG(seed, 0))}
	x := trial.begin(trial.clock(r, now))
	defer x.tx.rollBack()
	op := x.enter(r)
	if op == nil {
		return x.finish(x.noRoute(r))
	}
	stop := x.fault
	if stop == nil {
		stop = x.run(op)
	}
	x.tx.rollBack()
	result := x.finish(cmp.Or(stop, x.fault))
	x.rehost(&result.Response, r.Origin)
	return result
}

// Compact forgets replaced versions, once they outnumber the records that have changed.
func (c *Copy) Compact() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for e, l := range c.state.layers {
		if len(l.written) > 2*len(l.entries) {
			l.compact(e)
		}
	}
}

func (l *layer) compact(e *lang.Entity) {
	l.written = slices.DeleteFunc(l.written, func(version *entry) bool { return l.entries[typedKey(e, version.ID).Key()] != version })
	clear(l.indexes)
	clear(l.highest)
}
