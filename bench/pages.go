//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	resultsFile = "bench/results.json"
	pageStart   = "<!-- speed: written by bench/run -->\n"
	pageEnd     = "<!-- end of speed -->"
)

func readResults(root string) (all []result, err error) {
	data, err := os.ReadFile(filepath.Join(root, resultsFile))
	if err != nil {
		return nil, err
	}
	return all, json.Unmarshal(data, &all)
}

// store replaces one benchmark's record, and writes the pages from all records.
func store(one result) error {
	all, err := readResults(".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	all = append(slices.DeleteFunc(all, func(r result) bool { return r.Name == one.Name }), one)
	slices.SortFunc(all, func(a, b result) int { return slices.Index(order(), a.Name) - slices.Index(order(), b.Name) })
	data, err := json.MarshalIndent(all, "", "  ")
	if err == nil {
		err = os.WriteFile(resultsFile, append(data, '\n'), 0o644)
	}
	for path, part := range pageParts(all) {
		var page string
		if err == nil {
			page, err = withPart(path, part)
		}
		if err == nil {
			err = os.WriteFile(path, []byte(page), 0o644)
		}
	}
	return err
}

// pageParts gives what stands between the marks of each page. The README repeats the headlines, and every miss.
func pageParts(all []result) map[string]string {
	var machines []string
	headlines := "| Work | Holdout | Beside |\n| --- | --- | --- |\n"
	for _, one := range all {
		if !slices.Contains(machines, one.Machine) {
			machines = append(machines, one.Machine)
		}
		for _, r := range one.Rows {
			if missed := r.Reach != "" && !r.Holds; r.Headline || missed {
				headlines += fmt.Sprintf("| %s | %s | %s: %s |\n", r.Work, r.Ours, r.Peer, r.Ratio)
			}
		}
	}
	return map[string]string{
		"README.md":           headlines,
		"docs/performance.md": "Measured on " + strings.Join(machines, "; and on ") + ".\n\n" + figures(all),
	}
}

func withPart(path, part string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	before, rest, _ := strings.Cut(string(data), pageStart)
	_, after, found := strings.Cut(rest, pageEnd)
	if !found {
		return "", fmt.Errorf("%s lacks the marks %q and %q", path, pageStart, pageEnd)
	}
	return before + pageStart + part + pageEnd + after, nil
}
