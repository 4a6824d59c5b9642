package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"holdout/internal/release"
)

// AddStandard gives a program --version and the commands version, completion and help. formats are the stored
// formats that the program reads.
func AddStandard(root *cobra.Command, formats map[string]int) {
	build := release.Describe(root.Name(), formats)
	root.Version = build.String()
	root.SetVersionTemplate("{{.Version}}\n")
	root.Flags().Bool("version", false, "print the version") // cobra's own would take -v as well
	root.CompletionOptions.DisableDefaultCmd = true
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.AddCommand(versionCommand(build), completionCommand(root))
	root.SetHelpCommand(helpCommand(root))
	root.InitDefaultHelpCmd()
}

func versionCommand(build release.Build) *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and with --json those of the stored formats",
		Example: fmt.Sprintf("  %s version\n  %[1]s version --json", build.Program),
		Args:    cobra.NoArgs,
	}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(c *cobra.Command, _ []string) error {
		if *asJSON {
			return json.NewEncoder(c.OutOrStdout()).Encode(build)
		}
		_, err := fmt.Fprintln(c.OutOrStdout(), build)
		return err
	}
	return command
}

func completionCommand(root *cobra.Command) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print the script that makes a shell complete this program's commands",
		Long:  "Save the script where the shell looks for it. Bash needs the package bash-completion; zsh needs the folder in its fpath.",
		Example: fmt.Sprintf("  %s completion bash > ~/.local/share/bash-completion/completions/%[1]s\n"+
			"  %[1]s completion zsh > ~/.zfunc/_%[1]s\n  %[1]s completion fish > ~/.config/fish/completions/%[1]s.fish", root.Name()),
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(c *cobra.Command, shell []string) error {
			switch shell[0] {
			case "bash":
				return root.GenBashCompletionV2(c.OutOrStdout(), true)
			case "zsh":
				return root.GenZshCompletion(c.OutOrStdout())
			}
			return root.GenFishCompletion(c.OutOrStdout(), true)
		},
	}
}

// helpCommand differs from cobra's in that an unknown topic is a mistake of usage.
func helpCommand(root *cobra.Command) *cobra.Command {
	var topic *cobra.Command
	return &cobra.Command{
		Use:     "help [COMMAND...]",
		Short:   "Explain a command",
		Example: "  " + root.Name() + " help completion",
		Args: func(_ *cobra.Command, words []string) (err error) {
			var unknown []string
			if topic, unknown, err = root.Find(words); err == nil && len(unknown) > 0 {
				err = fmt.Errorf("unknown command %q for %q", unknown[0], topic.CommandPath())
			}
			return err
		},
		ValidArgsFunction: func(_ *cobra.Command, words []string, begun string) (names []string, _ cobra.ShellCompDirective) {
			if parent, _, err := root.Find(words); err == nil {
				for _, c := range parent.Commands() {
					if !c.Hidden && strings.HasPrefix(c.Name(), begun) {
						names = append(names, cobra.CompletionWithDesc(c.Name(), c.Short))
					}
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(*cobra.Command, []string) error {
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}
