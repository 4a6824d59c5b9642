// Package node is an origin in a fleet. It listens on no port: it asks a hub for work, and sends back what it saw.
package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"holdout/internal/fleet"
	"holdout/internal/probe"
	"holdout/internal/probe/ask"
)

// maxBuffered is how many undelivered results make a node take no more work.
const maxBuffered = 10_000

// Config sets a node up.
type Config struct {
	Hub *fleet.Client
	// Origin must have a guard.
	Origin ask.Origin
	// Buffer is the folder for results that are not delivered yet. Several nodes can share it.
	Buffer   string
	Parallel int
	Notef    func(format string, args ...any)
}

type node struct {
	Config
	name   string
	buffer *buffer
	slots  *semaphore.Weighted
	group  *errgroup.Group
	// ready says that there is something to deliver.
	ready chan struct{}
	// skew is how far the hub's clock is ahead of this machine's.
	skew atomic.Int64
}

// Run works until ctx ends, which is no error, or the hub refuses the token.
func Run(ctx context.Context, config Config) error {
	n := &node{Config: config, slots: semaphore.NewWeighted(int64(config.Parallel)), ready: make(chan struct{}, 1)}
	n.Origin.ClockOff = func() bool { return time.Duration(n.skew.Load()).Abs() > 5*time.Minute }
	defer n.Hub.Close()
	if err := n.run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

func (n *node) run(ctx context.Context) (err error) {
	var self fleet.Self
	if err := n.persist(ctx, "reach the hub", func() error { return fleet.Get(ctx, n.Hub, fleet.RouteSelf, &self) }); err != nil {
		return err
	}
	if n.name = self.Origin.Name; !probe.IsName(n.name) || !probe.IsName(self.Fleet) {
		return errors.New("the hub gives this node no usable name")
	}
	if n.buffer, err = openBuffer(filepath.Join(n.Buffer, self.Fleet+"-"+n.name)); err != nil {
		return err
	}
	defer n.buffer.release()
	n.Notef("Connected to %s as %s", n.Hub.URL.Host, n.name)
	if err := n.flush(ctx); err != nil { // first, so that the hub doesn't hand out again what is done
		return err
	}
	n.group, ctx = errgroup.WithContext(ctx)
	n.group.Go(func() error { return n.deliver(ctx) })
	n.group.Go(func() error { return n.poll(ctx) })
	return n.group.Wait()
}

// persist tries until it succeeds, and says when trouble starts and ends.
func (n *node) persist(ctx context.Context, what string, try func() error) error {
	troubled := false
	err := fleet.Retry(ctx, try, func(err error) {
		troubled = true
		n.Notef("Can't %s, and will keep trying: %q", what, err.Error())
	})
	if troubled && err == nil {
		n.Notef("Able to %s again", what)
	}
	return err
}

func (n *node) poll(ctx context.Context) error {
	holding := map[string]bool{}
	for {
		var work fleet.Work
		err := n.persist(ctx, "get work", func() error {
			waiting, _ := n.buffer.names() // delivery tells of a buffer that can't be read
			work = fleet.Work{}
			return fleet.Call(ctx, n.Hub, fleet.RouteWork, &fleet.Poll{Holding: slices.Sorted(maps.Keys(holding)), Full: len(waiting) >= maxBuffered}, &work)
		})
		if err != nil {
			return err
		}
		n.skew.Store(int64(time.Until(work.Now).Truncate(time.Second))) // less than that may be the network's delay
		maps.DeleteFunc(holding, func(round string, _ bool) bool { return !slices.Contains(work.Open, round) })
		for i := range work.Assignments {
			a := &work.Assignments[i]
			if !probe.IsName(a.Round) || len(a.Questions) == 0 || slices.ContainsFunc(a.Tasks, func(task int) bool { return task < 0 || a.Questions[task%len(a.Questions)] == nil }) {
				return errors.New("the hub's work makes no sense to this release of the node")
			}
			holding[a.Round] = true
			n.group.Go(func() error { return n.carryOut(ctx, a) })
		}
	}
}

// carryOut goes on whether or not the hub can be reached. Credentials stay in memory.
func (n *node) carryOut(ctx context.Context, a *fleet.Assignment) error {
	n.Notef("Round %s: %d probes to send", a.Round, len(a.Tasks))
	deadline := time.Now().Add(a.Lasts).Round(0) // by the wall clock, which runs on while a laptop sleeps
	for i, task := range a.Tasks {
		if err := n.slots.Acquire(ctx, 1); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			n.slots.Release(1)
			n.Notef("Round %s is over, with %d probes not sent; --rate and --parallel set the pace", a.Round, len(a.Tasks)-i)
			return nil
		}
		n.group.Go(func() error {
			defer n.slots.Release(1)
			return n.send(ctx, a, task)
		})
	}
	return nil
}

func (n *node) send(ctx context.Context, a *fleet.Assignment, task int) error {
	seen, err := n.Origin.Ask(ctx, a.Questions[task%len(a.Questions)], a.Secrets)
	if err != nil {
		return err
	}
	if f := seen.Failure; f != nil && f.Reason == "not_allowed" && task < len(a.Questions) {
		n.Notef("Refused a probe: %q", f.Detail)
	}
	seen.Started = seen.Started.Add(time.Duration(n.skew.Load()))
	report := &fleet.Report{Round: a.Round, Node: n.name, Task: task, Seen: seen}
	err = n.persist(ctx, "buffer a result", func() error { return n.buffer.put(report) })
	select {
	case n.ready <- struct{}{}:
	default:
	}
	return err
}

func (n *node) deliver(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-n.ready:
		}
		if err := n.flush(ctx); err != nil {
			return err
		}
	}
}

func (n *node) flush(ctx context.Context) error {
	for more := true; more; {
		if err := n.persist(ctx, "deliver results", func() (err error) { more, err = n.deliverSome(ctx); return err }); err != nil {
			return err
		}
	}
	return nil
}

// deliverSome removes a report only after the hub has acknowledged it.
func (n *node) deliverSome(ctx context.Context) (sent bool, err error) {
	names, reports, err := n.buffer.next(func(name string) { n.Notef("Warning: the buffered result %q is damaged, and is set aside", name) })
	if err != nil || reports == nil {
		return false, err
	}
	var receipt fleet.Receipt
	if err := fleet.Call(ctx, n.Hub, fleet.RouteResults, &fleet.Delivery{Reports: reports}, &receipt); err != nil {
		return false, err
	}
	for i, name := range names {
		if why, refused := receipt.Refused[i]; refused {
			n.Notef("Warning: the hub refuses %q, which is set aside: %q", name, why)
			err = errors.Join(err, n.buffer.setAside(name))
		} else {
			err = errors.Join(err, n.buffer.remove(name))
		}
	}
	if err != nil {
		return false, fmt.Errorf("clear the buffer: %w", err)
	}
	return true, nil
}
