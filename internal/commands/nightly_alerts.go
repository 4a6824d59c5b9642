package commands

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"holdout/internal/alert"
	"holdout/internal/compare"
	"holdout/internal/config"
	"holdout/internal/history"
	"holdout/internal/plain"
	"holdout/internal/tell"
)

// The kinds of a night's alerts. The last two are also the names of their one incident.
const (
	alertRegression = "regression"
	alertNotRun     = "not_run"
	alertMissed     = "missed_night"
	alertCopy       = "copy"
)

// alerter raises the alerts of one configuration.
type alerter struct {
	Env
	config *config.Config
	box    *alert.Box
}

func (e Env) alerter(c *config.Config) *alerter {
	return &alerter{e, c, &alert.Box{Dir: filepath.Join(e.Dir, "alerts", "nightly"), Hooks: c.Alerts}}
}

// about starts an alert. Its incident is the kind, and whom it is about.
func (a *alerter) about(at time.Time, kind string, names ...string) alert.Alert {
	out := alert.Alert{Incident: kind, Kind: kind, At: at, Labels: map[string]string{}}
	for i, name := range names {
		out.Incident += "/" + url.PathEscape(name)
		out.Labels[[...]string{"agent", "duty"}[i]] = name
	}
	if a.config.System != "" {
		out.Labels["system"] = a.config.System
	}
	return out
}

// titled leads a title with the system's name, since several may share a channel.
func (a *alerter) titled(out alert.Alert, title string) alert.Alert {
	if out.Title = title; a.config.System != "" {
		out.Title = a.config.System + ": " + title
	}
	return out
}

// deliver only warns of what it can't send, as that is kept.
func (a *alerter) deliver(ctx context.Context) (sent int) {
	sent, err := a.box.Deliver(ctx)
	if err != nil {
		a.Notef("%s.", plain.Lines(strings.ToUpper(err.Error()[:1])+err.Error()[1:]))
	}
	if sent > 0 {
		a.Notef("Alerts sent: %d.", sent)
	}
	return sent
}

// nightAlerter knows the incidents that were open when a night ended.
type nightAlerter struct {
	*alerter
	night  *night
	reader *history.Reader
	open   map[string]alert.Alert
}

// alert opens, widens and closes incidents by the night's verdicts, and sends what is unsent.
func (n *night) alert(ctx context.Context, reader *history.Reader) error {
	a := &nightAlerter{n.alerter(n.config), n, reader, map[string]alert.Alert{}}
	open, err := a.box.Open()
	if err != nil {
		return err
	}
	for _, incident := range open {
		a.open[incident.Incident] = incident
	}
	faults := []error{a.ofNight(ctx)}
	for _, r := range n.result.Results {
		faults = append(faults, a.ofResult(ctx, r))
	}
	for _, agent := range n.config.Agents {
		faults = append(faults, a.ofAgent(ctx, agent.Name))
	}
	for _, incident := range open {
		faults = append(faults, a.ofRemoved(ctx, incident))
	}
	a.deliver(ctx)
	return errors.Join(faults...)
}

// ofRemoved closes the incident of an agent or a duty that the configuration no longer has, which no night could mend.
func (a *nightAlerter) ofRemoved(ctx context.Context, open alert.Alert) error {
	agent, duty := open.Labels["agent"], open.Labels["duty"]
	if agent == "" || open.Labels["config"] != a.configName() {
		return nil
	}
	// A duty that can't be read goes by its file's name, and may be this one.
	if slices.ContainsFunc(a.night.plan.all, func(j *job) bool { return j.Agent == agent && (duty == "" || j.Duty == duty || j.Duty == j.file) }) {
		return nil
	}
	names := []string{agent}
	if duty != "" {
		names = append(names, duty)
	}
	out := a.titled(a.start(open.Kind, names...), strings.Join(names, " on ")+" is no longer in the configuration; it was not mended")
	out.Labels["removed"] = "true"
	_, err := a.box.Recover(ctx, out)
	return err
}

// configName tells apart the configurations that share a workspace.
func (a *alerter) configName() string { return filepath.Base(a.config.File) }

func (a *nightAlerter) start(kind string, names ...string) alert.Alert {
	out := a.about(a.night.result.Finished, kind, names...)
	out.Labels["night"], out.Labels["config"] = a.night.result.ID, a.configName()
	return out
}

func (a *nightAlerter) ofNight(ctx context.Context) (err error) {
	if !a.night.result.Partial {
		_, err = a.box.Recover(ctx, a.titled(a.start(alertMissed), "Nights are running again"))
	}
	change, title := a.box.Recover, "The copy is proven again"
	if problem := a.night.result.Problem; problem != "" {
		change, title = a.box.Raise, "The copy can't be relied on: "+problem
	}
	_, copyErr := change(ctx, a.titled(a.start(alertCopy), title))
	return errors.Join(err, copyErr)
}

func (a *nightAlerter) ofResult(ctx context.Context, r compare.Result) (err error) {
	out := a.start(alertRegression, r.Agent, r.Duty)
	open, isOpen := a.open[out.Incident]
	if r.After.Trials > 0 {
		out.Labels["set"] = r.After.Runs[0].Set
	}
	switch {
	case r.Verdict == compare.Regression && !r.Accepted:
		tell.Regression(&out, r.Comparison, a.night.result.ID)
		if out = a.titled(out, out.Title); !isOpen {
			_, err = a.box.Raise(ctx, out)
			return err
		}
		worse, err := a.worseThan(ctx, open.Labels["set"], r)
		if worse {
			_, err = a.box.Worsen(ctx, out)
		}
		return err
	case isOpen && !r.Fails():
		title := " is back at its baseline: "
		if baseline := a.night.baselines[history.Pair{Agent: r.Agent, Duty: r.Duty}]; r.Verdict == compare.Regression || baseline.Accepted.After(open.Since) {
			title = " has a newly accepted baseline: "
		}
		_, err = a.box.Recover(ctx, a.titled(out, tell.Name(r.Comparison)+title+tell.Scores(r.After.Summary)))
	}
	return err
}

// worseThan reports whether a result is a regression even from the trials that the team last heard of.
func (a *nightAlerter) worseThan(ctx context.Context, set string, r compare.Result) (bool, error) {
	sets, err := a.reader.Sets(ctx, []string{set, r.After.Runs[0].Set})
	rule := compare.Rule{Pairs: r.Rule.Pairs}
	return compare.Sets(sets[set], sets[r.After.Runs[0].Set], rule).Verdict == compare.Regression, err
}

// ofAgent makes one incident of all the duties that an agent didn't complete, since they mostly have one cause.
func (a *nightAlerter) ofAgent(ctx context.Context, agent string) (err error) {
	out := a.start(alertNotRun, agent)
	open, isOpen := a.open[out.Incident]
	var failed, ran []string
	for _, r := range a.night.result.Results {
		if r.Agent != agent {
			continue
		}
		if ran = append(ran, r.Duty); r.Reason != "" && r.Verdict != compare.NoBaseline {
			failed, out.Lines = append(failed, r.Duty), append(out.Lines, r.Duty+": "+r.Reason)
		}
	}
	known := strings.Split(open.Labels["duties"], "\n")
	untried := slices.DeleteFunc(slices.Clone(known), func(duty string) bool {
		return slices.Contains(ran, duty) || !a.night.planned(history.Pair{Agent: agent, Duty: duty})
	})
	out.Labels["duties"] = strings.Join(slices.Concat(failed, untried), "\n")
	out = a.titled(out, fmt.Sprintf("%s did not complete %d of %d duties", agent, len(failed), len(ran)))
	switch {
	case len(failed) > 0 && !isOpen:
		_, err = a.box.Raise(ctx, out)
	case slices.ContainsFunc(failed, func(duty string) bool { return !slices.Contains(known, duty) }):
		_, err = a.box.Worsen(ctx, out)
	case isOpen && len(failed)+len(untried) == 0:
		title := agent + " completes its duties again"
		if !slices.ContainsFunc(known, func(duty string) bool { return slices.Contains(ran, duty) }) {
			title = agent + " completes the duties that the configuration has now; those that it failed are gone from there"
		}
		_, err = a.box.Recover(ctx, a.titled(a.start(alertNotRun, agent), title))
	}
	return err
}
