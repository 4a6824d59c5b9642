package twin

import (
	"math/rand/v2"
	"sync"
	"time"

	"holdout/internal/table"
	"holdout/internal/twin/lang"
	"holdout/schemas"
	"holdout/schemas/value"
)

// Copy is a program running over a base, with its own changes. It is safe for concurrent use.
type Copy struct {
	program *Program
	seed    uint64

	mu     sync.Mutex
	state  *overlay
	dice   *rand.PCG
	random *rand.Rand
	// lastWrite is the clock at the latest write, in microseconds.
	lastWrite int64
	last      execution
	room      lang.Room
}

// Result is what came of a call.
type Result struct {
	Response schemas.Response
	// Route is the operation's, or "" if there is none. Caller is the name of the identity, or "".
	Route, Caller string
	// Uncovered says why the copy can't tell what the real system would do. Nothing has changed then.
	Uncovered string
	Changes   []schemas.Change
}

// NewCopy starts a copy of a base, which may be nil. The seed decides the ids that it draws.
func (p *Program) NewCopy(base *Base, seed uint64) *Copy {
	if base == nil {
		base = p.Base(nil, schemas.Order{})
	}
	c := &Copy{program: p, seed: seed, state: &overlay{base: base, layers: map[*lang.Entity]*layer{}}, dice: rand.NewPCG(seed, 0)}
	c.random = rand.New(c.dice) // seeded, as ids must repeat from run to run
	return c
}

// Reset drops every change.
func (c *Copy) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.reset()
	c.dice.Seed(c.seed, 0)
	c.lastWrite = 0
}

// Changes gives the difference from the base, by entity and key.
func (c *Copy) Changes() []schemas.Change {
	c.mu.Lock()
	defer c.mu.Unlock()
	var changes []schemas.Change
	for _, e := range c.program.schema.Entities {
		for _, version := range c.state.layer(e).sorted() {
			changes = appendChange(changes, e, c.state.original(e, version), version)
		}
	}
	for i, change := range changes {
		if !change.MergedInto.IsAbsent() {
			changes[i].MergedInto = c.state.survivor(c.program.schema.Entity(change.Entity), change.MergedInto)
		}
	}
	return changes
}

// Record gives a record's stored fields, or absent.
func (c *Copy) Record(entity string, key value.V) value.V {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.program.schema.Entity(entity)
	if e == nil {
		return value.Absent()
	}
	return object(e, c.state.Record(e, key))
}

// Put forces a record, with no rule applied. An absent record deletes it.
func (c *Copy) Put(entity string, key, record value.V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.program.schema.Entity(entity)
	if e == nil {
		return
	}
	version := draft(e, nil)
	for i, name := range record.Names() {
		if f := e.FieldAt(i, name); f != nil && f.Index >= 0 {
			version.Values[f.Index], _ = table.Convert(record.Items()[i], f.Type)
		}
	}
	setKey(e, version, key)
	version.gone = record.IsAbsent()
	c.state.put(recordID{e, entryKey(e, version.ID)}, version)
	c.state.layer(e).tidy(e, c.program.counted[e])
}

func setKey(e *lang.Entity, version *entry, key value.V) {
	parts := []value.V{key}
	if len(e.KeyFields) > 1 {
		parts = key.Items()
	}
	for i, f := range e.KeyFields[:min(len(parts), len(e.KeyFields))] {
		version.Values[f.Index], _ = table.Convert(parts[i], f.Type)
	}
	version.ID = e.KeyOf(version.Stored)
}

// Write is the standard API's update of a record, or with an absent key its creation, by an actor.
func (c *Copy) Write(entity string, key, fields, actor value.V, now time.Time) Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.again(value.Time(now))
	defer x.tx.rollBack() // as in Do
	x.actor = actor
	e := c.program.schema.Entity(entity)
	if e == nil {
		return x.finish(uncovered("there is no entity %s", entity))
	}
	var r lang.Record
	if !key.IsAbsent() {
		if r = c.state.Record(e, key); r == nil {
			return x.finish(uncovered("the record is unknown"))
		}
	}
	version, stop := x.write(e, r, &schemas.Step{}, fields, x.scope)
	if stop == nil {
		x.result.Response = schemas.Response{Status: 200, Body: object(e, version)}
	}
	return x.finish(stop)
}
