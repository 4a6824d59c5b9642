package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"holdout/internal/broker"
	"holdout/pipelines"
	"holdout/schemas"
)

// addCommands lists every command, under the heading and in the order that help shows it.
func addCommands(root *cobra.Command, g *globals) {
	group := func(title string, commands ...func(*globals) *cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, build := range commands {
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
var errGate = errors.New("a gate failed")

const (
	exitGate    = 1
	exitInput   = 2
	exitFailure = 3
)

// globals is what all commands share.
type globals struct {
	dir            string
	stdout, stderr io.Writer
	kafka          *broker.Client
}

func (g *globals) env() pipelines.Env {
	return pipelines.Env{Dir: g.dir, Kafka: g.kafka, Stderr: g.stderr}
}

func rootCommand(g *globals) *cobra.Command {
	cobra.EnableCommandSorting, cobra.EnableTraverseRunHooks = false, true
	root := &cobra.Command{
		Use:   "holdout",
		Short: "Find out what an AI agent will do to your records",
		Long: "Holdout rebuilds a business system from its logs, proves the copy on events it never saw,\n" +
			"lets an agent work there, and audits every record.\n\n" +
			"Exit codes: 0 fine, 1 a gate failed, 2 bad input or usage, 3 any other failure.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&g.dir, "dir", ".holdout", "the workspace `folder` of one system, made on first use")
	kafka := &kafkaFlags{}
	kafka.add(root.PersistentFlags())
	root.PersistentPreRunE = func(*cobra.Command, []string) (err error) {
		g.kafka, err = kafka.client(g)
		return err
	}
	root.SetOut(g.stdout)
	root.SetErr(g.stderr)
	addCommands(root, g)
	root.AddCommand(&cobra.Command{Use: "kafka", Short: "The flags that keep the log on Kafka", Long: kafka.help()})
	return root
}

// execute runs a command line and gives its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand(&globals{stdout: stdout, stderr: stderr})
	root.SetArgs(args)
	started := false
	onStart(root, func() { started = true })
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	_, _ = fmt.Fprintln(stderr, "holdout:", safeLines(err.Error()))
	var input *schemas.InputError
	switch {
	case !started:
		_, _ = fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return exitInput
	case errors.Is(err, errGate):
		return exitGate
	case errors.As(err, &input):
		return exitInput
	default:
		return exitFailure
	}
}

// onStart calls started when a command's own work begins: any error before that is one of usage.
func onStart(command *cobra.Command, started func()) {
	if run := command.RunE; run != nil {
		command.RunE = func(c *cobra.Command, args []string) error {
			started()
			return run(c, args)
		}
	}
	for _, child := range command.Commands() {
		onStart(child, started)
	}
}
