package main

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/pages"
	"holdout/internal/practice"
	"holdout/pipelines"
	"holdout/schemas"
)

const (
	// demoDir keeps invented records out of the user's own workspace.
	demoDir     = ".holdout-demo"
	demoHoldOut = 0.25
	demoNote    = "This is the demo: its system and records are invented, and the dates of its nights are constructed."
)

func demoCommand(g *globals) *cobra.Command {
	var asJSON bool
	parts := []string{practice.CRM, practice.HelpDesk, demoNights}
	command := &cobra.Command{
		Use:   "demo [crm|helpdesk|nights]",
		Short: "Do the whole job on an invented CRM and help desk",
		Long: "Demo records a small CRM, builds and proves a copy, and audits a careful, a careless and a lying agent.\n" +
			"Then it does the same from a help desk's history, with a careful, a careless and an idle agent.\n" +
			"Last it runs a week of nights in which an agent silently breaks, and writes the report.\n" +
			"It works in " + demoDir + ", or in a --dir that holds nothing else, and can be repeated.",
		Example:   "  holdout demo\n  holdout demo crm --json",
		ValidArgs: parts,
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(c *cobra.Command, chosen []string) error {
			if !c.Flags().Changed("dir") {
				g.dir = demoDir
			}
			if len(chosen) == 0 {
				chosen = parts
			}
			d := &demo{env: g.env(), story: story{g.stdout}, json: io.Discard}
			if asJSON {
				d.story.out, d.json = io.Discard, g.stdout
			}
			return d.show(c.Context(), chosen)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print only the runs of the first two parts, a line of JSON each")
	return command
}

// demo calls the same pipelines as the commands do.
type demo struct {
	env   commands.Env
	story story
	json  io.Writer
}

// demoRun is a run's line of JSON.
type demoRun struct {
	runSummary
	System   string        `json:"system"`
	Agent    string        `json:"agent"`
	Fidelity schemas.Tally `json:"fidelity"`
}

func (d *demo) show(ctx context.Context, parts []string) error {
	if err := d.env.CheckDemo(ctx); err != nil {
		return err
	}
	d.story.opening()
	var systems []string
	for _, part := range parts {
		var err error
		if part == demoNights {
			err, part = d.showNights(ctx, len(systems) > 0), practice.HelpDesk
		} else {
			err = d.showSystem(ctx, part)
		}
		if systems = append(systems, part); err != nil {
			return err
		}
	}
	last := d.env.DemoEnv(systems[len(systems)-1])
	report := filepath.Join(last.Dir, "report.html")
	if _, err := last.Report(ctx, report, pages.FileOptions{Pages: commands.DefaultReportPages, Note: demoNote}); err != nil {
		return err
	}
	return d.story.closing(d.env.DemoEnv(systems[0]), report)
}

// build makes a system's copy, and proves it.
func (d *demo) build(ctx context.Context, system string) (*commands.DemoLog, *schemas.Fidelity, error) {
	env := d.env.DemoEnv(system)
	log, err := env.PrepareDemo(ctx, system)
	if err != nil {
		return nil, nil, err
	}
	d.story.log(log)
	inference, err := env.Pipelines().Infer(ctx, pipelines.InferOptions{HoldOut: demoHoldOut})
	if err != nil {
		return nil, nil, err
	}
	d.story.inference(inference, log.Calls > 0)
	fidelity, err := env.Pipelines().Replay(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	d.story.fidelity(fidelity)
	return log, fidelity, nil
}

func (d *demo) showSystem(ctx context.Context, system string) error {
	d.story.heading(system)
	log, fidelity, err := d.build(ctx, system)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for n, agent := range practice.Agents(system) {
		options := pipelines.RunOptions{Duty: log.Duty, Agent: agent, Trials: 1, Command: []string{self, "practice", "agent", system, agent}}
		err := d.env.DemoEnv(system).Pipelines().Run(ctx, options, func(run *schemas.Run) error {
			if n == 0 {
				d.story.duty(run)
			}
			d.story.run(run)
			return printJSON(d.json, demoRun{summariseRun(run), system, agent, fidelity.Tally})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
