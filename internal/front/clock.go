package front

import (
	"net/http"
	"time"
)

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

// dates keeps the last Date header, which the calls of one second share.
type dates struct {
	second int64
	text   string
}

func (d *dates) format(t time.Time) string {
	if d.text == "" || d.second != t.Unix() {
		d.second, d.text = t.Unix(), t.Format(http.TimeFormat)
	}
	return d.text
}
