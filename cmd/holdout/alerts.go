package main

import (
	"bufio"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/alert"
	"holdout/internal/commands"
	"holdout/internal/config"
)

func alertsCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:     "alerts",
		Short:   "List the open incidents and unsent alerts of nightly runs",
		Example: "  holdout alerts\n  holdout alerts test\n  holdout alerts check",
		Args:    cobra.NoArgs,
	}
	asJSON := command.PersistentFlags().Bool("json", false, "print JSON")
	command.RunE = func(*cobra.Command, []string) error {
		state, err := g.env().Alerts()
		if err != nil {
			return err
		}
		return printAlerts(g, state, *asJSON)
	}
	command.AddCommand(alertsCheckCommand(g, asJSON), alertsTestCommand(g, asJSON))
	return command
}

func alertsCheckCommand(g *globals, asJSON *bool) *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "Raise an alert if a night is overdue, and send what is unsent",
		Long: "Check notices a night that never started. Run it from a scheduler other than the one that runs the nights.\n" +
			"It exits with 1 if a night is overdue or an alert is still unsent.",
		Example: "  holdout alerts check",
		Args:    cobra.NoArgs,
	}
	file := configFlag(command)
	command.RunE = func(c *cobra.Command, _ []string) error {
		settings, err := config.Read(*file)
		if err != nil {
			return err
		}
		state, err := g.env().CheckAlerts(c.Context(), settings)
		if err == nil {
			err = printAlerts(g, state, *asJSON)
		}
		switch {
		case err != nil:
			return err
		case state.Missed > 0:
			return fmt.Errorf("%w: a night is overdue", errGate)
		case len(state.Unsent) > 0 && len(settings.Alerts) > 0:
			return fmt.Errorf("%w: not every alert could be sent", errGate)
		}
		return nil
	}
	return command
}

func alertsTestCommand(g *globals, asJSON *bool) *cobra.Command {
	command := &cobra.Command{Use: "test", Short: "Send a test message to each webhook", Example: "  holdout alerts test", Args: cobra.NoArgs}
	file := configFlag(command)
	command.RunE = func(c *cobra.Command, _ []string) error {
		settings, err := config.Read(*file)
		if err != nil {
			return err
		}
		sent, err := g.env().TestAlerts(c.Context(), settings)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(g.stdout, map[string]int{"sent": sent})
		}
		_, err = fmt.Fprintf(g.stdout, "Webhooks that took the test: %d of %d.\n", sent, len(settings.Alerts))
		return err
	}
	return command
}

func printAlerts(g *globals, state *commands.AlertState, asJSON bool) error {
	if asJSON {
		return printJSON(g.stdout, state)
	}
	w := bufio.NewWriter(g.stdout)
	list := func(title string, alerts []alert.Alert, lead func(alert.Alert) string) {
		fmt.Fprintf(w, "%s: %d\n", title, len(alerts))
		for _, a := range alerts {
			fmt.Fprintf(w, "  %s  %s\n", safe(lead(a)), safe(a.Title))
		}
	}
	list("Open incidents", state.Open, func(a alert.Alert) string { return "since " + a.Since.Format(time.RFC3339) })
	list("Unsent alerts", state.Unsent, func(a alert.Alert) string { return a.At.Format(time.RFC3339) + " " + string(a.State) })
	return w.Flush()
}
