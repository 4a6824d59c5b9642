package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func initCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "init [SOURCE...] [-- COMMAND...]",
		Short: "Write a first holdout.yaml",
		Long: "Init writes a configuration with the given source files and agent, and the duties that it finds beside it or one\n" +
			"folder down. All else stands in it as comments to fill in. It replaces no file.",
		Example: "  holdout init\n  holdout init audit.csv -- python3 agent.py",
	}
	file, asJSON := configFlag(command), command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(c *cobra.Command, args []string) error {
		dash := c.ArgsLenAtDash()
		if dash < 0 {
			dash = len(args)
		}
		s, err := g.env().Init(*file, args[:dash], args[dash:])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(g.stdout, s)
		}
		list := func(names ...string) string {
			if text := strings.Join(names, ", "); text != "" {
				return safe(text)
			}
			return "none yet"
		}
		_, err = fmt.Fprintf(g.stdout, "Wrote %s\n  Sources  %s\n  Duties   %s\n  Agents   %s\nEdit it, then run `holdout build` and `holdout nightly`.\n",
			safe(*file), list(s.Sources...), list(s.Duties...), list(s.Agent))
		return err
	}
	return command
}
