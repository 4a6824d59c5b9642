package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/schemas"
)

func statusCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:     "status",
		Short:   "Show what the workspace holds",
		Long:    "Status lists what was ingested, what was built from it and whether that is up to date, and the runs so far.",
		Example: "  holdout status\n  holdout --kafka localhost:9092 --kafka-prefix helpdesk status --json",
		Args:    cobra.NoArgs,
	}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(c *cobra.Command, _ []string) error {
		status, err := g.env().Status(c.Context())
		if err != nil {
			return err
		}
		return printResult(g, *asJSON, status, printStatus)
	}
	return command
}

func printStatus(w io.Writer, s *commands.Status) {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%-13s%s\n", label, safe(fmt.Sprintf(format, args...)))
	}
	where := "local"
	if k := s.Kafka; k != nil {
		where = fmt.Sprintf("on Kafka at %s, prefix %s, %d partitions", k.Brokers, cmp.Or(k.Prefix, "not yet chosen"), k.Partitions)
	}
	line("Workspace", "%s", s.Workspace)
	line("Log", "%d events, %s", s.Events, where)
	if len(s.Sources) == 0 {
		line("", "add some with `holdout ingest FILE`")
	} else {
		fmt.Fprintln(w)
		printSources(w, s.Sources)
		fmt.Fprintln(w)
	}
	if len(s.Purged) > 0 {
		counts := map[string]int64{}
		for entity, n := range s.Purged {
			counts[entity] = int64(n)
		}
		line("Purged", "%s", tally(counts))
	}
	if s.DeadLetters > 0 {
		line("Dead letters", "%d", s.DeadLetters)
	}
	if s.Copy != nil {
		describeCopy(s.Copy, line)
	} else if len(s.Sources) > 0 {
		line("Copy", "none; run `holdout infer`")
	}
	if s.Runs > 0 {
		line("Runs", "%d, the last at %s", s.Runs, s.LastRun.Format(time.RFC3339))
	}
	if s.OpenIncidents > 0 {
		line("Incidents", "%d open", s.OpenIncidents)
	}
	for _, problem := range s.Problems {
		line("Problem", "%s", problem)
	}
}

func describeCopy(c *commands.CopyStatus, line func(label, format string, args ...any)) {
	line("Copy", "%s to %s; %d operations; learned from %d changes and calls, held out %d",
		c.Start.Format(time.RFC3339), c.End.Format(time.RFC3339), c.Operations, c.Learned, c.HeldOut)
	for _, entity := range c.Entities {
		line("", "%s: %d records in %d versions, %d fields", entity.Name, entity.Records, entity.Versions, entity.Fields)
	}
	switch {
	case c.Behind > 0:
		line("Out of date", "the log has %d events that the copy lacks; run `holdout infer`", c.Behind)
	case c.Behind < 0:
		line("Out of date", "the copy has %d events that have left the log; run `holdout infer`", -c.Behind)
	case c.OverridesChanged:
		line("Out of date", "the overrides have changed; run `holdout infer`")
	}
	line("Fidelity", "%s", describeProof(schemas.Proof{State: c.Fidelity, Matched: c.Matched, Total: c.Total}))
}

func printSources(w io.Writer, sources []commands.SourceStatus) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  number\tsource\tas\tentity\tkey\tevents\trepeats")
	for _, s := range sources {
		as := string(s.Kind)
		if s.Full {
			as = "full " + as
		}
		if s.Open {
			as = "open " + as
		}
		fmt.Fprintf(table, "  %d\t%s\t%s\t%s\t%s\t%d\t%d\n", s.Number, safe(s.Name), as, safe(s.Entity), safe(strings.Join(s.Key, ",")), s.Events, s.Repeats)
	}
	_ = table.Flush() // w keeps the error
}
