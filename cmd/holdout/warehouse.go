package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func warehouseCommand(g *globals) *cobra.Command {
	var (
		asJSON bool
		system string
	)
	show := func(c *cobra.Command, compact bool) error {
		usage, err := g.env().WarehouseUsage(c.Context(), compact)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(g.stdout, usage)
		}
		fmt.Fprintf(g.stdout, "Folder   %s\nSystem   %s\n", safe(usage.Folder), safe(usage.System))
		if len(usage.Systems) > 1 {
			fmt.Fprintf(g.stdout, "Holds    %s\n", safe(strings.Join(usage.Systems, ", ")))
		}
		_, err = fmt.Fprintf(g.stdout, "Files    %d, of %.1f MB in all\n", usage.Files, float64(usage.Bytes)/1e6)
		return err
	}
	command := &cobra.Command{
		Use:     "warehouse",
		Short:   "Show where the results are kept, share that folder, or compact it",
		Example: "  holdout warehouse\n  holdout warehouse share ../results --system helpdesk\n  holdout warehouse compact",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return show(c, false) },
	}
	share := &cobra.Command{
		Use:   "share [FOLDER]",
		Short: "Keep this system's results in a folder that other systems use too",
		Long: "Share moves the workspace's results to the warehouse in FOLDER, and later ones go there too.\n" +
			"Without a FOLDER it only names the system.",
		Example: "  holdout --dir helpdesk warehouse share results --system helpdesk\n  holdout --dir crm warehouse share results --system crm",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, folder []string) error {
			if err := g.env().ShareWarehouse(c.Context(), strings.Join(folder, ""), system); err != nil {
				return err
			}
			return show(c, false)
		},
	}
	share.Flags().StringVar(&system, "system", "", "this system's `name`, which every row carries")
	command.AddCommand(share, &cobra.Command{
		Use:     "compact",
		Short:   "Merge all small files now",
		Long:    "Every write merges enough files to keep queries quick. This merges the rest, and is safe while others read and write.",
		Example: "  holdout warehouse compact",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return show(c, true) },
	})
	command.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
