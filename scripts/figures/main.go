// Figures writes the fidelity figures and scores of the README, and the same figures in the docs, from a folder of
// run records. scripts/figures.sh makes the records and runs it.
//
// Usage, in the checkout's root: go run ./scripts/figures [-check] RECORDS
package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a page differs from the records")
	if flag.Parse(); flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: figures [-check] RECORDS")
		os.Exit(2)
	}
	edits, err := allEdits(&records{dir: flag.Arg(0)})
	if err == nil {
		err = apply(".", edits, *check)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "figures:", err)
		os.Exit(1)
	}
	fmt.Println("The figures are those of the run records, in", strings.Join(slices.Sorted(maps.Keys(edits)), ", "))
}

// apply writes no page unless all edits fit.
func apply(root string, edits map[string][]edit, check bool) error {
	changed := map[string]string{}
	var stale []error
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return err
		}
		page := string(data)
		for _, change := range edits[name] {
			if page, err = change(page); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		if page != string(data) {
			changed[name] = page
			stale = append(stale, fmt.Errorf("%s differs from the runs; scripts/figures.sh writes it\n%s%s",
				name, linesOnlyIn("-", string(data), page), linesOnlyIn("+", page, string(data))))
		}
	}
	if check {
		return errors.Join(stale...)
	}
	for name, page := range changed {
		if err := os.WriteFile(filepath.Join(root, name), []byte(page), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func linesOnlyIn(mark, page, other string) (lines string) {
	others := slices.Collect(strings.Lines(other))
	for line := range strings.Lines(page) {
		if !slices.Contains(others, line) {
			lines += mark + " " + line
		}
	}
	return lines
}
