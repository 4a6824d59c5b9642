package alert

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"holdout/internal/workspace"
	"holdout/schemas"
)

const (
	boxFormat = 1
	boxFile   = "alerts.json"
)

// Box keeps open incidents and unsent alerts in a folder. Any number of goroutines and processes may use
// it at once. Commands that have hooks of their own take a folder each, such as alerts/watch.
type Box struct {
	// Dir is made when the first alert is added.
	Dir   string
	Hooks []Hook
	// Pause is the wait before the first retry, by default a second. It doubles for each further one.
	Pause time.Duration
}

type contents struct {
	Format int `json:"format"`
	// Open has the latest alert of each open incident.
	Open   []Alert   `json:"open"`
	Unsent []pending `json:"unsent"`
}

type pending struct {
	Alert Alert `json:"alert"`
	// Taken lists the hooks that have it already.
	Taken []string `json:"taken,omitempty"`
	// Unaddressed was added when there was no hook.
	Unaddressed bool `json:"unaddressed,omitempty"`
}

// Raise opens a's incident and queues a, unless that incident is open already. Deliver sends it.
func (b *Box) Raise(ctx context.Context, a Alert) (raised bool, err error) {
	return b.change(ctx, func(c *contents) bool {
		if c.find(a.Incident) >= 0 {
			return false
		}
		c.Open = append(c.Open, b.queue(c, a, Firing, time.Time{}))
		return true
	})
}

// Worsen queues one more alert for an open incident. For any other it does nothing.
func (b *Box) Worsen(ctx context.Context, a Alert) (queued bool, err error) {
	return b.change(ctx, func(c *contents) bool {
		at := c.find(a.Incident)
		if at >= 0 {
			c.Open[at] = b.queue(c, a, Worsened, c.Open[at].Since)
		}
		return at >= 0
	})
}

// Recover closes a's incident and queues a, if that incident is open. An empty Kind or Labels is the incident's.
func (b *Box) Recover(ctx context.Context, a Alert) (closed bool, err error) {
	if c, err := b.read(); err != nil || c.find(a.Incident) < 0 {
		return false, err
	}
	return b.change(ctx, func(c *contents) bool {
		at := c.find(a.Incident)
		if at < 0 {
			return false
		}
		open := c.Open[at]
		c.Open = slices.Delete(c.Open, at, at+1)
		// A hook that is added later needn't hear of trouble that came and went before its time.
		unheard := func(p pending) bool { return p.Unaddressed && len(p.Taken) == 0 && p.Alert.Incident == a.Incident }
		if len(b.Hooks) == 0 && slices.ContainsFunc(c.Unsent, func(p pending) bool { return unheard(p) && p.Alert.State == Firing }) {
			c.Unsent = slices.DeleteFunc(c.Unsent, func(p pending) bool { return unheard(p) && p.Alert.Since.Equal(open.Since) })
			return true
		}
		if a.Kind == "" {
			a.Kind = open.Kind
		}
		if a.Labels == nil {
			a.Labels = open.Labels
		}
		b.queue(c, a, Recovered, open.Since)
		return true
	})
}

// Open gives the latest alert of each open incident, the oldest incident first.
func (b *Box) Open() ([]Alert, error) {
	c, err := b.read()
	return c.Open, err
}

// Unsent gives the alerts that wait for a hook, oldest first.
func (b *Box) Unsent() ([]Alert, error) {
	c, err := b.read()
	var alerts []Alert
	for _, p := range c.Unsent {
		alerts = append(alerts, p.Alert)
	}
	return alerts, err
}

func (c *contents) find(incident string) int {
	return slices.IndexFunc(c.Open, func(a Alert) bool { return a.Incident == incident })
}

func (b *Box) queue(c *contents, a Alert, state State, since time.Time) Alert {
	if a.At.IsZero() {
		a.At = time.Now()
	}
	a.ID, a.State, a.At, a.Since = strings.ToLower(rand.Text()), state, a.At.UTC(), since
	if since.IsZero() {
		a.Since = a.At
	}
	c.Unsent = append(c.Unsent, pending{Alert: a, Unaddressed: len(b.Hooks) == 0})
	return a
}

func (b *Box) read() (contents, error) {
	path := filepath.Join(b.Dir, boxFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return contents{Format: boxFormat}, nil
	}
	var c contents
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if err != nil {
		return contents{}, fmt.Errorf("read the alerts in %s: %w; restore the file, or delete it to forget open incidents and unsent alerts", path, err)
	}
	if c.Format != boxFormat {
		return contents{}, &schemas.InputError{File: path, Cause: fmt.Sprintf("the file has format %d, and this release reads format %d", c.Format, boxFormat), Advice: "upgrade Holdout"}
	}
	return c, nil
}

// change stores what edit makes of the contents, if it says that it changed them.
func (b *Box) change(ctx context.Context, edit func(*contents) bool) (bool, error) {
	unlock, err := b.lock(ctx, "lock")
	if err != nil {
		return false, err
	}
	defer unlock()
	c, err := b.read()
	if err != nil || !edit(&c) {
		return false, err
	}
	err = workspace.WriteJSON(filepath.Join(b.Dir, boxFile), c)
	return err == nil, err
}

func (b *Box) lock(ctx context.Context, name string) (unlock func(), err error) {
	unlock, err = workspace.Hold(ctx, filepath.Join(b.Dir, name))
	if err != nil {
		return nil, fmt.Errorf("lock the alerts in %s: %w", b.Dir, err)
	}
	return unlock, nil
}
