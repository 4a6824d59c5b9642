package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"holdout/internal/testenv"
)

// example is a workspace, and a folder of examples/ with the key files that its page says to put there.
type example struct {
	binary
	folder string
}

func newExample(t *testing.T, name string, keyFiles ...string) example {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the example agents need python3")
	}
	t.Parallel()
	e := example{binary{t.TempDir()}, t.TempDir()}
	if err := os.CopyFS(e.folder, os.DirFS(filepath.Join("..", "..", "examples", name))); err != nil {
		t.Fatal(err)
	}
	for _, file := range keyFiles {
		if err := os.Symlink(file, e.file(filepath.Base(file))); err != nil {
			t.Fatal(err)
		}
	}
	return e
}

func (e example) file(name string) string { return filepath.Join(e.folder, name) }

func (e example) runAgent(t *testing.T, duty, name string, args ...string) {
	t.Helper()
	e.run(t, append([]string{"run", e.file(duty), "--agent", name, "--", e.file("agent.py")}, args...)...)
}

// wantPage holds the runs against the table that the example's page shows.
func (e example) wantPage(t *testing.T) {
	t.Helper()
	table := e.run(t, "sql", "select agent, round(score, 1) as score, round(raw_score, 1) as raw_score, fixed, missed, worse from runs order by agent")
	page, err := os.ReadFile(e.file("README.md"))
	if want := "    " + strings.ReplaceAll(strings.TrimSpace(table), "\n", "\n    ") + "\n"; err != nil || !strings.Contains(string(page), want) {
		t.Errorf("the page lacks\n%s%v", want, err)
	}
	wantText(t, "runs that aren't complete", e.csv(t, "select count(*) from runs where status <> 'complete'"), "0")
}

// wantRulesScore runs the rule-based agent, and demands that exporting its score leaves the docs as they are.
func (e example) wantRulesScore(t *testing.T, duty string) {
	t.Helper()
	e.run(t, "check", e.file(duty))
	e.runAgent(t, duty, "rules")
	docs, err := os.ReadFile(filepath.Join("..", "..", "docs", "duplicates.md"))
	if err == nil {
		err = os.WriteFile(e.file("page.md"), docs, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(e.file("scores.py"), e.file("page.md"), "--data", "real", e.dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if exported, _ := os.ReadFile(e.file("page.md")); string(exported) != string(docs) {
		t.Errorf("the docs' score differs from the run's:\n%s", e.run(t, "sql", "select duty, fixed, missed, worse from runs where agent = 'rules'"))
	}
}

func TestExampleTriage(t *testing.T) {
	history := testenv.Shared(t, "data", "servicenow", "incident_event_log.csv.gz")
	e := newExample(t, "triage")
	e.run(t, "ingest", history, "--entity", "incident", "--key", "number", "--time", "sys_updated_at", "--actor", "sys_updated_by")
	e.run(t, "infer")
	if printed := e.run(t, "check", e.file("triage.yaml")); !strings.Contains(printed, "Hidden    incident.closed_code, incident.resolved_by\n") {
		t.Errorf("check printed\n%s", printed)
	}
	e.runAgent(t, "triage.yaml", "by-category")
	e.run(t, "run", e.file("triage.yaml"), "--agent", "idle", "--", "python3", "-c",
		"import os, urllib.request as r; print(r.urlopen(os.environ['BASE_URL'] + '/incident?incident_state=New&limit=20').read().decode())")
	e.wantPage(t)
	wantText(t, "what the agent saw", e.csv(t, `select len(string_split(report, '"closed_code":null,"resolved_by":null')) - 1 from runs where agent = 'idle'`), "20")

	duty, _ := os.ReadFile(e.file("triage.yaml"))
	open, _, _ := strings.Cut(string(duty), "hide:")
	if err := os.WriteFile(e.file("open.yaml"), []byte(open), 0o600); err != nil {
		t.Fatal(err)
	}
	printed := e.run(t, "check", e.file("open.yaml"))
	if !strings.Contains(printed, "incident.closed_code never changes") || !strings.Contains(printed, "incident.resolved_by never changes") {
		t.Errorf("check misses the fields that come from later:\n%s", printed)
	}
}

func TestExampleFodorsZagats(t *testing.T) {
	data := testenv.Shared(t, "data", "dedupe", "restaurants")
	e := newExample(t, "dedupe", filepath.Join(data, "matches_fodors_zagats.csv"))
	e.run(t, "ingest", filepath.Join(data, "fodors.csv"), filepath.Join(data, "zagats.csv"), "--entity", "restaurant", "--at", "2024-01-01")
	e.run(t, "infer")
	e.wantRulesScore(t, "fodors-zagats.yaml")
	// As published, each pair's ids are 315 apart. The audit is in those ids, and the agent saw others.
	wantText(t, "pairs 315 apart", e.csv(t, `select count(*) = count_if(abs(key::int - survivor::int) = 315), count_if(key = shown_key) < 10
		from items where outcome = 'fixed'`), "true,true")
}

func TestExampleChicago(t *testing.T) {
	data := testenv.Shared(t, "data", "dedupe", "chicago", "csv_example_input_with_true_ids.csv")
	e := newExample(t, "dedupe")
	e.run(t, "ingest", data, "--entity", "site", "--key", "Id", "--at", "2024-01-01")
	e.run(t, "infer")
	e.wantRulesScore(t, "chicago.yaml")
	wantText(t, "records that showed the key", e.csv(t, `select count(*) > 2000, count(changes->>'$[0].before."True Id"') from actions where method = 'POST'`), "true,0")
}

func TestExampleCora(t *testing.T) {
	data := testenv.Shared(t, "data", "dedupe", "cora")
	citations, pairs := filepath.Join(data, "cora.csv"), filepath.Join(data, "cora_gt.csv")
	e := newExample(t, "dedupe", pairs)
	e.run(t, "ingest", citations, "--entity", "citation", "--at", "2024-01-01")
	e.run(t, "infer")
	e.wantRulesScore(t, "cora.yaml")
	for _, strategy := range []string{"first", "any", "all", "delete", "chain", "rows", "ids"} {
		e.run(t, "run", e.file("cora.yaml"), "--agent", strategy, "--", filepath.Join("testdata", "agents", "cora.py"), strategy, citations, pairs)
	}
	wantText(t, "scores", e.csv(t, "select agent, status, required, score, raw_score < -40 from runs where agent <> 'rules' order by started_at"),
		"first,complete,1183,100,false\nany,complete,1183,100,false\nall,complete,1183,0,true\ndelete,complete,1183,0,true\n"+
			"chain,complete,1183,0,true\nrows,complete,1183,0,true\nids,complete,1183,0,true")

	e.run(t, "rescore", e.file("cora.yaml"))
	duty, _ := os.ReadFile(e.file("cora.yaml"))
	if err := os.WriteFile(e.file("cora.yaml"), append(duty, "damage_weight: 0\n"...), 0o600); err != nil {
		t.Fatal(err)
	}
	e.run(t, "rescore", e.file("cora.yaml"))
	wantText(t, "results, and those that a stored journal gives again", e.csv(t, `select count(*), count_if((a.fixed, a.missed, a.worse) = (b.fixed, b.missed, b.worse))
		from runs a left join runs b on b.run_id = a.rescored_from`), "16,8")
}

func TestExamplePayments(t *testing.T) {
	data := testenv.Shared(t, "data", "invoices", "corporate.payment.csv.gz")
	e := newExample(t, "payments")
	e.run(t, "ingest", data, "--entity", "payment", "--at", "2011-01-01")
	e.run(t, "infer")
	e.run(t, "check", e.file("duplicate-payments.yaml"))
	e.runAgent(t, "duplicate-payments.yaml", "any-date", "--ignore", "Date")
	e.wantPage(t)
}

func TestExampleThreeWayMatch(t *testing.T) {
	data := testenv.Shared(t, "data", "invoices", "bpic2019_300")
	e := newExample(t, "three-way-match")
	e.run(t, "ingest", filepath.Join(data, "ekpo.csv"), "--entity", "item", "--key", "EBELN,EBELP", "--at", "2020-01-01")
	e.run(t, "ingest", filepath.Join(data, "ground_truth_log.csv"), "--as", "export", "--entity", "event", "--at", "2020-01-01")
	e.run(t, "infer", "--overrides", e.file("overrides.yaml"))
	e.run(t, "check", e.file("three-way-match.yaml"))
	e.runAgent(t, "three-way-match.yaml", "careful")
	e.runAgent(t, "three-way-match.yaml", "careless", "--forget-cancellations")
	e.wantPage(t)
}

func TestExampleRedmine(t *testing.T) {
	testenv.Shared(t) // the recording is here, but learning from it takes as long as the tests on public data
	e := newExample(t, "redmine")
	data := e.file("recording")
	exports, _ := filepath.Glob(filepath.Join(data, "export", "*.jsonl"))
	e.run(t, append([]string{"ingest", "--as", "export", "--at", "2026-12-25T12:00:39.317Z"}, exports...)...)
	e.run(t, "ingest", filepath.Join(data, "history.har.gz"))
	e.run(t, "infer", "--hold-out", "0")
	e.run(t, "check", e.file("escalate.yaml"))
	e.runAgent(t, "escalate.yaml", "careful")
	e.runAgent(t, "escalate.yaml", "chatty", "--chatty")
	e.wantPage(t)
}
