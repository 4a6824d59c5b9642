package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
)

func serveCommand(g *globals) *cobra.Command {
	var (
		options commands.ServeOptions
		at      string
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the copy over HTTP",
		Long: "Serve answers as the real system would, from its records as of a time. Changes last until it stops.\n" +
			"The control port has PUT /clock, POST /reset, GET /journal and GET /openapi.json.",
		Example: "  holdout serve\n  holdout serve --at 2016-04-15 --listen 127.0.0.1:9000 --control 127.0.0.1:9001",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if options.At, err = timeFlag("--at", at); err != nil {
				return err
			}
			return g.env().Serve(c.Context(), options, func(serving *commands.Serving) error {
				if asJSON {
					return printJSON(g.stdout, serving)
				}
				fmt.Fprintf(g.stdout, "Serving the copy as of %s at %s\n", serving.At.Format(time.RFC3339), serving.URL)
				if serving.Control != "" {
					fmt.Fprintln(g.stdout, "Control port:", serving.Control)
				}
				if serving.MCP != "" {
					fmt.Fprintln(g.stdout, "MCP:", serving.MCP)
				}
				for _, name := range options.Callers {
					fmt.Fprintf(g.stdout, "Token of %s: %s\n", safe(name), serving.Tokens[name])
				}
				_, err := fmt.Fprintln(g.stdout, "Fidelity:", describeProof(serving.Proof))
				return err
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:8080", "the `address` to serve the copy on; port 0 picks a free one")
	flags.StringVar(&options.Control, "control", "", "the `address` of the control port (default none)")
	flags.StringVar(&options.MCP, "mcp", "", "the `address` of an MCP server with the copy's operations as tools (default none)")
	flags.BoolVar(&options.Latency, "latency", false, "take as long over each call as the recorded system did")
	flags.BoolVar(&options.RateLimits, "rate-limits", false, "keep the rate limit that the recorded calls show")
	flags.StringVar(&at, "at", "", "the `time` as of which to serve (default the log's end)")
	flags.StringArrayVar(&options.Callers, "caller", nil, "print a token that stands for the recorded caller of this `name`; repeatable")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func openapiCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:     "openapi",
		Short:   "Print the copy's OpenAPI document",
		Example: "  holdout openapi > openapi.json",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			document, err := g.env().OpenAPI(c.Context())
			if err == nil {
				_, err = fmt.Fprintf(g.stdout, "%s\n", document)
			}
			return err
		},
	}
	command.Flags().Bool("json", true, "print JSON, as it always does")
	return command
}
