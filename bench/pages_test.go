//go:build linux

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestThePagesShowTheRecordedFigures(t *testing.T) {
	all, err := readResults("..")
	if err != nil || len(all) != len(benchmarks) {
		t.Fatalf("%d of %d benchmarks are recorded: %v", len(all), len(benchmarks), err)
	}
	for path, part := range pageParts(all) {
		path = filepath.Join("..", path)
		page, _ := os.ReadFile(path)
		if want, err := withPart(path, part); err != nil || want != string(page) {
			t.Errorf("%s doesn't show what %s records; `bench/run --write` writes both: %v", path, resultsFile, err)
		}
	}
}
