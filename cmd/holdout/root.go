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

// commands lists every command, in the order that help shows them.
func commands(g *globals) []*cobra.Command {
	list := []*cobra.Command{
		demoCommand(g),
		practiceCommand(g),
		ingestCommand(g),
		recordCommand(g),
		inferCommand(g),
		replayCommand(g),
		serveCommand(g),
		checkCommand(g),
		runCommand(g),
		rescoreCommand(g),
		hostCommand(g),
		finishCommand(g),
		agentCommand(g),
		mcpCommand(g),
		sqlCommand(g),
		openapiCommand(g),
	}
	for _, command := range registered {
		list = append(list, command(g))
	}
	return list
}

// registered are the commands that add themselves.
var registered []func(*globals) *cobra.Command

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
	root.AddCommand(commands(g)...)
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
