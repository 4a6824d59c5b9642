package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/compare"
	"holdout/internal/tell"
	"holdout/schemas"
)

type diffFlags struct {
	options                 commands.DiffOptions
	output                  verdictOutput
	agents, versions, night bool
}

func diffCommand(g *globals) *cobra.Command {
	var f diffFlags
	command := &cobra.Command{
		Use:   "diff [RUN RUN]",
		Short: "Name the records that broke or healed between two runs",
		Long: "Diff says what changed (the agent, the duty, the key or the copy), and lists the records that broke and healed,\n" +
			"each with the calls that touched it. By default it compares the last run with the one before it of the same duty\n" +
			"and agent; trials that were run together count as one. It exits with 1 on a regression, even at an equal score,\n" +
			"and if a side is not complete.",
		Example: "  holdout diff\n  holdout diff --night\n  holdout diff --agents current candidate\n  holdout diff --versions v1 v2 --agent closer",
		Args:    func(_ *cobra.Command, args []string) error { return f.complete(args) },
		RunE: func(c *cobra.Command, _ []string) error {
			results, err := g.env().Diff(c.Context(), f.options)
			if err != nil {
				return err
			}
			if err := errors.Join(f.output.writeFiles(results, ""), f.print(g, results)); err != nil {
				return err
			}
			return gateResults(results)
		},
	}
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	flags.BoolVar(&f.night, "night", false, "compare the last night, or the one whose id is given, with its baselines")
	flags.BoolVar(&f.agents, "agents", false, "take two agents' names, and compare their latest runs on every duty")
	flags.BoolVar(&f.versions, "versions", false, "take two version labels, and compare their latest runs on every duty")
	flags.StringVar(&o.Baseline, "baseline", "", "compare the latest runs with this pinned `file`")
	flags.BoolVar(&o.Trials, "all-trials", false, "with two runs, compare all the trials that were run with each")
	flags.StringVar(&o.Filter.Duty, "duty", "", "look only at the duty of this `name`")
	flags.StringVar(&o.Filter.Agent, "agent", "", "look only at the agent of this `name`")
	f.output.register(command)
	command.MarkFlagsMutuallyExclusive("night", "agents", "versions", "all-trials")
	command.MarkFlagsMutuallyExclusive("baseline", "agents", "versions", "all-trials")
	command.MarkFlagsMutuallyExclusive("agent", "agents")
	return command
}

// complete sets the mode, and checks that the arguments suit it.
func (f *diffFlags) complete(args []string) error {
	o, n := &f.options, len(args)
	takes, fits := "diff takes two runs' ids, the earlier first, or none", n == 0 || n == 2
	switch o.Names = args; {
	case f.agents:
		o.Mode, takes, fits = commands.DiffAgents, "--agents takes two names, the earlier first", n == 2
	case f.versions:
		o.Mode, takes, fits = commands.DiffVersions, "--versions takes two labels, the earlier first", n == 2
	case f.night:
		o.Mode, takes, fits = commands.DiffNight, "--night takes one night's id, or none", n <= 1
	case o.Baseline != "":
		o.Mode, takes, fits = commands.DiffPinned, "--baseline takes no runs", n == 0
	case n == 2 && o.Filter.Duty+o.Filter.Agent != "":
		takes, fits = "--duty and --agent choose runs, and two are given", false
	}
	if !fits || n == 2 && (args[0] == "" || args[1] == "") {
		return &schemas.InputError{Cause: takes}
	}
	return f.output.check(o.Baseline)
}

// diffSummary is a diff's JSON.
type diffSummary struct {
	Passed     bool `json:"passed"`
	Regression bool `json:"regression"`
	Duties     int  `json:"duties"`
	// PassedBefore and PassedAfter count the duties whose trials are all complete and score 100.
	PassedBefore int `json:"passed_before"`
	PassedAfter  int `json:"passed_after"`
	// Broke and Healed name duties.
	Broke   []string         `json:"broke"`
	Healed  []string         `json:"healed"`
	Results []compare.Result `json:"results"`
}

func summariseDiff(results []compare.Result) diffSummary {
	s := diffSummary{Passed: compare.Passed(results), Duties: len(results), Broke: []string{}, Healed: []string{}, Results: results}
	for _, r := range results {
		if r.Before.Passed() {
			s.PassedBefore++
		}
		if r.After.Passed() {
			s.PassedAfter++
		}
		switch r.Verdict {
		case compare.Regression:
			s.Regression, s.Broke = true, append(s.Broke, r.Duty)
		case compare.Improved:
			s.Healed = append(s.Healed, r.Duty)
		}
	}
	return s
}

func (f *diffFlags) print(g *globals, results []compare.Result) error {
	s := summariseDiff(results)
	if f.output.json {
		return printJSON(g.stdout, s)
	}
	if len(results) == 1 {
		_, err := fmt.Fprint(g.stdout, tell.Details(results[0], f.output.all))
		return err
	}
	text := fmt.Sprintf("%s\n%s. %d of %d pass before, %d of %d after.\n",
		tell.Text(results, f.output.all), tell.Totals(results), s.PassedBefore, s.Duties, s.PassedAfter, s.Duties)
	for i, duties := range [][]string{s.Broke, s.Healed} {
		if len(duties) > 0 {
			text += [...]string{"Broke: ", "Healed: "}[i] + safe(strings.Join(duties, ", ")) + "\n"
		}
	}
	_, err := fmt.Fprint(g.stdout, text)
	return err
}
