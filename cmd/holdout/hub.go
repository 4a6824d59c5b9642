package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/fleet/nodecmd"
	"holdout/internal/fleet/roster"
)

func nodeCommand(*globals) *cobra.Command { return nodecmd.Command("holdout node") }

func hubCommand(g *globals) *cobra.Command {
	var (
		options commands.HubOptions
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "hub [FILE]",
		Short: "Run probes from your team's own fleet of nodes",
		Long: "The hub hands the probes of FILE (default " + probeFile + ") to its nodes, on the file's schedule or when `holdout probe --hub` asks.\n" +
			"It checks their answers, stores each result once, and sends alerts for failing probes and silent nodes.",
		Example: "  holdout hub add lisbon-home --region eu --kind residential\n" +
			"  holdout hub probes.yaml --listen 0.0.0.0:8750 --tls-cert cert.pem --tls-key key.pem --slack SLACK_WEBHOOK",
		Args: cobra.MaximumNArgs(1),
	}
	hooks := webhookFlags(command)
	command.RunE = func(c *cobra.Command, args []string) (err error) {
		if options.Hooks, err = hooks(); err != nil {
			return err
		}
		options.File = cmp.Or(append(args, probeFile)...)
		return g.env().Hub(c.Context(), options, announce(g, "the hub", asJSON))
	}
	flags := command.Flags()
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:8750", "the `address` to serve on; port 0 picks a free one")
	flags.StringVar(&options.Certificate, "tls-cert", "", "a PEM `file` with the certificate and its chain")
	flags.StringVar(&options.Key, "tls-key", "", "a PEM `file` with that certificate's key")
	flags.BoolVar(&options.NoTLS, "no-tls", false, "serve plain HTTP to other machines, behind something that does TLS")
	flags.DurationVar(&options.Silence, "silence", 90*time.Second, "how long a node may go unheard before it counts as silent")
	flags.DurationVar(&options.RoundLimit, "round-limit", 15*time.Minute, "how long a round waits for its results")
	flags.BoolVar(&options.Judge, "judge", false, "ask the file's judge for advisory opinions, which never count")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	historyFlag(command, &options.History)
	command.AddCommand(hubAddCommand(g), hubRevokeCommand(g), hubNodesCommand(g))
	return command
}

func hubAddCommand(g *globals) *cobra.Command {
	var (
		member roster.Member
		asJSON bool
	)
	command := &cobra.Command{
		Use:     "add NAME",
		Short:   "Enrol a node or an operator, and print its token",
		Long:    "The token is printed once: the hub keeps only its hash. Labels are set here, so that a node can't choose its own.",
		Example: "  holdout hub add frankfurt-1 --region eu --network as64500 --kind datacenter --trust support\n  holdout hub add ci --operator",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			member.Name = args[0]
			token, err := g.env().Enrol(c.Context(), member)
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(g.stdout, map[string]string{"name": member.Name, "token": token})
			}
			_, err = fmt.Fprintln(g.stdout, token)
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&member.Region, "region", "", "the node's `region`, by which a gate passes or fails")
	flags.StringVar(&member.Network, "network", "", "the node's `network`, such as its provider")
	flags.StringVar(&member.Kind, "kind", "", "the `kind` of that network: residential, datacenter or mobile")
	flags.StringSliceVar(&member.Trust, "trust", nil, "the `targets` whose credentials the node is given, or * for all")
	flags.BoolVar(&member.Operator, "operator", false, "make a token that starts rounds and reads their results, not a node's")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func hubRevokeCommand(g *globals) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "revoke NAME",
		Short:   "End a node's or an operator's token",
		Long:    "A running hub refuses the token from its next request on. The node's results stay.",
		Example: "  holdout hub revoke frankfurt-1",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			trust, err := g.env().Revoke(args[0])
			if err != nil {
				return err
			}
			if trust != nil {
				fmt.Fprintf(g.stderr, "It may still know the credentials of %s: change them if you distrust it.\n", safe(strings.Join(trust, ", ")))
			}
			if asJSON {
				return printJSON(g.stdout, map[string]string{"revoked": args[0]})
			}
			_, err = fmt.Fprintf(g.stdout, "Revoked %s\n", args[0])
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func hubNodesCommand(g *globals) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "nodes",
		Short:   "List the fleet, and when each node was last heard",
		Example: "  holdout hub nodes",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			members, err := g.env().Fleet()
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(g.stdout, members)
			}
			w := tabwriter.NewWriter(g.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(w, "Name\tState\tRegion\tNetwork\tKind\tTrusted with\tLast heard")
			for _, m := range members {
				cells := []string{m.Name, strings.ReplaceAll(m.State, "_", " "), m.Region, m.Network, m.Kind, strings.Join(m.Trust, ","), ""}
				if !m.Heard.IsZero() {
					cells[len(cells)-1] = m.Heard.Format(time.RFC3339)
				}
				for i := range cells {
					cells[i] = safe(cmp.Or(cells[i], "-"))
				}
				fmt.Fprintln(w, strings.Join(cells, "\t"))
			}
			return w.Flush()
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
