package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"holdout/internal/compare"
	"holdout/internal/tell"
	"holdout/schemas"
)

// verdictOutput is where the results of a night or a diff go.
type verdictOutput struct {
	all, json       bool
	junit, markdown string
}

func (o *verdictOutput) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.junit, "junit", "", "write JUnit XML to this `file`")
	flags.StringVar(&o.markdown, "markdown", "", "write a summary for a pull request to this `file`")
	flags.BoolVar(&o.all, "all", false, "list every record and call, not only the first")
	flags.BoolVar(&o.json, "json", false, "print JSON, with every record")
}

// check refuses, before any work is done, to write over an input or a folder.
func (o *verdictOutput) check(inputs ...string) error {
	for _, file := range []string{o.junit, o.markdown} {
		if file == "" {
			continue
		}
		if slices.ContainsFunc(inputs, func(input string) bool { return filepath.Clean(input) == filepath.Clean(file) }) {
			return &schemas.InputError{File: file, Cause: "this file is named twice", Advice: "give each report a file of its own"}
		}
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			return &schemas.InputError{File: file, Cause: "this is a folder", Advice: "name a file for the report"}
		}
		inputs = append(inputs, file)
	}
	return nil
}

func (o *verdictOutput) writeFiles(results []compare.Result, problem string) error {
	return errors.Join(
		writeReportFile(o.junit, func(w io.Writer) error { return tell.JUnit(w, results, problem) }),
		writeReportFile(o.markdown, func(w io.Writer) error {
			_, err := io.WriteString(w, tell.Markdown(results, problem))
			return err
		}))
}

// writeFailure keeps an earlier night's reports from standing for one that didn't run.
func (o *verdictOutput) writeFailure(cause error) error {
	return o.writeFiles(nil, strings.ReplaceAll(cause.Error(), "\n", "; "))
}

// writeReportFile writes in place, since CI may name a pipe or a file that it holds open.
func writeReportFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func gateResults(results []compare.Result) error {
	failed := slices.DeleteFunc(slices.Clone(results), func(r compare.Result) bool { return !r.Fails() })
	switch {
	case len(failed) == 0:
		return nil
	case len(failed) == 1:
		return fmt.Errorf("%w: %s: %s", errGate, safe(tell.Name(failed[0].Comparison)), tell.Verdict(failed[0]))
	}
	return fmt.Errorf("%w: %s", errGate, tell.Totals(failed))
}
