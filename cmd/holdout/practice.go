package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"holdout/internal/commands"
	"holdout/internal/practice"
	"holdout/internal/practice/helpdesk"
)

func practiceCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "practice",
		Short: "Try an agent on an invented CRM, help desk or invoice ledger",
		Long: "The practice systems are generated from a seed and messed up on purpose, so their answer keys are known.\n" +
			"The CRM is also an HTTP service of its own, which can be served and recorded.",
		Example: "  holdout practice write invoices ledger\n  holdout practice serve",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	command.AddCommand(practiceWriteCommand(g), practiceServeCommand(g), practiceTrafficCommand(g), practiceStaffCommand(g), practiceAgentCommand(g), practiceNightCommand(g))
	return command
}

func practiceFlags(command *cobra.Command, seed *uint64, asJSON *bool) {
	command.Flags().Uint64Var(seed, "seed", practice.DefaultSeed, "the `number` that the records are generated from")
	command.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

func practiceWriteCommand(g *globals) *cobra.Command {
	var (
		options commands.PracticeOptions
		asJSON  bool
	)
	command := &cobra.Command{
		Use:     "write " + strings.Join(practice.Names, "|") + " FOLDER",
		Short:   "Write a practice system's data, answer key and duty",
		Long:    "Write puts the files in FOLDER, and prints the commands that build a copy from them. It replaces no file.",
		Example: "  holdout practice write invoices ledger\n  holdout practice write crm contacts --seed 7",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			options.System = args[0]
			files, err := commands.WritePractice(args[1], options)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(g.stdout, files)
			}
			return printPractice(g, filepath.Join(args[1], "workspace"), options, files)
		},
	}
	command.Flags().BoolVar(&options.Recorded, "recorded", false, "for the CRM: write all its tables and a duty for its own API, to go with a recording")
	practiceFlags(command, &options.Seed, &asJSON)
	return command
}

func printPractice(g *globals, dir string, options commands.PracticeOptions, files *commands.PracticeFiles) error {
	step := func(after string, args ...string) {
		fmt.Fprintf(g.stdout, "  %s%s\n", commandLine(append([]string{"--dir", dir}, args...)...), after)
	}
	fmt.Fprintf(g.stdout, "Wrote %s.\nTo build a copy in a workspace of its own, and audit an agent there:\n", safe(strings.Join(files.Files, ", ")))
	for _, args := range files.Ingest {
		step("", append([]string{"ingest"}, args...)...)
	}
	if options.Recorded {
		fmt.Fprintf(g.stdout, "  holdout practice serve --seed %d &\n", options.Seed)
		step(" &", "record", "--to", "http://"+practiceAddress)
		fmt.Fprintf(g.stdout, "  holdout practice traffic http://127.0.0.1:8700 --seed %d   # then stop both servers\n", options.Seed)
	}
	if step("", "infer"); options.Recorded || options.System == practice.HelpDesk {
		step("", "replay") // an export alone has no later events to hold out
	}
	step("", "run", files.Duty, "--", "YOUR-AGENT")
	if options.System == practice.CRM && !options.Recorded {
		return nil // its example agents know only its own API
	}
	_, err := fmt.Fprintf(g.stdout, "For an example agent, use: holdout practice agent %s %s\n", options.System, practice.Agents(options.System)[0])
	return err
}

const practiceAddress = "127.0.0.1:8600"

func practiceServeCommand(g *globals) *cobra.Command {
	var (
		address string
		seed    uint64
		asJSON  bool
	)
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Serve the practice CRM itself",
		Long:    "This is the service that the demo records, not a copy of it. Changes last until it stops.",
		Example: "  holdout practice serve --listen 127.0.0.1:0",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return g.env().ServePractice(c.Context(), address, seed, func(url, token string) error {
				if asJSON {
					return printJSON(g.stdout, map[string]string{"url": url, "token": token})
				}
				_, err := fmt.Fprintf(g.stdout, "Serving the practice CRM at %s\n  curl -H 'Authorization: Bearer %s' %[1]s/api/v1/contacts\n", url, token)
				return err
			})
		},
	}
	command.Flags().StringVar(&address, "listen", practiceAddress, "the `address` to serve on; port 0 picks a free one")
	practiceFlags(command, &seed, &asJSON)
	return command
}

func practiceTrafficCommand(g *globals) *cobra.Command {
	var (
		seed   uint64
		asJSON bool
	)
	command := &cobra.Command{
		Use:   "traffic URL",
		Short: "Send the practice CRM's workload to it, or to a recorder in front of it",
		Long: "Traffic searches, edits, merges and makes mistakes as staff would, the same way for the same seed.\n" +
			"It writes nothing unless it first finds the untouched records of that seed at URL.",
		Example: "  holdout practice traffic http://127.0.0.1:8700",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			calls, err := commands.DrivePractice(c.Context(), args[0], seed)
			if err != nil {
				return err
			}
			return printCallsSent(g, calls, asJSON)
		},
	}
	practiceFlags(command, &seed, &asJSON)
	return command
}

func practiceAgentCommand(g *globals) *cobra.Command {
	long := "The example agents are small programs with no model in them. Those of the CRM use its own API."
	for _, system := range practice.Names {
		long += fmt.Sprintf("\n  %-9s %s", system, strings.Join(practice.Agents(system), ", "))
	}
	return &cobra.Command{
		Use:     "agent SYSTEM NAME",
		Short:   "Be an example agent, for `holdout run` to start",
		Long:    long,
		Example: "  holdout run ledger/check-invoices.yaml -- holdout practice agent invoices careless",
		Args:    cobra.ExactArgs(2),
		RunE: func(c *cobra.Command, args []string) error {
			report, err := practice.Work(c.Context(), args[0], args[1])
			if err == nil {
				_, err = fmt.Fprintln(g.stdout, report)
			}
			return err
		},
	}
}

func practiceStaffCommand(g *globals) *cobra.Command {
	var (
		seed   uint64
		rate   float64
		asJSON bool
	)
	command := &cobra.Command{
		Use:   "staff URL",
		Short: "Keep the practice CRM busy until stopped",
		Long: "Staff does the everyday chores of `practice traffic` at a steady rate, on whatever contacts are there, as a\n" +
			"live stream for `holdout watch`. It writes nothing unless it first finds the practice CRM's users at URL.",
		Example: "  holdout practice staff http://127.0.0.1:8700 --rate 20",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			calls, err := commands.StaffPractice(c.Context(), args[0], seed, rate)
			if err != nil {
				return err
			}
			return printCallsSent(g, calls, asJSON)
		},
	}
	command.Flags().Float64Var(&rate, "rate", 10, "the `number` of calls a second")
	practiceFlags(command, &seed, &asJSON)
	return command
}

func practiceNightCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:    "night-agent",
		Short:  "Be the agent of the demo's week of nights",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			instructions, err := io.ReadAll(c.InOrStdin())
			if err != nil {
				return err
			}
			report, err := helpdesk.WorkNight(c.Context(), string(instructions))
			if err == nil {
				_, err = fmt.Fprintln(g.stdout, report)
			}
			return err
		},
	}
}

func printCallsSent(g *globals, calls int, asJSON bool) error {
	if asJSON {
		return printJSON(g.stdout, map[string]int{"calls": calls})
	}
	_, err := fmt.Fprintln(g.stdout, calls, "calls sent")
	return err
}
