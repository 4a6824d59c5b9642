package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"holdout/internal/practice"
)

const (
	// demoDir keeps invented records out of the user's own workspace.
	demoDir          = ".holdout-demo"
	demoAgentName    = "demo-agent"
	demoSummaryQuery = "select distinct agent, floor(score * 10) / 10 as score, floor(raw_score * 10) / 10 as raw_score, fixed, missed, worse from runs order by agent"
)

func demoCommand(g *globals) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Do the whole job on an invented help desk",
		Long: "Demo generates a help desk's history, builds and proves a copy, and audits a careful, a careless and\n" +
			"an idle agent. It works in " + demoDir + ", or in a --dir that holds nothing else, and can be repeated.",
		Example: "  holdout demo",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if !c.Flags().Changed("dir") {
				g.dir = demoDir
			}
			return (&demo{globals: g, asJSON: asJSON}).show(c.Context())
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print only the three runs, a line of JSON each")
	return command
}

// demo runs the same commands as a user would.
type demo struct {
	*globals
	asJSON bool
}

func (d *demo) show(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	files, err := d.env().PrepareDemo(ctx)
	if err != nil {
		return err
	}
	steps := [][]string{
		{"ingest", files.History, "--as", "history", "--entity", practice.Entity, "--key", practice.Key, "--time", practice.Time, "--actor", practice.Actor},
		{"infer"},
		{"replay"},
	}
	for _, name := range practice.Agents {
		steps = append(steps, []string{"run", files.Duty, "--agent", name, "--", self, demoAgentName, name})
	}
	story := d.stdout
	if d.asJSON {
		story = io.Discard
	}
	fmt.Fprintln(story, "This help desk and its history are invented, and the agents are small programs with no model in them.")
	for _, args := range append(steps, []string{"sql", demoSummaryQuery}) {
		fmt.Fprintf(story, "\n$ holdout %s\n", commandLine(args, self))
		out := story
		if d.asJSON && args[0] == "run" {
			out, args = d.stdout, slices.Insert(args, 1, "--json")
		}
		root := rootCommand(&globals{stdout: out, stderr: d.stderr})
		root.SetArgs(append([]string{"--dir", d.dir}, args...))
		if err := root.ExecuteContext(ctx); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(story, "\nAll three reported \"Task complete\". To look further:\n  holdout %s\n  holdout %s\n",
		commandLine([]string{"--dir", d.dir, "sql", "from items where outcome = 'worse'"}, self), commandLine([]string{"--dir", d.dir, "serve"}, self))
	return err
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// commandLine spells arguments as they would be typed in a shell.
func commandLine(args []string, self string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		switch {
		case arg == self:
			words[i] = "holdout"
		case plainWord.MatchString(arg):
			words[i] = arg
		default:
			words[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(safe(arg)) + `"`
		}
	}
	return strings.Join(words, " ")
}

func demoAgentCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:       demoAgentName + " " + strings.Join(practice.Agents, "|"),
		Short:     "One of the demo's agents, for `holdout run` to start",
		Hidden:    true,
		ValidArgs: practice.Agents,
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE:      func(c *cobra.Command, args []string) error { return practice.Work(c.Context(), args[0], g.stdout) },
	}
}
