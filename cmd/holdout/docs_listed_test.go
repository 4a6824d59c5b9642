package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func readManual(t *testing.T) (pages []*docPage) {
	t.Helper()
	for _, path := range manualPages() {
		page, err := readDocPage(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, page)
	}
	return pages
}

var scriptWord = regexp.MustCompile(`(?:'[^']*')+|\S+`)

func scriptWords(line string) []string {
	words := scriptWord.FindAllString(line, -1)
	for i, word := range words {
		if strings.HasPrefix(word, "'") {
			words[i] = strings.ReplaceAll(word[1:len(word)-1], "''", "'")
		}
	}
	return words
}

// followScript gives the pages that a script opens, as it leaves them. It runs nothing, so no skip hides a block.
func followScript(t *testing.T, file string) map[string]*docPage {
	var page *docPage
	pages := map[string]*docPage{}
	script, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(script.Comment)) {
		words := scriptWords(line)
		if len(words) < 2 || docSteps[words[0]].do == nil || len(words) <= docSteps[words[0]].least {
			continue
		}
		switch verb := words[0]; verb {
		case "swap", "needs", "topic", "keep-runs", "keep-replay":
		case "page":
			if page = pages[words[1]]; page == nil {
				if page, err = readDocPage(words[1]); err != nil {
					t.Fatal(err)
				}
				pages[words[1]] = page
			}
		case "fails":
			_, _, err = page.take(verb, words[2])
		default:
			err = checkListing(page, words)
		}
		if err != nil {
			t.Errorf("%s: %s: %v", file, strings.TrimSpace(line), err)
			err = nil
		}
	}
	return pages
}

func checkListing(page *docPage, words []string) error {
	_, commands, err := page.take(words[0], words[1])
	switch {
	case words[0] == "tested" && !slices.Contains(testsIn(checkout+"/..."), words[2]):
		return errors.New("there is no such test")
	case words[0] == "prose" && slices.ContainsFunc(commands, func(c *docCommand) bool { return c.starts("holdout") }):
		return errors.New("the block has a command of Holdout")
	}
	return err
}

// `go test` needs no listing: a test can't run the tests, and TestDocsNameRealCommandsAndFlags checks what it names.
func TestDocsHaveNoBlockWithoutAScript(t *testing.T) {
	done := map[string]bool{}
	place := func(page *docPage, block, command int) string { return fmt.Sprint(page.path, " ", block, " ", command) }
	scripts, _ := filepath.Glob(filepath.Join(docScripts, "*.txtar"))
	for _, file := range scripts {
		for _, page := range followScript(t, file) {
			for i, b := range page.blocks {
				done[place(page, i, -1)] = done[place(page, i, -1)] || b.taken
				for j, c := range b.commands {
					done[place(page, i, j)] = done[place(page, i, j)] || c.taken
				}
			}
		}
	}
	const advice = "run or list it in cmd/holdout/" + docScripts + ", as the comment of TestDocs says"
	for _, page := range readManual(t) {
		for i, b := range page.blocks {
			if len(b.commands) == 0 && !done[place(page, i, -1)] {
				t.Errorf("%s:%d: no script has this block; %s", page.path, b.line, advice)
			}
			for j, c := range b.commands {
				if !done[place(page, i, j)] && !c.starts("go", "test") {
					t.Errorf("%s:%d: no script has `%s`; %s", page.path, c.line, c.text, advice)
				}
			}
		}
	}
}
