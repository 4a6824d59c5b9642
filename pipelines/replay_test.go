package pipelines_test

import (
	"compress/gzip"
	"encoding/csv"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"holdout/ingest"
	"holdout/internal/modelfile"
	"holdout/internal/site"
	"holdout/internal/testenv"
	"holdout/internal/testenv/proving"
	"holdout/pipelines"
	"holdout/schemas"
	"holdout/schemas/value"
)

func fieldNames(fields []schemas.FieldFidelity) (names []string) {
	for _, f := range fields {
		names = append(names, f.Field)
	}
	return names
}

func incidentLog(t *testing.T) string {
	return testenv.Shared(t, "data", "servicenow", "incident_event_log.csv.gz")
}

// incidentUpdates is how many of the last quarter of the log's rows are not an incident's first.
const incidentUpdates = 29992

func TestRulesOfTheIncidentLog(t *testing.T) {
	p := proving.New(t)
	ingestIncidents(p, incidentLog(t))
	p.MustInfer(pipelines.InferOptions{HoldOut: 0.25})
	report := p.MustReplay()
	history := report.Histories[0]
	if !report.Proven || report.Total != incidentUpdates || report.Rate() < 0.999 || history.Baseline*1000/history.Total != 567 || history.Creations.Total != 5436 {
		t.Errorf("%+v, baseline %d, creations %+v", report.Tally, history.Baseline, history.Creations)
	}
	want := [][]string{{"active", "reassignment_count", "reopen_count", "priority"}, {"sys_mod_count", "resolved_at", "closed_at"}}
	if diff := cmp.Diff(want, [][]string{fieldNames(history.Predicted), fieldNames(history.Weak)}); diff != "" {
		t.Errorf("all other fields must stay writable: %s", diff)
	}
	if counter := history.Weak[0]; counter.Right*100/counter.Of != 84 || history.WithWeakRules > counter.Right {
		t.Errorf("%+v, and %d with the weak rules", counter, history.WithWeakRules)
	}

	b := p.Built()
	t.Run("the copy applies them", func(t *testing.T) { checkIncidentWrites(t, b) })
	for _, field := range []string{"reopen_count", "priority"} {
		model, entity := *b.Model, b.Model.Entities[0]
		entity.Rules = slices.DeleteFunc(slices.Clone(entity.Rules), func(r schemas.Rule) bool { return r.Field == field && r.Kind != schemas.RuleDefault })
		model.Entities = []schemas.Entity{entity}
		p.Check(os.WriteFile(filepath.Join(p.Dir, site.ModelFile), modelfile.Encode(&model), 0o600))
		if without := p.MustReplay(); without.Rate() >= 0.999 || !strings.HasPrefix(without.Histories[0].Mismatches[0].Cause, field) || without.ModelHash == report.ModelHash {
			t.Errorf("without the rule of %s: %+v", field, without.Tally)
		}
	}

	if state := p.MustInfer(pipelines.InferOptions{HoldOut: 0.25, Overrides: "../examples/helpdesk/overrides.yaml"}).Fidelity; state != "stale" {
		t.Errorf("the fidelity is %s", state)
	}
	b = p.Built()
	for at, want := range map[string]string{"2016-02-29T02:00:00Z": "", "2016-02-29T12:00:00Z": "code 5Resolved by 149"} {
		moment, _ := value.ParseTime(at)
		record := b.Program.NewCopy(b.Program.Base(b.Tables, schemas.Through(moment.Time())), 0).Record("incident", value.Text("INC0000045"))
		if got := record.Get("closed_code").String() + record.Get("resolved_by").String(); got != want || record.IsAbsent() {
			t.Errorf("at %s: %s", at, record)
		}
	}
}

func checkIncidentWrites(t *testing.T, b *site.Built) {
	now := time.Date(2016, 2, 29, 2, 0, 0, 0, time.UTC)
	system := b.Program.NewCopy(b.Program.Base(b.Tables, schemas.Through(now)), 0)
	for _, step := range []struct{ body, field, want string }{
		{`{}`, "closed_at", ""},
		{`{"impact":"1 - High","urgency":"1 - High"}`, "priority", "1 - Critical"},
		{`{"assignment_group":"Group 1"}`, "reassignment_count", "1"},
		{`{"incident_state":"Closed"}`, "active", "false"},
		{`{}`, "closed_at", "2016-02-29T02:00:00Z"},
	} {
		body, _ := value.ParseJSON([]byte(step.body))
		got := system.Do(&schemas.Request{Method: "PATCH", Path: "/incident/INC0000045", Body: body}, now).Response
		if got.Status != 200 || got.Body.Get(step.field).String() != step.want {
			t.Errorf("after %s, %s is not %q: %s", step.body, step.field, step.want, got.Body)
		}
	}
}

// splitIncidents writes the earlier rows of every fourth incident, an export at the cut, and the later rows.
func splitIncidents(p proving.Workspace) (quarter, export, heldOut string, cut time.Time) {
	file, err := os.Open(incidentLog(p.T))
	p.Check(err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	p.Check(err)
	rows, err := csv.NewReader(text).ReadAll()
	p.Check(err)
	header, rows := rows[0], rows[1:]
	column, times := slices.Index(header, "sys_updated_at"), map[string]time.Time{}
	for _, row := range rows {
		times[row[column]], err = time.Parse("2/1/2006 15:04", row[column])
		p.Check(err)
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return times[a[column]].Compare(times[b[column]]) })
	earlier, later := rows[:len(rows)*3/4], rows[len(rows)*3/4:]
	latest, chosen := map[string][]string{}, map[string]bool{}
	for _, row := range earlier {
		if latest[row[0]] == nil {
			chosen[row[0]] = len(latest)%4 == 0
		}
		latest[row[0]] = row
	}
	write := func(name string, rows [][]string) string {
		var out strings.Builder
		p.Check(csv.NewWriter(&out).WriteAll(append([][]string{header}, rows...)))
		path := filepath.Join(p.TempDir(), name)
		p.Check(os.WriteFile(path, []byte(out.String()), 0o600))
		return path
	}
	return write("quarter.csv", slices.DeleteFunc(slices.Clone(earlier), func(row []string) bool { return !chosen[row[0]] })),
		write("incident.csv", slices.SortedFunc(maps.Values(latest), slices.Compare)),
		write("heldout.csv", later), times[earlier[len(earlier)-1][column]]
}

func TestAQuarterOfTheHistoriesAndOneExport(t *testing.T) {
	p := proving.New(t)
	quarter, export, heldOut, cut := splitIncidents(p)
	ingestIncidents(p, quarter)
	p.MustInfer(pipelines.InferOptions{})
	if report := p.MustReplay(heldOut); report.Total < incidentUpdates*99/100 || report.Covered > report.Total*95/100 {
		t.Errorf("with no export, the first rows of unknown incidents must be uncovered: %+v", report.Tally)
	}

	p.MustIngest(export, ingest.Options{As: schemas.SourceExport, Key: []string{"number"}, At: &cut})
	p.MustInfer(pipelines.InferOptions{})
	report := p.MustReplay(heldOut)
	t.Logf("%+v, and %d with the weak rules", report.Tally, report.Histories[0].WithWeakRules)
	if report.Total != incidentUpdates || report.Covered*1000 < report.Total*999 || report.Matched*1000 < report.Covered*999 || len(report.Histories[0].Predicted) != 4 {
		t.Errorf("%+v, predicting %v", report.Tally, fieldNames(report.Histories[0].Predicted))
	}

	ingestIncidents(p, heldOut)
	for _, files := range [][]string{nil, {heldOut, quarter}} {
		if again := p.MustReplay(files...); again.Tally != report.Tally || (again.AlreadyLearned > 0) != (files != nil) {
			t.Errorf("with the rows in the log, %v gives %+v and %d learned", files, again.Tally, again.AlreadyLearned)
		}
	}
}

func TestAHistoryWithNoRulesProvesNothing(t *testing.T) {
	p := proving.New(t)
	p.MustIngest(testenv.Shared(t, "data", "helpdesk", "finale.csv.gz"), ingest.Options{})
	var warned []string
	for _, finding := range p.MustInfer(pipelines.InferOptions{HoldOut: 0.25}).Findings {
		if finding.Kind == schemas.FindingWarning {
			warned = append(warned, finding.Field)
		}
	}
	if diff := cmp.Diff([]string{"Variant", "Variant index", "Variant_2"}, warned); diff != "" {
		t.Error(diff)
	}
	if report := p.MustReplay(); report.Proven || report.Covered != 4257 || !strings.HasPrefix(report.Warnings[0], "NOTHING WAS PROVEN") {
		t.Errorf("%+v", report)
	}
}

func TestAHistoryDatedByTheDay(t *testing.T) {
	p := proving.New(t)
	p.MustIngest(testenv.Shared(t, "data", "formats", "field-history", "jira.anon.csv.gz"), ingest.Options{})
	p.MustInfer(pipelines.InferOptions{HoldOut: 0.25})
	history := p.MustReplay().Histories[0]
	if diff := cmp.Diff([]string{"date_created", "received"}, fieldNames(history.Predicted)); diff != "" || history.Matched != 4620 || len(history.Weak) > 0 {
		t.Error(diff, history.Tally, history.Weak)
	}
}

func ingestIncidents(p proving.Workspace, file string) {
	p.Helper()
	p.MustIngest(file, ingest.Options{Entity: "incident", Key: []string{"number"}, Time: "sys_updated_at", Actor: new("sys_updated_by")})
}
