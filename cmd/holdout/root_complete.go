package main

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"holdout/internal/cli"
	"holdout/internal/commands"
	"holdout/internal/config"
	"holdout/internal/practice"
	"holdout/internal/site"
	"holdout/pipelines"
)

// addCompletions says what a shell offers for arguments, and for the flags whose usage doesn't tell.
func addCompletions(root *cobra.Command, g *globals) {
	var (
		yaml, jsonFile, folder = cli.Files("yaml", "yml"), cli.Files("json"), cli.Files()
		chats                  = cli.Files("json", "jsonl", "ndjson", "gz", "zst")
		data                   = cli.Files("csv", "tsv", "txt", "log", "xlsx", "json", "jsonl", "ndjson", "jsonocel", "parquet", "har", "xes", "gz", "zst", "zip")
		runs                   = g.stored("run_id", "agent || ' on ' || duty || ', ' || status", "runs")
		agents, duties         = g.stored("agent", "''", "runs"), g.stored("duty", "''", "runs")
	)
	arguments := map[string]cobra.CompletionFunc{
		"ingest": data, "backfill": data, "replay": data, "withdraw": data, "follow": cli.InTurn(cli.AnyFile), "init": cli.AnyFile,
		"check": cli.InTurn(yaml), "host": cli.InTurn(yaml), "agent": cli.InTurn(yaml),
		"run": cli.FirstThen(cli.AnyFile, yaml), "rescore": cli.FirstThen(runs, yaml),
		"duties": cli.InTurn(chats, folder), "play": cli.InTurn(chats),
		"diff": g.completeDiff(runs, agents), "baseline accept": runs, "baseline pin": cli.InTurn(jsonFile),
		"probe": cli.InTurn(yaml), "probe gate": cli.InTurn(yaml), "hub": cli.InTurn(yaml),
		"probe explain": g.stored("probe", "''", "probe_results"), "hub revoke": cli.InTurn(g.completeFleet),
		"report": cli.InTurn(cli.Files("html")), "export": cli.InTurn(folder), "warehouse share": cli.InTurn(folder),
		"practice write": cli.InTurn(cli.Words(practice.Names...), folder),
		"practice agent": cli.InTurn(cli.Words(practice.Names...), completePracticeAgent),
	}
	cli.Walk(root, func(c *cobra.Command) {
		if complete := arguments[cli.Path(c)]; complete != nil {
			c.ValidArgsFunction = complete
		}
	})
	cli.CompleteFlags(root, map[string]cobra.CompletionFunc{
		"--config": yaml, "--overrides": yaml, "--baseline": jsonFile, "--junit": cli.Files("xml"), "--markdown": cli.Files("md"),
		"--agent": agents, "--duty": duties, "nightly --agent": completeConfiguredAgent, "report --run": runs, "report --compare": commaList(runs),
	})
}

// stored completes from a column of the warehouse, the latest first. Whatever fails offers nothing and says nothing.
func (g *globals) stored(column, description, table string) cobra.CompletionFunc {
	return func(c *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		query := "SELECT " + column + ", min(" + description + ") FROM main." + table + " GROUP BY 1 ORDER BY max(started_at) DESC, 1"
		var words []string
		if found, err := (pipelines.Env{Dir: g.dir, Stderr: io.Discard}).SQL(c.Context(), query, time.Time{}); err == nil {
			for _, row := range found.Rows {
				if word := row[0].String(); word != "" && word == safe(word) && !slices.Contains(args, word) {
					words = append(words, strings.TrimSuffix(cobra.CompletionWithDesc(word, safe(row[1].String())), "\t"))
				}
			}
		}
		return cli.Words(words...)(c, args, begun)
	}
}

func (g *globals) completeDiff(runs, agents cobra.CompletionFunc) cobra.CompletionFunc {
	return func(c *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		complete := cli.InTurn(runs, runs)
		switch given := c.Flags().Changed; {
		case given("agents"):
			complete = cli.InTurn(agents, agents)
		case given("versions"):
			versions := g.stored("agent_version", "agent", "runs")
			complete = cli.InTurn(versions, versions)
		case given("night"):
			complete = cli.InTurn(g.stored("night_id", "''", "nights"))
		}
		return complete(c, args, begun)
	}
}

func (g *globals) completeFleet(c *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
	members, _ := commands.Env{Env: site.Env{Dir: g.dir, Stderr: io.Discard}}.Fleet()
	var names []string
	for _, member := range members {
		names = append(names, member.Name)
	}
	return cli.Words(names...)(c, args, begun)
}

func completeConfiguredAgent(c *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if settings, err := config.Read(c.Flag("config").Value.String()); err == nil {
		for _, agent := range settings.Agents {
			names = append(names, agent.Name)
		}
	}
	return cli.Words(names...)(c, args, begun)
}

func completePracticeAgent(c *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
	return cli.Words(practice.Agents(args[0])...)(c, args, begun)
}

// commaList completes what follows a value's last comma.
func commaList(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(c *cobra.Command, _ []string, begun string) ([]string, cobra.ShellCompDirective) {
		before := begun[:strings.LastIndex(begun, ",")+1]
		words, directive := complete(c, strings.Split(before, ","), begun[len(before):])
		for i := range words {
			words[i] = before + words[i]
		}
		return words, directive | cobra.ShellCompDirectiveNoSpace
	}
}
