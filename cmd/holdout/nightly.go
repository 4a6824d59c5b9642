package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/compare"
	"holdout/internal/config"
	"holdout/internal/tell"
	"holdout/schemas"
)

type nightlyFlags struct {
	options          commands.NightlyOptions
	output           verdictOutput
	file             *string
	scheduled        bool
	trials, parallel int
}

func nightlyCommand(g *globals) *cobra.Command {
	var f nightlyFlags
	command := &cobra.Command{
		Use:   "nightly",
		Short: "Run every duty for every agent, and name the records that broke",
		Long: "Nightly runs the duties and agents of holdout.yaml, holds each against its baseline, and sends alerts.\n" +
			"The first complete trials become the baseline. A duty that looks worse is run again until chance is ruled out.\n" +
			"It exits with 1 on a regression, a run that is not complete, or a copy below min_fidelity.",
		Example: "  holdout nightly\n  holdout nightly --schedule --build\n" +
			"  holdout nightly --baseline holdout.baseline.json --no-alerts --junit junit.xml --markdown summary.md",
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return f.run(c, g) },
	}
	flags, o := command.Flags(), &f.options
	flags.SortFlags = false
	f.file = configFlag(command)
	flags.BoolVar(&f.scheduled, "schedule", false, "keep running, with a night whenever the configuration's schedule says")
	flags.BoolVar(&o.Build, "build", false, "build and prove the copy before the night")
	flags.StringArrayVar(&o.Duties, "duty", nil, "run only the duty of this `name`; repeatable")
	flags.StringArrayVar(&o.Agents, "agent", nil, "run only the agent of this `name`; repeatable")
	flags.IntVar(&f.trials, "trials", 0, "how many trials to run, in place of the configuration's")
	flags.IntVar(&f.parallel, "parallel", 0, "how many trials to run at once, in place of the configuration's")
	flags.StringVar(&o.Baseline, "baseline", "", "compare with this pinned `file`, and not with the accepted baselines")
	flags.BoolVar(&o.Accept, "accept", false, "make this night's trials the baselines; with --baseline, write them to that file")
	flags.BoolVar(&o.NoAlerts, "no-alerts", false, "send nothing, and open and close no incident")
	f.output.register(command)
	for _, once := range []string{"accept", "trials", "parallel"} {
		command.MarkFlagsMutuallyExclusive("schedule", once)
	}
	return command
}

func (f *nightlyFlags) run(c *cobra.Command, g *globals) error {
	settings, err := config.Read(*f.file)
	if err != nil {
		return err
	}
	if err := errors.Join(f.override(c, settings), f.output.check(f.options.Baseline, *f.file)); err != nil {
		return err
	}
	f.options.Reports = []string{f.output.junit, f.output.markdown}
	show := func(night *compare.Night) error { return f.show(g, night) }
	if f.scheduled {
		return g.env().NightlyOnSchedule(c.Context(), settings, f.options, show)
	}
	night, err := g.env().Nightly(c.Context(), settings, f.options)
	if night == nil {
		return errors.Join(err, f.output.writeFailure(err))
	}
	if err := errors.Join(err, show(night)); err != nil || night.Passed() {
		return err
	}
	if night.Problem != "" {
		return fmt.Errorf("%w: %s", errGate, night.Problem)
	}
	return gateResults(night.Results)
}

func (f *nightlyFlags) override(c *cobra.Command, settings *config.Config) error {
	if c.Flags().Changed("trials") {
		if f.trials < 1 || f.trials > config.MostTrials {
			return &schemas.InputError{Cause: fmt.Sprintf("--trials is %d", f.trials), Advice: fmt.Sprintf("give 1 to %d", config.MostTrials)}
		}
		for i := range settings.Agents {
			settings.Agents[i].Trials = f.trials
		}
	}
	if c.Flags().Changed("parallel") {
		if settings.Parallel = f.parallel; f.parallel < 1 {
			return &schemas.InputError{Cause: fmt.Sprintf("--parallel is %d", f.parallel), Advice: "give 1 or more"}
		}
	}
	return nil
}

func (f *nightlyFlags) show(g *globals, night *compare.Night) error {
	err := f.output.writeFiles(night.Results, night.Problem)
	if f.output.json {
		return errors.Join(err, printJSON(g.stdout, struct {
			Passed bool `json:"passed"`
			*compare.Night
		}{night.Passed(), night}))
	}
	text := fmt.Sprintf("%s\nNight %s: %s. %s.\n", tell.Text(night.Results, f.output.all), night.ID, tell.Totals(night.Results), tell.Fidelity(night.Results))
	if night.Problem != "" {
		text += "The copy can't be relied on: " + safe(night.Problem) + ".\n"
	}
	_, printErr := fmt.Fprint(g.stdout, text)
	return errors.Join(err, printErr)
}
