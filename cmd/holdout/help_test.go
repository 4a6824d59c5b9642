package main

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"holdout/internal/cli"
	"holdout/internal/release"
)

const exitGate, exitInput, exitFailure = 1, 2, 3

func newRoot() *cobra.Command { return rootCommand(&globals{stdout: io.Discard, stderr: io.Discard}) }

// publicCommands gives those that help lists, by their words after the program's name.
func publicCommands() map[string]*cobra.Command {
	all := map[string]*cobra.Command{}
	cli.Walk(newRoot(), func(c *cobra.Command) {
		if !c.Hidden {
			all[cli.Path(c)] = c
		}
	})
	return all
}

var exampleWord = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)

// parseExample checks a command line as cobra would before running it, and gives the commands that it names.
func parseExample(words []string) (paths []string, err error) {
	command, rest, err := newRoot().Find(words[1:])
	if err != nil {
		return nil, err
	}
	command.InitDefaultHelpFlag()
	if err := command.ParseFlags(rest); err != nil {
		return nil, err
	}
	args := command.Flags().Args()
	if dash := command.ArgsLenAtDash(); dash >= 0 && args[dash] == "holdout" {
		paths, err = parseExample(args[dash:])
	}
	return append(paths, cli.Path(command)), errors.Join(err, command.ValidateArgs(args), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
}

func TestEachCommandHasAnExampleThatParses(t *testing.T) {
	for path, command := range publicCommands() {
		examples := command.Example
		if command.IsAdditionalHelpTopicCommand() {
			_, examples, _ = strings.Cut(command.Long, "Examples:\n")
		}
		shown := false
		for line := range strings.Lines(strings.ReplaceAll(examples, "\\\n", "")) {
			line, _, _ = strings.Cut(line, " > ")
			words := exampleWord.FindAllString(line, -1)
			for i := range words {
				words[i] = strings.Trim(words[i], `"'`)
			}
			named, err := parseExample(words)
			if err != nil || words[0] != "holdout" {
				t.Errorf("%s: %s: %v", path, line, err)
			}
			shown = shown || !command.Runnable() || slices.ContainsFunc(named, func(p string) bool { return strings.HasPrefix(p+" ", path+" ") })
		}
		if !shown || command.Short == "" {
			t.Errorf("the help of %q lacks a summary or an example of the command", path)
		}
	}
}

func TestEachCommandWithAResultTakesJSON(t *testing.T) {
	// These print an agent's report, a protocol, a script or nothing.
	without := []string{"", "kafka", "help", "completion", "practice", "practice agent", "agent", "play", "mcp", "node"}
	for path, command := range publicCommands() {
		if has := command.Flag("json") != nil; has == slices.Contains(without, path) {
			t.Errorf("%q has --json: %v", path, has)
		}
	}
}

func TestAFlagIsASwitchEverywhereOrNowhere(t *testing.T) {
	switches, valued := map[string]string{}, map[string]string{}
	spelling := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	for path, command := range publicCommands() {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !spelling.MatchString(flag.Name) || flag.Shorthand != "" || flag.Usage == "" {
				t.Errorf("%s --%s: a flag has lower-case words, no short form, and a usage", path, flag.Name)
			}
			if flag.Value.Type() == "bool" {
				switches[flag.Name] = path
			} else {
				valued[flag.Name] = path
			}
		})
	}
	delete(switches, "proxy") // run makes a proxy, and probe goes through one
	for name, path := range switches {
		if other, both := valued[name]; both {
			t.Errorf("--%s is a switch of %s, and takes a value in %s", name, path, other)
		}
	}
}

func TestMistakesOfUsageExitWithTwo(t *testing.T) {
	lines := []string{"help no-such", "help hub no-such", "completion", "completion csh", "version 1", "practice no-such", "-v"}
	for path := range maps.Keys(publicCommands()) {
		lines = append(lines, path+" --no-such-flag")
	}
	for _, line := range lines {
		var stdout, stderr strings.Builder
		if code := execute(t.Context(), strings.Fields(line), &stdout, &stderr); code != exitInput || stdout.Len() > 0 || !strings.Contains(stderr.String(), "--help' for usage") {
			t.Errorf("holdout %s: exit code %d\n%s%s", line, code, &stdout, &stderr)
		}
	}
}

func TestAResultThatCannotBeWrittenIsAFailure(t *testing.T) {
	_, closed := io.Pipe()
	_ = closed.Close()
	var stderr strings.Builder
	if code := execute(t.Context(), []string{"help", "run"}, closed, &stderr); code != exitFailure {
		t.Errorf("exit code %d\n%s", code, &stderr)
	}
}

func TestVersion(t *testing.T) {
	t.Parallel()
	b := binary{t.TempDir()}
	line := b.run(t, "--version")
	wantParts(t, line, "holdout "+release.Version+" (")
	wantText(t, "the command", b.run(t, "version"), line)
	var build release.Build
	if err := json.Unmarshal([]byte(b.run(t, "version", "--json")), &build); err != nil || build.Version != release.Version || !maps.Equal(build.Formats, release.Formats()) {
		t.Errorf("%+v, %v", build, err)
	}
}
