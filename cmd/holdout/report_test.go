package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"holdout/internal/commands"
)

// TestResultsReachPeople takes the night on which an agent's second version breaks one duty of three.
func TestResultsReachPeople(t *testing.T) {
	d := newNightlyDesk(t, "confirm: false\nwarehouse: shared\nsystem: desk\n", "close", "route", "nudge")
	d.exits(0, "1", "nightly", "--build")
	d.exits(1, "2", "nightly")

	d.exits(0, "", "report")
	report := d.read("holdout-report.html")
	wantParts(t, report, "<h1>1 of 3 duties needs attention</h1>", "The copy is unproven")
	page := regexp.MustCompile(`href="#([^"]*)">See the records`).FindStringSubmatch(report)[1]
	_, change, _ := strings.Cut(report, `id="`+page+`"`)
	broken := fmt.Sprint([]string{"ticket T2", "ticket " + hostileKey})
	wantText(t, "the report", namedAsBroken(change), broken)
	if strings.Contains(report, "<img") || strings.Contains(report, "<b>") || strings.Contains(report, "\x1b") {
		t.Error("markup got through")
	}

	// A run that claims what it never did, and a history to replay, give every query something to find.
	d.write("other.yaml", strings.Replace(d.read("route.yaml"), "name: route", "name: other", 1))
	d.exits(0, "", "run", "other.yaml", "--agent", "=liar", "--", "echo", "Updated 3 tickets.")
	d.write("notes.csv", "id,at,text\n1,2024-01-01,a\n1,2024-01-02,b\n1,2024-01-03,c\n1,2024-01-04,d\n")
	d.exits(0, "", "ingest", "notes.csv", "--as", "history", "--entity", "note", "--key", "id", "--time", "at")
	d.exits(0, "", "infer")
	d.exits(0, "", "replay")
	d.runWorkedQueries()
	d.exits(0, "", "infer", "--hold-out", "0.5")
	d.browse(func(get func(path string) string) {
		wantParts(t, get("/"), "fidelity is stale", "=liar gave a false report")
		wantText(t, "the served page", namedAsBroken(get(html.UnescapeString(regexp.MustCompile(`href="([^"]*)">See the records`).FindStringSubmatch(get("/"))[1]))), broken)
	})
	d.exportForAuditors()

	d.exits(2, "", "report", ".")
	d.exits(2, "", "report", "--compare", "a,b")
	d.exits(2, "", "export", "--format", "xml")
	d.exits(2, "", "ui", "--listen", "0.0.0.0:0")
}

func namedAsBroken(page string) string {
	_, section, _ := strings.Cut(page, `data-name="broke"`)
	section, _, _ = strings.Cut(section, "</section>")
	var names []string
	for _, match := range regexp.MustCompile(`data-label="Record"><span[^>]*>([^<]*)`).FindAllStringSubmatch(section, -1) {
		names = append(names, html.UnescapeString(match[1]))
	}
	return fmt.Sprint(names)
}

func (d *nightlyDesk) browse(visit func(get func(path string) string)) {
	server := d.command("", "ui", "--listen", "127.0.0.1:0", "--json")
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		d.Fatal(err)
	}
	defer func() {
		if err := errors.Join(server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
			d.Errorf("ui did not stop cleanly: %v", err)
		}
	}()
	var serving struct{ URL string }
	if err := json.NewDecoder(out).Decode(&serving); err != nil {
		d.Fatal(err)
	}
	visit(func(path string) string {
		answer, err := http.Get(serving.URL + path)
		if err != nil {
			d.Fatal(err)
		}
		defer answer.Body.Close()
		body, _ := io.ReadAll(answer.Body)
		return string(body)
	})
}

func (d *nightlyDesk) runWorkedQueries() {
	docs, err := os.ReadFile(filepath.Join("..", "..", "docs", "queries.md"))
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(docs), -1)
	answers := []struct {
		rows int
		has  string
	}{
		{6, `"score":0,"complete":1,"trials":1,"verdict":"regression"`}, {2, `"key":"T2","outcome":"missed","after_values":{"team":"a"},"right_values":{"team":"b"}`},
		{1, `"baseline_mean":100,"mean":0,"broke":2,"changed":["agent"]`}, {1, `"seq":2,"method":"PATCH"`}, {1, `"field":"team","times":1`},
		{3, `"duty":"other","entity":"ticket","key":"T2"`}, {1, `"claimed":"3","actual":"0"`}, {7, `"agent_version":"1","duty":"route","n":1,"mean":100`},
		{1, `"operation":"PATCH /ticket/{key}","calls":9`}, {1, `"name":"note","matched":1,"total":1,"fidelity":1,"proven":false`},
	}
	if err != nil || len(queries) != len(answers) {
		d.Fatalf("the docs have %d queries: %v", len(queries), err)
	}
	var script, counts string
	for i, query := range queries {
		got := d.exits(0, "", "sql", "--json", query[1])
		if strings.Count(got, "\n") != answers[i].rows || !strings.Contains(got, answers[i].has) {
			d.Errorf("query %d gave %s", i+1, got)
		}
		script += "SELECT count(*) FROM (" + strings.TrimSuffix(query[1], ";\n") + ");"
		counts += fmt.Sprintln(answers[i].rows)
	}
	d.Run("in the stock client", func(t *testing.T) {
		needsTool(t, "the DuckDB client", "duckdb", "--version")
		out, _ := exec.Command("duckdb", "-readonly", "-csv", "-noheader", filepath.Join(d.dir, "shared", "holdout.duckdb"), script).CombinedOutput()
		wantText(t, "rows", string(out), counts)
	})
}

func (d *nightlyDesk) exportForAuditors() {
	var folders []string
	for _, format := range []string{"parquet", "csv"} {
		var export struct {
			Folder string
			commands.Manifest
		}
		if err := json.Unmarshal([]byte(d.exits(0, "", "export", "out", "--no-contents", "--format", format, "--json")), &export); err != nil {
			d.Fatal(err)
		}
		sums := d.read(filepath.Join(export.Folder, "SHA256SUMS"))
		for _, file := range export.Files {
			data := d.read(filepath.Join(export.Folder, file.Name))
			if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(data))); sum != file.SHA256 || !strings.Contains(sums, sum+"  "+file.Name) {
				d.Errorf("%s doesn't match its hash", file.Name)
			}
			if strings.Contains(data, "<img") || strings.Contains(data, "channel") || strings.Contains(data, "Updated 3") {
				d.Errorf("%s has contents", file.Name)
			}
		}
		wantText(d.T, "systems", fmt.Sprint(export.Systems), "[desk]")
		folders = append(folders, export.Folder)
	}
	wantParts(d.T, d.read(filepath.Join(folders[1], "runs.csv")), `"'=liar"`)
	wantText(d.T, "the Parquet file", d.exits(0, "", "sql", "--format", "csv", "select count(*) as n from '"+filepath.Join(folders[0], "regressions.parquet")+"'"), "n\n2\n")
}
