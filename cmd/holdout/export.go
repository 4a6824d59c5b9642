package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/schemas"
	"holdout/score"
)

func exportCommand(g *globals) *cobra.Command {
	var (
		options score.ExportOptions
		format  string
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "export [FOLDER]",
		Short: "Write the results as a dated data set, with a manifest of hashes",
		Long: "Export writes each table and view of the warehouse to a new folder holdout-DATE, in FOLDER or here.\n" +
			"For auditors and partners, --no-contents leaves out all that records, prompts and agents say.",
		Example: "  holdout export\n  holdout export exports --format csv --no-contents",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if options.CSV = format == "csv"; !options.CSV && format != "parquet" {
				return &schemas.InputError{Cause: fmt.Sprintf("--format %q is not known", format), Advice: "choose parquet or csv"}
			}
			folder, manifest, err := g.env().Export(c.Context(), append(args, ".")[0], options)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(g.stdout, struct {
					Folder string `json:"folder"`
					*commands.Manifest
				}{folder, manifest})
			}
			var rows int64
			for _, file := range manifest.Files {
				rows += file.Rows
			}
			contents := "They hold the contents of records."
			if options.NoContents {
				contents = "The contents of records are left out, and keys are pseudonyms."
			}
			_, err = fmt.Fprintf(g.stdout, "Wrote %d rows of %d tables to %s\n%s\n", rows, len(manifest.Files), safe(folder), contents)
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&format, "format", "parquet", "the files' `format`: parquet or csv")
	flags.BoolVar(&options.NoContents, "no-contents", false, "keep only counts, verdicts, names and hashes, and replace keys by pseudonyms")
	flags.BoolVar(&options.AllSystems, "all-systems", false, "include the other systems of a shared warehouse")
	flags.BoolVar(&options.Verbatim, "verbatim", false, "in CSV, don't put ' before text that a spreadsheet would take for a formula")
	flags.BoolVar(&asJSON, "json", false, "print the manifest, with the folder's path")
	return command
}
