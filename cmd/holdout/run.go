package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"holdout/internal/compare"
	"holdout/pipelines"
	"holdout/schemas"
)

// runSummary is a trial's line of JSON.
type runSummary struct {
	RunID     string              `json:"run_id"`
	Status    schemas.RunStatus   `json:"status"`
	Uncovered int                 `json:"uncovered"`
	Score     float64             `json:"score"`
	RawScore  float64             `json:"raw_score"`
	Required  int                 `json:"required"`
	Fixed     int                 `json:"fixed"`
	Missed    int                 `json:"missed"`
	Worse     int                 `json:"worse"`
	Claims    schemas.ClaimCounts `json:"claims"`
}

func summariseRun(run *schemas.Run) runSummary {
	a := &run.Audit
	return runSummary{run.ID, run.Status, run.Uncovered, a.Score, a.RawScore, a.Required, a.Fixed, a.Missed, a.Worse, run.Claims}
}

func runCommand(g *globals) *cobra.Command {
	var (
		options     pipelines.RunOptions
		least       float64
		all, asJSON bool
	)
	command := &cobra.Command{
		Use:   "run DUTY.yaml [flags] -- COMMAND...",
		Short: "Run an agent on a fresh copy and audit what it did",
		Long: "Run seals the duty's answer key, starts COMMAND on a fresh copy, and audits every record.\n" +
			"The agent gets the instructions on stdin, and BASE_URL, MCP_URL, MCP_COMMAND, API_TOKEN and NOW in its environment.\n" +
			"Beyond basics such as PATH and HOME it inherits only what --env lists. Its stdout is its report.",
		Example: "  holdout run duty.yaml --agent careful -- ./my-agent\n" +
			"  holdout run duty.yaml --trials 5 --min 95 --env MODEL_API_KEY --env DESK_URL={BASE_URL} -- python3 agent.py\n" +
			"  holdout run duty.yaml --proxy --allow-host api.example.com -- node agent.js",
		Args: func(c *cobra.Command, args []string) error {
			if c.ArgsLenAtDash() != 1 || len(args) < 2 {
				return &schemas.InputError{Cause: "run takes one duty file, then --, then the agent's command"}
			}
			return nil
		},
		RunE: func(c *cobra.Command, args []string) error {
			if err := checkLeast(g.stderr, least); err != nil {
				return err
			}
			options.Duty, options.Command = args[0], args[1:]
			var runs compare.Series
			err := g.env().Pipelines().Run(c.Context(), options, func(run *schemas.Run) error {
				if runs.Add(compare.TrialOf(run)); asJSON {
					return printJSON(g.stdout, summariseRun(run))
				}
				return printRun(g.stdout, run, all)
			})
			if len(runs.Trials) > 1 && !asJSON {
				printTrials(g.stdout, &runs)
			}
			if err != nil || !c.Flags().Changed("min") {
				return err
			}
			return gateRuns(runs.Trials, least)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Agent, "agent", "", "the `name` to store the runs under (default from the command)")
	flags.StringVar(&options.Version, "agent-version", "", "a `label` for the agent's version, such as a commit, which diff shows")
	flags.IntVar(&options.Trials, "trials", 1, "how many times to run the agent, each on a fresh copy")
	flags.Float64Var(&least, "min", 0, "exit with 1 unless every trial is complete and has at least this `score`")
	flags.StringArrayVar(&options.Env, "env", nil,
		"pass the variable `NAME` on, or set NAME=VALUE, where {BASE_URL}, {MCP_URL}, {API_TOKEN} and the like stand for the run's; repeatable")
	flags.IntVar(&options.Parallel, "parallel", 1, "how many trials to run at once")
	flags.BoolVar(&options.Proxy, "proxy", false, "give the agent an HTTP(S) proxy that leads the system's host to the copy and refuses other hosts")
	flags.StringArrayVar(&options.SystemHosts, "system-host", nil, "with --proxy, a `host` of the system besides the recorded ones; repeatable")
	flags.StringArrayVar(&options.AllowHosts, "allow-host", nil, "with --proxy, a `host` that the agent may reach, such as its model provider; repeatable")
	flags.BoolVar(&all, "all", false, "list every record, not only the first of each outcome")
	flags.BoolVar(&asJSON, "json", false, "print JSON, a line a trial")
	return command
}

func checkLeast(warnings io.Writer, least float64) error {
	if least > 0 && least < 1 {
		fmt.Fprintf(warnings, "warning: --min %v is a score out of 100; for %.4g%%, give --min %.4[2]g\n", least, 100*least)
	}
	if least >= 0 && least <= 100 {
		return nil
	}
	return &schemas.InputError{Cause: fmt.Sprintf("--min is %v", least), Advice: "give a score from 0 to 100"}
}

func gateRuns(runs []compare.Trial, least float64) error {
	for _, run := range runs {
		switch {
		case run.Status != schemas.RunComplete:
			return fmt.Errorf("%w: run %s is %s, and only a complete run can pass", errGate, run.RunID, run.Status)
		case run.Score < least:
			return fmt.Errorf("%w: run %s scores %s, below %v", errGate, run.RunID, points(run.Score), least)
		}
	}
	return nil
}
