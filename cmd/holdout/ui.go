package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func uiCommand(g *globals) *cobra.Command {
	var (
		address string
		asJSON  bool
	)
	command := &cobra.Command{
		Use:     "ui",
		Short:   "Serve the report's pages on this machine",
		Long:    "The pages are those of `holdout report`, for every run, and a reload shows new results. They are served on loopback only.",
		Example: "  holdout ui\n  holdout ui --listen 127.0.0.1:0 --json",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return g.env().UI(c.Context(), address, func(url string) error {
				if asJSON {
					return printJSON(g.stdout, struct {
						URL string `json:"url"`
					}{url})
				}
				_, err := fmt.Fprintf(g.stdout, "The pages are at %s until you press Ctrl-C.\n", url)
				return err
			})
		},
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:8400", "the loopback `address` to serve; port 0 picks a free one")
	command.Flags().BoolVar(&asJSON, "json", false, "print the address as JSON")
	return command
}
