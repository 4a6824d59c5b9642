package front

import "time"

// clock is a copy's time: it runs from the copy's moment, in ticks, until it is held.
type clock struct {
	moment  time.Time
	tick    time.Duration
	started time.Time
	held    *time.Time
}

func (c *clock) restart() { c.started, c.held = time.Now(), nil }

func (c *clock) hold(at time.Time) { c.held = &at }

func (c *clock) now() time.Time {
	if c.held != nil {
		return *c.held
	}
	return c.moment.Add(time.Since(c.started).Truncate(c.tick))
}
