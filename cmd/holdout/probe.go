package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/fleet"
	"holdout/internal/fleet/hub"
	"holdout/internal/fleet/nodecmd"
	"holdout/internal/probe/verdict"
	"holdout/internal/workspace"
	"holdout/schemas"
)

const probeFile = "probes.yaml"

// roundFlags are what `probe` and `probe gate` share: which probes, from where, and where the result goes.
type roundFlags struct {
	commands.ProbeOptions
	access fleet.Access
	junit  string
	asJSON bool
}

func (f *roundFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringSliceVar(&f.Order.Probes, "probe", nil, "run only the probes of these `names`")
	flags.StringSliceVar(&f.Order.Origins, "origin", nil, "ask only from the origins of these `names`")
	flags.StringSliceVar(&f.Order.Regions, "region", nil, "ask only from these `regions`")
	flags.IntVar(&f.Order.Repeats, "repeats", 0, "how many `times` each origin asks each probe (default the file's)")
	flags.StringArrayVar(&f.Proxies, "proxy", nil, "a further origin, as `NAME=URL` of an HTTP or SOCKS5 proxy; repeatable")
	flags.IntVar(&f.Parallel, "parallel", 4, "how many `probes` each origin has under way at once")
	flags.StringVar(&f.junit, "junit", "", "write JUnit XML to this `file`")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	f.access.TokenVariable = "HOLDOUT_HUB_TOKEN"
	nodecmd.AccessFlags(command, &f.access)
}

func historyFlag(command *cobra.Command, into *time.Duration) {
	command.Flags().DurationVar(into, "history", 24*time.Hour, "how far back to look for the cause of a failure")
}

// settle takes the argument, and refuses what makes no sense with or without a hub.
func (f *roundFlags) settle(c *cobra.Command, args []string) error {
	f.File = cmp.Or(append(args, probeFile)...)
	if c.Flags().Changed("repeats") && f.Order.Repeats < 1 {
		return &schemas.InputError{Cause: "--repeats must be 1 or more"}
	}
	if !c.Flags().Changed("hub") {
		return nil
	}
	if len(args) > 0 {
		return &schemas.InputError{Cause: "a hub runs the probes of its own file", Advice: "leave out the file, or --hub"}
	}
	for _, name := range []string{"proxy", "parallel", "judge", "history", "schedule"} {
		if c.Flags().Changed(name) {
			return &schemas.InputError{Cause: "--" + name + " is for probes from this machine, not with --hub"}
		}
	}
	_, err := f.access.Connect() // an empty --hub must not quietly probe from here
	return err
}

func (f *roundFlags) run(ctx context.Context, g *globals) (*verdict.Record, error) {
	if f.access.URL == "" {
		return g.env().Probe(ctx, f.ProbeOptions)
	}
	client, err := f.access.Connect()
	if err != nil {
		return nil, err
	}
	return hub.Order(ctx, client, f.Order, func(format string, args ...any) { fmt.Fprintln(g.stderr, safe(fmt.Sprintf(format, args...))) })
}

// saveIfNamed writes a file that a flag may have asked for.
func saveIfNamed(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	return workspace.WriteFile(path, write)
}

func probeCommand(g *globals) *cobra.Command {
	var (
		f          roundFlags
		onSchedule bool
	)
	command := &cobra.Command{
		Use:   "probe [FILE | URL]",
		Short: "Ask a live agent from several origins, and check its answers",
		Long: "Probe sends the probes of FILE (default " + probeFile + ") from this machine and through its proxies, or with --hub from a fleet.\n" +
			"It stores each result, and names the cause of failures. It exits with 1 unless every origin has enough right answers.",
		Example: "  holdout probe probes.yaml --proxy tokyo=socks5://127.0.0.1:1080\n  holdout probe https://agent.example.com/health\n" +
			"  holdout probe --hub https://hub.example.com:8750 --region eu\n  holdout probe --schedule --slack SLACK_WEBHOOK",
		Args: cobra.MaximumNArgs(1),
	}
	hooks := webhookFlags(command)
	command.RunE = func(c *cobra.Command, args []string) (err error) {
		if f.Hooks, err = hooks(); err != nil {
			return err
		}
		if err := f.settle(c, args); err != nil {
			return err
		}
		show := func(record *verdict.Record) error {
			return errors.Join(printRound(g.stdout, record, f.asJSON), saveIfNamed(f.junit, record.JUnit))
		}
		if onSchedule {
			return g.env().ProbeOnSchedule(c.Context(), f.ProbeOptions, show)
		} else if f.Hooks != nil {
			return &schemas.InputError{Cause: "alerts are sent only for scheduled probes", Advice: "add --schedule, or go by the exit code"}
		}
		record, err := f.run(c.Context(), g)
		if err != nil {
			return err
		}
		if err := show(record); err != nil || verdict.Passed(record.Cells()) {
			return err
		}
		return fmt.Errorf("%w: not every origin has enough right answers", errGate)
	}
	f.add(command)
	historyFlag(command, &f.History)
	command.Flags().BoolVar(&f.Judge, "judge", false, "ask the file's judge for advisory opinions, which never count")
	command.Flags().BoolVar(&onSchedule, "schedule", false, "keep running, and probe at the times of the file's schedule, with alerts")
	command.AddCommand(probeGateCommand(g), probeExplainCommand(g), probePracticeCommand(g))
	return command
}
