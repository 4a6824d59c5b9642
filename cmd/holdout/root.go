package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"holdout/internal/broker"
	"holdout/internal/cli"
	"holdout/internal/commands"
	"holdout/internal/release"
	"holdout/internal/site"
)

// addCommands lists every command, under the heading and in the order that help shows it.
func addCommands(root *cobra.Command, g *globals) {
	group := func(title string, builders ...func(*globals) *cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, build := range builders {
			command := build(g)
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Try it", demoCommand, practiceCommand)
	group("Take in logs", ingestCommand, recordCommand, followCommand, statusCommand, withdrawCommand, purgeCommand)
	group("Build and prove the copy", inferCommand, replayCommand, backfillCommand, watchCommand, serveCommand, mcpCommand, openapiCommand)
	group("Test agents on it", checkCommand, runCommand, rescoreCommand, hostCommand, finishCommand, agentCommand, dutiesCommand, playCommand)
	group("Test them every night", initCommand, buildCommand, nightlyCommand, diffCommand, baselineCommand, alertsCommand)
	group("Probe live agents", probeCommand, hubCommand, nodeCommand)
	group("See the results", reportCommand, uiCommand, sqlCommand, exportCommand, warehouseCommand)
}

// errGate, wrapped or as it is, makes the exit code 1.
var errGate = cli.ErrGate

// globals is what all commands share.
type globals struct {
	dir            string
	stdout, stderr io.Writer
	kafka          *broker.Client
}

func (g *globals) env() commands.Env {
	return commands.Env{Env: site.Env{Dir: g.dir, Kafka: g.kafka, Stderr: g.stderr}}
}

func init() { cobra.EnableCommandSorting, cobra.EnableTraverseRunHooks = false, true }

func rootCommand(g *globals) *cobra.Command {
	root := &cobra.Command{
		Use:   "holdout",
		Short: "Find out what an AI agent will do to your records",
		Long: "Holdout rebuilds a business system from its logs, proves the copy on events it never saw,\n" +
			"lets an agent work there, and audits every record.\n\n" +
			"Exit codes: 0 fine, 1 a gate failed, 2 bad input or usage, 3 any other failure.",
		Example: "  holdout demo\n  holdout ingest history.csv\n  holdout infer\n  holdout replay\n  holdout run duty.yaml -- ./my-agent",
	}
	root.PersistentFlags().StringVar(&g.dir, "dir", ".holdout", "the workspace `folder` of one system, made on first use")
	kafka := &kafkaFlags{}
	kafka.add(root.PersistentFlags())
	root.PersistentPreRunE = func(*cobra.Command, []string) (err error) {
		g.kafka, err = kafka.client(g)
		return err
	}
	addCommands(root, g)
	root.AddCommand(&cobra.Command{Use: "kafka", Short: "The flags that keep the log on Kafka", Long: kafka.help()})
	cli.AddStandard(root, release.Formats())
	addCompletions(root, g)
	return root
}

// execute runs a command line and gives its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return cli.Execute(ctx, args, stdout, stderr, func(stdout io.Writer) *cobra.Command {
		return rootCommand(&globals{stdout: stdout, stderr: stderr})
	})
}
