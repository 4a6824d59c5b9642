package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Words completes from a fixed list. A word may be followed by a tab and its description.
func Words(words ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, begun string) ([]string, cobra.ShellCompDirective) {
		others := func(word string) bool { return !strings.HasPrefix(word, begun) }
		return slices.DeleteFunc(slices.Clone(words), others), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// AnyFile leaves it to the shell.
func AnyFile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

// Files completes the files with these extensions, and folders. With none, it completes only folders.
func Files(extensions ...string) cobra.CompletionFunc {
	return func(c *cobra.Command, _ []string, begun string) ([]string, cobra.ShellCompDirective) {
		switch {
		case askedByFish(c), c.HasSubCommands(): // the shell would take the subcommands' names for extensions
			return listFiles(begun, extensions)
		case len(extensions) == 0:
			return nil, cobra.ShellCompDirectiveFilterDirs
		}
		return extensions, cobra.ShellCompDirectiveFilterFileExt
	}
}

// askedByFish matters because cobra's script for fish can't filter files. Only that script switches active help off.
func askedByFish(c *cobra.Command) bool { return cobra.GetActiveHelpConfig(c) == "0" }

func listFiles(begun string, extensions []string) (paths []string, directive cobra.ShellCompDirective) {
	typed, start := filepath.Split(begun)
	dir := typed
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
		dir = home + dir[1:]
	}
	entries, _ := os.ReadDir(dir + ".") // a folder that can't be read offers nothing
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' || strings.ContainsAny(name, "\t\n") {
			continue
		}
		if info, err := os.Stat(dir + name); err == nil && info.IsDir() {
			paths, directive = append(paths, typed+name+"/"), cobra.ShellCompDirectiveNoSpace
		} else if slices.Contains(extensions, strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))) {
			paths = append(paths, typed+name)
		}
	}
	return paths, directive | cobra.ShellCompDirectiveNoFileComp
}

// InTurn completes each argument by the function in its place, and no more than those.
func InTurn(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return FirstThen(cobra.NoFileCompletions, each...)
}

// FirstThen is InTurn, with rest for all further arguments.
func FirstThen(rest cobra.CompletionFunc, first ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(c *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		if len(args) < len(first) {
			return first[len(args)](c, args, begun)
		}
		return rest(c, args, begun)
	}
}

// choices finds a usage's closing list, as in "the `codec`: zstd, lz4 or none".
var choices = regexp.MustCompile(`: ((?:[a-z0-9-]+, )*[a-z0-9-]+) or ([a-z0-9-]+)$`)

// CompleteFlags gives each flag of a program its completion: the one that byName has under "COMMAND --FLAG" or
// "--FLAG", or else what its usage tells, which may name a `file`, a PEM `file` or a `folder`, or list the choices.
func CompleteFlags(root *cobra.Command, byName map[string]cobra.CompletionFunc) {
	Walk(root, func(c *cobra.Command) {
		register := func(flag *pflag.Flag) {
			complete := byName[Path(c)+" --"+flag.Name]
			if complete == nil {
				complete = byName["--"+flag.Name]
			}
			if complete == nil {
				complete = fromUsage(flag)
			}
			if complete != nil && flag.NoOptDefVal == "" {
				_ = c.RegisterFlagCompletionFunc(flag.Name, complete) // fails only for a flag that has one already
			}
		}
		c.PersistentFlags().VisitAll(register)
		c.Flags().VisitAll(register)
	})
}

// Path is a command's words without the program's name.
func Path(c *cobra.Command) string {
	_, path, _ := strings.Cut(c.CommandPath(), " ")
	return path
}

func fromUsage(flag *pflag.Flag) cobra.CompletionFunc {
	switch list := choices.FindStringSubmatch(flag.Usage); {
	case strings.Contains(flag.Usage, "PEM `file`"):
		return Files("pem", "crt", "cer", "key")
	case strings.Contains(flag.Usage, "`file`"):
		return AnyFile
	case strings.Contains(flag.Usage, "`folder`"):
		return Files()
	case list != nil:
		return Words(append(strings.Split(list[1], ", "), list[2])...)
	}
	return nil
}
