package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"holdout/schemas"
)

// api is a recorded server's figures.
type api struct {
	unaided, overridden schemas.Tally
	baseline            int
}

func (r *records) api(name string) api {
	a := api{unaided: r.outside(name), overridden: r.outside(name + "-overrides")}
	if calls := r.replay(name).Calls; calls != nil {
		a.baseline = calls.Baseline
	}
	return a
}

// allEdits gives each page's edits.
func allEdits(r *records) (map[string][]edit, error) {
	desk, redmine, gitea := r.replay("servicenow"), r.api("redmine"), r.api("gitea")
	shop, aidedShop, blind, scores := r.replay("retail"), r.replay("retail-overrides"), r.blind(), scoreTable(r)
	if r.err != nil {
		return nil, r.err
	}
	history, tools, aidedTools := desk.Histories[0], shop.Calls.Tools, aidedShop.Calls.Tools
	ofUpdates := func(n int) string { return count(n) + " (" + percent(n, history.Total, 2) + ")" }
	of := func(t schemas.Tally) string { return count(t.Matched) + " of " + count(t.Total) }
	return map[string][]edit{
		"README.md": {
			block("fidelity",
				tableHead("Source", "Held out", "Matched", "Baseline"),
				tableRow("A real ServiceNow audit log", count(desk.Total)+" updates",
					fmt.Sprintf("%s on the %d derived fields", percent(desk.Matched, desk.Total, 2), len(history.Predicted)),
					percent(history.Baseline, history.Total, 1)+" if nothing changes"),
				redmine.headline("Redmine"), gitea.headline("Gitea"),
				tableRow("Real agents' tool calls on an invented shop", count(shop.Total)+" calls", withOverrides(shop.Tally, aidedShop.Tally),
					percent(shop.Calls.Baseline, shop.Total, 1)+" by stored answers"),
				"", blindSentence(blind)),
			block("scores", scores...),
		},
		"docs/replay.md": {row("ServiceNow incidents, last 25% held out",
			count(history.Total), count(history.Covered), ofUpdates(history.Matched), ofUpdates(history.WithWeakRules), ofUpdates(history.Baseline))},
		"docs/traffic.md": append(blindRows(blind), redmine.row("Redmine 5.0.4"), gitea.row("Gitea 1.25.5")),
		"examples/tau-retail/README.md": {
			row("Unaided", of(tools.Lookups.Tally), of(tools.Writes.Tally), of(shop.Tally), count(shop.Total-shop.Covered), count(shop.Covered-shop.Matched)),
			row("With `overrides.yaml`", count(aidedTools.Lookups.Matched), count(aidedTools.Writes.Matched), count(aidedShop.Matched),
				count(aidedShop.Total-aidedShop.Covered), count(aidedShop.Covered-aidedShop.Matched)),
			row("Stored answers alone", count(tools.Lookups.Baseline), count(tools.Writes.Baseline), count(shop.Calls.Baseline)),
		},
	}, nil
}

func matched(t schemas.Tally) string { return percent(t.Matched, t.Total, 1) }

func withOverrides(unaided, overridden schemas.Tally) string {
	return matched(unaided) + "; " + matched(overridden) + " with overrides"
}

func (a api) headline(name string) string {
	return tableRow("A real "+name+", generated workload", count(a.unaided.Total)+" requests", withOverrides(a.unaided, a.overridden),
		percent(a.baseline, a.unaided.Total, 1)+" by record-and-replay")
}

func (a api) row(name string) edit {
	return row(name, count(a.unaided.Total), percent(a.baseline, a.unaided.Total, 1), matched(a.unaided), matched(a.overridden))
}

func recorded(share float64) string { return percent(int(math.Round(share*10)), 1000, 1) }

func blindRows(servers []server) (rows []edit) {
	for _, s := range servers {
		rows = append(rows, row(s.Name, count(s.HeldOut), recorded(s.First), recorded(s.Now)))
	}
	return rows
}

func blindSentence(servers []server) string {
	var first []float64
	for _, s := range servers {
		first = append(first, s.First)
	}
	slices.Sort(first)
	n := len(first)
	return fmt.Sprintf("Inference was developed on those. **On %d real servers that it had not met, its first result was between %s and %s,\n"+
		"with a median of %s.** That is from [a record](%s) of the time, which CI can't repeat.",
		n, recorded(first[0]), recorded(first[n-1]), recorded((first[(n-1)/2]+first[n/2])/2), blindFile)
}

func scoreTable(r *records) []string {
	lines := []string{tableHead("Duty", "Agent", "Required", "Fixed", "Missed", "Worse", "Score")}
	for _, s := range []struct{ title, example, duty, agent string }{
		{"Close resolved incidents (ServiceNow)", "helpdesk", "close-resolved", "careful"},
		{"", "", "close-resolved", "careless"},
		{"Route incidents as people did (ServiceNow)", "triage", "triage", "by-category"},
		{"Escalate issues (Redmine's own API)", "redmine", "escalate", "careful"},
		{"", "", "escalate", "chatty"},
		{"Merge a utility's duplicate payments", "payments", "duplicate-payments", "any-date"},
		{"Merge duplicate citations (Cora)", "dedupe", "cora", "rules"},
	} {
		title, done := "The same", r.run(s.duty, s.agent)
		if s.title != "" {
			title = "[" + s.title + "](examples/" + s.example + "/README.md)"
		}
		score := strings.TrimSuffix(fmt.Sprintf("%.1f", math.Floor(done.Score*10)/10), ".0")
		lines = append(lines, tableRow(title, s.agent, count(done.Required), count(done.Fixed), count(done.Missed), count(done.Worse), score))
	}
	return lines
}
