// Package alarm turns scheduled rounds into alerts: one when trouble starts, and one when it is shown to be over.
package alarm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"holdout/internal/alert"
	"holdout/internal/probe"
	"holdout/internal/probe/verdict"
)

const mostLines = 10

// Alarm queues alerts. Its box delivers them.
type Alarm struct{ *alert.Box }

// Round raises and recovers the incidents of a round's probes and origins. Doing it again changes nothing.
func (a Alarm) Round(ctx context.Context, record *verdict.Record) error {
	incidents, err := a.Open()
	if err != nil {
		return err
	}
	open := map[string]alert.Alert{}
	for _, incident := range incidents {
		open[incident.Incident] = incident
	}
	cells, n := record.Cells(), len(record.Round.Origins)
	for at := 0; at < len(cells); at += n {
		err = errors.Join(err, a.probe(ctx, record, cells[at:at+n], open["probe/"+cells[at].Probe]))
	}
	for i, member := range record.Round.Origins {
		var own []verdict.Cell
		for at := i; at < len(cells); at += n {
			own = append(own, cells[at])
		}
		err = errors.Join(err, a.origin(ctx, own, open["origin/"+member.Name].Incident != ""))
	}
	return err
}

func describe(name string, c *verdict.Cell) string {
	line := name + ": " + c.String()
	if c.Example != nil {
		line += "; " + c.Example.Detail
	}
	return line
}

// probe recovers only when the origins that failed have passed: their silence is no recovery.
func (a Alarm) probe(ctx context.Context, record *verdict.Record, cells []verdict.Cell, open alert.Alert) (err error) {
	name, before := cells[0].Probe, strings.Fields(open.Labels["origins"])
	message := alert.Alert{Incident: "probe/" + name, Kind: "probe"}
	var failing []string
	passed, unsettled := false, false
	for i := range cells {
		c := &cells[i]
		if c.Verdict == verdict.Fail {
			failing, message.Lines = append(failing, c.Origin.Name), append(message.Lines, describe(c.Origin.Name, c))
		}
		passed, unsettled = passed || c.Verdict == verdict.Pass, unsettled || c.Verdict == verdict.TooFew && slices.Contains(before, c.Origin.Name)
	}
	if failing == nil {
		if passed && !unsettled && open.Incident != "" {
			message.Title = fmt.Sprintf("Probe %s passes again", name)
			_, err = a.Recover(ctx, message)
		}
		return err
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(failing, before...))))
	message.Title = fmt.Sprintf("Probe %s fails at %d of %d origins", name, len(failing), len(cells))
	message.Labels, message.Lines = map[string]string{"probe": name, "origins": strings.Join(all, " ")}, message.Lines[:min(len(failing), mostLines)]
	if causes := record.Causes[name]; len(causes) > 0 {
		message.Labels["cause"], message.Lines = string(causes[0].Kind), slices.Insert(message.Lines, 0, causes[0].Text)
	}
	if open.Incident == "" {
		_, err = a.Raise(ctx, message)
	} else if len(all) > len(before) {
		_, err = a.Worsen(ctx, message)
	}
	return err
}

// origin tells of one that reports, but too little that says anything. One that reports nothing is silent.
func (a Alarm) origin(ctx context.Context, cells []verdict.Cell, open bool) (err error) {
	name := cells[0].Origin.Name
	message := alert.Alert{Incident: "origin/" + name, Kind: "origin", Labels: map[string]string{"origin": name}}
	reported := false
	for i := range cells {
		c := &cells[i]
		if reported = reported || c.Judged()+c.NodeFault > 0; c.Verdict == verdict.TooFew && len(message.Lines) < mostLines {
			message.Lines = append(message.Lines, describe(c.Probe, c))
		}
	}
	switch {
	case reported && message.Lines != nil && !open:
		message.Title = fmt.Sprintf("Origin %s gives too few results, which is not the agent's fault", name)
		_, err = a.Raise(ctx, message)
	case reported && message.Lines == nil && open:
		message.Title = fmt.Sprintf("Origin %s gives enough results again", name)
		_, err = a.Recover(ctx, message)
	}
	return err
}

// Setup tells that a probe, or with no name the whole round, can't be run. With no problem it tells that it can again.
func (a Alarm) Setup(ctx context.Context, name string, problem error) (err error) {
	message, subject := alert.Alert{Incident: "setup", Kind: "setup"}, "The scheduled probes"
	if name != "" {
		message.Incident, message.Labels, subject = "setup/"+name, map[string]string{"probe": name}, "Probe "+name
	}
	if problem == nil {
		message.Title = subject + " can be run again"
		_, err = a.Recover(ctx, message)
		return err
	}
	message.Title, message.Lines = subject+" can't be run", strings.Split(problem.Error(), "\n")
	_, err = a.Raise(ctx, message)
	return err
}

// Silent tells that a node has fallen silent, and reports whether that is news.
func (a Alarm) Silent(ctx context.Context, node probe.Origin, why string) (bool, error) {
	labels := map[string]string{"origin": node.Name, "region": node.Region}
	return a.Raise(ctx, alert.Alert{Incident: "silent/" + node.Name, Kind: "silent", Labels: labels, Title: "Node " + node.Name + " is silent", Lines: []string{why}})
}

// Heard ends a node's silence, and reports whether that is news.
func (a Alarm) Heard(ctx context.Context, node probe.Origin, title string) (bool, error) {
	return a.Recover(ctx, alert.Alert{Incident: "silent/" + node.Name, Title: title})
}
