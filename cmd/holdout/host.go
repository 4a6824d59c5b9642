package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/compare"
	"holdout/internal/runner"
)

func hostCommand(g *globals) *cobra.Command {
	var (
		options     runner.HostOptions
		least       float64
		all, asJSON bool
	)
	command := &cobra.Command{
		Use:   "host DUTY.yaml",
		Short: "Open a run for an agent that is hosted elsewhere",
		Long: "Host seals the duty's answer key, serves a fresh copy with TLS and a token, and prints what to hand to the agent's vendor.\n" +
			"When the report comes, by `holdout finish` or at the report URL, it audits every record.",
		Example: "  holdout host duty.yaml --agent acme --listen 0.0.0.0:8443 --url https://desk.example.com:8443 --tls-cert cert.pem --tls-key key.pem",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := checkLeast(g.stderr, least); err != nil {
				return err
			}
			options.Duty = args[0]
			run, err := g.env().Runner().Host(c.Context(), options, func(handout *runner.Handout) error {
				if asJSON {
					return printJSON(g.stdout, handout)
				}
				return printHandout(g.stdout, handout)
			})
			if run != nil && asJSON {
				err = errors.Join(err, printJSON(g.stdout, summariseRun(run)))
			} else if run != nil {
				err = errors.Join(err, printRun(g.stdout, run, all))
			}
			if err != nil || !c.Flags().Changed("min") {
				return err
			}
			return gateRuns([]compare.Trial{compare.TrialOf(run)}, least)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Agent, "agent", "hosted", "the `name` to store the run under")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:8443", "the `address` to serve on; port 0 picks a free one")
	flags.StringVar(&options.URL, "url", "", "the `URL` at which the agent reaches that address (default the address itself)")
	flags.StringVar(&options.Certificate, "tls-cert", "", "a PEM `file` with the certificate and its chain (default one made for the run)")
	flags.StringVar(&options.Key, "tls-key", "", "a PEM `file` with that certificate's key")
	flags.BoolVar(&options.NoTLS, "no-tls", false, "serve plain HTTP, behind a tunnel or load balancer that does TLS")
	flags.DurationVar(&options.Wait, "wait", 24*time.Hour, "how long to wait for the report")
	flags.Float64Var(&least, "min", 0, "exit with 1 unless the run is complete and has at least this `score`")
	flags.BoolVar(&all, "all", false, "list every record, not only the first of each outcome")
	flags.BoolVar(&asJSON, "json", false, "print JSON: a line to hand out, and at the end a line as run prints")
	return command
}

func printHandout(w io.Writer, h *runner.Handout) error {
	fmt.Fprintf(w, "Run %s is open until %s. Hand out:\n\n", h.RunID, h.Expires.Format(time.RFC3339))
	fmt.Fprintf(w, "  API      %s\n  MCP      %s\n  Report   %s\n  Token    %s\n", h.BaseURL, h.MCPURL, h.ReportURL, h.Token)
	if h.Authority != "" {
		fmt.Fprintf(w, "  CA file  %s\n", safe(h.Authority))
	}
	_, err := fmt.Fprintf(w, "\n%s\nFinish it with: holdout finish %s --report FILE\n\n", safeLines(h.Instructions), h.RunID)
	return err
}
