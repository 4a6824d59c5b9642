package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPageThatDiffersFailsTheCheckUntilItIsWritten(t *testing.T) {
	const frame = "| A | %s ([file](a)) | kept |\n<!-- b: written by scripts/figures.sh -->\n%s\n<!-- end of b -->\n"
	page := func(figure string) string { return strings.ReplaceAll(frame, "%s", figure) }
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "page.md"), []byte(page("100%")), 0o600); err != nil {
		t.Fatal(err)
	}
	figure := percent(29999, 30000, 1)
	edits := map[string][]edit{"page.md": {row("A", figure), block("b", figure)}}
	for _, step := range []struct {
		check, fails bool
		want         string
	}{{true, true, "100%"}, {false, false, "99.9%"}, {true, false, "99.9%"}} {
		err := apply(root, edits, step.check)
		if got, _ := os.ReadFile(filepath.Join(root, "page.md")); (err != nil) != step.fails || string(got) != page(step.want) {
			t.Errorf("%+v: %v\n%s", step, err, got)
		}
	}
	for _, lost := range []edit{row("B", "1"), row("A", "1", "2", "3"), block("c")} {
		if apply(root, map[string][]edit{"page.md": {lost}}, true) == nil {
			t.Error("a figure without a place passes")
		}
	}
}

func TestAMissingRecordIsAnError(t *testing.T) {
	if _, err := allEdits(&records{dir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), "replay-servicenow.json") {
		t.Error(err)
	}
}
