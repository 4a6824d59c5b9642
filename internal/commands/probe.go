package commands

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"holdout/internal/probe"
	"holdout/internal/probe/ask"
	"holdout/internal/probe/checks"
	"holdout/internal/probe/plan"
	"holdout/internal/probe/probefile"
	"holdout/internal/probe/verdict"
	"holdout/internal/progress"
	"holdout/schemas"
)

// ProbeOptions say what to ask from this machine. In place of a file, File may be a URL to fetch.
type ProbeOptions struct {
	ProbeSettings
	Order plan.Order
	// Proxies are further origins, each as NAME=URL.
	Proxies []string
	// Parallel is how many probes each origin has under way at once.
	Parallel int
}

// localOrigin is this machine with no proxy of its own. It is always among the origins.
const localOrigin = "local"

// Probe runs one round from this machine, stores it, and gives its record.
func (e Env) Probe(ctx context.Context, options ProbeOptions) (*verdict.Record, error) {
	suite, err := options.suite()
	if err != nil {
		return nil, err
	}
	d, err := e.openProbeDesk(ctx, options.ProbeSettings, suite, "probe")
	if err != nil {
		return nil, err
	}
	return d.probeFromHere(ctx, &options, suite, false)
}

// ProbeOnSchedule runs rounds at the file's times, with alerts, until ctx ends. It reads the probes anew for each.
func (e Env) ProbeOnSchedule(ctx context.Context, options ProbeOptions, each func(*verdict.Record) error) error {
	suite, err := options.suite()
	if err != nil {
		return err
	}
	if suite.Schedule == "" {
		return &schemas.InputError{File: suite.File, Cause: "the probes have no schedule", Advice: `add one to the file, such as schedule: "*/5 * * * *"`}
	}
	d, err := e.openProbeDesk(ctx, options.ProbeSettings, suite, "probe")
	if err == nil {
		_, _, err = d.planHere(ctx, &options, suite, false) // what is wrong from the start is an error, not an alert
	}
	if err != nil {
		return err
	}
	var delivery sync.WaitGroup
	defer delivery.Wait()
	delivery.Go(func() { d.deliverAlerts(ctx) })
	d.onSchedule(ctx, suite, func() error {
		current, err := options.suite()
		if err != nil {
			return err
		}
		record, err := d.probeFromHere(ctx, &options, current, true)
		if err != nil {
			return err
		}
		return each(record)
	})
	return nil
}

func (o *ProbeOptions) suite() (suite *probe.Suite, err error) {
	read := probefile.Read
	if strings.Contains(o.File, "://") {
		read = probefile.OfURL
	}
	if suite, err = read(o.File); err != nil {
		return nil, err
	}
	if o.Parallel < 1 {
		return nil, &schemas.InputError{Cause: "--parallel must be 1 or more"}
	}
	has := func(name string) bool {
		return slices.ContainsFunc(suite.Origins, func(o probe.LocalOrigin) bool { return o.Name == name })
	}
	if !has(localOrigin) {
		suite.Origins = slices.Insert(suite.Origins, 0, probe.LocalOrigin{Origin: probe.Origin{Name: localOrigin}})
	}
	for _, text := range o.Proxies {
		name, address, _ := strings.Cut(text, "=")
		if !probe.IsName(name) || address == "" || has(name) {
			return nil, &schemas.InputError{Cause: "--proxy takes NAME=URL, with a name that no other origin has", Advice: probe.NameAdvice}
		}
		suite.Origins = append(suite.Origins, probe.LocalOrigin{Origin: probe.Origin{Name: name}, Proxy: address})
	}
	return suite, nil
}

func (d *probeDesk) planHere(ctx context.Context, options *ProbeOptions, suite *probe.Suite, scheduled bool) (*probe.Round, map[string]*ask.Origin, error) {
	planner := plan.Planner{Suite: suite}
	for _, origin := range suite.Origins {
		planner.Origins = append(planner.Origins, probe.Member{Origin: origin.Origin})
	}
	round, err := d.plan(ctx, planner, options.Order, scheduled)
	if err != nil {
		return nil, nil, err
	}
	ways := map[string]*ask.Origin{}
	for _, origin := range suite.Origins {
		if slices.ContainsFunc(round.Origins, func(m probe.Member) bool { return m.Name == origin.Name }) {
			if ways[origin.Name], err = wayOut(origin, suite.Control); err != nil {
				return nil, nil, &schemas.InputError{Cause: fmt.Sprintf("origin %q: %v", origin.Name, err)}
			}
		}
	}
	return round, ways, nil
}

func wayOut(origin probe.LocalOrigin, control string) (*ask.Origin, error) {
	way := &ask.Origin{}
	way.Source, _ = netip.ParseAddr(origin.Source) // both were checked with the file
	if control != "" {
		way.Control, _ = url.Parse(control)
	}
	switch {
	case origin.Proxy != "":
		proxy, err := probefile.ProxyURL(origin.Proxy, os.Getenv)
		way.Proxy = http.ProxyURL(proxy)
		return way, err
	case origin.Source == "":
		way.Proxy = http.ProxyFromEnvironment
	}
	return way, nil
}

func (d *probeDesk) probeFromHere(ctx context.Context, options *ProbeOptions, suite *probe.Suite, scheduled bool) (*verdict.Record, error) {
	round, ways, err := d.planHere(ctx, options, suite, scheduled)
	if err != nil {
		return nil, err
	}
	if _, err := d.makeWorkspace(ctx, "log"); err != nil {
		return nil, err
	}
	results, interrupted := d.send(ctx, round, ways, options.Parallel)
	if len(results) > 0 { // also after an interrupt: what was seen is kept
		lasting := context.WithoutCancel(ctx)
		if err = d.store.Log.Append(lasting, results); err == nil && interrupted != nil {
			err = errors.Join(d.store.AddPlan(lasting, round), d.store.Load(lasting))
		}
	}
	if err := errors.Join(interrupted, err); err != nil {
		return nil, err
	}
	return d.windUp(ctx, round, scheduled)
}

// send has all origins work at once, so that they meet the target in the same state.
func (d *probeDesk) send(ctx context.Context, round *probe.Round, ways map[string]*ask.Origin, parallel int) (results []probe.Result, err error) {
	bar := progress.New(d.Stderr, "Probing", int64(len(round.Origins)*len(round.Entries)*round.Repeats))
	defer bar.Done()
	var mu sync.Mutex
	one := func(member *probe.Member, task int) error {
		question, secrets := &round.Entry(task).Question, probe.Secrets{}
		_ = secrets.Load(question.Target.Variables(), os.Getenv) // the plan has found them all
		seen, err := ways[member.Name].Ask(ctx, question, secrets)
		if err != nil {
			return err
		}
		result := checks.Result(round, member.Origin, task, &seen)
		bar.Add(1)
		mu.Lock()
		defer mu.Unlock()
		results = append(results, result)
		return nil
	}
	var origins errgroup.Group
	for i := range round.Origins {
		origins.Go(func() error {
			var tasks errgroup.Group
			tasks.SetLimit(parallel)
			for _, task := range round.Tasks(&round.Origins[i]) {
				tasks.Go(func() error { return one(&round.Origins[i], task) })
			}
			return tasks.Wait()
		})
	}
	err = origins.Wait()
	return results, err
}
