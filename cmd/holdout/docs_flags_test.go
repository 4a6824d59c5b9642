package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml/parser"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestDocsNameRealCommandsAndFlags(t *testing.T) {
	for _, page := range readManual(t) {
		for _, b := range page.blocks {
			if err := checkSyntax(b); err != nil {
				t.Errorf("%s:%d: %v", page.path, b.line, err)
			}
			for _, c := range b.commands {
				for _, words := range c.calls() {
					if err := checkCall(words); err != nil {
						t.Errorf("%s:%d: %v", page.path, c.line, err)
					}
				}
			}
		}
		for _, span := range page.spans {
			if err := checkMention(strings.Fields(span)); err != nil {
				t.Errorf("%s: `%s`: %v", page.path, span, err)
			}
		}
	}
}

func checkSyntax(b *docBlock) (err error) {
	switch b.language {
	case "yaml":
		_, err = parser.ParseBytes([]byte(b.text), 0)
	case "json":
		err = json.Unmarshal([]byte(b.text), new(json.RawMessage))
	}
	return err
}

func freshRoot() *cobra.Command {
	root := rootCommand(&globals{stdout: io.Discard, stderr: io.Discard})
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	return root
}

func findCommand(args []string) (*cobra.Command, []string, error) {
	command, rest, err := freshRoot().Find(args)
	if err == nil {
		command.InitDefaultHelpFlag()
		command.InitDefaultVersionFlag()
	}
	return command, rest, err
}

// checkCall parses a command line as its program would.
func checkCall(words []string) error {
	switch line := strings.Join(words, " "); {
	case words[0] == "holdout-node":
		return checkCall(append([]string{"holdout", "node"}, words[1:]...))
	case strings.HasPrefix(line, "go run ./cmd/holdout "):
		return checkCall(append([]string{"holdout"}, words[3:]...))
	case strings.HasPrefix(line, "go test "):
		return checkGoTest(words)
	case strings.HasPrefix(line, "scripts/"), strings.HasPrefix(line, "bench/"), strings.HasPrefix(line, ".ci/"):
		_, err := os.Stat(filepath.Join(checkout, words[0]))
		return err
	case words[0] != "holdout":
		return nil
	}
	command, rest, err := findCommand(words[1:])
	if err == nil {
		err = command.ParseFlags(rest)
	}
	if err != nil {
		return err
	}
	args := command.Flags().Args()
	if dash := command.ArgsLenAtDash(); dash >= 0 && dash < len(args) {
		err = checkCall(args[dash:])
	}
	return errors.Join(err, command.ValidateArgs(args), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
}

// checkMention checks a part of a command line in running text. A bare flag may be any command's, or a script's.
func checkMention(words []string) error {
	if len(words) > 2 && words[0] == "go" && words[1] == "test" {
		return checkGoTest(words)
	}
	if len(words) == 0 || words[0] != "holdout" && !strings.HasPrefix(words[0], "--") {
		return nil
	}
	has := func(name string) bool { return allFlags()[name] || isScriptFlag(name) }
	if words[0] == "holdout" {
		command, _, err := findCommand(words[1:])
		if err != nil && len(words) > 1 && strings.ToUpper(words[1]) != words[1] {
			return err
		}
		has = func(name string) bool { return command.Flag(name) != nil }
	}
	for _, word := range words {
		if word == "--" {
			break
		}
		if name := flagName.FindStringSubmatch(word); name != nil && !has(name[1]) {
			return fmt.Errorf("there is no flag --%s", name[1])
		}
	}
	return nil
}

var flagName = regexp.MustCompile(`^\[?--([a-z][a-z-]*)`)

var allFlags = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{"help": true, "version": true}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) { names[flag.Name] = true })
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(freshRoot())
	return names
})

func isScriptFlag(name string) bool {
	for _, pattern := range []string{"scripts/*", "examples/*/*.py", "bench/run", "bench/*.go"} {
		files, _ := filepath.Glob(filepath.Join(checkout, pattern))
		for _, file := range files {
			if text, _ := os.ReadFile(file); regexp.MustCompile(`(--|flag\.\w+\(.*")` + name + `\b`).Match(text) {
				return true
			}
		}
	}
	return false
}

// checkGoTest demands that the packages have a test for each pattern that is meant to find one.
func checkGoTest(words []string) error {
	var names []string
	for _, word := range words {
		if strings.HasPrefix(word, "./") {
			names = append(names, testsIn(filepath.Join(checkout, word))...)
		}
	}
	if len(names) == 0 {
		return errors.New("these packages have no tests")
	}
	for i, word := range words[:len(words)-1] {
		pattern, _, _ := strings.Cut(words[i+1], "/")
		if !slices.Contains([]string{"-run", "-bench", "-fuzz"}, word) || pattern == "^$" || pattern == "none" {
			continue
		}
		if wanted, err := regexp.Compile(pattern); err != nil || !slices.ContainsFunc(names, wanted.MatchString) {
			return fmt.Errorf("%s %s finds no test", word, pattern)
		}
	}
	return nil
}

var testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Benchmark|Fuzz)\w+)\(`)

// testsIn names the tests of a folder or, after /..., of those below it too.
func testsIn(folder string) (names []string) {
	root, deep := strings.CutSuffix(folder, "/...")
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // a missing folder has no tests
		if err == nil && entry.IsDir() && path != root && (!deep || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, "_test.go") {
			text, _ := os.ReadFile(path)
			for _, match := range testFunction.FindAllSubmatch(text, -1) {
				names = append(names, string(match[1]))
			}
		}
		return err
	})
	return names
}
