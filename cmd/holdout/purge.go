package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"holdout/internal/commands"
	"holdout/internal/site"
	"holdout/schemas"
)

func purgeCommand(g *globals) *cobra.Command {
	var (
		options          commands.PurgeOptions
		keysFile, moveTo string
	)
	command := &cobra.Command{
		Use:   "purge ENTITY KEY...",
		Short: "Erase named records from the log, the tables and the warehouse",
		Long: "Purge erases every version of the records and every call that shows them, builds the copy again, and keeps\n" +
			"them out of later ingests. It says what still holds them. It can't be undone: try --dry-run first.\n" +
			"The parts of a composite key are joined by commas.",
		Example: "  holdout purge contact 1042 1043\n  holdout purge contact --keys erase.txt --dry-run\n" +
			"  holdout --kafka localhost:9092 purge --move-to helpdesk-2",
	}
	flags := command.Flags()
	flags.StringVar(&keysFile, "keys", "", "a `file` of keys, one a line")
	flags.StringVar(&moveTo, "move-to", "", "purge nothing more, but copy the Kafka log to a new `prefix`, so that its old topics can be deleted")
	flags.BoolVar(&options.DryRun, "dry-run", false, "only say what would go")
	asJSON := flags.Bool("json", false, "print JSON")
	command.RunE = func(c *cobra.Command, args []string) (err error) {
		if moveTo != "" {
			if len(args) > 0 || keysFile != "" || options.DryRun {
				return &schemas.InputError{Cause: "--move-to takes no records and no --dry-run", Advice: "purge first, and then move"}
			}
			move, err := g.env().MoveLog(c.Context(), moveTo)
			if err != nil {
				return err
			}
			return printResult(g, *asJSON, move, printMove)
		}
		if options.Keys, err = readKeys(keysFile); err != nil {
			return err
		}
		if len(args) == 0 || len(args)+len(options.Keys) < 2 {
			return &schemas.InputError{Cause: "no record is named", Advice: "give an entity and keys, as in `holdout purge contact 1042`"}
		}
		options.Entity, options.Keys = args[0], append(options.Keys, args[1:]...)
		result, err := g.env().Purge(c.Context(), options)
		if err != nil {
			return err
		}
		return printResult(g, *asJSON, result, printPurge)
	}
	return command
}

func readKeys(path string) (keys []string, err error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, &schemas.InputError{Cause: "the keys can't be read: " + err.Error()}
	}
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if key := strings.TrimSpace(line); key != "" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func printPurge(w io.Writer, r *commands.Purge) {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(w, "  %-11s%s\n", label, safe(fmt.Sprintf(format, args...)))
	}
	verb := "Purged"
	if r.DryRun {
		verb = "Would purge"
	}
	fmt.Fprintf(w, "%s %d of the records of %s. Later ingests leave them out.\n", verb, r.Records, safe(r.Entity))
	line("Log", "%d rows and %d calls", r.Rows, r.Calls)
	if !r.DryRun {
		line("Warehouse", "%d rows; counts and scores stay", r.WarehouseRows)
	}
	if r.ProbeResults > 0 {
		line("Probes", "the answers of %d results; outcomes stay", r.ProbeResults)
	}
	if r.Rebuilt {
		line("Copy", "built again, and unproven until `holdout replay`")
	}
	for _, path := range r.Edited {
		line("Edited", "%s", path)
	}
	fmt.Fprintln(w, "What still holds them:")
	if r.Topic != "" {
		line("Kafka", "%s keeps the messages. Holdout skips them, but any other consumer can read them. To erase", r.Topic)
		line("", "them, run `holdout purge --move-to NEW-PREFIX` and delete the old topics. Dead letters and your own")
		line("", "topics are untouched, as are other workspaces of this log until the same purge is run there.")
	}
	if r.ProbesTopic != "" {
		line("", "%s keeps the answers in the same way.", r.ProbesTopic)
	}
	if len(r.Mentions) > 0 {
		line("Mentions", "in events of other records: %s", tally(r.Mentions))
	}
	for _, path := range r.Files {
		line("File", "%s", path)
	}
	line("Elsewhere", "your own files, backups, earlier reports and exports, sent alerts, and commands that are running")
}

func printMove(w io.Writer, m *site.Move) {
	fmt.Fprintf(w, "Copied %d events to the prefix %s, which this workspace now uses.\n", m.Events, m.Prefix)
	fmt.Fprintf(w, "Delete the topics %s to erase what was purged or withdrawn.\n", strings.Join(m.Old, " and "))
}
