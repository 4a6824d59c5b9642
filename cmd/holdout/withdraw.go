package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/schemas"
)

func withdrawCommand(g *globals) *cobra.Command {
	var options commands.WithdrawOptions
	command := &cobra.Command{
		Use:   "withdraw [FILE...]",
		Short: "Take a wrong ingest back, so that it can be redone",
		Long: "Withdraw leaves the log as if the files had never been ingested, and deletes the tables and the model.\n" +
			"Overrides and runs stay. A recording that is withdrawn can't be had back.",
		Example: "  holdout withdraw tickets.csv\n  holdout withdraw --number 2,3 --dry-run",
	}
	flags := command.Flags()
	flags.Int32SliceVar(&options.Numbers, "number", nil, "the `numbers` of sources, as status shows them now")
	flags.BoolVar(&options.KeepLater, "keep-later", false, "keep later files that overlapped, which lack the shared rows until they are ingested again")
	flags.BoolVar(&options.Unreadable, "unreadable", false, "set aside the messages of other producers that can't be read, on Kafka")
	flags.BoolVar(&options.DryRun, "dry-run", false, "only say what would go")
	asJSON := flags.Bool("json", false, "print JSON")
	command.RunE = func(c *cobra.Command, args []string) error {
		if options.Names = args; len(args)+len(options.Numbers) == 0 && !options.Unreadable {
			return &schemas.InputError{Cause: "nothing is named to withdraw", Advice: "give a file or --number; `holdout status` lists them"}
		}
		result, err := g.env().Withdraw(c.Context(), options)
		if err != nil {
			return err
		}
		return printResult(g, *asJSON, result, printWithdrawal)
	}
	return command
}

func printWithdrawal(w io.Writer, r *commands.Withdrawal) {
	verb := "Withdrew"
	if r.DryRun {
		verb = "Would withdraw"
	}
	if len(r.Sources) == 0 {
		fmt.Fprintf(w, "Unreadable messages set aside: %d.\n", r.Events)
		return
	}
	fmt.Fprintf(w, "%s %d events:\n", verb, r.Events)
	printSources(w, r.Sources)
	if len(r.Incomplete) > 0 {
		fmt.Fprintln(w, "These later files may have had some of the same rows, and lack them until they are ingested again:")
		printSources(w, r.Incomplete)
	}
	fmt.Fprintln(w, "A later file that added nothing is not on record. If you ingested one, ingest it again too.")
	if r.Topic != "" {
		fmt.Fprintf(w, "The topic %s keeps the bytes, which Holdout no longer reads.\n", r.Topic)
	}
	if len(r.Deleted) > 0 {
		fmt.Fprintln(w, "What was built from the log is deleted. Run `holdout infer` once the log is right.")
	}
}
